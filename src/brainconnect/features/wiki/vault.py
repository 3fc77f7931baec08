"""The folder `wiki/`, in which only our own untouched pages are replaced or removed.

Each page carries a checksum of its own path and text. So there is no list of pages to lose or to
fall out of step in a crash, and a copy or a renamed page is the person's. The cache's stamps only
spare us from making and reading a page when neither its facts nor its file have changed.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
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
from brainconnect.features.wiki.cache import PageStamp
from brainconnect.features.wiki.layout import WikiPage
from brainconnect.features.wiki.records import FileProblem

WIKI_FOLDER = "wiki"
LOCK_NAME = "wiki"

# A page as we wrote it, a page of ours that a person has changed, or a person's own file.
Owner = Literal["ours", "changed", "theirs"]

# Why a file is left alone.
CHANGED_BY_HAND = (
    "A person has changed this page, so it is not kept current; put the correction in the ledger "
    "(`brainconnect edit`), or move the file away, then delete it and render again."
)
IN_THE_WAY = "This is not ours, and stands where a page goes; rename it, and render again."
NO_LONGER_WANTED = (
    "This is a changed or copied page that is not kept current; delete it, or remove its "
    "checksum line to keep it as your own note."
)

# Each page is written here first, and then renamed.
_PARTIAL_FILE = ".brainconnect.partial"
_LOCK_WAIT_SECONDS = 600
# A file with a NUL in this many first bytes is an attachment.
_SNIFFED_BYTES = 8_000
_HEADER = "---\ngenerated_by: brainconnect\nchecksum: sha256-{}\n---\n"
_HEADER_BYTES = len(_HEADER.format("0" * 24))
_CHECKSUM_LINE = re.compile(
    rb"\A.{0,2000}?^checksum: \W?sha256-[0-9a-f]{24}", re.DOTALL | re.MULTILINE
)
_DIGEST_PATH = re.compile(r"digests/(\d{4}-\d\d-\d\d)\.md")


@dataclass
class VaultUpdate:
    """What `Vault.update` did. The paths are from the home down."""

    pages: int = 0
    changed: int = 0
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[FileProblem] = field(default_factory=list)
    failed: list[FileProblem] = field(default_factory=list)
    # The stamp of each page that is now right, by its path from the vault's root.
    stamps: dict[str, tuple[int, ...]] = field(default_factory=dict)


class Vault:
    """The files that were in `wiki/` when this was made, by their paths from its root.

    `wiki/` itself may be a symbolic link, but none inside it is followed.
    """

    def __init__(self, home: Path) -> None:
        self.root = home / WIKI_FOLDER
        # For `_read_stamp`, to which a `Path` for each page would add more than the call itself.
        self._root_bytes = os.fsencode(self.root) + b"/"
        self.files: set[str] = set()
        self._folders: set[str] = set()
        # Everything that is there, by the name that a disk which ignores case would give it.
        self._spellings: dict[str, list[str]] = {}
        self._scan_folder("")

    def read(self, path: str) -> bytes:
        """Return a file's content, as `read_note` does."""
        return read_note(self._locate(path))

    def list_notes(self) -> list[str]:
        """Return the files that Obsidian shows, which leaves out its settings and its trash."""
        return sorted(path for path in self.files if "/." not in f"/{path}")

    def find_digest_days(self) -> set[str]:
        """Return the days for which we have written a digest."""
        days = set()
        for path in self.files:
            match = _DIGEST_PATH.fullmatch(path)
            if match and self.read_owner(path) != "theirs":
                days.add(match[1])
        return days

    def has_pages(self) -> bool:
        """Return whether we have written any of the files."""
        return any(self.read_owner(path) != "theirs" for path in self.list_notes())

    def read_owner(self, path: str) -> Owner:
        """Return whose a file is. One that cannot be read is the person's."""
        try:
            return detect_owner(path, self.read(path)) if path.endswith(".md") else "theirs"
        except OSError:
            return "theirs"

    def find_obstacle(self, path: str) -> str | None:
        """Return whatever stands at this path or above it, and is not the file or folder we need.

        That includes a name that differs only in case, since some disks do not tell them apart.
        """
        # For "a/b/c.md", these are "a", "a/b" and "a/b/c.md".
        for prefix in accumulate(path.split("/"), "{}/{}".format):
            right_kind = self.files if prefix == path else self._folders
            existing = self._spellings.get(fold_path(prefix), ())
            if prefix in existing and prefix not in right_kind:
                return prefix
            if existing and prefix not in existing:
                return existing[0]
        return None

    def update(
        self, pages: Iterable[WikiPage], stamps: Mapping[str, tuple[int, ...]], *, rewrite: bool
    ) -> VaultUpdate:
        """Write the pages that differ, or with `rewrite` all; then remove our other pages.

        A page is taken to be right if it has no changed facts, and still has its earlier stamp.
        """
        try:
            self.root.mkdir(mode=0o700, exist_ok=True)
            (self.root / _PARTIAL_FILE).unlink(missing_ok=True)
        except OSError as error:
            raise BackendError(
                f"{self.root} cannot be used as a folder ({error.strerror}); move what is there "
                "away, or check its permissions."
            ) from None
        update = VaultUpdate()
        wanted = set()
        for page in pages:
            wanted.add(page.path)
            stamp = self._read_stamp(page) if page.path in self.files else None
            if stamp and not page.has_changed_facts and stamp == stamps.get(page.path):
                update.stamps[page.path] = stamp
                continue
            with _record_failure(update, page.path):
                self._write_page(page, update, rewrite)
        for path in self.list_notes():
            if path not in wanted:
                with _record_failure(update, path):
                    self._remove_page(path, update)
        update.pages = len(wanted)
        # One obstacle may be in the way of many pages.
        update.kept = list(dict.fromkeys(update.kept))
        return update

    def _locate(self, path: str) -> Path:
        """Return a file's place on disk. Names are UTF-8 whatever the locale, even under cron."""
        return self.root / os.fsdecode(path.encode(errors="surrogateescape"))

    def _read_stamp(self, page: WikiPage) -> tuple[int, ...]:
        """Return a page's stamp as its file is now, or an empty one if that cannot be told."""
        try:
            file = os.lstat(self._root_bytes + page.path.encode(errors="surrogateescape"))
        except OSError:
            return ()
        times = file.st_mtime_ns, file.st_ctime_ns
        return tuple(PageStamp(page.signature, file.st_size, file.st_ino, *times))

    def _write_page(self, page: WikiPage, update: VaultUpdate, rewrite: bool) -> None:
        if obstacle := self.find_obstacle(page.path):
            update.kept.append(_make_problem(obstacle, IN_THE_WAY))
            return
        content = encode_page(page)
        # Taken before the file is read, so that it cannot vouch for a later change.
        stamp = self._read_stamp(page)
        try:
            old = self.read(page.path)
        except FileNotFoundError:
            old = None
        if old == content and not rewrite:
            if stamp:
                update.stamps[page.path] = stamp
            return
        owner = "ours" if old is None else detect_owner(page.path, old)
        if owner != "ours":
            reason = CHANGED_BY_HAND if owner == "changed" else IN_THE_WAY
            update.kept.append(_make_problem(page.path, reason))
            return
        file = self._locate(page.path)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content, mode=ORDINARY_MODE, partial=self.root / _PARTIAL_FILE)
        if stamp := self._read_stamp(page):
            update.stamps[page.path] = stamp
        update.written.append(f"{WIKI_FOLDER}/{page.path}")
        if old != content:
            update.changed += 1

    def _remove_page(self, path: str, update: VaultUpdate) -> None:
        owner = self.read_owner(path)
        if owner == "changed":
            update.kept.append(_make_problem(path, NO_LONGER_WANTED))
        elif owner == "ours":
            self._locate(path).unlink()
            update.removed.append(f"{WIKI_FOLDER}/{path}")
            update.changed += 1
            # Empty folders go too: one may be named after a subject that has been erased.
            with suppress(OSError):
                for folder in PurePosixPath(path).parents[:-1]:
                    self._locate(str(folder)).rmdir()

    def _scan_folder(self, folder: str) -> None:
        """Record all that is under a folder, whose path is empty or ends with a slash."""
        try:
            with os.scandir(self._locate(folder)) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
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
                self._scan_folder(f"{path}/")


