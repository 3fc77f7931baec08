"""Reads a user's text files in any common encoding, and writes files atomically.

Hooks use this module, so it imports little.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest

# A process that is killed while writing leaves a file whose name starts with this.
PARTIAL_PREFIX = ".partial-"
# Modes for a new file. The umask applies to both.
PRIVATE_MODE = 0o600
ORDINARY_MODE = 0o666

# The encodings that are read, the preferred one first. Left to choose among every code page, the
# library takes a short French or Swedish file for Baltic or Arabic about every other time.
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}
# Nearly any bytes are valid Windows-1252. Binary data and other scripts score above this.
_MOST_NOISE = 0.6


class NotText(InvalidRequest):
    """The bytes are not text in any encoding that we read."""


class DecodedText(NamedTuple):
    """A file's text, and the name of the encoding that it was in."""

    text: str
    encoding: str = "UTF-8"

    @property
    def note(self) -> str | None:
        """What to tell the user, if the encoding is not UTF-8."""
        if self.encoding == "UTF-8":
            return None
        return f"Read as {self.encoding}; if any letters look wrong, save it as UTF-8."


def decode_text(data: bytes, what: str = "It") -> DecodedText:
    """Decode UTF-8, UTF-16 or UTF-32 with a byte-order mark, or Windows-1252.

    Valid UTF-8 is always read as that, however odd its text, because the infinite threshold keeps
    every encoding that fits. The byte-order mark is dropped, and line ends are kept. `what` starts
    the message of a `NotText`.
    """
    from charset_normalizer import from_bytes  # Slow to load.

    matches = from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    fitting = {codec: match for match in matches for codec in match.could_be_from_charset}
    codec = next((codec for codec in _ENCODINGS if codec in fitting), None)
    if codec is None or (codec == "cp1252" and fitting[codec].chaos > _MOST_NOISE):
        raise NotText(f"{what} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    if codec == "cp1252" and _is_mostly_utf8(data):
        raise NotText(
            f"{what} is UTF-8 with some bytes that are not; mend those, and save it again."
        )
    return DecodedText(str(fitting[codec]), _ENCODINGS[codec])


def read_decoded(path: Path) -> DecodedText:
    """Read a file's text with `\\n` line ends, and say which encoding it was in."""
    decoded = decode_text(read_bytes(path), "The file")
    return decoded._replace(text=decoded.text.replace("\r\n", "\n").replace("\r", "\n"))


def read_bytes(path: Path) -> bytes:
    """Read a file, unless it is over the limit for a source."""
    try:
        if path.stat().st_size > limits.SOURCE_FILE_BYTES:
            limit = limits.format_size(limits.SOURCE_FILE_BYTES)
            raise InvalidRequest(f"The file is over the limit of {limit}; split it.")
        return path.read_bytes()
    except OSError as error:
        raise InvalidRequest(f"Cannot be read ({error.strerror}); check its rights.") from None


def read_text(path: Path) -> str:
    """Return a file's text, with Unix line ends."""
    return read_decoded(path).text


def path_to_text(path: Path) -> str:
    """Return a path as valid Unicode that can be stored, escaping any bytes that are not."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def write_atomically(
    path: Path,
    content: bytes,
    *,
    durable: bool = False,
    mode: int = PRIVATE_MODE,
    partial: Path | None = None,
) -> None:
    """Create or replace a file in one step. The options are those of `open_atomically`."""
    with open_atomically(path, durable=durable, mode=mode, partial=partial) as file:
        file.write(content)


@contextmanager
def open_atomically(
    path: Path, *, durable: bool = False, mode: int = PRIVATE_MODE, partial: Path | None = None
) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` if the block ends without an error.

    With `durable`, the content also outlasts a power cut. That costs an fsync, so leave it off
    for files that can be made again. `partial` is the temporary file's path, for a caller that
    holds a lock and wants one known place to clean up; by default it lies beside `path`.
    """
    if partial is None:
        partial = path.parent / f"{PARTIAL_PREFIX}{os.urandom(8).hex()}"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if durable:
                flush_to_disk(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush_to_disk(file: BinaryIO) -> None:
    """Wait until what was written to an open file is on the disk."""
    file.flush()
    os.fsync(file.fileno())


def _is_mostly_utf8(data: bytes) -> bool:
    """Return whether the bytes are UTF-8 with a few errors.

    Windows-1252 fits such a file too, but would garble every one of its accents.
    """
    as_utf8 = data.decode(errors="replace")
    error_count = as_utf8.count("\ufffd")
    return sum(not letter.isascii() for letter in as_utf8) > 2 * error_count
