"""What a render keeps for the next, so that it reads only what has changed.

The file is `run/wiki.cache` in the home. It holds no fact's text, but it does hold names, tags and
paths, so an erasure deletes it. It is saved last, and only the very same program reads it back.
Without it, a render reads the whole ledger and gives the same files.
"""

import functools
import hashlib
import marshal
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from brainconnect.core.system.files import write_atomically

# Something that is true of a fact, such as ("tag", "release"). `facts.py` lists the kinds.
Label = tuple[Any, ...]

_PACKAGE = Path(__file__).parents[2]
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class StaleCache(Exception):
    """A fact is not as the cache has it, although nothing showed that it had changed."""


class PageStamp(NamedTuple):
    """What a page was made from, and how its file looked when it was known to be right."""

    signature: int
    size: int
    inode: int
    modified_ns: int
    changed_ns: int


@dataclass
class WikiCache:
    """The wiki's view of the ledger at one moment. A new one is that of an empty ledger."""

    # The ledger's last event, and the time.
    seq: int = 0
    head: str = ""
    now: str = ""
    # Checksums of what can change without an event, by its kind and then its number.
    checksums: dict[str, dict[int, int]] = field(default_factory=dict)
    # By a fact's id: the bytes of its list item, and a checksum of that item and its labels.
    sizes: dict[int, int] = field(default_factory=dict)
    versions: dict[int, int] = field(default_factory=dict)
    # The ids that have each label, in order.
    groups: dict[Label, list[int]] = field(default_factory=dict)
    # The path and title of each name's page, by the name in lower case.
    name_pages: dict[str, tuple[str, str]] = field(default_factory=dict)
    # By a subject's path: how many facts it has, and the ranges of ids of its parts, if any.
    parts: dict[str, tuple[int, list[tuple[int, int]]]] = field(default_factory=dict)
    # The ids decided on, by day, action and actor; and the additions, by day and action.
    decisions: dict[tuple[str, str, str], list[int]] = field(default_factory=dict)
    additions: dict[tuple[str, str], int] = field(default_factory=dict)
    # Each page's `PageStamp`, as a plain tuple, by path.
    stamps: dict[str, tuple[int, ...]] = field(default_factory=dict)


def make_checksum(*values: object) -> int:
    """Return a 48-bit checksum of plain values, which is the same in every process."""
    return int.from_bytes(hashlib.blake2b(ascii(values).encode(), digest_size=6).digest())


def load_cache(home: Path) -> WikiCache:
    """Return the saved cache, or a new one if that is missing, damaged or another program's."""
    file, _ = _locate_files(home)
    try:
        content = file.read_bytes()
        saved_ns = file.stat().st_mtime_ns
    except OSError:
        return WikiCache()
    payload = content[_CHECKSUM_BYTES:]
    if content[:_CHECKSUM_BYTES] != _seal(payload):
        return WikiCache()
    cache = WikiCache(**marshal.loads(payload))
    # As in git: a file that is as new as the cache may have changed again in the same clock tick.
    cache.stamps = {
        path: stamp
        for path, stamp in cache.stamps.items()
        if PageStamp._make(stamp).changed_ns < saved_ns
    }
    return cache


def save_cache(home: Path, cache: WikiCache) -> None:
    """Save the cache if the disk allows. The caller holds the wiki's lock."""
    file, partial = _locate_files(home)
    payload = marshal.dumps(vars(cache))
    with suppress(OSError):
        partial.unlink(missing_ok=True)
        write_atomically(file, _seal(payload) + payload, partial=partial)


def delete_cache(home: Path) -> list[Path]:
    """Delete the cache and what a killed render left of one. Return the files that remain."""
    for file in _locate_files(home):
        with suppress(OSError):
            file.unlink()
    return [file for file in _locate_files(home) if file.is_file()]


def _locate_files(home: Path) -> tuple[Path, Path]:
    return home / "run" / "wiki.cache", home / "run" / "wiki.cache.partial"


def _seal(payload: bytes) -> bytes:
    """Return a hash of the payload and of all else that a page depends on: code and time zone."""
    program = (sys.version, time.tzname, time.timezone, time.altzone, checksum_code())
    return hashlib.sha256(ascii(program).encode() + payload).digest()


@functools.cache
def checksum_code() -> int:
    """Tell this program from any other. Every commit between two releases has the same version."""
    sources = []
    for root in (_PACKAGE / "core", Path(__file__).parent):
        for folder, _, names in os.walk(root):
            for name in names:
                if name.endswith((".py", ".sql")):
                    status = Path(folder, name).stat()
                    sources.append((name, status.st_size, status.st_mtime_ns))
    return make_checksum(sorted(sources))
