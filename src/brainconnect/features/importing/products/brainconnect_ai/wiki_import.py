"""Brings a whole wiki.db into the ledger, in one transaction, and accounts for every table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from brainconnect.core.ledger import conflicts
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.system.files import path_to_text
from brainconnect.features.exchange import import_entries
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.exchange.sources import import_source
from brainconnect.features.exchange.validation import CheckedEntries, check_entries
from brainconnect.features.importing import reports
from brainconnect.features.importing.products.brainconnect_ai import database, skills
from brainconnect.features.importing.products.brainconnect_ai.claims import (
    ClaimConverter,
    ConvertedEntry,
)
from brainconnect.features.importing.products.brainconnect_ai.database import (
    DATABASE_NAME,
    find_database,
    find_in_folder,
)
from brainconnect.features.importing.products.brainconnect_ai.sources import (
    SourceFiles,
    UncitedSource,
    convert_source,
    convert_synthesis,
    find_cited_source_ids,
)
from brainconnect.features.importing.reader_types import FoundLedger, LedgerReader
from brainconnect.features.importing.records import ImportReport, Share, sum_shares
from brainconnect.features.importing.reports import mask_remark
from brainconnect.features.skills.exchange import import_skill

_PRODUCT = "brainconnect-ai"
_NEEDS_PROMOTE = "import again with --promote to carry their status over"
_ONLY_WITH_PROMOTE = "they are decisions or history, which come only with --promote"
_IMPORTED_TABLES = frozenset(
    {"claims", "memory_candidates", "sources", "claim_sources", "supersessions", "pages"}
    | {"contradictions", "recall_feedback", "entities", "relations", "claim_entities"}
    | {"skills", "skill_claims", "skill_versions"}
)
_SKIPPED_TABLES = {
    "summaries": ("summaries of sources", "a model wrote them, and can again"),
    "claim_triage": ("recommendations", "a model wrote them, and can again"),
    "escalations": ("escalations", "they ask for a look at a source, and hold no fact"),
    "research_queue": ("research questions", "they hold no fact"),
}
_RENDERED = ("rendered pages and logs", "`brainconnect render` writes them anew")
_UNLISTED = ("other files", "no source names them; `add` or `import` one by its name")
_WHY_RENUMBERED = {
    "claim": "this ledger was not empty",
    "candidate": "here they share one series with the claims",
}
_HOUSEKEEPING = ("config.toml", "INDEX.md", "_transcripts.list", "dump.sql")


def import_wiki_database(
    ledger: Ledger, actor: Actor, found: FoundLedger, name: str, scope: str | None, *, promote: bool
) -> ImportReport:
    return _WikiImport(ledger, actor, found, name, scope or GLOBAL, promote).run()


def _open_contradictions(journal: Journal, promoted: list[int]) -> None:
    """brainconnect-ai never compared what was promoted from a capture. What it settled stands."""
    for number in sorted(promoted, reverse=True):
        known = journal.tx.contradictions("all_contradictions_of", ids=[number])
        settled = {one.other(number) for one in known}
        conflicts.open_contradictions(journal, journal.tx.entry(number), besides=settled)


class _WikiImport:
    def __init__(
        self, ledger: Ledger, actor: Actor, found: FoundLedger, name: str, scope: str, promote: bool
    ) -> None:
        self._ledger, self._actor, self._scope, self._promote = ledger, actor, scope, promote
        self._found, self._name = found, name
        self._took: list[Share] = []
        self._left: list[Share] = []
        self._notes: list[Remark] = []
        self._problems: list[Remark] = []
        self._tables = database.read_tables(found.database)
        self._evidence = SourceFiles(found.folder)
        self._sources = database.index_by_id(self._tables["sources"])
        # By the number that each asks for here.
        self._converted: dict[int, ConvertedEntry] = {}
        self._old_names: dict[int, str] = {}
        if not found.database.is_relative_to(found.folder):
            self._note(f"The folder's database was read from {path_to_text(found.database)}.")

    def run(self) -> ImportReport:
        checked = self._with_texts(check_entries(self._convert()))
        loose = list(self._prepare_loose())
        with self._ledger.writing(self._actor) as journal:
            taken = import_entries.restore_entries(journal, checked, trusted=self._promote)
            _open_contradictions(journal, taken.promoted)
            self._count_entries(journal, taken)
            self._take_skills(journal, taken)
            for what, one in loose:
                import_source(journal, *one, {}, trusted=self._promote)
                self._take(what, scope=self._scope)
            opened = reports.find_open_contradictions(journal.tx, self._actor, taken.promoted)
        self._count_sources(taken)
        self._count_the_rest(taken)
        self._notes += (self._remark(*one) for one in taken.notes)
        self._problems += (self._remark(*one) for one in taken.problems)
        problems, notes = (map(mask_remark, some) for some in (self._problems, self._notes))
        report = reports.make_ledger_report(taken, opened, problems, notes)
        return replace(report, took=sum_shares(self._took), left=sum_shares(self._left))

    def _convert(self) -> Iterator[ExportedEntry]:
        claims = ClaimConverter(self._tables, self._evidence, self._scope, self._actor.name)
        for old_name, convert in claims.conversions():
            with self._naming(old_name):
                converted = convert()
                number = converted.exported.entry.id
                self._converted[number], self._old_names[number] = converted, old_name
                yield converted.exported

    def _with_texts(self, checked: CheckedEntries) -> CheckedEntries:
        """Each source's text was screened once, however many claims cite it."""
        incoming_entries = []
        for incoming in checked.entries:
            sources = tuple(
                replace(one, content=self._evidence.text(self._sources[one.source_id]).content)
                for one in incoming.exported.sources
            )
            incoming_entries.append(
                incoming._replace(exported=replace(incoming.exported, sources=sources))
            )
        return checked._replace(entries=incoming_entries)

    def _count_entries(self, journal: Journal, taken: import_entries.RestoreResult) -> None:
        entries = journal.tx.entries_by_id(taken.ids.values())
        refused = {number for number, _ in (*taken.problems, *taken.notes)}
        moved = {"claim": 0, "candidate": 0}
        for number, (exported, what, held) in self._converted.items():
            if (entry := entries.get(taken.ids.get(number, 0))) is None:
                if number not in refused:
                    self._leave(what, _ONLY_WITH_PROMOTE)
                continue
            why = held
            if entry.withheld and entry.status == "pending":
                why = "quarantined by the safety scan"
            elif entry.status != exported.entry.status:
                is_waiting = entry.status == "pending" and not self._promote
                why = f"pending; {_NEEDS_PROMOTE}" if is_waiting else f"{entry.status} here"
            self._take(what, why, scope=entry.scope)
            kind, _, old_number = self._old_names[number].partition("_")
            moved[kind] += old_number != str(entry.id)
        for kind, count in moved.items():
            if count and taken.added:
                self._note(
                    f"{count:,} of the {kind}s changed number, since {_WHY_RENUMBERED[kind]}; "
                    "`external_id` has the old one."
                )

    def _take_skills(self, journal: Journal, taken: import_entries.RestoreResult) -> None:
        for row in self._tables["skills"]:
            with self._naming(f"Skill {row.get('id')}"):
                skill = skills.convert_skill(row, self._tables, self._scope)
                note = import_skill(journal, skill, taken.ids, trusted=self._promote)
                if note:
                    self._note(note)
                if note and "was left out" in note:
                    self._leave("skills", "a note says why")
                else:
                    self._take("skills", scope=self._scope)

    def _prepare_loose(self) -> Iterator[tuple[str, UncitedSource]]:
        cited = find_cited_source_ids(self._tables)
        for number, source in self._sources.items():
            if number in cited:
                continue
            if why_not := self._evidence.text(source).why_not:
                self._leave("sources without claims", why_not)
                continue
            with self._naming(f"source_{number}"):
                yield (
                    "sources without claims",
                    convert_source(source, self._evidence, self._scope),
                )
        for page in self._tables["pages"]:
            if str(page.get("synthesis") or "").strip():
                with self._naming(f"Page {page.get('id')}"):
                    yield "syntheses, as sources", convert_synthesis(page, self._scope)

    def _count_sources(self, taken: import_entries.RestoreResult) -> None:
        cited = {
            support.source_id: number in taken.ids
            for number, one in sorted(self._converted.items(), key=lambda p: p[0] in taken.ids)
            for support in one.exported.sources
        }
        for number in find_cited_source_ids(self._tables) & self._sources.keys():
            why_not = self._evidence.text(self._sources[number]).why_not
            if not cited.get(number):
                self._leave("sources", "no entry that was taken cites them")
                continue
            self._take("sources of entries")
            if why_not:
                self._leave("texts of sources", why_not)

    def _count_the_rest(self, taken: import_entries.RestoreResult) -> None:
        tables = self._tables
        exported_entries = [one.exported for n, one in self._converted.items() if n in taken.ids]
        events = [event.action for one in exported_entries for event in one.history]
        carried = {
            "supersessions": sum(one.entry.superseded_by is not None for one in exported_entries),
            "contradictions": len({d.id for one in exported_entries for d in one.contradictions}),
            "recall_feedback": events.count("feedback"),
        }
        for table, count in carried.items():
            what = table.removeprefix("recall_")
            why = "they are not about entries that were taken as promoted"
            if self._promote:
                self._take(what, count=count)
                self._leave(what, why, max(0, len(tables[table]) - count))
            else:
                self._leave(what, _ONLY_WITH_PROMOTE, len(tables[table]))
        for table, what in (("relations", "relations"), ("claim_entities", "mentions of entities")):
            count = sum(row.get("claim_id") in taken.ids for row in tables[table])
            self._take(what, count=count)
            self._leave(what, "they belong to no claim that was taken", len(tables[table]) - count)
        mentioned = {row.get("entity_id") for row in tables["claim_entities"]}
        unused = sum(row.get("id") not in mentioned for row in tables["entities"])
        self._leave("entities", "no claim mentions them", unused)
        for table, rows in list(tables.items()):
            if table not in _IMPORTED_TABLES:
                unknown = (f"rows of {table}", "brainconnect-ai 0.1 has no such table")
                self._leave(*_SKIPPED_TABLES.get(table, unknown), len(rows))
        for path in self._evidence.unread_files() if self._found.is_whole else ():
            if not path.name.startswith((*_HOUSEKEEPING, self._found.database.name)):
                self._leave(*(_RENDERED if path.parts[0] in ("wiki", "log.md") else _UNLISTED))

    @contextmanager
    def _naming(self, old_name: str) -> Iterator[None]:
        try:
            yield
        except InvalidRequest as error:
            self._problems.append(Remark(self._name, None, f"{old_name}: {error}"))

    def _remark(self, number: int, message: str) -> Remark:
        return Remark(self._name, None, f"{self._old_names[number]}: {message}")

    def _note(self, message: str) -> None:
        self._notes.append(Remark(self._name, None, message))

    def _take(
        self, what: str, why: str | None = None, *, scope: str | None = None, count: int = 1
    ) -> None:
        scopes = (scope,) if scope else ()
        self._took.append(Share(product=_PRODUCT, what=what, count=count, why=why, scopes=scopes))

    def _leave(self, what: str, why: str, count: int = 1) -> None:
        self._left.append(Share(product=_PRODUCT, what=what, count=count, why=why))


READER = LedgerReader(
    recognises=find_database,
    recognises_folder=find_in_folder,
    read=import_wiki_database,
    what="a database",
    file_name=DATABASE_NAME,
)
