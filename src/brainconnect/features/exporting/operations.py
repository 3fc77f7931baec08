"""The ledger as files for other programs."""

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
# How a file of ours starts. Any other is not replaced.
_OUR_STARTS = (b'{"id":', b'{"record":', b"id,text,kind,scope,status,")


@operation("review", "local")
def export(
    session: Session, to: config.PathLike | TextIO, *, format: str = "jsonl", scopes: Scopes = None
) -> Exported:
    """Write `jsonl` or `csv` to a path or an open text file, or `okf` to an empty folder."""
    from brainconnect.features.exporting import formats
    from brainconnect.features.exporting.formats import write_okf

    if session.remote:
        raise InvalidRequest(
            "An export reads the database itself; unset BRAINCONNECT_URL, and run it on the "
            "server's host."
        )
    chosen, named = parse_choice(format, "format", _FORMATS), parse_given_scopes(session, scopes)
    within = named or session.actor.visible_scopes
    path = Path(to).expanduser() if isinstance(to, str | os.PathLike) and to else None
    if path is None and (chosen == "okf" or not isinstance(to, io.IOBase)):
        raise InvalidRequest(f"Name a {'folder' if chosen == 'okf' else 'file'} to export to.")
    with session.ledger.store.read() as tx:

        def write(out: TextIO) -> Counter[str]:
            if chosen == "csv":
                return formats.write_csv(tx, session.actor, within, out)
            return formats.write_json_lines(tx, session.actor, within, out)

        try:
            if path is None:
                counts = write(to)
            elif chosen == "okf":
                counts = write_okf(tx, named, _make_empty_folder(path))
            else:
                counts = _write_file(path, write)
        except OSError as error:
            if path is None:
                raise
            raise InvalidRequest(
                f"{path} cannot be written ({error.strerror}); name another place."
            ) from None
    return Exported(format=chosen, path=str(path) if path else None, counts={"entry": 0, **counts})


def _make_empty_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    if any(not one.name.startswith(".") for one in path.iterdir()):
        raise InvalidRequest(
            f"{path} is not empty; name a new folder. `sync` keeps a bundle up to date."
        )
    return path


def _write_file(path: Path, write: Callable[[TextIO], Counter[str]]) -> Counter[str]:
    if path.exists():
        with path.open("rb") if path.is_file() else io.BytesIO(b"?") as old:
            if (start := old.read(40)) and not start.startswith(_OUR_STARTS):
                raise InvalidRequest(f"{path} is there and is not an export; name a new file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_atomically(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as out:
        return write(out)