@contextmanager
def lock_wiki(home: Path) -> Iterator[None]:
    """Hold the wiki's lock.

    Take it before reading the ledger, so that an older view is never written over a newer.
    """
    busy = Busy(f"Another command is at work on {home / WIKI_FOLDER}; let it finish.")
    lock = one_at_a_time(home, LOCK_NAME, if_busy=busy, wait_seconds=_LOCK_WAIT_SECONDS)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock)
        except OSError as error:
            raise BackendError(
                f"{home / 'run'} cannot be written ({error.strerror}); check its permissions."
            ) from None
        yield


def encode_page(page: WikiPage) -> bytes:
    """Return a page's file: front matter with its checksum, and then its body."""
    body = page.make_body().encode()
    return _make_header(page.path, body) + body


def detect_owner(path: str, content: bytes) -> Owner:
    """Return whose a file is, by its checksum. `content` must have LF line ends."""
    if content[:_HEADER_BYTES] == _make_header(path, content[_HEADER_BYTES:]):
        return "ours"
    return "changed" if _CHECKSUM_LINE.match(content) else "theirs"


def read_note(file: Path) -> bytes:
    """Return a text file with LF line ends. Of an attachment, which may be huge, only the start."""
    with file.open("rb") as opened:
        start = opened.read(_SNIFFED_BYTES)
        if b"\0" in start:
            return start
        return (start + opened.read()).replace(b"\r\n", b"\n")


def describe_first_secret(content: bytes) -> str | None:
    """Return what kind of secret a text file holds and where, in words that do not repeat it.

    It is for files that did not come through the ledger's own scan.
    """
    if b"\0" in content:
        return None
    text = content.decode(errors="replace")
    secrets = [
        (finding.span[0], finding.message)
        for finding in baseline.scan_text(text)
        if finding.kind == "secret" and finding.span
    ]
    if not secrets:
        return None
    start, description = min(secrets)
    line = text.count("\n", 0, start) + 1
    return f"{description} is on line {line}; remove it, and revoke it if it was real."


def display_path(path: str) -> str:
    """Return a path in the vault as results give it, masked, since a name may hold anything."""
    return mask_secrets(path_to_text(Path(WIKI_FOLDER, path)))


def fold_path(path: str) -> str:
    """Return a form that is equal for two paths if some disk, or a link, takes them for one."""
    return normalize_unicode("NFC", path).casefold()


def _make_problem(path: str, reason: str) -> FileProblem:
    return FileProblem(path=display_path(path), reason=reason)


def _make_header(path: str, body: bytes) -> bytes:
    checksum = hashlib.sha256(path.encode(errors="replace") + b"\n" + body)
    return _HEADER.format(checksum.hexdigest()[:24]).encode()


@contextmanager
def _record_failure(update: VaultUpdate, path: str) -> Iterator[None]:
    """Note an `OSError` and go on, so that one bad file keeps no outdated fact on other pages."""
    try:
        yield
    except OSError as error:
        reason = f"It cannot be updated ({error.strerror}); fix that, and render again."
        update.failed.append(_make_problem(path, reason))
