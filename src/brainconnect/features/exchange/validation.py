"""Checks and screens a dossier, which anyone may have written, before it touches the database."""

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
    """A dossier that is fit to store. Its history starts with its proposal."""

    dossier: ExportedEntry
    draft: drafts.Draft
    was_masked: bool


class CheckedEntries(NamedTuple):
    arrivals: list[IncomingEntry]
    # The sender's id of each that cannot be taken, and why.
    problems: list[tuple[int, str]]


def check_entries(dossiers: Iterable[ExportedEntry]) -> CheckedEntries:
    """This is the slow part, and it needs no lock."""
    dossiers = list(dossiers)

    def rehearse(screen: Screen) -> None:
        for one in dossiers:
            with suppress(InvalidRequest):
                _check_exported_entry(one, screen)

    contents = [one.content for dossier in dossiers for one in dossier.sources if one.content]
    inspection = run_optional_engines(rehearse, for_secrets=contents)
    checked, seen = CheckedEntries([], []), set()
    for dossier in dossiers:
        try:
            if dossier.uid in seen:
                raise InvalidRequest("An earlier entry has the same uid; keep one of them.")
            arrival = _check_exported_entry(
                dossier, Screen("memory_candidate", inspection=inspection)
            )
        except InvalidRequest as error:
            checked.problems.append((dossier.entry.id, mask_secrets(str(error))))
            continue
        # An order in a source's text is not the entry's, so this screen's verdict is not asked.
        for_sources = Screen("memory_candidate", inspection=inspection)
        sources = tuple(
            replace(one, content=one.content and for_sources.text(one.content))
            for one in arrival.dossier.sources
        )
        seen.add(dossier.uid)
        checked.arrivals.append(arrival._replace(dossier=replace(arrival.dossier, sources=sources)))
    return checked


def _check_exported_entry(dossier: ExportedEntry, screen: Screen) -> IncomingEntry:
    given = dossier.entry
    if not _UID.fullmatch(dossier.uid):
        raise InvalidRequest("The uid must be up to 32 lower-case hex digits.")
    sources = tuple(_check_citation(one, screen) for one in dossier.sources)
    draft = drafts.make_draft(**drafts.copy_as_arguments(given, _SCREENED_FIELDS), screen=screen)
    entry = _check_entry_fields(given, draft)
    if entry.status in ("promoted", "superseded") and not entry.verified_seq:
        entry = replace(entry, verified_seq=1)
    history = check_history(dossier.history, entry)
    anchors.require_within_limit(len(dossier.anchors))
    cleaned = replace(
        dossier,
        entry=entry,
        salt=text.parse_label(dossier.salt, "salt"),
        sources=sources,
        anchors=anchors.screen_anchors_with(screen, dossier.anchors),
        history=history,
        contradictions=tuple(check_contradiction(one, entry) for one in dossier.contradictions),
        imported=tuple(
            tuple(map(_check_location, one)) for one in dossier.imported if len(one) == 4
        ),
    )
    return IncomingEntry(cleaned, draft, was_masked=bool(draft.safety and draft.safety.redacted))


def _check_entry_fields(given: Entry, draft: drafts.Draft) -> Entry:
    """Rebuild an incoming entry, taking each field in the way that its rules say."""
    values = {}
    for name, rules in FIELD_RULES.items():
        match rules.restore:
            case "screened":
                values[name] = draft.fields[name]
            case "checked" | "if_trusted":
                values[name] = check_field(name, getattr(given, name))
            case "as_sent":
                values[name] = getattr(given, name)
    return Entry(**values)


def _check_citation(given: ExportedCitation, screen: Screen) -> ExportedCitation:
    if given.content:
        text.clean_text(given.content, "source's text", limits.SOURCE_FILE_BYTES)
    return replace(
        given,
        origin=check_name(given.origin),
        recorded_at=check_required_time(given.recorded_at),
        location=_check_location(given.location),
        hash=text.parse_label(given.hash, "source's hash"),
        evidence_type=check_name(given.evidence_type),
        title=screen.field(text.parse_label(given.title, "source's title")),
        heading=screen.field(text.parse_label(given.heading, "heading")),
        pointer=given.pointer
        and screen.field(text.clean_text(given.pointer, "quote", limits.NOTE_BYTES)),
    )


def _check_location(value: str) -> str:
    text.clean_text(value, "location", limits.NOTE_BYTES)
    return mask_secrets(value)
