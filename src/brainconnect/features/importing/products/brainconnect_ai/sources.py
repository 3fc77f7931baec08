"""Converts a wiki.db's sources, whose files may be missing, changed or outside the folder."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from brainconnect.core.ledger.sources import hash_content
from brainconnect.core.model import limits
from brainconnect.core.model.display import take_start
from brainconnect.core.safety.screen import mask_secrets, screen_source
from brainconnect.core.system.files import NotText, decode_text, path_to_text
from brainconnect.features.exchange import sources
from brainconnect.features.exchange.records import ExportedCitation, ExportedSource
from brainconnect.features.importing.products.brainconnect_ai.database import Row, Tables
from brainconnect.features.importing.products.brainconnect_ai.history import (
    UNKNOWN_ACTOR,
    read_created_at,
)
from brainconnect.features.importing.products.fields import read_label, read_text_field, read_time
from brainconnect.features.sources.documents import PreparedDocument

_TITLE_CHARACTERS = 150
_MISSING = "their files are not in raw/ or inbox/ beside the database"
_OUTSIDE = "their paths lead outside the folder"
_CHANGED = "their files fail their hashes, so they may hold other text"
_NOT_TEXT = "their files are too large, or not text; `brainconnect add` reads those"


class SavedText(NamedTuple):
    """A source's text, or the reason why it is not available."""

    # As it was saved, and with its secrets masked. Each character has the same place in both.
    raw: str = ""
    masked: str | None = None
    skip_reason: str | None = None


class UncitedSource(NamedTuple):
    """A source that no claim cites, ready to be added as a document."""

    source: ExportedSource
    prepared: PreparedDocument


@dataclass
class SourceFiles:
    """Reads the sources' files in one folder, each only once."""

    folder: Path
    _texts: dict[object, SavedText] = field(default_factory=dict)
    _read_paths: set[Path] = field(default_factory=set)

    def load_text(self, source: Row) -> SavedText:
        """Return a source's text, if its file is in the folder and matches its hash."""
        if source.get("id") not in self._texts:
            self._texts[source.get("id")] = self._read(source)
        return self._texts[source.get("id")]

    def make_citation(
        self, source: Row, link: Row, claim_text: str, is_reviewed: bool
    ) -> ExportedCitation:
        """Return a claim's citation of a source, without the text, which many claims may share."""
        content = self.load_text(source).masked
        origin = read_label(source, "origin") or UNKNOWN_ACTOR
        # A capture's file is named after its first words, which may be a secret's.
        path = None if origin.startswith("session/") else self._find_path(source)
        title = self.mask_excerpt(source, read_text_field(source, "title"), claim_text)
        return ExportedCitation(
            source_id=source["id"],
            origin=origin,
            recorded_at=read_time(source, "ingested_at") or read_created_at(source),
            location=read_label(source, "url") or (path_to_text(path) if path else ""),
            title=take_start(title, _TITLE_CHARACTERS) or None,
            hash=hash_content(content) if content else None,
            evidence_type=read_label(link, "evidence_type") or "asserted",
            reviewed=is_reviewed,
            pointer=self.mask_excerpt(source, read_text_field(link, "quote_or_pointer"), claim_text)
            or None,
        )

    def mask_excerpt(self, source: Row, excerpt: str, claim_text: str = "") -> str:
        """Mask a title or quote as it is masked in the source or claim that it was cut from.

        It may stop in the middle of a secret, which only the whole text shows to be one.
        """
        text = self.load_text(source)
        start = excerpt.rstrip(".…")
        if not start:
            return excerpt
        for raw, masked in ((text.raw, text.masked or ""), (claim_text, mask_secrets(claim_text))):
            position = raw.find(start)
            if position >= 0:
                return masked[position : position + len(start)] + excerpt[len(start) :]
        return excerpt

    def list_unread_files(self) -> Iterator[Path]:
        """Yield the relative paths of the files that are not hidden, and that no source names."""
        for within, subfolders, names in os.walk(self.folder):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            for path in (Path(within, name) for name in names if not name.startswith(".")):
                if Path(os.path.realpath(path)) not in self._read_paths:
                    yield path.relative_to(self.folder)

    def _find_path(self, source: Row) -> Path | None:
        """Return the path of a source's file, unless it leads outside the folder."""
        try:
            path = (self.folder / str(source.get("path") or "").replace("\\", "/")).resolve()
        except (OSError, ValueError, RuntimeError):
            return None
        return path if path.is_relative_to(self.folder.resolve()) else None

    def _read(self, source: Row) -> SavedText:
        """Read a source's file and check it against its hash, or say why that failed."""
        if not source.get("path"):
            return SavedText(skip_reason="they were never fetched")
        path = self._find_path(source)
        if path is None:
            return SavedText(skip_reason=_OUTSIDE)
        self._read_paths.add(path)
        try:
            if not path.is_file():
                return SavedText(skip_reason=_MISSING)
            if path.stat().st_size > limits.SOURCE_TEXT_BYTES:
                return SavedText(skip_reason=_NOT_TEXT)
            saved = path.read_bytes()
        except OSError:
            return SavedText(skip_reason="their files cannot be read; check their rights")
        # Git changes line ends between systems.
        plain = saved.replace(b"\r\n", b"\n")
        variants = (saved, plain, plain.replace(b"\n", b"\r\n"))
        if all(hashlib.sha256(variant).hexdigest() != source.get("hash") for variant in variants):
            return SavedText(skip_reason=_CHANGED)
        try:
            content = decode_text(saved).text.replace("\r\n", "\n")
        except NotText:
            return SavedText(skip_reason=_NOT_TEXT)
        if "\0" in content or content.startswith("%PDF-"):
            return SavedText(skip_reason=_NOT_TEXT)
        if not content.strip():
            return SavedText(skip_reason="their files are empty")
        masked, _, _ = screen_source(content)
        return SavedText(content, masked)


