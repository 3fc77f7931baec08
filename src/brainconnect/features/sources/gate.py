"""The gate: a fixed policy by which a person promotes the surest drafts without reading them.

No model has a say in it. It runs as the person who ran it or switched it on.
"""

from itertools import combinations
from typing import NamedTuple
from urllib.parse import urlsplit

from brainconnect.core.ledger import conflicts, inbox, review, review_scan, versions
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.document import Document
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError, Forbidden, SafetyRefused
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.sources import quotes
from brainconnect.features.sources.records import Gated, Held

_GATE_NAME = "gate"
LOW_CONFIDENCE = "Its confidence is too low."
_MAY_NOT_CHANGE_SCOPE = "It is global, which takes a token that lists global."


class Backing(NamedTuple):
    """The sources that count in a draft's favour."""

    documents: list[Document]
    # The highest confidence with which it was drawn from one of them, or 0 if there are none.
    confidence: float
    # Why one of its other sources does not count, if it has others.
    weakness: str


class GatePolicy:
    """Judges drafts during one run of the gate. `threshold` is the confidence that one needs."""

    def __init__(self, tx: Transaction, searcher: Searcher, threshold: float) -> None:
        self._tx = tx
        self._searcher = searcher
        self._threshold = threshold
        # What passed earlier in this run, so that a preview agrees with the run itself.
        self._passed: set[int] = set()

    def find_obstacles(self, entry: Entry) -> list[str]:
        """Return every reason to hold an entry back. With none, it may be promoted."""
        tx = self._tx
        if not any(link.created for link in tx.draft_links("drafts_of_entries", ids=[entry.id])):
            return ["It was not drafted from a source."]
        near_facts = conflicts.find_nearby(tx, self._searcher, entry, "promoted")
        near_proposals = conflicts.find_nearby(tx, self._searcher, entry, "pending")
        fact_verdicts = {comparison.verdict for _, comparison in near_facts}
        duplicates = [
            proposal
            for proposal, comparison in near_proposals
            if comparison.verdict == "duplicate" and proposal.scope == entry.scope
        ]
        reasons = self._find_source_obstacles(entry, duplicates)
        if self._has_safety_finding(entry):
            reasons.append("The safety scan has a finding on it.")
        # Nobody looks at what passes, so a likely conflict holds it back as a certain one does.
        if any(comparison.is_rival for _, comparison in near_facts):
            reasons.append("It conflicts with a trusted fact.")
        if any(comparison.is_rival for _, comparison in near_proposals):
            reasons.append("It conflicts with a proposal.")
        if "duplicate" in fact_verdicts or any(other.id in self._passed for other in duplicates):
            reasons.append("It repeats a trusted fact.")
        if self._was_decided_before(entry, duplicates):
            reasons.append("A person has taken back a decision about it.")
        return reasons

    def judge(self, entry: Entry) -> list[str]:
        """Return an entry's obstacles. One with none counts as trusted for the rest of the run."""
        if not (reasons := self.find_obstacles(entry)):
            self._passed.add(entry.id)
        return reasons

    def find_backing(self, entry: Entry) -> Backing:
        """Return the sources that count in an entry's favour.

        A source counts if it is current, no agent wrote it, it has no open escalation and nothing
        withheld, and the entry keeps to its quote. Old versions are not current, so the versions
        of one file count once.
        """
        tx = self._tx
        documents = []
        confidences = []
        weakness = ""
        for link in tx.draft_links("drafts_of_entries", ids=[entry.id]):
            [document] = tx.documents("documents_by_id", ids=[link.source_id])
            [(_, _, withheld)] = tx.rows("count_passages", id=document.id)
            if not document.is_current:
                weakness = weakness or f"Its source is {document.status}."
            elif document.is_machine_made:
                weakness = "Its source is an agent's."
            elif tx.value("is_escalated", id=document.id):
                weakness = "Its source has an open escalation."
            elif withheld:
                weakness = "Part of its source is withheld by the safety scan."
            elif not quotes.quote_supports_fact(link.quote or "", entry.text, document.title):
                weakness = "Its wording strays from its quote."
            else:
                documents.append(document)
                confidences.append(link.confidence)
        return Backing(documents, max(confidences, default=0), weakness)

    def _find_source_obstacles(self, entry: Entry, duplicates: list[Entry]) -> list[str]:
        """Require enough confidence, and a clip that a person added or two independent sources.

        The second source may be that of a pending duplicate.
        """
        backing = self.find_backing(entry)
        if not backing.documents:
            return [backing.weakness]
        reasons = []
        if backing.confidence < self._threshold:
            reasons.append(LOW_CONFIDENCE)
        if any(document.by_hand and document.origin == "clip" for document in backing.documents):
            return reasons
        documents = list(backing.documents)
        for duplicate in duplicates:
            documents += self.find_backing(duplicate).documents
        if not any(self._are_independent(*pair) for pair in combinations(documents, 2)):
            reasons.append("It has one source, which is not a clip that a person added.")
        return reasons

    def _has_safety_finding(self, entry: Entry) -> bool:
        screen = Screen("memory_candidate")
        screen.entry(entry, self._tx.citations([entry.id])[entry.id])
        return bool(entry.quarantined or screen.report)

    def _was_decided_before(self, entry: Entry, duplicates: list[Entry]) -> bool:
        """Return whether it, or its like in its scope, was ever promoted or had a step undone."""
        same_text = versions.find_same_text(self._tx, entry.text)
        ids = [other.id for other in (*same_text, *duplicates) if other.scope == entry.scope]
        events = self._tx.events("events_of_entries", ids=ids)
        return any(event.undoes or event.action == "promoted" for event in events)

    def _are_independent(self, first: Document, second: Document) -> bool:
        """Return whether two sources have different publishers, and share at most half their lines.

        A file that was renamed or copied, and then edited, still has most of its lines.
        """
        if _identify_publisher(first) == _identify_publisher(second):
            return False
        first_lines = self._read_lines(first)
        second_lines = self._read_lines(second)
        return 2 * len(first_lines & second_lines) <= min(len(first_lines), len(second_lines))

    def _read_lines(self, document: Document) -> set[str]:
        text = self._tx.value("source_text", id=document.id)
        return {line.strip() for line in text.split("\n")} - {""}


