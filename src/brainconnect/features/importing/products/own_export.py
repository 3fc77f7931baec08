"""Reads our own JSON Lines export back. It all lands in one transaction."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import Forbidden, InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.reports import Remark
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.exchange import import_entries, json_lines
from brainconnect.features.exchange.records import ExportedEntry, ExportedSource
from brainconnect.features.exchange.sources import import_source, link_drafts, prepare_source
from brainconnect.features.exchange.validation import check_entries
from brainconnect.features.importing import documents, reports
from brainconnect.features.importing.documents import open_json_lines
from brainconnect.features.importing.reader_types import FoundLedger, LedgerReader
from brainconnect.features.importing.records import ImportReport
from brainconnect.features.librarian import writeups
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.skills.exchange import import_skill
from brainconnect.features.skills.records import ExportedSkill
from brainconnect.features.sources.documents import PreparedDocument

_OTHER_RECORD = re.compile(rb'\W*record"\s*:\s*"(?:source|skill|writeup)"')
_LOOKED_AT_BYTES = 4_000_000
_LOOKED_AT_LINES = 3


@dataclass
class _ExportContents:
    name: str
    dossiers: list[ExportedEntry] = field(default_factory=list)
    # The line of each entry, by its number.
    lines: dict[int, int] = field(default_factory=dict)
    sources: list[tuple[int, ExportedSource, PreparedDocument]] = field(default_factory=list)
    skills: list[tuple[int, ExportedSkill]] = field(default_factory=list)
    writeups: list[tuple[int, Writeup]] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    def remark(self, line: int | None, message: str) -> Remark:
        return Remark(mask_secrets(self.name), line, mask_secrets(message))

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        try:
            yield
        except (InvalidRequest, Forbidden, SafetyRefused, StateConflict) as error:
            self.problems.append(self.remark(line, str(error)))


def is_export(path: Path) -> bool:
    with suppress(OSError, InvalidRequest):
        if not path.is_file():
            return False
        with open_json_lines(path)[0] as file:
            start = file.read(_LOOKED_AT_BYTES).lstrip().split(b"\n")[:_LOOKED_AT_LINES]
        for line in start:
            with suppress(InvalidRequest):
                if _OTHER_RECORD.match(line) or {"uid", "history", "proposed_scopes"} <= set(
                    json_lines.decode_line(line)
                ):
                    return True
    return False


def import_export(ledger: Ledger, actor: Actor, path: Path, *, promote: bool) -> ImportReport:
    found = _read_records(path)
    checked = check_entries(found.dossiers)
    found.dossiers.clear()
    with ledger.writing(actor) as journal:
        source_ids, new_sources = _import_sources(journal, found, trusted=promote)
        taken = import_entries.restore_entries(journal, checked, trusted=promote)
        for _, source, _ in found.sources:
            if promote and source.id in source_ids:
                link_drafts(journal.tx, source_ids[source.id], source, taken.ids)
        _import_skills_and_writeups(journal, found, taken, trusted=promote)
        opened = reports.find_open_contradictions(journal.tx, actor, taken.promoted)
    problems = [found.remark(found.lines.get(number), why) for number, why in taken.problems]
    notes = [found.remark(found.lines.get(number), what) for number, what in taken.notes]
    notes += [found.remark(None, what) for what in _summarize(found, taken, new_sources, promote)]
    problems = sorted(found.problems + problems, key=lambda one: one.line or 0)
    return reports.make_ledger_report(taken, opened, problems, found.notes + notes)


def _read_records(path: Path) -> _ExportContents:
    found = _ExportContents(path.name)
    file, note = open_json_lines(path)
    if note:
        found.notes.append(found.remark(None, note))
    with file:
        for number, line in enumerate(file, start=1):
            if line.strip():
                with found.at(number):
                    _add_record(found, number, json_lines.decode_line(line))
    return found


def _add_record(found: _ExportContents, line: int, values: dict[str, Any]) -> None:
    match values.get("record", "entry"):
        case "entry":
            found.dossiers.append(exported := json_lines.parse_entry(values))
            found.lines[exported.entry.id] = line
        case "source":
            source = json_lines.parse_record(ExportedSource, values)
            found.sources.append((line, source, prepare_source(source)))
        case "skill":
            found.skills.append((line, json_lines.parse_record(ExportedSkill, values)))
        case "writeup":
            found.writeups.append((line, json_lines.parse_record(Writeup, values)))
        case _:
            raise InvalidRequest("This kind of record is unknown here; upgrade BrainConnect.")


def _import_sources(
    journal: Journal, found: _ExportContents, *, trusted: bool
) -> tuple[dict[int, int], int]:
    ids: dict[int, int] = {}
    added = 0
    for line, source, material in found.sources:
        with found.at(line):
            ids[source.id], is_new = import_source(journal, source, material, ids, trusted=trusted)
            added += is_new
    return ids, added


def _import_skills_and_writeups(
    journal: Journal, found: _ExportContents, taken: import_entries.RestoreResult, *, trusted: bool
) -> None:
    for line, skill in found.skills:
        with found.at(line):
            if note := import_skill(journal, skill, taken.ids, trusted=trusted):
                found.notes.append(found.remark(line, note))
    for line, writeup in found.writeups:
        facts = [taken.ids[one] for one in writeup.claims if one in taken.ids]
        with found.at(line):
            if len(facts) == len(writeup.claims):
                writeups.import_writeup(journal, writeup, facts)
            else:
                found.notes.append(found.remark(line, "Left out: a write-up that lacks its facts."))


def _summarize(
    found: _ExportContents, taken: import_entries.RestoreResult, new_sources: int, promote: bool
) -> Iterator[str]:
    if found.sources or found.skills:
        yield f"Sources added: {new_sources:,}. Skills read: {len(found.skills):,}."
    if taken.updated:
        yield f"Known already, and brought up to date: {taken.updated:,}."
    if taken.renumbered:
        yield f"Given a new number, since theirs was in use: {taken.renumbered:,}."
    if not promote:
        left = ", ".join(f"{count:,} {status}" for status, count in taken.left_out.items())
        yield (
            "This is a BrainConnect export; import it with --promote to bring its statuses and "
            f"history.{f' Left out until then: {left}.' if left else ''}"
        )


def _find_export(path: Path, is_named: bool) -> FoundLedger | None:
    """Recognise an export. In a folder, only files that are named as JSON are looked at."""
    if (is_named or documents.has_json_suffix(path)) and is_export(path):
        return FoundLedger(path, path.parent)
    return None


def _read_export(
    ledger: Ledger,
    actor: Actor,
    found: FoundLedger,
    _name: str,
    _scope: str | None,
    *,
    promote: bool,
) -> ImportReport:
    return import_export(ledger, actor, found.database, promote=promote)


READER = LedgerReader(
    recognises=_find_export, read=_read_export, what="a BrainConnect export", is_export=True
)
