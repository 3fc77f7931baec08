"""Parses one sentence into its subject, its verb and the rest, by word lists and word order."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from brainconnect.core.ledger.compare import lexicon, quantities
from brainconnect.core.ledger.compare.quantities import Quantity

# The part of a sentence that a token is in.
# `aside` is a reason or a remark, and `former` is what a change did away with.
Zone = Literal["subject", "verb", "rest", "condition", "aside", "former"]

# Contractions and set phrases, and the plain words that they are replaced with before parsing.
_PHRASE_REWRITES = [
    (re.compile(rf"(?i)\b(?:{pattern})\b"), plain)
    for pattern, plain in {
        r"(we|i|you|they)['’](?:ve|ll|d)": r"\1 have", r"(we|you|they)['’]re": r"\1 are",
        r"gets? (?=\w+ed\b)": "is ", r"an hour and a half": "90 minutes",
        r"any ?more": "", r"(is|are) off(?= (?:in|for|by|on|at)\b)": r"\1 disabled",
        r"(is|are) on(?= (?:in|for|by|on|at)\b)": r"\1 enabled",
        r"can['’]t": "can not", r"won['’]t": "will not", r"(\w+)n['’]t": r"\1 not",
        r"no longer|(?:dropped|removed|ended) (?=support)\w+ for": "not",
        r"step(?:ped|s) down (?:as|from)|resigned (?:as|from)": "not",
        r"(?:has|have) to|needs? to(?= be)": "must", r"by hand": "manually",
        r"times? out(?: after)?": "has timeout", r"time zone": "timezone",
        r"(?:turned|switched) on": "enabled", r"(?:turned|switched) off": "disabled",
        r"at most|up to|no more than|a maximum of": "limit", r"at least": "minimum",
        r"(?:is|are) (?:limited|capped) (?:to|at)": "is limit",
        r"rather than|instead of|in place of|replacing": "instead",
        r", not(?! only| the (?:reverse|other))": " instead",
        r"in favou?r of": "for", r"(?:gave|given) up(?! after)": "dropped",
        r", (?:not|never) the (?:reverse|other way a?round)": "",
        r"these days|from now on|as of (?:now|today|this \w+)|last (?:week|month)(?=\W*$)": "",
        r"used to": "formerly", r"as well(?! as)|in addition": "also", r"as well as": "and",
        r"(?:taken|took|takes) over|passed(?= to)": "changed", r"belongs? to": "is owned by",
        r"head office": "headquarters",
        r"read-only": "readonly", r"node\.js": "Node", r"e-mail": "email",
        r"(?<=\w )times(?! a| per)": "attempts",
    }.items()
]  # fmt: skip
_TOKEN = re.compile(
    rf"(?P<quantity>(?ai:{quantities.PATTERN}))"
    r"|(?P<literal>`[^`]+`|\w+://\S*[^\s.,;)]"
    # It starts with a sign, or has one inside that no ordinary word has.
    r"|(?:(?<!\S)(?:[#@$]|--?|[~.]{0,2}/|\.(?=[a-z]))|(?=[A-Za-z0-9-]{1,40}(?:[_/]|\.\w|-\d|\d-)))"
    r"[\w./{}*+@-]*[\w/}*])"
    r"|(?P<word>\w+(?:\+\+|#)?)(?P<owns>['’]s?(?!\w))?"
    r"|(?P<mark>[,;:=()])"
)


# Scores that `_score_as_verb` gives.
_LIKELY_VERB = 2
_CERTAIN_VERB = 5
_OPENS_CONDITION = frozenset(
    {"in", "on", "at", "with", "for", "under", "without", "after", "befor"}
)


@dataclass(eq=False)
class SentenceToken:
    """One word, quantity or punctuation mark of a sentence."""

    # What it is matched by: see `lexicon.word_key`. It is empty for a quantity.
    key: str
    # As it was written.
    text: str
    # `name` is a proper name, `literal` an identifier or a path, `glue` a function word.
    shape: Literal["word", "name", "literal", "quantity", "glue"]
    quantity: Quantity | None = None
    zone: Zone = "subject"
    # The preposition that introduces its phrase.
    preposition: str = ""
    position: int = 0


@dataclass
class ParsedStatement:
    """A sentence as tokens, with what is known of its main clause."""

    tokens: list[SentenceToken]
    # The tokens that are not function words.
    content: list[SentenceToken] = field(default_factory=list)
    # The function words of the main clause.
    glue: frozenset[str] = frozenset()
    verb: SentenceToken | None = None
    has_verb: bool = False
    # Its verb is a form of "to be".
    copular: bool = False
    passive: bool = False
    negated: bool = False
    # It reports a change, so what it says replaces whatever was there.
    changed: bool = False

    def in_zones(self, *zones: Zone) -> list[SentenceToken]:
        """Return the content tokens that are in these parts of the sentence."""
        return [token for token in self.content if token.zone in zones]


@lru_cache(maxsize=2_048)
def parse_statement(sentence: str) -> ParsedStatement:
    """Parse a sentence. The result is cached, so do not change it."""
    if not sentence.isascii():
        # Chinese and Japanese are read a character at a time.
        sentence = re.sub("([\u3040-\u30ff\u3400-\u9fff])", r" \1 ", sentence)
    for pattern, plain in _PHRASE_REWRITES:
        sentence = pattern.sub(plain, sentence)
    statement = ParsedStatement(_tokenize(sentence))
    _mark_clauses(statement.tokens)
    main = [token for token in statement.tokens if token.zone == "subject"]
    _find_verb(statement, main)
    _mark_phrases(statement, main)
    statement.content = [token for token in statement.tokens if token.shape != "glue"]
    statement.glue = frozenset(token.key for token in main if token.shape == "glue")
    return statement


def _tokenize(sentence: str) -> list[SentenceToken]:
    tokens: list[SentenceToken] = []
    matches = list(_TOKEN.finditer(sentence))
    for match in matches:
        text = match["word"] or match[0]
        lower = text.casefold()
        is_last = match is matches[-1]
        if match["quantity"] and (
            lower != "one" or not tokens or tokens[-1].key not in ("the", "no")
        ):
            token = SentenceToken("", text, "quantity", quantities.parse_quantity(match))
            if tokens and tokens[-1].key in lexicon.NUMBERED:
                token = SentenceToken(lower, text, "literal")
        elif match["literal"]:
            token = SentenceToken(_literal_key(text), text.strip("`"), "literal")
        elif lower in ("on", "off", "no") and is_last:
            token = SentenceToken(
                lexicon.word_key("enable" if lower == "on" else "disable"), text, "word"
            )
        elif lower in lexicon.GLUE and not (tokens and text in ("US", "IT", "May", "A", "WHO")):
            token = SentenceToken(lower, text, "glue")
        elif re.search(r"\d|[+#]$|[a-z][A-Z]", text):
            token = SentenceToken(lexicon.word_key(text), text, "literal")
        else:
            token = SentenceToken(
                lexicon.word_key(text), text, "name" if text[0].isupper() else "word"
            )
        token.position = len(tokens)
        tokens.append(token)
    return tokens


def _literal_key(text: str) -> str:
    bare = text.strip("`")
    if bare.isalpha():
        return lexicon.word_key(bare)
    # Only the case of a flag or a path carries meaning.
    return (bare if bare[0] in "-/" else bare.casefold()).rstrip("/")


def _mark_clauses(tokens: list[SentenceToken]) -> None:
    """Set the zone of the tokens in conditions and asides. The main clause stays `subject`."""
    # "With --json, ..." and "In winter, ..." set a condition as "if" does.
    fronted = (
        bool(tokens)
        and tokens[0].key in _OPENS_CONDITION
        and any(token.key == "," for token in tokens[:9])
    )
    zone: Zone = "condition" if fronted else "subject"
    outside = zone
    for token in tokens:
        if token.key == "(":
            outside = zone
        if token.key == ")":
            zone = outside
        elif token.shape == "glue" and token.key in lexicon.CONDITIONS:
            zone = "condition"
        elif token.shape == "glue" and token.key in lexicon.CAUSES and token.position:
            zone = "condition" if token.key in ("since", "(") else "aside"
        elif token.key == "," and zone == "condition":
            zone = "subject" if fronted or tokens[0].zone == "condition" else "aside"
        token.zone = zone


def _find_verb(statement: ParsedStatement, main: list[SentenceToken]) -> None:
    """Find the main clause's verb, and mark what follows it as `rest`.

    Many verbs are nouns too, so each token gets a score, and the best wins.
    """
    best = None
    best_score = 0
    for index, token in enumerate(main):
        # What follows these is another clause, with a verb of its own.
        if best_score >= _LIKELY_VERB and token.key in (
            "and",
            "but",
            "that",
            "befor",
            "after",
            ",",
        ):
            break
        score = _score_as_verb(main, index)
        if score > best_score:
            best, best_score = index, score
        if score == _CERTAIN_VERB:
            break
    if best is None:
        return
    statement.has_verb = True
    for token in main[best:]:
        token.zone = "rest"
    lead = list(takewhile(_is_before_verb, main[best:]))
    following = main[best + len(lead) :]
    keys = {token.key for token in lead}
    statement.copular = bool(keys & lexicon.COPULAS)
    if not following or following[0].shape == "glue":
        return
    first = following[0]
    ongoing = statement.copular and first.text.endswith("ing") and first.key in lexicon.VERBS
    participle = ongoing or first.text.endswith("ed") or lexicon.is_irregular(first.text)
    if statement.copular or keys & {"has", "have", "had"}:
        if first.shape != "word" or not participle:
            return
        statement.passive = statement.copular and not ongoing
        statement.copular = False
    # "Is called Rex" gives a name; "calls the tax API" does not.
    if first.text.lower().startswith("call") and not statement.passive:
        first.key = lexicon.word_key("invoke")
    first.zone = "verb"
    first.shape = "word"
    statement.verb = first


def _is_before_verb(token: SentenceToken) -> bool:
    return token.shape == "glue" and token.key not in lexicon.DETERMINERS | lexicon.PREPOSITIONS


def _score_as_verb(main: list[SentenceToken], index: int) -> int:
    """Score how likely the token at `index` is to be the main verb, from 0 up."""
    token = main[index]
    before = main[index - 1] if index else None
    after = main[index + 1] if index + 1 < len(main) else None
    if token.shape == "glue":
        return _CERTAIN_VERB if token.key in lexicon.AUXILIARIES else 0
    if token.shape not in ("word", "name") or (token.shape == "name" and index):
        return 0
    if (
        before
        and before.shape == "glue"
        and before.key in lexicon.DETERMINERS | lexicon.PREPOSITIONS
    ):
        return 0
    known = token.key in lexicon.VERBS or token.key in lexicon.CHANGES | lexicon.DENIALS
    if (
        before
        and before.shape == "glue"
        and before.key in lexicon.PRONOUNS | {"always", "never", "not"}
    ):
        return _CERTAIN_VERB
    if after and after.key in lexicon.AUXILIARIES and after.shape == "glue":
        return 0
    inflected = token.text.endswith(("s", "ed")) or lexicon.is_irregular(token.text)
    if before is None or before.key == ",":
        if token.key in lexicon.CHANGES and token.text.endswith("ed"):
            return _CERTAIN_VERB
        return 1 if known and not inflected else 0
    # "Batches of 500 readings": what a number counts is a noun.
    is_counted = before.shape == "quantity" and index > 1 and main[index - 2].shape == "glue"
    if token.text.endswith("ing") or is_counted:
        return 0
    agrees = inflected or before.text.endswith("s")
    opens_phrase = after is None or after.shape != "word"
    has_object = after is not None and after.key in lexicon.DETERMINERS
    if not agrees:
        return 0
    return 2 * int(known) + int(opens_phrase) + int(has_object)


def _mark_phrases(statement: ParsedStatement, main: list[SentenceToken]) -> None:
    """Note each token's preposition, the sentence's polarity, and what a change left behind."""
    verb = statement.verb
    departed = (
        verb is not None and verb.text.lower() in lexicon.DEPARTURES and not statement.passive
    )
    left_for = departed and any(token.key in ("for", "now", "and") for token in main)
    if verb and (verb.key in lexicon.DENIALS or (departed and not left_for)):
        statement.negated = True
        verb.shape = "glue"
        statement.verb = None
    if verb and (verb.key in lexicon.CHANGES or left_for) and not verb.text.endswith("ing"):
        statement.changed = True
        verb.shape = "glue"
        statement.verb = None
    takes_object = bool(left_for or (verb and verb.key == "replac" and not statement.passive))
    preposition = ""
    for token in main:
        if token is verb:
            preposition = "instead" if takes_object else ""
        elif token.shape != "glue":
            token.preposition = preposition
            if preposition == "instead" or (
                statement.changed and preposition in ("from", "off", "out")
            ):
                token.zone = "former"
        elif token.key in lexicon.NEGATIONS or token.key == "without":
            # After a comma or "with", it denies a detail and not the sentence.
            if statement.tokens[token.position - 1].key not in (",", "with") or not token.position:
                statement.negated = not statement.negated
        elif token.key == "instead":
            statement.changed = True
            preposition = "instead"
        elif token.key in lexicon.PREPOSITIONS and (preposition, token.key) != ("out", "of"):
            preposition = token.key
        elif token.key in lexicon.AUXILIARIES or (left_for and token.key in ("and", ",")):
            preposition = ""
