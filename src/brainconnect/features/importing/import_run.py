"""Brings files into the ledger, in short transactions so that other writers get their turn."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from brainconnect.core.ledger import scope_moves, sources
from brainconnect.core.ledger.indexes import embed_waiting
from brainconnect.core.ledger.journal import Journal, Ledger, write_in_short_transactions
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import GLOBAL, is_personal
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.searcher import Searcher
from brainconnect.features.importing import reports
from brainconnect.features.importing.changes import compare_with_members
from brainconnect.features.importing.document_update import DocumentUpdate, Write
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.files import read_file
from brainconnect.features.importing.fragment_matching import Fragment
from brainconnect.features.importing.fragments import (
    FragmentMerger,
    find_source_that_was_read,
    read_fragments,
)
from brainconnect.features.importing.members import FileVersion, describe_version, read_members
from brainconnect.features.importing.passage_writer import ImportTally, PassageWriter
from brainconnect.features.importing.plan import (
    ImportPlan,
    ImportStep,
    inspect_for_promotion,
    match_edits,
    plan_import,
)
from brainconnect.features.importing.reconcile import Reconciler
from brainconnect.features.importing.records import ImportReport, Share, sum_shares
from brainconnect.features.importing.reports import mask_remark

TRANSACTION_SECONDS = 0.25
_AWAITS_REVIEW = "pending until you review them, or import again with --promote"


def import_documents(
    session: Session,
    ledger: Ledger,
    documents: Iterator[ImportDocument],
    total: int,
    scope: str | None,
    promote: bool,
    progress: Progress,
) -> ImportReport:
    """Import `total` parsed files into a ledger, which is the session's or a dry run's copy."""
    # Finding the default scope can be refused, so do it before anything is written.
    default_scope = GLOBAL if scope or not total else session.default_scope
    run = _ImportRun(ledger, session.actor, scope, default_scope, promote=promote)
    return run.run(documents, total, progress)


def run_or_rehearse(
    session: Session, run: Callable[[Ledger], ImportReport], dry_run: bool, progress: Progress
) -> ImportReport:
    """Run an import and embed its entries. A dry run uses a ledger that is then thrown away."""
    if dry_run:
        with session.ledger.store.rehearsal() as scratch:
            try:
                report = run(Ledger(scratch, Searcher(scratch, session.ledger.searcher.model)))
            except reports.ImportStopped as stopped:
                # A dry run saves nothing, so report only the cause.
                raise BackendError(str(stopped.__cause__)) from None
        return replace(report, dry_run=True)
    report = run(session.ledger)
    with reports.explain_failure(lambda: "Saved: every entry, but not all their search vectors."):
        _, warnings = embed_waiting(session.ledger, progress)
    return replace(report, warnings=tuple(dict.fromkeys([*report.warnings, *warnings])))


class _ImportRun:
    """One run of `import`. All that it decides is one decision, which `undo` takes back."""

    def __init__(
        self,
        ledger: Ledger,
        actor: Actor,
        scope: str | None,
        default_scope: str,
        *,
        promote: bool,
    ) -> None:
        self._ledger = ledger
        self._actor = actor
        self._scope = scope
        self._default_scope = default_scope
        self._promote = promote
        self._decision: int | None = None
        self._tally = ImportTally()
        self._took: list[Share] = []
        # How many of the current file's entries have been committed.
        self._saved = 0

    def run(
        self, documents: Iterable[ImportDocument], count: int, progress: Progress
    ) -> ImportReport:
        """Plan and write each document in turn, and return the report."""
        tally = self._tally
        problems = []
        left: list[Share] = []
        for number, document in enumerate(documents):
            scope = self._actor.require_scope(self._choose_scope(document))
            plan = plan_import(document, scope, self._actor)
            left += document.left
            if self._promote:
                inspect_for_promotion(document, plan)
            file_problems = sorted(
                [*document.problems, *plan.problems], key=lambda problem: problem.line or 0
            )
            problems += file_problems
            tally.notes += document.notes
            self._saved = 0
            with reports.explain_failure(partial(self._describe_saved, document, plan)):
                for fraction in self._write_plan(
                    document, plan, scope, is_error_free=not file_problems
                ):
                    progress("Importing", int(100 * (number + fraction)), 100 * count)
        progress("Importing", 100 * count, 100 * count)
        with self._ledger.store.read() as tx:
            contradiction_ids = reports.find_open_contradictions(tx, self._actor, tally.promoted)
            expired = reports.describe_expired(tx, tally.promoted)
        return ImportReport(
            dry_run=False,
            files=count,
            added=tally.added,
            unchanged=tally.unchanged,
            repeats=tally.repeats,
            promoted=len(tally.promoted),
            outdated=tally.outdated,
            quarantined=tally.quarantined,
            masked=tally.masked,
            merged=tally.merged,
            contradictions=contradiction_ids,
            problems=tuple(map(mask_remark, problems)),
            notes=tuple(map(mask_remark, tally.notes)),
            warnings=(*self._warn_about_other_users(), *expired),
            took=sum_shares(self._took),
            left=sum_shares(left),
        )

    def _describe_saved(self, document: ImportDocument, plan: ImportPlan) -> str:
        return (
            f"Saved: {self._saved:,} of the {len(plan.steps):,} entries in "
            f"{mask_secrets(document.name)}, and any files before it."
        )

    def _choose_scope(self, document: ImportDocument) -> str:
        """Return the scope for those of a document's passages that name none."""
        if self._scope:
            return self._scope
        if document.audience == "everyone":
            return GLOBAL
        if document.audience == "owner":
            return self._actor.own_scope
        return self._default_scope

    def _count_share(self, product: str, step: ImportStep, entry: Entry | None) -> None:
        """Count a product's record by its entry's status, which may have been decided earlier."""
        why = _describe_status(step.passage, entry, promote=self._promote) if entry else None
        scope = entry.scope if entry else step.row_key.scope
        what = step.passage.what
        self._took.append(Share(product=product, what=what, count=1, why=why, scopes=(scope,)))

    def _warn_about_other_users(self) -> tuple[str, ...]:
        """Warn of entries in other `user:` scopes, since products name their users differently."""
        scopes = {scope for share in self._took for scope in share.scopes if is_personal(scope)}
        others = sorted(scopes - {self._actor.own_scope, self._scope})
        if not others:
            return ()
        return (
            f"Your own scope is {self._actor.own_scope}, so recall shows other users' entries "
            f"only when asked, as with --scope {others[0]}.",
        )

    def _write_plan(
        self, document: ImportDocument, plan: ImportPlan, scope: str, *, is_error_free: bool
    ) -> Iterator[float]:
        """Write one file's plan, yielding the fraction of it that is done."""
        location = mask_secrets(document.location)
        self._recognise_file(document, plan, location, scope)
        version = describe_version(document.file, location) if document.file else None
        if version:
            writes = self._plan_document(
                document, plan, version, scope, is_error_free=is_error_free
            )
        else:
            writes = self._plan_rows(document, plan, location, scope, is_error_free=is_error_free)
        for saved in write_in_short_transactions(
            self._writing,
            writes,
            lambda journal, write: write(journal),
            seconds=TRANSACTION_SECONDS,
        ):
            self._saved = min(saved, len(plan.steps))
            yield saved / len(writes)

    def _recognise_file(
        self, document: ImportDocument, plan: ImportPlan, location: str, scope: str
    ) -> None:
        """Give a file's location to the entries that know it by another."""
        on_disk = mask_secrets(document.disk_location or location)
        for known_as in dict.fromkeys([on_disk, location]):
            # Entries that were restored from a mirror know their file only by a hash of its path.
            if self._has_imports_from(sources.hide_location(known_as)):
                with self._writing() as journal:
                    sources.locate_restored_source(
                        journal, known_as, mask_secrets(document.name), plan.content
                    )
        if on_disk != location and self._has_imports_from(on_disk):
            with self._writing() as journal:
                scope_moves.relocate_file(journal.tx, scope, on_disk, location)

    def _has_imports_from(self, location: str) -> bool:
        with self._ledger.store.read() as tx:
            return bool(tx.value("any_import_from", location=location))

    def _plan_document(
        self,
        document: ImportDocument,
        plan: ImportPlan,
        version: FileVersion,
        scope: str,
        *,
        is_error_free: bool,
    ) -> list[Write]:
        """Return the writes for a document, once any fragments of it have been merged."""
        with self._ledger.store.read() as tx:
            fragments = read_fragments(tx, version.location, scope)
            if not (plan.steps or fragments or read_members(tx, self._actor, version)):
                return []
        writer = self._make_writer(document, plan, version.location)
        if fragments:
            self._merge_fragments(document, plan, FragmentMerger(version, writer, scope), fragments)
        with self._ledger.store.read() as tx:
            members = read_members(tx, self._actor, version, scope)
            changes = compare_with_members(tx, plan.steps, members)
        # Anyone else's file is like a checkout's report, which retags nothing.
        is_import = self._actor.may("review")
        update = DocumentUpdate(
            version, scope, changes, writer, is_import=is_import, has_problems=not is_error_free
        )
        return update.list_writes()

    def _merge_fragments(
        self,
        document: ImportDocument,
        plan: ImportPlan,
        merger: FragmentMerger,
        fragments: list[Fragment],
    ) -> None:
        """Replace fragments with the passages of the text that they were cut from."""
        assert document.file is not None
        source_id = find_source_that_was_read(fragments)
        with self._ledger.store.read() as tx:
            text = tx.value("source_text", id=source_id)
        if text != plan.content:
            # What --promote vouches for is today's text, and not this one.
            file = replace(document.file, text=text or "", commit=None)
            plan = plan_import(read_file(file, document.location, None), merger.scope, self._actor)
            merger = replace(
                merger,
                version=describe_version(file, merger.version.location) or merger.version,
                writer=replace(merger.writer, source_id=source_id, promote=False),
            )
        with self._writing() as journal:
            merger.merge(journal, fragments, plan.steps)

    def _plan_rows(
        self,
        document: ImportDocument,
        plan: ImportPlan,
        location: str,
        scope: str,
        *,
        is_error_free: bool,
    ) -> list[Write]:
        """Return the writes for a table or a product's file, whose entries stand each alone."""
        # A missing row counts as removed only if the file is complete and was read whole.
        if document.is_complete and is_error_free:
            with self._ledger.store.read() as tx:
                match_edits(tx, plan, location, scope)
        if not (plan.steps or plan.gone):
            return []
        reconciler = Reconciler(self._make_writer(document, plan, location))
        if plan.gone:
            with self._writing() as journal:
                for row_key in plan.gone:
                    reconciler.retire_removed(journal, row_key)

        def write_step(step: ImportStep, journal: Journal) -> None:
            reconciler.reconcile(journal, step)
            if document.product:
                self._count_share(document.product, step, reconciler.find_entry(journal, step))

        return [partial(write_step, step) for step in plan.steps]

    def _make_writer(
        self, document: ImportDocument, plan: ImportPlan, location: str
    ) -> PassageWriter:
        """Store a file as a source, and return what cites it."""
        with self._writing() as journal:
            source_id = sources.record_source(
                journal,
                origin="import",
                content=plan.content,
                digest=document.sha256,
                location=location,
                title=mask_secrets(document.name),
            )
        return PassageWriter(document.name, location, source_id, self._promote, self._tally)

    @contextmanager
    def _writing(self) -> Iterator[Journal]:
        """Open a write that belongs to this run's one decision."""
        with self._ledger.writing(self._actor) as journal:
            journal.decision = self._decision
            yield journal
            self._decision = journal.decision


def _describe_status(passage: ImportPassage, entry: Entry, *, promote: bool) -> str | None:
    """Say why an imported entry is not simply trusted, or return None if it is."""
    if entry.status == "promoted":
        if passage.hold_reason:
            return f"{passage.hold_reason}, but they were promoted here before"
        return None
    if entry.status == "superseded" and passage.retired:
        return "no longer in force, so they are history"
    if entry.status != "pending":
        return f"{entry.status} here"
    if entry.withheld:
        return "quarantined by the safety scan"
    if passage.hold_reason:
        return f"{passage.hold_reason}, so they stay pending even with --promote"
    if passage.retired:
        return "no longer in force, so promotion files them as history"
    return "pending; a note says why" if promote else _AWAITS_REVIEW
