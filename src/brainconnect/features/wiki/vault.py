"""The folder `wiki/`, in which only our own untouched pages are replaced or removed.

Each page carries a checksum of its own path and text. So there is no list of pages to lose or to
fall out of step in a crash, and a copy or a renamed page is the person's.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Literal

from brainconnect.core.model.errors import BackendError, Busy
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.safety import baseline
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import ORDINARY_MODE, path_to_text, write_atomically
from brainconnect.core.system.locks import one_at_a_time
from brainconnect.features.wiki.layout import Page
from brainconnect.features.wiki.records import FileProblem

FOLDER = "wiki"
LOCK_NAME = "wiki"
PARTIAL = ".brainconnect.partial"
Owner = Literal["ours", "changed", "theirs"]

CHANGED = (
    "A person has changed this page, so it is not kept current; put the correction in the ledger "
    "(`brainconnect edit`), or move the file away, then delete it and render again."
)
_WAIT_SECONDS = 600
_SNIFFED_BYTES = 8_000
_HEAD = "---\ngenerated_by: brainconnect\nchecksum: sha256-{}\n---\n"
_HEAD_BYTES = len(_HEAD.format("0" * 24))
_STAMP = re.compile(rb"\A.{0,2000}?^checksum: \W?sha256-[0-9a-f]{24}", re.DOTALL | re.MULTILINE)
_DIGEST = re.compile(r"digests/(\d{4}-\d\d-\d\d)\.md")


@dataclass
class Outcome:
    pages: int = 0
    changed: int = 0
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[FileProblem] = field(default_factory=list)
    failed: list[FileProblem] = field(default_factory=list)


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """Hold the wiki's lock.

    Take it before reading the ledger, so that an older view is never written over a newer.
    """
    busy = Busy(f"Another command is at work on {home / FOLDER}; let it finish.")
    lock = one_at_a_time(home, LOCK_NAME, if_busy=busy, wait_seconds=_WAIT_SECONDS)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock)
        except OSError as error:
            raise BackendError(
                f"{home / 'run'} cannot be written ({error.strerror}); check its permissions."
            ) from None
        yield


def stamped(page: Page) -> bytes:
    body = page.body.encode()
    return _head(page.path, body) + body


def owner(path: str, content: bytes) -> Owner:
    """`content` must have LF line ends, whatever a checkout made of them."""
    if content[:_HEAD_BYTES] == _head(path, content[_HEAD_BYTES:]):
        return "ours"
    return "changed" if _STAMP.match(content) else "theirs"


def read(path: Path) -> bytes:
    """A text file with LF line ends. Of an attachment, which may be huge, only the start."""
    with path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
        return start if b"\0" in start else (start + file.read()).replace(b"\r\n", b"\n")


def shown(path: str) -> str:
    """A path in the vault as results give it. A person's file may be called anything."""
    return mask_secrets(path_to_text(Path(FOLDER, path)))