def run_gate(ledger: Ledger, actor: Actor, threshold: float, *, dry_run: bool) -> Gated:
    """Judge every pending draft, and promote those that pass, as one decision."""
    obstacles: dict[int, list[str]] = {}
    with ledger.store.read() as tx:
        policy = GatePolicy(tx, ledger.searcher, threshold)
        for (entry_id,) in tx.rows("pending_drafts", inbox.select_pending(actor)):
            entry = tx.entry(entry_id)
            if actor.may_change(entry.scope):
                obstacles[entry_id] = policy.judge(entry)
            else:
                obstacles[entry_id] = [_MAY_NOT_CHANGE_SCOPE]
    passing = [entry_id for entry_id, reasons in obstacles.items() if not reasons]
    decision = None
    if passing and not dry_run:
        review_scan.scan_before_promotion(ledger, actor, lambda _: passing)
        with ledger.writing(actor, by=_GATE_NAME) as journal:
            policy = GatePolicy(journal.tx, ledger.searcher, threshold)
            for entry_id in passing:
                obstacles[entry_id] = _promote(journal, policy, entry_id)
            decision = journal.decision
    return Gated(
        dry_run=dry_run,
        promoted=tuple(entry_id for entry_id, reasons in obstacles.items() if not reasons),
        held=tuple(
            Held(id=entry_id, reasons=tuple(reasons))
            for entry_id, reasons in obstacles.items()
            if reasons
        ),
        decision=decision,
    )


def _promote(journal: Journal, policy: GatePolicy, entry_id: int) -> list[str]:
    """Promote a draft that passed, or return the reasons why it is held after all.

    It is judged again under the write lock, since the ledger may have changed.
    """
    entry = journal.tx.entry(entry_id)
    if entry.status != "pending":
        return [f"It is {entry.status}."]
    if reasons := policy.judge(entry):
        return reasons
    outcome = review.try_promote(journal, entry, hold_on=(SafetyRefused, Forbidden))
    if isinstance(outcome, BrainError):
        return [str(outcome)]
    # Only the backing sources count as reviewed. Nobody has read the other citations, such as the
    # pointer in an agent's repeat.
    backing_ids = [document.id for document in policy.find_backing(entry).documents]
    journal.tx.run("review_only_citations", entry_id=entry.id, sources=backing_ids)
    return []


def _identify_publisher(document: Document) -> str:
    """Return a page's site or a file's path, which sources from one publisher have in common."""
    host = urlsplit(document.url or "").hostname
    if host:
        return ".".join(host.split(".")[-2:])
    # Files that were dropped under one name differ only in the hash after the `#`.
    return document.location.partition("#")[0]
