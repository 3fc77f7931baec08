"""Brings files into the ledger, in short transactions so that other writers get their turn."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from brainconnect.core.ledger import sources
from brainconnect.core.ledger.journal import Journal, Ledger, write_in_short_transactions
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import GLOBAL, is_personal
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.importing import reports
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.plan import (
    ImportPlan,
    ImportStep,
    inspect_for_promotion,
    match_edits,
    plan_import,
)
from brainconnect.features.importing.reconcile import ImportTally, Reconciler
from brainconnect.features.importing.records import ImportReport, Share, sum_shares
from brainconnect.features.importing.reports import mask_remark

_TRANSACTION_SECONDS = 0.25
_AWAITS_REVIEW = "pending until you review them, or import again with --promote"


class ImportRun:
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
        tally = self._tally
        problems = []
        left: list[Share] = []
        for number, document in enumerate(documents):
            scope = self._actor.require_scope(self._scope_of(document))
            plan = plan_import(document, scope, self._actor)
            left += document.left
            if self._promote:
                inspect_for_promotion(document, plan)
            bad = sorted([*document.problems, *plan.problems], key=lambda one: one.line or 0)
            problems += bad
            tally.notes += document.notes
            self._saved = 0
            with reports.explain_failure(partial(self._describe_saved, document, plan)):
                for share in self._apply(document, plan, scope, whole=not bad):
                    progress("Importing", int(100 * (number + share)), 100 * count)
        progress("Importing", 100 * count, 100 * count)
        with self._ledger.store.read() as tx:
            opened = reports.find_open_contradictions(tx, self._actor, tally.promoted)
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
            contradictions=opened,
            problems=tuple(map(mask_remark, problems)),
            notes=tuple(map(mask_remark, tally.notes)),
            warnings=(*self._out_of_sight(), *expired),
            took=sum_shares(self._took),
            left=sum_shares(left),
        )

    def _describe_saved(self, document: ImportDocument, plan: ImportPlan) -> str:
        return (
            f"Saved: {self._saved:,} of the {len(plan.steps):,} entries in "
            f"{mask_secrets(document.name)}, and any files before it."
        )

    def _scope_of(self, document: ImportDocument) -> str:
        usual = {"everyone": GLOBAL, "owner": self._actor.own_scope}.get(document.audience or "")
        return self._scope or usual or self._default_scope

    def _count(self, product: str, step: ImportStep, entry: Entry | None) -> None:
        """By how it stands in the ledger, which an earlier import or a person may have decided."""
        why = _describe_status(step.passage, entry, promote=self._promote) if entry else None
        scope = entry.scope if entry else step.place.scope
        what = step.passage.what
        self._took.append(Share(product=product, what=what, count=1, why=why, scopes=(scope,)))

    def _out_of_sight(self) -> tuple[str, ...]:
        """Other products name their users, and seldom as this ledger does."""
        scopes = {scope for one in self._took for scope in one.scopes if is_personal(scope)}
        others = sorted(scopes - {self._actor.own_scope, self._scope})
        if not others:
            return ()
        return (
            f"Your own scope is {self._actor.own_scope}, so recall shows other users' entries "
            f"only when asked, as with --scope {others[0]}.",
        )

    def _apply(
        self, document: ImportDocument, plan: ImportPlan, scope: str, *, whole: bool
    ) -> Iterator[float]:
        """Write one file's plan, yielding the share of it that is done."""
        location = mask_secrets(document.location)
        with self._ledger.store.read() as tx:
            was_restored = tx.value("any_import_from", location=sources.hide_location(location))
        if was_restored:
            with self._writing() as journal:
                sources.locate_restored_source(journal, location, mask_secrets(document.name))
        # Rows can be an incremental export, and a file with errors is not the whole truth.
        if document.is_complete and whole:
            with self._ledger.store.read() as tx:
                match_edits(tx, plan, location, scope)
        if not (plan.steps or plan.gone):
            return
        with self._writing() as journal:
            source_id = sources.record_source(
                journal,
                origin="import",
                content=plan.content,
                digest=document.sha256,
                location=location,
                title=mask_secrets(document.name),
            )
            landing = Reconciler(document.name, location, source_id, self._promote, self._tally)
            for place in plan.gone:
                landing.drop(journal, place)

        def write_step(journal: Journal, step: ImportStep) -> None:
            landing.take(journal, step)
            if document.product:
                self._count(document.product, step, landing.entry_of(journal, step))

        for saved in write_in_short_transactions(
            self._writing, plan.steps, write_step, seconds=_TRANSACTION_SECONDS
        ):
            self._saved = saved
            yield saved / len(plan.steps)

    @contextmanager
    def _writing(self) -> Iterator[Journal]:
        with self._ledger.writing(self._actor) as journal:
            journal.decision = self._decision
            yield journal
            self._decision = journal.decision


def _describe_status(passage: ImportPassage, entry: Entry, *, promote: bool) -> str | None:
    """Why an entry is not simply trusted."""
    if entry.status == "promoted":
        return passage.held and f"{passage.held}, but they were promoted here before"
    if entry.status == "superseded" and passage.retired:
        return "no longer in force, so they are history"
    if entry.status != "pending":
        return f"{entry.status} here"
    if entry.withheld:
        return "quarantined by the safety scan"
    if passage.held:
        return f"{passage.held}, so they stay pending even with --promote"
    if passage.retired:
        return "no longer in force, so promotion files them as history"
    return "pending; a note says why" if promote else _AWAITS_REVIEW
