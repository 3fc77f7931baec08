"""The sources of a wiki.db, whose text is in files that may be missing, changed or out of reach."""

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
    # As it was saved, and with its secrets masked. Each character has the same place in both.
    saved: str = ""
    content: str | None = None
    why_not: str | None = None


@dataclass
class SourceFiles:
    folder: Path
    _texts: dict[object, SavedText] = field(default_factory=dict)
    _seen: set[Path] = field(default_factory=set)

    def text(self, source: Row) -> SavedText:
        if source.get("id") not in self._texts:
            self._texts[source.get("id")] = self._read(source)
        return self._texts[source.get("id")]

    def support(self, source: Row, link: Row, said: str, is_reviewed: bool) -> ExportedCitation:
        """It comes without the text, which many claims may share."""
        content, origin = self.text(source).content, read_label(source, "origin") or UNKNOWN_ACTOR
        # A capture's file is named after its first words, which may be a secret's.
        path = None if origin.startswith("session/") else self._path(source)
        title = self.excerpt(source, read_text_field(source, "title"), said)
        return ExportedCitation(
            source_id=source["id"],
            origin=origin,
            recorded_at=read_time(source, "ingested_at") or read_created_at(source),
            location=read_label(source, "url") or (path_to_text(path) if path else ""),
            title=take_start(title, _TITLE_CHARACTERS) or None,
            hash=content and hash_content(content),
            evidence_type=read_label(link, "evidence_type") or "asserted",
            reviewed=is_reviewed,
            pointer=self.excerpt(source, read_text_field(link, "quote_or_pointer"), said) or None,
        )

    def excerpt(self, source: Row, words: str, said: str = "") -> str:
        """A title may stop in the middle of a key, which only the whole text shows to be one."""
        saved, content, _ = self.text(source)
        start = words.rstrip(".…")
        for whole, shown in ((saved, content or ""), (said, mask_secrets(said))):
            if start and (at := whole.find(start)) >= 0:
                return shown[at : at + len(start)] + words[len(start) :]
        return words

    def unread_files(self) -> Iterator[Path]:
        """Those that are not hidden and that no source names, from the folder down."""
        for within, subfolders, names in os.walk(self.folder):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            for path in (Path(within, name) for name in names if not name.startswith(".")):
                if Path(os.path.realpath(path)) not in self._seen:
                    yield path.relative_to(self.folder)

    def _path(self, source: Row) -> Path | None:
        try:
            path = (self.folder / str(source.get("path") or "").replace("\\", "/")).resolve()
        except (OSError, ValueError, RuntimeError):
            return None
        return path if path.is_relative_to(self.folder.resolve()) else None

    def _read(self, source: Row) -> SavedText:
        if not source.get("path"):
            return SavedText(why_not="they were never fetched")
        if (path := self._path(source)) is None:
            return SavedText(why_not=_OUTSIDE)
        self._seen.add(path)
        try:
            if not path.is_file():
                return SavedText(why_not=_MISSING)
            if path.stat().st_size > limits.SOURCE_TEXT_BYTES:
                return SavedText(why_not=_NOT_TEXT)
            saved = path.read_bytes()
        except OSError:
            return SavedText(why_not="their files cannot be read; check their rights")
        # Git changes line ends between systems.
        plain = saved.replace(b"\r\n", b"\n")
        spellings = (saved, plain, plain.replace(b"\n", b"\r\n"))
        if all(hashlib.sha256(one).hexdigest() != source.get("hash") for one in spellings):
            return SavedText(why_not=_CHANGED)
        try:
            content = decode_text(saved).text.replace("\r\n", "\n")
        except NotText:
            return SavedText(why_not=_NOT_TEXT)
        if "\0" in content or content.startswith("%PDF-"):
            return SavedText(why_not=_NOT_TEXT)
        if not content.strip():
            return SavedText(why_not="their files are empty")
        return SavedText(content, screen_source(content)[0])


class UncitedSource(NamedTuple):
    source: ExportedSource
    material: PreparedDocument


def find_cited_source_ids(tables: Tables) -> set[Any]:
    citing = (*tables["claims"], *tables["memory_candidates"], *tables["claim_sources"])
    return {row.get("source_id") for row in citing}


def convert_source(source: Row, evidence: SourceFiles, scope: str) -> UncitedSource:
    title = evidence.excerpt(source, str(source.get("title") or ""))
    return _make_uncited_source(source, title, evidence.text(source).saved, scope)


def convert_synthesis(page: Row, scope: str) -> UncitedSource:
    """A model's prose: searchable as a source, but no facts are drafted from it."""
    title = f"Synthesis: {PurePosixPath(str(page.get('path'))).stem}"
    return _make_uncited_source({"origin": "synthesis"}, title, str(page["synthesis"]), scope)


def _make_uncited_source(row: Row, title: str, content: str, scope: str) -> UncitedSource:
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
    material = sources.prepare_source(source)
    # By its masked text and not its path, so that it is the same wherever the folder is copied.
    known_as = hash_content(material.text)
    read = () if is_unread else tuple(range(len(material.cuts)))
    return UncitedSource(
        replace(source, hash=known_as, location=f"{UNKNOWN_ACTOR}:{known_as[:16]}", read=read),
        material,
    )
