"""Opens a file that the user named, or explains why it cannot be read."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest

_SQLITE_HEADER = b"SQLite format 3\0"


@contextmanager
def explain_os_errors() -> Iterator[None]:
    """Turn an `OSError` into an `InvalidRequest` that says what to check."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise InvalidRequest("There is no such file; check the path.") from None
    except OSError as error:
        raise InvalidRequest(f"Cannot be read ({error.strerror}); check its rights.") from None


def require_regular_file(path: Path) -> int:
    """Return a file's size, or refuse anything but a regular file with something in it.

    Opening a pipe would wait for ever.
    """
    with explain_os_errors():
        status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise InvalidRequest("It is a folder; name a file in it.")
    if not stat.S_ISREG(status.st_mode):
        raise InvalidRequest("It is a pipe, a socket or a device; save its content to a file.")
    if not status.st_size:
        raise InvalidRequest("The file is empty; check that it was saved whole.")
    return status.st_size


def read_within_limit(path: Path) -> bytes:
    """Return a file's bytes, or refuse a file that is over the size limit for a source."""
    if require_regular_file(path) > limits.SOURCE_FILE_BYTES:
        limit = limits.format_size(limits.SOURCE_FILE_BYTES)
        raise InvalidRequest(f"The file is over the limit of {limit}; split it.")
    with explain_os_errors():
        return path.read_bytes()


def is_sqlite(path: Path) -> bool:
    """Return whether a file can be read and starts as a SQLite database does."""
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError:
        return False
