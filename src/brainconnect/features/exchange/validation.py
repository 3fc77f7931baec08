"""Checks and screens incoming entries, which anyone may have written, before they are stored."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from brainconnect.core.ledger import anchors, drafts
from brainconnect.core.model import limits, text
from brainconnect.core.model.entry import FIELD_RULES, Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.features.exchange.history_validation import (
    check_contradiction,
    check_field,
    check_history,
    check_name,
    check_required_time,
)
from brainconnect.features.exchange.records import ExportedCitation, ExportedEntry

_UID = re.compile(r"[0-9a-f]{1,32}")
_SCREENED_FIELDS = [name for name, rules in FIELD_RULES.items() if rules.restore == "screened"]


class IncomingEntry(NamedTuple):
    """An exported entry that is fit to store. Its history starts with its proposal."""

    exported: ExportedEntry
    draft: drafts.Draft
    was_masked: bool

    def with_sources(self, sources: tuple[ExportedCitation, ...]) -> "IncomingEntry":
        """Return a copy that has these citations."""
        return self._replace(exported=replace(self.exported, sources=sources))


class CheckedEntries(NamedTuple):
    """The entries of a batch that passed the checks, and the reasons why the others did not."""

    entries: list[IncomingEntry]
    # The sender's id of each entry that failed, with the reason.
    problems: list[tuple[int, str]]


def check_entries(exported_entries: Iterable[ExportedEntry]) -> CheckedEntries:
    """Check and screen a batch of entries. This is slow, and needs no lock."""
    batch = list(exported_entries)

    def rehearse(screen: Screen) -> None:
        for exported in batch:
            with suppress(InvalidRequest):
                _check_exported_entry(exported, screen)

    source_texts = [
        citation.content for exported in batch for citation in exported.sources if citation.content
    ]
    inspection = run_optional_engines(rehearse, for_secrets=source_texts)
    checked = CheckedEntries(entries=[], problems=[])
    seen_uids = set()
    for exported in batch:
        try:
            if exported.uid in seen_uids:
                raise InvalidRequest("An earlier entry has the same uid; keep one of them.")
            entry_screen = Screen("memory_candidate", inspection=inspection)
            incoming = _check_exported_entry(exported, entry_screen)
        except InvalidRequest as error:
            checked.problems.append((exported.entry.id, mask_secrets(str(error))))
            continue
        # An injected instruction in a source's text must not quarantine the entry, so the texts
        # get a screen of their own, which only masks.
        source_screen = Screen("memory_candidate", inspection=inspection)
        sources = tuple(
            replace(citation, content=source_screen.text(citation.content))
            if citation.content
            else citation
            for citation in incoming.exported.sources
        )
        seen_uids.add(exported.uid)
        checked.entries.append(incoming.with_sources(sources))
    return checked


def _check_exported_entry(exported: ExportedEntry, screen: Screen) -> IncomingEntry:
    """Check and screen all of an entry but its sources' text, or raise InvalidRequest."""
    sent = exported.entry
    if not _UID.fullmatch(exported.uid):
        raise InvalidRequest("The uid must be up to 32 lower-case hex digits.")
    sources = tuple(_check_citation(citation, screen) for citation in exported.sources)
    draft = drafts.make_draft(**drafts.copy_as_arguments(sent, _SCREENED_FIELDS), screen=screen)
    entry = _check_entry_fields(sent, draft)
    if entry.status in ("promoted", "superseded") and not entry.verified_seq:
        entry = replace(entry, verified_seq=1)
    history = check_history(exported.history, entry)
    anchors.require_within_limit(len(exported.anchors))
    cleaned = replace(
        exported,
        entry=entry,
        salt=text.parse_label(exported.salt, "salt"),
        sources=sources,
        anchors=anchors.screen_anchors_with(screen, exported.anchors),
        history=history,
        contradictions=tuple(
            check_contradiction(contradiction, entry) for contradiction in exported.contradictions
        ),
        imported=tuple(
            tuple(map(_check_location, import_row))
            for import_row in exported.imported
            if len(import_row) == 4
        ),
    )
    return IncomingEntry(cleaned, draft, was_masked=bool(draft.safety and draft.safety.redacted))


def _check_entry_fields(sent: Entry, draft: drafts.Draft) -> Entry:
    """Rebuild an incoming entry, taking each field in the way that its rules say."""
    values = {}
    for name, rules in FIELD_RULES.items():
        match rules.restore:
            case "screened":
                values[name] = draft.fields[name]
            case "checked" | "if_trusted":
                values[name] = check_field(name, getattr(sent, name))
            case "as_sent":
                values[name] = getattr(sent, name)
    return Entry(**values)


def _check_citation(citation: ExportedCitation, screen: Screen) -> ExportedCitation:
    if citation.content:
        text.clean_text(citation.content, "source's text", limits.SOURCE_FILE_BYTES)
    return replace(
        citation,
        origin=check_name(citation.origin),
        recorded_at=check_required_time(citation.recorded_at),
        location=_check_location(citation.location),
        hash=text.parse_label(citation.hash, "source's hash"),
        evidence_type=check_name(citation.evidence_type),
        title=screen.field(text.parse_label(citation.title, "source's title")),
        heading=screen.field(text.parse_label(citation.heading, "heading")),
        pointer=_check_quote(citation.pointer, screen),
    )


def _check_location(value: str) -> str:
    text.clean_text(value, "location", limits.NOTE_BYTES)
    return mask_secrets(value)


def _check_quote(quote: str | None, screen: Screen) -> str | None:
    if not quote:
        return quote
    screened: str = screen.field(text.clean_text(quote, "quote", limits.NOTE_BYTES))
    return screened
