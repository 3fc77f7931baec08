"""Judges a prompt's length in tokens, without the model's own tokenizer."""

import re
from collections.abc import Mapping

from brainconnect.core.model.truncation import take_start

# A token each: a few letters, a run of spaces that is not one space before a word, or a character.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}| {2,4}| (?![A-Za-z])|[^ ]")
# Tokenizers know the Russian alphabet. Any other character may cost a token for each of its bytes.
_WITHOUT_BYTE_TOKENS = re.compile("[\0-\x7fа-яА-Я]+")
_MOST_CHARACTERS_A_TOKEN = 6
# Below this, a count is not a context's size. Some gateways send a constant, or count no cache.
_SMALLEST_CONTEXT = 256
_SHORTEST_TEXT, _LONGEST_TEXT = 200, 2_000


def estimate_tokens(text: str) -> int:
    """Count high: about as a tokenizer with a small, English vocabulary would."""
    rare = _WITHOUT_BYTE_TOKENS.sub("", text)
    return len(_TOKEN.findall(text)) + len(rare.encode(errors="replace")) - len(rare)


def may_be_cut(prompt: str, counted: int, context: int) -> bool:
    """Whether the endpoint's count of a prompt's tokens suggests that it dropped some.

    Ollama cuts a long prompt to its context, or to half of it and two tokens, with no error.
    """
    if counted < _SMALLEST_CONTEXT:
        return False
    sizes = (context, context // 2, 1 << (counted + 1).bit_length() - 1)
    fewest = len(" ".join(prompt.split())) // _MOST_CHARACTERS_A_TOKEN
    return counted < fewest or any(-1 <= counted - size <= 4 for size in sizes)


def shorten_data(value: object, share: float) -> object:
    """Keep about this share of each list's items, and cut the texts that are long for it."""
    if isinstance(value, str):
        most = max(_SHORTEST_TEXT, int(_LONGEST_TEXT * share))
        return value if len(value) <= most else take_start(value, most) + "…"
    if isinstance(value, list | tuple):
        return [shorten_data(one, share) for one in value[: max(1, int(len(value) * share))]]
    if isinstance(value, Mapping):
        return {name: shorten_data(one, share) for name, one in value.items()}
    return value