class Vault:
    """What was in the folder when this was made. `wiki/` may be a link; none in it is followed."""

    def __init__(self, home: Path) -> None:
        self.root = home / FOLDER
        self.files: set[str] = set()
        self._folders: set[str] = set()
        # Everything that is there, by the name that a disk which ignores case would give it.
        self._spellings: dict[str, list[str]] = {}
        self._walk("")

    def read(self, path: str) -> bytes:
        return read(self._file(path))

    def notes(self) -> list[str]:
        """The files that Obsidian shows, which leaves out its own settings and its trash."""
        return sorted(path for path in self.files if "/." not in f"/{path}")

    def digest_days(self) -> set[str]:
        found = (match for path in self.files if (match := _DIGEST.fullmatch(path)))
        return {match[1] for match in found if self.owner_of(match[0]) != "theirs"}

    def has_pages(self) -> bool:
        return any(self.owner_of(path) != "theirs" for path in self.notes())

    def owner_of(self, path: str) -> Owner:
        try:
            return owner(path, self.read(path)) if path.endswith(".md") else "theirs"
        except OSError:
            return "theirs"

    def obstacle(self, path: str) -> str | None:
        """Whatever stands at this path or above it, and is not the file or folder we need."""
        for place in accumulate(path.split("/"), "{}/{}".format):
            fitting = self.files if place == path else self._folders
            there = self._spellings.get(fold_path(place), ())
            if place in there and place not in fitting:
                return place
            if there and place not in there:
                return there[0]
        return None

    def update(self, pages: Iterable[Page], *, rewrite: bool) -> Outcome:
        """Write the pages that differ, or with `rewrite` all; then remove those not wanted."""
        try:
            self.root.mkdir(mode=0o700, exist_ok=True)
            (self.root / PARTIAL).unlink(missing_ok=True)
        except OSError as error:
            raise BackendError(
                f"{self.root} cannot be used as a folder ({error.strerror}); move what is there "
                "away, or check its permissions."
            ) from None
        outcome, wanted = Outcome(), set()
        for page in pages:
            wanted.add(page.path)
            with _noting(outcome, page.path):
                self._put(page, outcome, rewrite)
        for path in self.notes():
            if path not in wanted:
                with _noting(outcome, path):
                    self._remove(path, outcome)
        outcome.pages, outcome.kept = len(wanted), list(dict.fromkeys(outcome.kept))
        return outcome

    def _file(self, path: str) -> Path:
        """Names are UTF-8 on disk whatever the locale, so a scheduled run finds the same files."""
        return self.root / os.fsdecode(path.encode(errors="surrogateescape"))

    def _put(self, page: Page, outcome: Outcome, rewrite: bool) -> None:
        content, target = stamped(page), self._file(page.path)
        if obstacle := self.obstacle(page.path):
            outcome.kept.append(in_the_way(obstacle))
            return
        try:
            old = self.read(page.path)
        except FileNotFoundError:
            old = None
        if old == content and not rewrite:
            return
        if old is not None and (whose := owner(page.path, old)) != "ours":
            changed = FileProblem(path=shown(page.path), reason=CHANGED)
            outcome.kept.append(changed if whose == "changed" else in_the_way(page.path))
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, content, mode=ORDINARY_MODE, partial=self.root / PARTIAL)
        outcome.written.append(f"{FOLDER}/{page.path}")
        outcome.changed += old != content

    def _remove(self, path: str, outcome: Outcome) -> None:
        whose = self.owner_of(path)
        if whose == "changed":
            outcome.kept.append(no_longer_wanted(path))
        elif whose == "ours":
            self._file(path).unlink()
            outcome.removed.append(f"{FOLDER}/{path}")
            outcome.changed += 1
            # A folder of parts is named after its subject, which may have been erased.
            with suppress(OSError):
                for folder in PurePosixPath(path).parents[:-1]:
                    self._file(str(folder)).rmdir()

    def _walk(self, folder: str) -> None:
        try:
            with os.scandir(self._file(folder)) as listed:
                entries = sorted(listed, key=lambda entry: entry.name)
        except OSError:
            # It is then an obstacle, since we cannot tell whose the files in it are.
            self._folders.discard(folder.rstrip("/"))
            return
        for entry in entries:
            path = folder + os.fsencode(entry.name).decode(errors="surrogateescape")
            self._spellings.setdefault(fold_path(path), []).append(path)
            if entry.is_file(follow_symlinks=False):
                self.files.add(path)
            elif entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                self._folders.add(path)
                self._walk(f"{path}/")


def in_the_way(path: str) -> FileProblem:
    reason = "This is not ours, and stands where a page goes; rename it, and render again."
    return FileProblem(path=shown(path), reason=reason)


def no_longer_wanted(path: str) -> FileProblem:
    reason = (
        "This is a changed or copied page that is not kept current; delete it, or remove its "
        "checksum line to keep it as your own note."
    )
    return FileProblem(path=shown(path), reason=reason)


def _head(path: str, body: bytes) -> bytes:
    checksum = hashlib.sha256(path.encode(errors="replace") + b"\n" + body)
    return _HEAD.format(checksum.hexdigest()[:24]).encode()


@contextmanager
def _noting(outcome: Outcome, path: str) -> Iterator[None]:
    """One file that cannot be written must not keep an outdated fact on all the others."""
    try:
        yield
    except OSError as error:
        reason = f"It cannot be updated ({error.strerror}); fix that, and render again."
        outcome.failed.append(FileProblem(path=shown(path), reason=reason))


def fold_path(path: str) -> str:
    """The form in which two paths are the same file on some disk, and the same link."""
    return normalize_unicode("NFC", path).casefold()


def first_secret(content: bytes) -> str | None:
    """What kind of secret a file holds and where, in words that do not repeat it."""
    if b"\0" in content:
        return None
    text = content.decode(errors="replace")
    found = [
        (f.span[0], f.message) for f in baseline.scan_text(text) if f.kind == "secret" and f.span
    ]
    if not found:
        return None
    start, what = min(found)
    line = text.count("\n", 0, start) + 1
    return f"{what} is on line {line}; remove it, and revoke it if it was real."
