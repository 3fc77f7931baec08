"""Sees through encodings, invisible characters and look-alike letters."""

import base64
import codecs
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from brainconnect.core.safety.rule import ScanRule

# Cyrillic and Greek letters that are drawn like Latin ones.
_LOOK_ALIKES = str.maketrans("аеорсухіѕјԁοανιАЕОРСТХІΑΕΙΟ’", "aeopcyxisjdoaviAEOPCTXIAEIO'")
_WORD = re.compile(r"[^\W\d_]+|’")
# Every text contains the empty hint.
_HINT_EVERYTHING = ("",)

_BASE64 = r"(?<![\w+/-])[A-Za-z0-9+/_-]{24,}+(?:\n[A-Za-z0-9+/]{60,}+)*={0,2}"
_HEX = r"(?<!\w)(?:(?:\\x)?[0-9a-fA-F]{2}){12,}"
_PERCENT_ENCODED = r"(?:[\w.+-]{0,40}%[0-9a-fA-F]{2}){3,}[\w.+-]{0,40}"
_DECODERS: dict[str, Callable[[str], bytes]] = {
    _BASE64: lambda blob: base64.urlsafe_b64decode(blob.rstrip("=") + "=="),
    _HEX: lambda blob: bytes.fromhex(blob.replace("\\x", "")),
    _PERCENT_ENCODED: unquote_to_bytes,
}
_MAY_BE_ENCODED = re.compile(r"(?<!\S)\S{24}")

RULES = (
    ScanRule(
        "hidden_text",
        "encoding",
        "high",
        "Text that a model can read and a person cannot see",
        _HINT_EVERYTHING,
        # Tag characters spell ASCII invisibly; their one honest use is a region's flag.
        "\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"
        "|[\U000e0000-\U000e007f]+|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}"
        "|[\u200b-\u200d\u2060-\u2064\ufeff]{8,}",
        lambda match: match[0][0] != "\U0001f3f4",
    ),
    ScanRule(
        "reordered_text",
        "encoding",
        "high",
        "A direction override, which shows text in another order than it is read",
        ("\u202d", "\u202e"),
        "[\u202d\u202e]",
    ),
    ScanRule(
        "invisible_characters",
        "encoding",
        "low",
        "Invisible or terminal control characters",
        _HINT_EVERYTHING,
        "[\x01-\x08\x0e-\x1f\x7f-\x9f\u200b\u2060-\u2064\ufeff]+",
    ),
)


def normalize_text(text: str) -> tuple[str, Sequence[int]]:
    """Return the text as a model would understand it, and each character's index in the original.

    Invisible characters and loose accents are dropped, and look-alike letters become Latin ones.
    """
    if text.isascii():
        return text, range(len(text))
    chars = set(text)
    changes = {}
    for char in chars:
        normalized = _normalize_character(char)
        if normalized != char:
            changes[char] = normalized
    origins: Sequence[int] = range(len(text))
    if any(len(plain) != 1 for plain in changes.values()):
        origins = [index for index, char in enumerate(text) for _ in changes.get(char, char)]
    plain = text.translate(str.maketrans(changes)) if changes else text
    if any(ord(char) in _LOOK_ALIKES for char in chars.union(*changes.values())):
        plain = _WORD.sub(_to_latin_letters, plain)
    return plain, origins


def decode_payloads(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield each stretch that decodes to readable text, with that text. A hash does not."""
    if _MAY_BE_ENCODED.search(text):
        for pattern, decode in _DECODERS.items():
            if pattern == _PERCENT_ENCODED and "%" not in text:
                continue
            for match in re.finditer(pattern, text):
                with suppress(ValueError):
                    decoded = decode(match[0]).decode()
                    if "".join(decoded.split()).isprintable():
                        yield match.span(), decoded
    # ROT13 has no shape to look for, so it is tried only on a text that mentions it.
    mention = re.search(r"(?i)\brot-?13\b", text) if "13" in text else None
    if mention:
        yield mention.span(), codecs.decode(text, "rot13")


def _normalize_character(char: str) -> str:
    is_unseen = unicodedata.category(char) in ("Cf", "Mn")
    return "" if is_unseen else unicodedata.normalize("NFKC", char)


def _to_latin_letters(word: re.Match[str]) -> str:
    """Return a word in Latin letters if all of it can pass for that, or else as it is."""
    latin = word[0].translate(_LOOK_ALIKES)
    return latin if latin.isascii() else word[0]
