"""The `export` operation, which writes the ledger as files for other programs."""

import io
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TextIO, get_args

from brainconnect.core import config
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import Scopes
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.core.system.files import open_atomically
from brainconnect.features.exporting.records import Exported, ExportFormat

_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)
# How our exports start. A file that starts in another way is never overwritten.
_EXPORT_STARTS = (b'{"id":', b'{"record":', b"id,text,kind,scope,status,")


@operation("review", "local")
def export(
    session: Session, to: config.PathLike | TextIO, *, format: str = "jsonl", scopes: Scopes = None
) -> Exported:
    """Write `jsonl` or `csv` to a path or an open text file, or `okf` to an empty folder."""
    # Loads pydantic and the mirror, which `Brain` does not otherwise need.
    from brainconnect.features.exporting import formats

    if session.remote:
        raise InvalidRequest(
            "An export reads the database itself; unset BRAINCONNECT_URL, and run it on the "
            "server's host."
        )
    file_format = parse_choice(format, "format", _FORMATS)
    named_scopes = parse_given_scopes(session, scopes)
    exported_scopes = named_scopes or session.actor.allowed_scopes
    path = Path(to).expanduser() if isinstance(to, str | os.PathLike) and to else None
    if path is None and (file_format == "okf" or not isinstance(to, io.IOBase)):
        raise InvalidRequest(f"Name a {'folder' if file_format == 'okf' else 'file'} to export to.")
    with session.ledger.store.read() as tx:

        def write(out: TextIO) -> Counter[str]:
            if file_format == "csv":
                return formats.write_csv(tx, session.actor, exported_scopes, out)
            return formats.write_json_lines(tx, session.actor, exported_scopes, out)

        try:
            if path is None:
                counts = write(to)
            elif file_format == "okf":
                counts = formats.write_okf(tx, named_scopes, _make_empty_folder(path))
            else:
                counts = _write_file(path, write)
        except OSError as error:
            if path is None:
                raise
            raise InvalidRequest(
                f"{path} cannot be written ({error.strerror}); name another place."
            ) from None
    return Exported(
        format=file_format, path=str(path) if path else None, counts={"entry": 0, **counts}
    )


def _make_empty_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    if any(not child.name.startswith(".") for child in path.iterdir()):
        raise InvalidRequest(
            f"{path} is not empty; name a new folder. `sync` keeps a bundle up to date."
        )
    return path


def _write_file(path: Path, write: Callable[[TextIO], Counter[str]]) -> Counter[str]:
    """Write an export to a path, so that it appears whole or not at all."""
    if path.exists() and not _may_overwrite(path):
        raise InvalidRequest(f"{path} is there and is not an export; name a new file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_atomically(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as out:
        return write(out)


def _may_overwrite(path: Path) -> bool:
    """Return whether a path is an empty file or an earlier export."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(40)
    return not start or start.startswith(_EXPORT_STARTS)
