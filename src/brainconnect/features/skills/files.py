"""Skills as files: one copy in the home, and one installed where Claude Code looks."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.config import locations
from brainconnect.core.model import limits
from brainconnect.core.model.errors import BackendError, InvalidRequest, StateConflict
from brainconnect.core.system.files import decode_text, write_atomically
from brainconnect.features.skills.markdown import MAX_DOCUMENT_BYTES, hash_document
from brainconnect.features.skills.records import Skill

_SKILL_FILE = "SKILL.md"
_MARKER_FILE = ".generated"


class Marker(NamedTuple):
    """What `.generated` says of the SKILL.md beside it. The field names are stored, as JSON."""

    uid: str
    version: int
    sha256: str


class SkillFolder:
    """The folder of one copy of a skill. It is ours to change only if it has our marker."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / _SKILL_FILE

    def read_marker(self) -> Marker | None:
        """Return our marker, or None if there is none that can be read."""
        try:
            return Marker(**json.loads((self.folder / _MARKER_FILE).read_bytes())["brainconnect"])
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def read_version(self, uid: str) -> int | None:
        """Return the version of that skill which was written here, if any."""
        marker = self.read_marker()
        return marker.version if marker and marker.uid == uid and self.file.exists() else None

    def holds(self, skill: Skill) -> bool:
        """Return whether the file here is exactly this wording."""
        return self.has_hash(hash_document(skill.document))

    def has_hash(self, sha256: str) -> bool:
        """Return whether there is a file here with this hash."""
        try:
            return self.file.exists() and not self._differs_from(sha256)
        except OSError:
            return False

    def find_obstacle(self, skill: Skill) -> str | None:
        """Return why this wording may not be written here, or None if it may."""
        with self._translate_os_errors():
            marker = self.read_marker()
            if marker is None and self._is_in_use():
                return f"{self.folder} is not one that we wrote; move it away, and try again."
            if marker and marker.uid != skill.uid and self.file.exists():
                return (
                    f"{self.folder} holds another ledger's skill of that name; remove it with "
                    f"`brainconnect skill uninstall {skill.name}`, and try again."
                )
            if marker and self._differs_from(marker.sha256, hash_document(skill.document)):
                return (
                    f"{self.file} has been changed by hand; keep the change with `brainconnect "
                    f"skill edit {skill.name} --file {self.file}`, or delete the file."
                )
        return None

    def require_no_obstacle(self, skill: Skill) -> None:
        """Refuse if writing this wording here would overwrite something that is not ours."""
        if obstacle := self.find_obstacle(skill):
            raise StateConflict(obstacle)

    def write(self, skill: Skill) -> str:
        """Write an approved version over whatever is here, and return the file's path.

        Check for an obstacle first.
        """
        marker = Marker(skill.uid, skill.version or 0, hash_document(skill.document))
        marker_text = json.dumps({"brainconnect": marker._asdict()}) + "\n"
        files = [(_SKILL_FILE, skill.document), (_MARKER_FILE, marker_text)]
        with self._translate_os_errors():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A write that is cut short must leave no obstacle to the next. So a new folder gets
            # its marker first, and an old one gets it last.
            if not self.file.exists():
                files.reverse()
            for name, text in files:
                write_atomically(self.folder / name, text.encode())
        return str(self.file)

    def remove(self) -> bool:
        """Remove our two files, unless a person changed the skill. Return whether they went."""
        with self._translate_os_errors():
            marker = self.read_marker()
            if marker is None or self._differs_from(marker.sha256):
                return False
            self.file.unlink(missing_ok=True)
            (self.folder / _MARKER_FILE).unlink()
        # The folder stays if it has other files.
        with suppress(OSError):
            self.folder.rmdir()
        return True

    def _is_in_use(self) -> bool:
        """Return whether anything but an empty folder is here."""
        if self.folder.is_dir():
            return self.folder.is_symlink() or any(self.folder.iterdir())
        return os.path.lexists(self.folder)

    def _differs_from(self, *hashes: str) -> bool:
        """Return whether there is a file that has none of these hashes. A link always differs."""
        if self.file.is_symlink():
            return True
        if not self.file.exists():
            return False
        # Git on Windows may have changed the line ends.
        content = self.file.read_bytes().replace(b"\r\n", b"\n")
        return hashlib.sha256(content).hexdigest() not in hashes

    @contextmanager
    def _translate_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BackendError(
                f"{self.folder} cannot be read or written ({error.strerror}); check it and the "
                "folders above it, and try again."
            ) from error


def locate_home_copy(home: Path, name: str) -> SkillFolder:
    """Return a skill's folder in the home, where an approval writes it."""
    return SkillFolder(home / ".claude" / "skills" / name)


def locate_installed_copy(name: str) -> SkillFolder:
    """Return a skill's folder in Claude Code's own configuration."""
    root = locations.locate_claude_folder().absolute()
    return SkillFolder(root / "skills" / name)


def locate_copies(home: Path, name: str) -> list[SkillFolder]:
    """Return both of a skill's folders, or one if they are the same."""
    in_home = locate_home_copy(home, name)
    installed = locate_installed_copy(name)
    return [in_home] if in_home.folder == installed.folder else [in_home, installed]


def read_skill_file(file: Path) -> str:
    """Return the text of a SKILL.md, or refuse one that is too large or cannot be read."""
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise InvalidRequest(f"{file} cannot be read ({error.strerror}); check the path.") from None
    if len(content) > MAX_DOCUMENT_BYTES:
        limit = limits.format_size(limits.ENTRY_BYTES)
        raise InvalidRequest(f"{file} is over the limit of {limit} for a skill; shorten it.")
    return decode_text(content, str(file)).text
