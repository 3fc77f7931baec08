"""File names that every disk keeps apart, and that depend on nothing but the subject's own name."""

import hashlib
import re
import unicodedata

from brainconnect.core.model.unicode import normalize

_PLAIN = re.compile(r"[a-z0-9]+(?:[ _-][a-z0-9]+)*")
_NOT_PLAIN = re.compile(r"[^a-z0-9]")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)")
# A link to one of the vault's own pages must have one meaning. And on a disk that ignores case,
# a coding agent would read claude.md as its instructions.
_TAKEN = frozenset(
    """index ledger log preferences projects people scopes entities concepts sources syntheses
    digests agents claude gemini skill""".split()
)
_LONGEST = 40
_HANGUL = "HANGUL SYLLABLE "
# From Devanagari to Myanmar, a vowel is a mark on its consonant.
_VOWEL_MARKS = range(0x900, 0x10A0)


def stem(key: str, *, shown: str | None = None) -> str:
    """A plain key is its own name. Any other gets a hash after `--`, which no plain one holds."""
    is_plain = len(key) <= _LONGEST and _PLAIN.fullmatch(key)
    if is_plain and shown is None and key not in _TAKEN and not _DEVICE.fullmatch(key):
        return key
    slug = "-".join(_letters(shown or key).split())[:_LONGEST].rstrip("-") or "page"
    return f"{slug}--{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def _letters(name: str) -> str:
    """Its words, in characters that no disk takes apart or puts together."""
    if name.isascii():
        return _NOT_PLAIN.sub(" ", name.lower())
    kept = []
    for char in normalize("NFKC", name.casefold()):
        base = normalize("NFD", char)[0]
        if (called := unicodedata.name(char, "")).startswith(_HANGUL):
            kept.append(called.removeprefix(_HANGUL))
        elif unicodedata.category(base).startswith("M"):
            kept.append(base if ord(base) in _VOWEL_MARKS else "")
        else:
            kept.append(base if base.isalnum() else " ")
    letters = "".join(kept).casefold()
    is_stable = all(unicodedata.is_normalized(form, letters) for form in ("NFC", "NFD"))
    return letters if is_stable else _NOT_PLAIN.sub(" ", letters)


def folded(path: str) -> str:
    """The form in which two paths are the same file on some disk, and the same link."""
    return normalize("NFC", path).casefold()
