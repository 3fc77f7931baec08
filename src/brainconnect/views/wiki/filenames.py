"""File names that every disk keeps apart, and that depend on nothing but the subject's own name."""

import hashlib
import re
import unicodedata

_PLAIN = re.compile(r"[a-z0-9]+(?:[ _-][a-z0-9]+)*")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)")
# A link to one of the vault's own pages must have one meaning. And on a disk that ignores case,
# a coding agent would read claude.md as its instructions.
_TAKEN = frozenset(
    """index ledger log preferences projects people scopes entities concepts sources syntheses
    digests agents claude gemini skill""".split()
)
_LONGEST = 40
_HANGUL_PARTS = re.compile("[\u1100-\u11ff]")


def stem(key: str, *, shown: str | None = None) -> str:
    """A plain key is its own name. Any other gets a hash after `--`, which no plain one holds."""
    is_plain = len(key) <= _LONGEST and _PLAIN.fullmatch(key)
    if is_plain and shown is None and key not in _TAKEN and not _DEVICE.fullmatch(key):
        return key
    # Some disks take accented letters and Hangul apart, so neither is used.
    letters = "".join(unicodedata.normalize("NFKD", char)[0] for char in shown or key).casefold()
    words = re.findall(r"[^\W_]+", _HANGUL_PARTS.sub("", letters))
    slug = "-".join(words)[:_LONGEST].rstrip("-") or "page"
    return f"{slug}--{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def folded(path: str) -> str:
    """The form in which two paths are the same file on some disk, and the same link."""
    return unicodedata.normalize("NFC", path).casefold()
