"""Finds the values that a word such as "password" or "token" announces."""

import re
from collections.abc import Iterator

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets import sentences, settings
from brainconnect.core.safety.secrets.names import KEYWORD, NameKind, SecretName, classify_name
from brainconnect.core.safety.secrets.passwords import find_obvious_passwords

_LONGEST_NAME = 60
# How far from the word "password" a value that looks like one is taken for one, in any syntax.
_NEARBY = 80
_NAME_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"


def find_by_keyword(text: str) -> Iterator[Span]:
    """Yield each secret that follows its name, in a setting or else in a sentence."""
    # "İ" is the one letter whose lower case is longer, which would shift every later position.
    lower = text.replace("İ", "I").lower()
    end = searched_until = 0
    for keyword in re.finditer(KEYWORD, lower):
        if keyword.start() < end:
            continue
        start, end = _widen_to_name(text, *keyword.span())
        if kind := _classify_in_context(text, start, end):
            name = SecretName(text[start:end], start, end, kind)
            spans = list(settings.find_in_setting(text, name))
            if not spans:
                spans = list(sentences.find_in_sentence(text, name))
            yield from spans
            if kind == NameKind.PASSWORD:
                yield from find_obvious_passwords(
                    text, max(start - _NEARBY, searched_until), end + _NEARBY
                )
                searched_until = end + _NEARBY
            # Skip a secret that directly follows the name: a keyword inside it announces nothing.
            end = next((last for first, last in spans if 0 <= first - end < 8), end)


def _widen_to_name(text: str, start: int, end: int) -> Span:
    """Widen a keyword to the whole identifier that it is in."""
    before = text[max(0, start - _LONGEST_NAME) : start]
    after = text[end : end + _LONGEST_NAME]
    head = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    tail = after[: len(after) - len(after.lstrip(_NAME_CHARACTERS))]
    if not text[start:end].isascii():
        tail = ""
    return start - len(head), end + len(tail.rstrip(".-"))


def _classify_in_context(text: str, start: int, end: int) -> NameKind:
    """Classify a name with the word before it, as "API key" and "public key" need."""
    name = text[start:end]
    before = text[max(0, start - 20) : start]
    if name.lower() == "pwd" and before.endswith(("$", "$(", "${")):
        return NameKind.NOTHING
    # In `{{ .Values.password | b64enc }}`, a filter follows and no value.
    if before.endswith(("{{", "{{ ", "{{- ")) and text.startswith((" |", "|"), end):
        return NameKind.NOTHING
    kind = classify_name(name)
    if before.endswith(" ") and name.isalpha() and (kind or name.lower() in ("code", "codes")):
        previous = before[:-1].rpartition(" ")[2].lstrip("*_`\"'(")
        if previous.replace("-", "").isalnum():
            return classify_name(f"{previous} {name}")
    return kind
