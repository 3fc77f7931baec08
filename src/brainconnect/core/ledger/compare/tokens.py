"""Splits a sentence into the tokens by which it is compared: words, identifiers and quantities."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from brainconnect.core.ledger.compare import lexicon, quantities
from brainconnect.core.ledger.compare.quantities import Quantity

OPERATOR = re.compile(r"[<>!=~]=+|(?<![-=])[<>≤≥≠](?!-)")
_OPERATOR_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!="}
# What is replaced before a sentence is split.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in {
        r"\bcan(?:['’]t|not)\b": "can not",
        r"\bwon['’]t\b": "will not",
        r"(?<=\w)n['’]t\b": " not",
        r"\b(?:never|no longer)\b": "not",
        r"`(\d[\w.%]*|true|false)`": r"\1",
    }.items()
]
# Chinese and Japanese are read a character at a time.
_UNSPACED = "([\u3040-\u30ff\u3400-\u9fff])"
_TOKEN = re.compile(
    rf"(?P<quantity>(?ai:{quantities.PATTERN}))"
    r"|(?P<identifier>`[^`]+`|\w+://\S*[^\s.,;)]"
    # It starts with a sign, or has one inside that no ordinary word has.
    r"|(?:(?<!\S)(?:[#@$]|--?|[~.]{0,2}/|\.(?=[a-z]))|(?=[A-Za-z0-9-]{1,40}(?:[_/]|\.\w|-\d|\d-)))"
    r"[\w./{}*+@-]*[\w/}*])"
    r"|(?P<word>\w+(?:\+\+|#)?)(?:['’]s?(?!\w))?"
    rf"|(?P<operator>{OPERATOR.pattern})|[:=]"
)
# A sentence says the same without them.
_SKIPPED = lexicon.key_set(
    "a an the our do does now currently still anymore always just exactly please actually"
)
_ONE_FORM = {"are": "is", "am": "is", "were": "was", "have": "has", "no": "not"}


class Token(NamedTuple):
    """One word, identifier, quantity or sign of a sentence."""

    # What it is matched by. A quantity is matched by its amount instead.
    key: str
    # As it was written.
    text: str
    # `glue` is a function word or a sign, and `name` a capitalized word that is not the first.
    shape: Literal["word", "name", "identifier", "quantity", "operator", "glue"]
    quantity: Quantity | None = None

    def matches(self, other: "Token") -> bool:
        """Return whether two tokens say the same, as "30s" and "half a minute" do."""
        if self.quantity and other.quantity:
            return self.quantity.same_as(other.quantity)
        return self.key == other.key


Tokens = tuple[Token, ...]


@lru_cache(maxsize=2_048)
def tokenize(sentence: str) -> Tokens:
    """Return a sentence's tokens, without articles and fillers. Every denial becomes "not"."""
    if not sentence.isascii():
        sentence = re.sub(_UNSPACED, r" \1 ", sentence)
    for pattern, plain in _REWRITES:
        sentence = pattern.sub(plain, sentence)
    tokens = (_make_token(match) for match in _TOKEN.finditer(sentence))
    return tuple(token for token in tokens if token.shape != "glue" or token.key not in _SKIPPED)


def keep_content(tokens: Tokens) -> Tokens:
    """Return the tokens that are not function words."""
    return tuple(token for token in tokens if token.shape != "glue")


def spell(tokens: Tokens) -> str:
    """Return tokens as they were written."""
    return " ".join(token.text for token in tokens)


def _make_token(match: re.Match[str]) -> Token:
    text = match["word"] or match[0]
    if match["quantity"]:
        return Token("", text, "quantity", quantities.parse_quantity(match))
    if match["operator"]:
        return Token(_OPERATOR_SPELLINGS.get(text, text), text, "operator")
    if match["identifier"]:
        bare = text.strip("`")
        key = lexicon.word_key(bare) if bare.isalpha() else bare.removesuffix("/") or bare
        return Token(key, bare, "identifier")
    # Capitals in mid-sentence make a name of "US", "IT" and "plan A".
    is_name = text[0].isupper() and match.start() > 0 and text not in ("I", "NOT")
    lower = text.casefold()
    if lower in lexicon.GLUE and not is_name:
        return Token(lexicon.word_key(_ONE_FORM.get(lower, lower)), text, "glue")
    return Token(lexicon.word_key(text), text, "name" if is_name else "word")
