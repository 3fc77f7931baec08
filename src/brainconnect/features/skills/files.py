"""Skills as files: one copy in the home, and one where Claude Code looks."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model import limits
from brainconnect.core.model.errors import BackendError, InvalidRequest, StateConflict
from brainconnect.core.store.transaction import Transaction
from brainconnect.core.system.files import decode_text, write_atomically
from brainconnect.features.skills.markdown import DOCUMENT_BYTES, digest
from brainconnect.features.skills.records import Skill
from brainconnect.features.skills.storage import kept
from brainconnect.features.skills.views import digest_of

_FILE, _MARKER = "SKILL.md", ".generated"


class Mark(NamedTuple):
    """What `.generated` says of the file beside it."""

    uid: str
    version: int
    sha256: str


class Copy:
    """One folder for one skill. It is ours if it has our marker."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / _FILE

    @property
    def mark(self) -> Mark | None:
        try:
            return Mark(**json.loads((self.folder / _MARKER).read_bytes())["brainconnect"])
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def version_of(self, uid: str) -> int | None:
        """The version of that skill which was written here, if any."""
        mark = self.mark
        return mark.version if mark and mark.uid == uid and self.file.exists() else None

    def holds(self, skill: Skill) -> bool:
        return self.has(digest(skill.document))

    def has(self, sha256: str) -> bool:
        with suppress(OSError):
            return self.file.exists() and not self._differs_from(sha256)
        return False

    def obstacle(self, skill: Skill) -> str | None:
        """Why this wording may not be written here."""
        with self._plain_errors():
            mark = self.mark
            if mark is None and self._is_in_use():
                return f"{self.folder} is not one that we wrote; move it away, and try again."
            if mark and mark.uid != skill.uid and self.file.exists():
                return (
                    f"{self.folder} holds another ledger's skill of that name; remove it with "
                    f"`brainconnect skill uninstall {skill.name}`, and try again."
                )
            if mark and self._differs_from(mark.sha256, digest(skill.document)):
                return (
                    f"{self.file} has been changed by hand; keep the change with `brainconnect "
                    f"skill edit {skill.name} --file {self.file}`, or delete the file."
                )
        return None

    def require_room(self, skill: Skill) -> None:
        if obstacle := self.obstacle(skill):
            raise StateConflict(obstacle)

    def write(self, skill: Skill) -> str:
        """Write an approved version over whatever is here. Ask `obstacle` first."""
        mark = Mark(skill.uid, skill.version or 0, digest(skill.document))
        files = [(_FILE, skill.document.encode()), (_MARKER, _spelled(mark))]
        with self._plain_errors():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # In this order, a write that is cut short can be done again.
            for name, data in files if self.file.exists() else reversed(files):
                write_atomically(self.folder / name, data)
        return str(self.file)

    def remove(self) -> bool:
        """Remove our two files, unless a person changed the skill. Other files stay."""
        with self._plain_errors():
            mark = self.mark
            if mark is None or self._differs_from(mark.sha256):
                return False
            self.file.unlink(missing_ok=True)
            (self.folder / _MARKER).unlink()
        with suppress(OSError):
            self.folder.rmdir()
        return True

    def _is_in_use(self) -> bool:
        if self.folder.is_dir():
            return self.folder.is_symlink() or any(self.folder.iterdir())
        return os.path.lexists(self.folder)

    def _differs_from(self, *digests: str) -> bool:
        if self.file.is_symlink():
            return True
        # Git on Windows may have changed the line ends.
        found = self.file.read_bytes().replace(b"\r\n", b"\n") if self.file.exists() else None
        return found is not None and hashlib.sha256(found).hexdigest() not in digests

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BackendError(
                f"{self.folder} cannot be read or written ({error.strerror}); check it and the "
                "folders above it, and try again."
            ) from error


def in_home(home: Path, name: str) -> Copy:
    return Copy(home / ".claude" / "skills" / name)


def installed(name: str) -> Copy:
    root = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
    return Copy(root / "skills" / name)


def copies(home: Path, name: str) -> list[Copy]:
    return list({one.folder: one for one in (in_home(home, name), installed(name))}.values())


def read(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(DOCUMENT_BYTES + 1)
        if len(content) <= DOCUMENT_BYTES:
            return decode_text(content, str(file)).text
    except OSError as error:
        raise InvalidRequest(f"{file} cannot be read ({error.strerror}); check the path.") from None
    limit = limits.format_size(limits.ENTRY_BYTES)
    raise InvalidRequest(f"{file} is over the limit of {limit} for a skill; shorten it.")


def remove_erased(tx: Transaction, home: Path, entry_id: int) -> list[str]:
    """Remove our copies of versions that held an erased entry. Returns the files that remain."""
    remaining = []
    for skill in kept(tx):
        if not any(entry_id in wording.basis for wording in skill.wordings):
            continue
        clean = [
            digest_of(skill, one) for one in skill.approvals if entry_id not in one.wording.basis
        ]
        for copy in copies(home, skill.name):
            mark = copy.mark
            if mark is None or mark.uid != skill.uid or mark.sha256 in clean:
                continue
            with suppress(BackendError):
                copy.remove()
            if copy.file.exists():
                remaining.append(str(copy.file))
    return remaining


def _spelled(mark: Mark) -> bytes:
    return f"{json.dumps({'brainconnect': mark._asdict()})}\n".encode()
