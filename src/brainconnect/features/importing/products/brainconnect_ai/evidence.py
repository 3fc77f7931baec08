"""The sources of a wiki.db, whose text is in files that may be missing, changed or out of reach."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.ledger.sources import hash_of
from brainconnect.core.model import limits
from brainconnect.core.model.display import take_start
from brainconnect.core.safety.screen import masked, screened_source
from brainconnect.core.system.files import NotText, decode_text, path_to_text
from brainconnect.features.exchange.records import Support
from brainconnect.features.importing.products.brainconnect_ai.database import Row
from brainconnect.features.importing.products.brainconnect_ai.history import NOBODY, created
from brainconnect.features.importing.products.reading import label, moment, prose

_TITLE_CHARACTERS = 150
_MISSING = "their files are not in raw/ or inbox/ beside the database"
_OUTSIDE = "their paths lead outside the folder"
_CHANGED = "their files fail their hashes, so they may hold other text"
_NOT_TEXT = "their files are too large, or not text; `brainconnect add` reads those"


class Text(NamedTuple):
    # As it was saved, and with its secrets masked. Each character has the same place in both.
    saved: str = ""
    content: str | None = None
    why_not: str | None = None


@dataclass
class Evidence:
    folder: Path
    _texts: dict[object, Text] = field(default_factory=dict)
    _seen: set[Path] = field(default_factory=set)

    def text(self, source: Row) -> Text:
        if source.get("id") not in self._texts:
            self._texts[source.get("id")] = self._read(source)
        return self._texts[source.get("id")]

    def support(self, source: Row, link: Row, said: str, is_reviewed: bool) -> Support:
        """It comes without the text, which many claims may share."""
        content, origin = self.text(source).content, label(source, "origin") or NOBODY
        # A capture's file is named after its first words, which may be a secret's.
        path = None if origin.startswith("session/") else self._path(source)
        title = self.excerpt(source, prose(source, "title"), said)
        return Support(
            source_id=source["id"],
            origin=origin,
            recorded_at=moment(source, "ingested_at") or created(source),
            location=label(source, "url") or (path_to_text(path) if path else ""),
            title=take_start(title, _TITLE_CHARACTERS) or None,
            hash=content and hash_of(content),
            evidence_type=label(link, "evidence_type") or "asserted",
            reviewed=is_reviewed,
            pointer=self.excerpt(source, prose(link, "quote_or_pointer"), said) or None,
        )

    def excerpt(self, source: Row, words: str, said: str = "") -> str:
        """A title may stop in the middle of a key, which only the whole text shows to be one."""
        saved, content, _ = self.text(source)
        start = words.rstrip(".…")
        for whole, shown in ((saved, content or ""), (said, masked(said))):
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

    def _read(self, source: Row) -> Text:
        if not source.get("path"):
            return Text(why_not="they were never fetched")
        if (path := self._path(source)) is None:
            return Text(why_not=_OUTSIDE)
        self._seen.add(path)
        try:
            if not path.is_file():
                return Text(why_not=_MISSING)
            if path.stat().st_size > limits.SOURCE_TEXT_BYTES:
                return Text(why_not=_NOT_TEXT)
            saved = path.read_bytes()
        except OSError:
            return Text(why_not="their files cannot be read; check their rights")
        # Git changes line ends between systems.
        plain = saved.replace(b"\r\n", b"\n")
        spellings = (saved, plain, plain.replace(b"\n", b"\r\n"))
        if all(hashlib.sha256(one).hexdigest() != source.get("hash") for one in spellings):
            return Text(why_not=_CHANGED)
        try:
            content = decode_text(saved).text.replace("\r\n", "\n")
        except NotText:
            return Text(why_not=_NOT_TEXT)
        if "\0" in content or content.startswith("%PDF-"):
            return Text(why_not=_NOT_TEXT)
        if not content.strip():
            return Text(why_not="their files are empty")
        return Text(content, screened_source(content)[0])
