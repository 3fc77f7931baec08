"""What a default anchor watches: that its code exists, and has the words that the fact shares.

A capture gets such an anchor, unasked, for each file or symbol that its text names. Most changes
to that code leave the fact true, so the anchor is not a hash of the code. Its `hash` lists a short
digest of each watched word, and its `code` holds those words. So it stores nothing of the file that
the fact does not say itself.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.model.anchors import DEFAULT_PREFIX, Anchor

DEFAULT_ANCHOR_KINDS = ("fact", "decision", "preference")
# With these, the digests fill the 64 digits that a hash may have.
MOST_WATCHED_WORDS = 9
_DIGEST_LENGTH = 7
# A hash needs a digit even if no word is watched.
_HASH_START = f"{DEFAULT_PREFIX}0"
# A version such as 3.11 is one word.
WORD = re.compile(r"\d+(?:\.\d+)+|\w+")
# Only so much of a text is searched for the names of code.
MOST_CHARACTERS_READ = 2_000
# An underscore, camel case, a dotted name, a path, a call, a backtick, or a name like `Makefile`.
_SIGN_OF_CODE = re.compile(
    r"[_`]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:[./#]|::)[^\W\d]|\w\(|\wfile\b"
)


def may_name_code(text: str) -> bool:
    """Return whether it is worth looking in a checkout for what a text names."""
    return bool(_SIGN_OF_CODE.search(text[:MOST_CHARACTERS_READ]))


def split_words(text: str) -> list[str]:
    """Return a text's distinct words and numbers, in lower case and in order."""
    return list(dict.fromkeys(WORD.findall(text.lower())))


def watch_words(anchor: Anchor, words: Iterable[str]) -> Anchor:
    """Return the anchor as a default one that watches these words."""
    ordered = sorted(words)
    digests = "".join(map(digest_word, ordered))
    return replace(anchor, hash=_HASH_START + digests, code="\n".join(ordered))


def read_digests(anchor: Anchor) -> set[str]:
    """Return the digests of the words that a default anchor watches."""
    digits = anchor.hash.removeprefix(_HASH_START)
    return {digits[at : at + _DIGEST_LENGTH] for at in range(0, len(digits), _DIGEST_LENGTH)}


def digest_word(word: str) -> str:
    """Return what stands for a word in a hash, which a checkout is given without the `code`."""
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]


def fit_to_text(anchor: Anchor, text: str) -> Anchor | None:
    """Return a default anchor without the words that a text lacks, or None if it lacks the name.

    The text that is stored may not be the one that the anchor was made for: it is masked, and may
    later be edited or split.
    """
    words = split_words(text)
    name = anchor.symbol.rpartition(".")[2] or anchor.path.rpartition("/")[2]
    if not set(split_words(name)) <= set(words):
        return None
    digests = read_digests(anchor)
    return watch_words(anchor, (word for word in words if digest_word(word) in digests))
