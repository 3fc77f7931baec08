"""Brings files into the ledger, in short transactions so that other writers get their turn."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brainconnect.domain.actor import Actor
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import InvalidRequest, SafetyRefused
from brainconnect.domain.reports import ImportReport, Progress, Remark
from brainconnect.domain.times import DateOrder
from brainconnect.ingest import files
from brainconnect.ingest.documents import Document
from brainconnect.ingest.plan import Place, Plan, Step, match_edits, prepare
from brainconnect.ledger import conflicts, feedback, review, sources
from brainconnect.ledger.journal import Journal, Ledger
from brainconnect.ledger.propose import cite, propose
from brainconnect.safety.screen import masked

_TRANSACTION_SECONDS = 0.25
# Longer than a waiting writer's nap, so that it finds the lock free.
_PAUSE_SECONDS = 0.008


class Import:
    """One run of `import`. All that it decides is one decision, which `undo` takes back."""

    def __init__(self, ledger: Ledger, actor: Actor, *, promote: bool, progress: Progress) -> None:
        self._ledger = ledger
        self._actor = actor
        self._promote = promote
        self._progress = progress
        self._decision: int | None = None
        self._counts: Counter[str] = Counter()
        self._problems: list[Remark] = []
        self._notes: list[Remark] = []
        self._promoted: list[int] = []

    def run(
        self, root: Path, scope: str, order: DateOrder | None, *, dry_run: bool
    ) -> ImportReport:
        paths, self._notes, self._problems = files.discover(root)
        if not paths:
            raise InvalidRequest(
                f"{root} holds no .md, .jsonl, .json, .csv or .tsv file to import; check the path."
            )
        for number, document in enumerate(files.read_all(root, paths, order)):
            plan = prepare(document, scope)
            problems = [*document.problems, *plan.problems]
            self._problems += sorted(problems, key=lambda problem: problem.line or 0)
            self._notes += document.notes
            for share in self._apply(document, plan, whole=not problems):
                self._progress("Importing", int(100 * (number + share)), 100 * len(paths))
        self._progress("Importing", 100 * len(paths), 100 * len(paths))
        with self._ledger.store.read() as tx:
            disputes = conflicts.open_by_entry(tx, self._promoted).values()
        return ImportReport(
            dry_run=dry_run,
            files=len(paths),
            added=self._counts["added"],
            unchanged=self._counts["unchanged"],
            repeats=self._counts["repeats"],
            promoted=len(self._promoted),
            outdated=self._counts["outdated"],
            quarantined=self._counts["quarantined"],
            masked=self._counts["masked"],
            contradictions=tuple(sorted({one.id for some in disputes for one in some})),
            problems=tuple(map(_masked, self._problems)),
            notes=tuple(map(_masked, self._notes)),
            warnings=(),
        )

    def _apply(self, document: Document, plan: Plan, *, whole: bool) -> Iterator[float]:
        """Write one file's plan, yielding the share of it that is done."""
        if not plan.steps:
            return
        self._file, self._location = document.name, masked(files.storable_path(document.path))
        # Rows can be an incremental export, and a file with errors is not the whole truth.
        if document.content is not None and whole:
            with self._ledger.store.read() as tx:
                match_edits(tx, plan, self._location)
        with self._writing() as journal:
            self._source = sources.record(
                journal,
                origin="import",
                content=plan.content,
                digest=document.sha256,
                location=self._location,
                title=masked(document.name),
            )
            for place in plan.gone:
                self._drop(journal, place)
        waiting = deque(plan.steps)
        while waiting:
            with self._writing() as journal:
                deadline = time.monotonic() + _TRANSACTION_SECONDS
                while waiting and time.monotonic() < deadline:
                    self._take(journal, waiting.popleft())
            yield 1 - len(waiting) / len(plan.steps)
            time.sleep(_PAUSE_SECONDS if waiting else 0)

    @contextmanager
    def _writing(self) -> Iterator[Journal]:
        with self._ledger.writing(self._actor) as journal:
            journal.decision = self._decision
            yield journal
            self._decision = journal.decision

    def _take(self, journal: Journal, step: Step) -> None:
        version, earlier = self._imported(journal, step.place)
        if earlier and version == step.version:
            self._counts["unchanged"] += 1
            self._keep(journal, step, earlier)
        elif earlier and step.passage.retired and earlier.status in ("promoted", "superseded"):
            # The same words under a new status: the entry that has them becomes the history.
            self._counts["unchanged"] += 1
            if self._retire(journal, earlier, step, "is now marked superseded"):
                self._remember(journal, step, earlier)
        else:
            if step.follows:
                earlier = self._imported(journal, step.follows)[1]
            self._add(journal, step, earlier)

    def _add(self, journal: Journal, step: Step, earlier: Entry | None) -> None:
        replaced = self._replaced(journal, step, earlier)
        entry, is_new = propose(
            journal,
            step.draft,
            replaces=replaced,
            besides=earlier.id if earlier else None,
            retired=step.passage.retired,
        )
        self._counts["added" if is_new else "repeats"] += 1
        if earlier and replaced == earlier.id and (entry.retired or not is_new):
            # Nothing new will take over from the old version, so it has to end by itself.
            self._retire(journal, earlier, step, "has changed in the file")
        elif earlier and replaced:
            self._counts["outdated"] += 1
        if step.follows:
            journal.tx.run("forget_import", location=self._location, **step.follows._asdict())
        self._remember(journal, step, entry)
        if entry.status == "rejected":
            self._note(step, f"Left out: it repeats {entry.ref}, which was rejected.")
        if step.draft.safety and step.draft.safety.redacted:
            self._counts["masked"] += 1
            self._note(step, f"A secret was masked in {entry.ref}.")
        if is_new and entry.quarantined and step.draft.safety:
            self._counts["quarantined"] += 1
            found = step.draft.safety.findings[0].message
            self._note(step, f"{entry.ref} is quarantined and stays pending. {found}.")
        self._keep(journal, step, entry)
        if is_new and not self._promote:
            conflicts.note_challenges(journal, entry)

    def _replaced(self, journal: Journal, step: Step, earlier: Entry | None) -> int | None:
        """The promoted entry that a changed passage will take over from, if it is ours alone."""
        if earlier is None or self._is_shared(journal, earlier, step.follows or step.place):
            return None
        if earlier.status == "pending":
            self._retire(journal, earlier, step, "has changed in the file")
            return earlier.replaces
        return earlier.id if review.is_current(earlier) else None

    def _keep(self, journal: Journal, step: Step, entry: Entry) -> None:
        """Point an entry at today's line of the file, and promote it if that was asked for."""
        tx = journal.tx
        moved = tx.run(
            "drop_older_citations",
            entry_id=entry.id,
            location=self._location,
            source_id=self._source,
        )
        reviewed = entry.status != "pending" and (self._promote or bool(moved))
        cite(journal, entry, step.draft, self._source, "quoted", reviewed=reviewed)
        if self._promote and entry.status == "pending" and not entry.withheld:
            try:
                with journal.deciding(entry.id):
                    review.promote(journal, entry, scope=entry.scope)
                self._promoted.append(entry.id)
            except (SafetyRefused, InvalidRequest) as refusal:
                self._note(step, f"Left pending: {refusal}")

    def _drop(self, journal: Journal, place: Place) -> None:
        entry = self._imported(journal, place)[1]
        if (
            entry is None
            or self._is_shared(journal, entry, place)
            or self._retire(journal, entry, None, "is no longer in the file")
        ):
            journal.tx.run("forget_import", location=self._location, **place._asdict())

    def _retire(self, journal: Journal, entry: Entry, step: Step | None, why: str) -> bool:
        """Take an entry out of use as far as this run may. Returns whether that settled it."""
        if entry.status != "pending" and not review.is_current(entry):
            return True
        self._counts["outdated"] += 1
        if entry.status == "pending":
            with journal.deciding(entry.id):
                review.archive(journal, entry)
        elif self._promote:
            with journal.deciding(entry.id):
                review.end(journal, entry, at=step and step.passage.valid_until, successor=None)
            self._note(step, f"{entry.ref} {why}, and is now superseded.")
        else:
            # Without --promote nothing trusted may change, so ask a person.
            if (entry.id,) not in journal.tx.rows("entries_to_recheck"):
                note = f"It {why}."
                feedback.record(journal, "stale", entry=entry, actor_type="tool", note=note)
            self._note(step, f"{entry.ref} {why}; it stays trusted and waits in `review`.")
            return False
        return True

    def _imported(self, journal: Journal, place: Place) -> tuple[str | None, Entry | None]:
        rows = journal.tx.rows("imported_as", location=self._location, **place._asdict())
        return (rows[0][0], journal.tx.entry(rows[0][1])) if rows else (None, None)

    def _remember(self, journal: Journal, step: Step, entry: Entry) -> None:
        journal.tx.run(
            "remember_import",
            location=self._location,
            version=step.version,
            entry_id=entry.id,
            **step.place._asdict(),
        )

    def _is_shared(self, journal: Journal, entry: Entry, place: Place) -> bool:
        others = journal.tx.rows(
            "has_other_support", entry_id=entry.id, location=self._location, anchor=place.anchor
        )
        return bool(others)

    def _note(self, step: Step | None, message: str) -> None:
        self._notes.append(Remark(self._file, step and step.passage.line, message))


def _masked(remark: Remark) -> Remark:
    return Remark(masked(remark.file), remark.line, masked(remark.message))
