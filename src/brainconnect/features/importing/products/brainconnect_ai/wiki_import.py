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
_UNREPORTED_FILES = ("config.toml", "INDEX.md", "_transcripts.list", "dump.sql")


def import_wiki_database(
    ledger: Ledger, actor: Actor, found: FoundLedger, name: str, scope: str | None, *, promote: bool
) -> ImportReport:
    """Import a wiki.db. With `promote`, its statuses and history come too."""
    return _WikiImport(ledger, actor, found, name, scope or GLOBAL, promote).run()


class _WikiImport:
    """One import of a wiki.db."""

    def __init__(
        self, ledger: Ledger, actor: Actor, found: FoundLedger, name: str, scope: str, promote: bool
    ) -> None:
        self._ledger = ledger
        self._actor = actor
        self._found = found
        self._name = name
        self._scope = scope
        self._promote = promote
        self._took: list[Share] = []
        self._left: list[Share] = []
        self._notes: list[Remark] = []
        self._problems: list[Remark] = []
        self._tables = database.read_tables(found.database)
        self._source_files = SourceFiles(found.folder)
        self._sources = database.index_by_id(self._tables["sources"])
        # Each record and its name in the wiki.db, by the id that it asks for here.
        self._converted: dict[int, ConvertedEntry] = {}
        self._old_names: dict[int, str] = {}
        if not found.database.is_relative_to(found.folder):
            self._add_note(f"The folder's database was read from {path_to_text(found.database)}.")

    def run(self) -> ImportReport:
        """Convert and check everything, write it in one transaction, and return the report."""
        checked = self._add_source_texts(check_entries(self._convert()))
        uncited_sources = list(self._prepare_uncited_sources())
        with self._ledger.writing(self._actor) as journal:
            result = import_entries.restore_entries(journal, checked, trusted=self._promote)
            _open_contradictions(journal, result.promoted)
            self._count_entries(journal, result)
            self._import_skills(journal, result)
            for what, uncited in uncited_sources:
                import_source(journal, uncited.source, uncited.prepared, {}, trusted=self._promote)
                self._count_imported(what, scope=self._scope)
            contradiction_ids = reports.find_open_contradictions(
                journal.tx, self._actor, result.promoted
            )
        self._count_sources(result)
        self._count_history(result)
        self._count_graph(result)
        self._count_other_tables_and_files()
        self._notes += (self._make_remark(*note) for note in result.notes)
        self._problems += (self._make_remark(*problem) for problem in result.problems)
        report = reports.make_ledger_report(
            result,
            contradiction_ids,
            map(mask_remark, self._problems),
            map(mask_remark, self._notes),
        )
        return replace(report, took=sum_shares(self._took), left=sum_shares(self._left))

    def _convert(self) -> Iterator[ExportedEntry]:
        converter = ClaimConverter(self._tables, self._source_files, self._scope, self._actor.name)
        for old_name, convert in converter.list_conversions():
            with self._catch_problem(old_name):
                converted = convert()
                wanted_id = converted.exported.entry.id
                self._converted[wanted_id] = converted
                self._old_names[wanted_id] = old_name
                yield converted.exported

    def _add_source_texts(self, checked: CheckedEntries) -> CheckedEntries:
        """Add the sources' texts after the checks, so that each is screened only once."""
        entries = []
        for incoming in checked.entries:
            citations = []
            for citation in incoming.exported.sources:
                text = self._source_files.load_text(self._sources[citation.source_id])
                citations.append(replace(citation, content=text.masked))
            entries.append(incoming.with_sources(tuple(citations)))
        return checked._replace(entries=entries)

    def _count_entries(self, journal: Journal, result: import_entries.RestoreResult) -> None:
        """Count each claim and candidate by what became of it, and note any change of ids."""
        entries = journal.tx.entries_by_id(result.ids.values())
        reported_ids = {wanted_id for wanted_id, _ in (*result.problems, *result.notes)}
        renumbered = {"claim": 0, "candidate": 0}
        for wanted_id, (exported, what, hold_reason) in self._converted.items():
            entry = entries.get(result.ids.get(wanted_id, 0))
            if entry is None:
                if wanted_id not in reported_ids:
                    self._count_skipped(what, _ONLY_WITH_PROMOTE)
                continue
            why = hold_reason
            if entry.withheld and entry.status == "pending":
                why = "quarantined by the safety scan"
            elif entry.status != exported.entry.status:
                is_waiting = entry.status == "pending" and not self._promote
                why = f"pending; {_NEEDS_PROMOTE}" if is_waiting else f"{entry.status} here"
            self._count_imported(what, why, scope=entry.scope)
            kind, _, old_id = self._old_names[wanted_id].partition("_")
            if old_id != str(entry.id):
                renumbered[kind] += 1
        for kind, count in renumbered.items():
            if count and result.added:
                self._add_note(
                    f"{count:,} of the {kind}s changed number, since {_WHY_RENUMBERED[kind]}; "
                    "`external_id` has the old one."
                )

    def _import_skills(self, journal: Journal, result: import_entries.RestoreResult) -> None:
        for row in self._tables["skills"]:
            with self._catch_problem(f"Skill {row.get('id')}"):
                skill = skills.convert_skill(row, self._tables, self._scope)
                note = import_skill(journal, skill, result.ids, trusted=self._promote)
                if note:
                    self._add_note(note)
                if note and "was left out" in note:
                    self._count_skipped("skills", "a note says why")
                else:
                    self._count_imported("skills", scope=self._scope)

    def _prepare_uncited_sources(self) -> Iterator[tuple[str, UncitedSource]]:
        """Yield the sources that no claim cites and the syntheses, each with its report label."""
        cited = find_cited_source_ids(self._tables)
        for source_id, source in self._sources.items():
            if source_id in cited:
                continue
            if skip_reason := self._source_files.load_text(source).skip_reason:
                self._count_skipped("sources without claims", skip_reason)
                continue
            with self._catch_problem(f"source_{source_id}"):
                yield (
                    "sources without claims",
                    convert_source(source, self._source_files, self._scope),
                )
        for page in self._tables["pages"]:
            if str(page.get("synthesis") or "").strip():
                with self._catch_problem(f"Page {page.get('id')}"):
                    yield "syntheses, as sources", convert_synthesis(page, self._scope)

    def _count_sources(self, result: import_entries.RestoreResult) -> None:
        imported_ids = {
            citation.source_id
            for exported in self._list_imported(result)
            for citation in exported.sources
        }
        for source_id in find_cited_source_ids(self._tables) & self._sources.keys():
            skip_reason = self._source_files.load_text(self._sources[source_id]).skip_reason
            if source_id not in imported_ids:
                self._count_skipped("sources", "no entry that was taken cites them")
                continue
            self._count_imported("sources of entries")
            if skip_reason:
                self._count_skipped("texts of sources", skip_reason)

    def _count_history(self, result: import_entries.RestoreResult) -> None:
        """Count the rows of supersessions, contradictions and feedback."""
        imported = self._list_imported(result)
        actions = [event.action for exported in imported for event in exported.history]
        contradiction_ids = {
            contradiction.id for exported in imported for contradiction in exported.contradictions
        }
        counts = {
            "supersessions": sum(exported.entry.superseded_by is not None for exported in imported),
            "contradictions": len(contradiction_ids),
            "recall_feedback": actions.count("feedback"),
        }
        for table, count in counts.items():
            what = table.removeprefix("recall_")
            total = len(self._tables[table])
            if self._promote:
                self._count_imported(what, count=count)
                why = "they are not about entries that were taken as promoted"
                self._count_skipped(what, why, max(0, total - count))
            else:
                self._count_skipped(what, _ONLY_WITH_PROMOTE, total)

    def _count_graph(self, result: import_entries.RestoreResult) -> None:
        """Count the rows of relations and entities."""
        tables = self._tables
        for table, what in (("relations", "relations"), ("claim_entities", "mentions of entities")):
            count = sum(row.get("claim_id") in result.ids for row in tables[table])
            self._count_imported(what, count=count)
            self._count_skipped(
                what, "they belong to no claim that was taken", len(tables[table]) - count
            )
        mentioned = {row.get("entity_id") for row in tables["claim_entities"]}
        unused = sum(row.get("id") not in mentioned for row in tables["entities"])
        self._count_skipped("entities", "no claim mentions them", unused)

    def _count_other_tables_and_files(self) -> None:
        for table, rows in self._tables.items():
            if table not in _IMPORTED_TABLES:
                unknown = (f"rows of {table}", "brainconnect-ai 0.1 has no such table")
                what, why = _SKIPPED_TABLES.get(table, unknown)
                self._count_skipped(what, why, len(rows))
        if not self._found.is_whole:
            return
        for path in self._source_files.list_unread_files():
            if not path.name.startswith((*_UNREPORTED_FILES, self._found.database.name)):
                what, why = _RENDERED if path.parts[0] in ("wiki", "log.md") else _UNLISTED
                self._count_skipped(what, why)

    def _list_imported(self, result: import_entries.RestoreResult) -> list[ExportedEntry]:
        return [
            converted.exported
            for wanted_id, converted in self._converted.items()
            if wanted_id in result.ids
        ]

    @contextmanager
    def _catch_problem(self, old_name: str) -> Iterator[None]:
        """Report a record that cannot be converted as a problem, and go on to the next."""
        try:
            yield
        except InvalidRequest as error:
            self._problems.append(Remark(self._name, None, f"{old_name}: {error}"))

    def _make_remark(self, wanted_id: int, message: str) -> Remark:
        return Remark(self._name, None, f"{self._old_names[wanted_id]}: {message}")

    def _add_note(self, message: str) -> None:
        self._notes.append(Remark(self._name, None, message))

    def _count_imported(
        self, what: str, why: str | None = None, *, scope: str | None = None, count: int = 1
    ) -> None:
        scopes = (scope,) if scope else ()
        self._took.append(Share(product=_PRODUCT, what=what, count=count, why=why, scopes=scopes))

    def _count_skipped(self, what: str, why: str, count: int = 1) -> None:
        self._left.append(Share(product=_PRODUCT, what=what, count=count, why=why))


def _open_contradictions(journal: Journal, promoted: list[int]) -> None:
    """Open the contradictions that brainconnect-ai missed, and leave those that it settled.

    It never compared a claim that was promoted from a capture with the others.
    """
    for entry_id in sorted(promoted, reverse=True):
        known = journal.tx.contradictions("all_contradictions_of", ids=[entry_id])
        settled = {contradiction.other(entry_id) for contradiction in known}
        conflicts.open_contradictions(journal, journal.tx.entry(entry_id), besides=settled)


READER = LedgerReader(
    recognises=find_database,
    recognises_folder=find_in_folder,
    read=import_wiki_database,
    what="a database",
    file_name=DATABASE_NAME,
)
