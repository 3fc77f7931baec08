"""Imports our own JSON Lines export, all in one transaction."""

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
_ENTRY_KEYS = {"uid", "history", "proposed_scopes"}
_SAMPLED_BYTES = 4_000_000
_SAMPLED_LINES = 3


@dataclass
class _ExportContents:
    """The records of an export, with the lines that they are on."""

    name: str
    entries: list[ExportedEntry] = field(default_factory=list)
    # The line of each entry, by its number.
    lines: dict[int, int] = field(default_factory=dict)
    sources: list[tuple[int, ExportedSource, PreparedDocument]] = field(default_factory=list)
    skills: list[tuple[int, ExportedSkill]] = field(default_factory=list)
    writeups: list[tuple[int, Writeup]] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    def make_remark(self, line: int | None, message: str) -> Remark:
        return Remark(mask_secrets(self.name), line, mask_secrets(message))

    @contextmanager
    def catch_problem(self, line: int) -> Iterator[None]:
        try:
            yield
        except (InvalidRequest, Forbidden, SafetyRefused, StateConflict) as error:
            self.problems.append(self.make_remark(line, str(error)))


def is_export(path: Path) -> bool:
    """Return whether one of a file's first lines is a record of our export."""
    try:
        if not path.is_file():
            return False
        file, _ = open_json_lines(path)
        with file:
            lines = file.read(_SAMPLED_BYTES).lstrip().split(b"\n")[:_SAMPLED_LINES]
    except (OSError, InvalidRequest):
        return False
    for line in lines:
        with suppress(InvalidRequest):
            if _OTHER_RECORD.match(line) or json_lines.decode_line(line).keys() >= _ENTRY_KEYS:
                return True
    return False


def import_export(
    ledger: Ledger,
    actor: Actor,
    found: FoundLedger,
    _name: str,
    _scope: str | None,
    *,
    promote: bool,
) -> ImportReport:
    """Import an export's sources, entries, skills and write-ups. `promote` keeps their statuses."""
    contents = _read_records(found.database)
    checked = check_entries(contents.entries)
    # A whole ledger can be large, and `checked` has a copy.
    contents.entries.clear()
    with ledger.writing(actor) as journal:
        source_ids, new_sources = _import_sources(journal, contents, trusted=promote)
        result = import_entries.restore_entries(journal, checked, trusted=promote)
        for _, source, _ in contents.sources:
            if promote and source.id in source_ids:
                link_drafts(journal.tx, source_ids[source.id], source, result.ids)
        _import_skills_and_writeups(journal, contents, result, trusted=promote)
        contradiction_ids = reports.find_open_contradictions(journal.tx, actor, result.promoted)

    problems, notes = contents.problems, contents.notes
    for entry_id, message in result.problems:
        problems.append(contents.make_remark(contents.lines.get(entry_id), message))
    problems.sort(key=lambda problem: problem.line or 0)
    for entry_id, message in result.notes:
        notes.append(contents.make_remark(contents.lines.get(entry_id), message))
    for message in _summarize(contents, result, new_sources, promote):
        notes.append(contents.make_remark(None, message))
    return reports.make_ledger_report(result, contradiction_ids, problems, notes)


def _read_records(path: Path) -> _ExportContents:
    contents = _ExportContents(path.name)
    file, note = open_json_lines(path)
    if note:
        contents.notes.append(contents.make_remark(None, note))
    with file:
        for number, line in enumerate(file, start=1):
            if line.strip():
                with contents.catch_problem(number):
                    _add_record(contents, number, json_lines.decode_line(line))
    return contents


def _add_record(contents: _ExportContents, line: int, values: dict[str, Any]) -> None:
    match values.get("record", "entry"):
        case "entry":
            exported = json_lines.parse_entry(values)
            contents.entries.append(exported)
            contents.lines[exported.entry.id] = line
        case "source":
            source = json_lines.parse_record(ExportedSource, values)
            contents.sources.append((line, source, prepare_source(source)))
        case "skill":
            contents.skills.append((line, json_lines.parse_record(ExportedSkill, values)))
        case "writeup":
            contents.writeups.append((line, json_lines.parse_record(Writeup, values)))
        case _:
            raise InvalidRequest("This kind of record is unknown here; upgrade BrainConnect.")


def _import_sources(
    journal: Journal, contents: _ExportContents, *, trusted: bool
) -> tuple[dict[int, int], int]:
    """Import the sources. Return our id for each of the export's, and how many were new."""
    ids: dict[int, int] = {}
    added = 0
    for line, source, prepared in contents.sources:
        with contents.catch_problem(line):
            ids[source.id], is_new = import_source(journal, source, prepared, ids, trusted=trusted)
            if is_new:
                added += 1
    return ids, added


def _import_skills_and_writeups(
    journal: Journal,
    contents: _ExportContents,
    result: import_entries.RestoreResult,
    *,
    trusted: bool,
) -> None:
    for line, skill in contents.skills:
        with contents.catch_problem(line):
            if note := import_skill(journal, skill, result.ids, trusted=trusted):
                contents.notes.append(contents.make_remark(line, note))
    for line, writeup in contents.writeups:
        facts = [result.ids[claim_id] for claim_id in writeup.claims if claim_id in result.ids]
        with contents.catch_problem(line):
            if len(facts) == len(writeup.claims):
                writeups.import_writeup(journal, writeup, facts)
            else:
                contents.notes.append(
                    contents.make_remark(line, "Left out: a write-up that lacks its facts.")
                )


def _summarize(
    contents: _ExportContents, result: import_entries.RestoreResult, new_sources: int, promote: bool
) -> Iterator[str]:
    if contents.sources or contents.skills:
        yield f"Sources added: {new_sources:,}. Skills read: {len(contents.skills):,}."
    if result.updated:
        yield f"Known already, and brought up to date: {result.updated:,}."
    if result.renumbered:
        yield f"Given a new number, since theirs was in use: {result.renumbered:,}."
    if not promote:
        left = ", ".join(f"{count:,} {status}" for status, count in result.left_out.items())
        left_out = f" Left out until then: {left}." if left else ""
        yield (
            "This is a BrainConnect export; import it with --promote to bring its statuses and "
            f"history.{left_out}"
        )


def _find_export(path: Path, is_named: bool) -> FoundLedger | None:
    """Recognise an export. In a folder, only files that are named as JSON are looked at."""
    if (is_named or documents.has_json_suffix(path)) and is_export(path):
        return FoundLedger(path, path.parent)
    return None


READER = LedgerReader(
    recognises=_find_export, read=import_export, what="a BrainConnect export", is_export=True
)