def find_cited_source_ids(tables: Tables) -> set[Any]:
    """Return the ids of the sources that a claim or a candidate cites."""
    citing = (*tables["claims"], *tables["memory_candidates"], *tables["claim_sources"])
    return {row.get("source_id") for row in citing}


def convert_source(source: Row, source_files: SourceFiles, scope: str) -> UncitedSource:
    """Convert a source that no claim cites."""
    title = source_files.mask_excerpt(source, str(source.get("title") or ""))
    return _make_uncited_source(source, title, source_files.load_text(source).raw, scope)


def convert_synthesis(page: Row, scope: str) -> UncitedSource:
    """Convert a model's prose into a source that is searched, but never drafted from."""
    title = f"Synthesis: {PurePosixPath(str(page.get('path'))).stem}"
    return _make_uncited_source({"origin": "synthesis"}, title, str(page["synthesis"]), scope)


def _make_uncited_source(row: Row, title: str, content: str, scope: str) -> UncitedSource:
    """Prepare a text as a document. Unless it was `new`, the librarian will not read it again."""
    is_unread = row.get("status") == "new"
    source = ExportedSource(
        id=row["id"] if type(row.get("id")) is int else 0,
        origin=read_label(row, "origin") or "import",
        location="",
        title=title,
        status="new" if is_unread else "extracted",
        recorded_at=read_time(row, "ingested_at") or read_created_at(row),
        hash="",
        scope=scope,
        url=read_label(row, "url"),
        mime_type=read_label(row, "mime_type") or "text/markdown",
        author=UNKNOWN_ACTOR,
        by_hand=False,
        file_hash="",
        previous_id=None,
        about={},
        content=content,
        original=None,
        read=(),
        drafts=(),
        escalations=(),
    )
    prepared = sources.prepare_source(source)
    # Identify it by its masked text, so that it is the same wherever the folder is copied.
    digest = hash_content(prepared.text)
    read = () if is_unread else tuple(range(len(prepared.cuts)))
    return UncitedSource(
        replace(source, hash=digest, location=f"{UNKNOWN_ACTOR}:{digest[:16]}", read=read),
        prepared,
    )
