"""Writes a file so that neither a reader nor a crash ever meets half of it.

Hooks use this module, so it imports little.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from brainconnect.core.model import limits
from brainconnect.core.model.decoding import DecodedText, decode_text
from brainconnect.core.model.errors import InvalidRequest

# A process that is killed while writing leaves a file whose name starts with this.
PARTIAL_PREFIX = ".partial-"
# Modes for a new file. The umask applies to both.
PRIVATE_MODE = 0o600
ORDINARY_MODE = 0o666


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


def read_decoded(path: Path) -> DecodedText:
    """Read a file's text with `\\n` line ends, and say which encoding it was in."""
    try:
        if path.stat().st_size > limits.SOURCE_FILE_BYTES:
            limit = limits.size_in_words(limits.SOURCE_FILE_BYTES)
            raise InvalidRequest(f"The file is over the limit of {limit}; split it.")
        decoded = decode_text(path.read_bytes(), "The file")
    except OSError as error:
        raise InvalidRequest(f"Cannot be read ({error.strerror}); check its rights.") from None
    return decoded._replace(text=decoded.text.replace("\r\n", "\n").replace("\r", "\n"))


def read_text(path: Path) -> str:
    return read_decoded(path).text


def storable_path(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")
