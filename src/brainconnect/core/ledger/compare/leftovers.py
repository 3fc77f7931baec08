"""Pairs off the words that two sentences share, and describes what is left of each."""

from dataclasses import dataclass

from brainconnect.core.ledger.compare import lexicon
from brainconnect.core.ledger.compare.comparison import Comparison
from brainconnect.core.ledger.compare.statement import ParsedStatement, SentenceToken, Zone


@dataclass
class Side:
    """One of two compared sentences: the tokens that the other also has, and its `extra` ones."""

    statement: ParsedStatement
    shared: list[SentenceToken]
    extra: list[SentenceToken]

    def in_zones(self, *zones: Zone) -> list[SentenceToken]:
        """Return the extra tokens that are in these parts of the sentence."""
        return [token for token in self.extra if token.zone in zones]

    def modifies_shared(self) -> bool:
        """Return whether an extra word stands right before a shared one: "*engineering* blog"."""
        shared = {token.position for token in self.shared if token.zone != "former"}
        return any(
            token.position + 1 in shared and token.zone != "verb"
            for token in drop_light_words(self.extra)
        )


def split_sides(was: ParsedStatement, now: ParsedStatement) -> tuple[Side, Side]:
    """Sort the content words of each sentence into shared and extra ones."""
    return _make_side(was, now), _make_side(now, was)


def drop_light_words(tokens: list[SentenceToken]) -> list[SentenceToken]:
    """Drop the words that add little, such as "service" in "the billing service"."""
    return [token for token in tokens if token.key not in lexicon.LIGHT]


def has_name(tokens: list[SentenceToken]) -> bool:
    """Return whether any token is a proper name, an identifier or a path."""
    return any(token.shape in ("name", "literal") for token in tokens)


def is_qualifier(token: SentenceToken) -> bool:
    """Return whether a word limits where or when a fact holds, as "staging" and "in 2020" do."""
    if token.key in lexicon.ORDERINGS:
        return True
    return (token.key in lexicon.QUALIFIERS and token.zone != "verb") or is_year(token)


def is_year(token: SentenceToken) -> bool:
    """Return whether a token is a number that reads as a year, as in "from 2020"."""
    digits = token.quantity.digits if token.quantity else ""
    return (
        digits.isdigit()
        and 1000 <= int(digits) <= 2100
        and token.preposition in ("in", "from", "to", "on", "for")
    )


def make_conflict(
    statement: ParsedStatement, before: list[SentenceToken], after: list[SentenceToken]
) -> Comparison:
    """Return a conflict whose reason names the subject and both values: "timeout: 30 s → 60 s"."""
    changed = {token.key for token in (*before, *after)}
    around = [
        token
        for token in statement.in_zones("subject", "rest")
        if token.key not in changed and not token.quantity
    ]
    subject = [
        token for token in around if token.zone == "subject" and not token.preposition
    ] or around
    is_name = all(token.shape == "name" for token in subject)
    label_tokens = subject if is_name else subject[-1:]
    label = " ".join(token.text for token in label_tokens)
    was, now = (" ".join(token.text for token in side) for side in (before, after))
    return Comparison("conflict", f"{label}: {was} → {now}".removeprefix(": "))


def _make_side(statement: ParsedStatement, other: ParsedStatement) -> Side:
    keys = {token.key for token in other.content}
    amounts = [token.quantity for token in other.content if token.quantity]
    abbreviated = _find_abbreviated(statement, other)
    side = Side(statement, [], [])
    for token in statement.content:
        if token.quantity:
            matched = any(map(token.quantity.same_as, amounts))
        else:
            matched = token.key in keys or token in abbreviated
        if matched:
            side.shared.append(token)
        elif token.zone != "aside":
            side.extra.append(token)
    return side


def _find_abbreviated(statement: ParsedStatement, other: ParsedStatement) -> list[SentenceToken]:
    """Return the tokens that abbreviate words of the other sentence, or that it abbreviates."""
    return [short for short, _ in _match_acronyms(statement, other)] + [
        token for _, long in _match_acronyms(other, statement) for token in long
    ]


def _match_acronyms(
    short: ParsedStatement, long: ParsedStatement
) -> list[tuple[SentenceToken, list[SentenceToken]]]:
    """Return each acronym in `short` with the run of words in `long` that spells it out."""
    known = {token.key for token in long.content}
    acronyms = [
        token
        for token in short.content
        if token.text.isupper() and 2 <= len(token.text) <= 5 and token.key not in known
    ]
    initials = [_get_initials(token) for token in long.content] if acronyms else []
    return [
        (token, long.content[start:end])
        for token in acronyms
        for start in range(len(initials))
        for end in (start + 1, start + len(token.text))
        if "".join(initials[start:end]) == token.text and token.text[-1].isalpha()
    ]


def _get_initials(token: SentenceToken) -> str:
    if token.quantity:
        return f"{token.quantity.amount:g}"
    inner_capitals = "" if token.text.isupper() else "".join(filter(str.isupper, token.text[1:]))
    return token.text[0].upper() + inner_capitals
