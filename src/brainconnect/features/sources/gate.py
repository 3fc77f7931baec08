"""The policy by which a person lets the surest drafts through. No model has a say in it."""

from itertools import combinations
from urllib.parse import urlsplit

from brainconnect.core.ledger import conflicts, inbox, review, versions
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.document import Document, DraftLink
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError, Forbidden, SafetyRefused
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.sources import quotes
from brainconnect.features.sources.records import Gated, Held

GATE_NAME = "gate"
LOW_CONFIDENCE = "Its confidence is too low."
_NOT_IN_CHARGE = "It is global, which takes a token that lists global."


class GatePolicy:
    def __init__(self, tx: Transaction, searcher: Searcher, threshold: float) -> None:
        self._tx = tx
        self._searcher = searcher
        self._threshold = threshold
        # What passed earlier in this run, so that a preview agrees with the run itself.
        self._passed: set[int] = set()

    def obstacles(self, entry: Entry) -> list[str]:
        tx = self._tx
        if not any(one.created for one in tx.draft_links("drafts_of_entries", ids=[entry.id])):
            return ["It was not drafted from a source."]
        facts, proposals = (
            conflicts.find_nearby(tx, self._searcher, entry, status)
            for status in ("promoted", "pending")
        )
        twins = [
            e for e, said in proposals if said.verdict == "duplicate" and e.scope == entry.scope
        ]
        backing, weakness = self.backing(entry)
        documents = [d for one in (entry, *twins) for _, d in self.backing(one)[0]]
        screen = Screen("memory_candidate")
        screen.entry(entry, tx.citations([entry.id])[entry.id])
        same_text = versions.find_same_text(tx, entry.text)
        alike = [one.id for one in (*same_text, *twins) if one.scope == entry.scope]
        events = tx.events("events_of_entries", ids=alike)
        reasons = {
            weakness: not backing,
            LOW_CONFIDENCE: backing
            and max(drawn.confidence for drawn, _ in backing) < self._threshold,
            "It has one source, which is not a clip that a person added.": backing
            and not any(document.by_hand and document.origin == "clip" for _, document in backing)
            and not any(self._are_independent(*pair) for pair in combinations(documents, 2)),
            "The safety scan has a finding on it.": entry.quarantined or screen.report,
            "It conflicts with a trusted fact.": any(s.verdict == "conflict" for _, s in facts),
            "It conflicts with a proposal.": any(s.verdict == "conflict" for _, s in proposals),
            "It repeats a trusted fact.": any(s.verdict == "duplicate" for _, s in facts)
            or any(twin.id in self._passed for twin in twins),
            "A person has taken back a decision about it.": any(
                event.undoes or event.action == "promoted" for event in events
            ),
        }
        return [reason for reason, holds in reasons.items() if holds]

    def judge(self, entry: Entry) -> list[str]:
        if not (reasons := self.obstacles(entry)):
            self._passed.add(entry.id)
        return reasons

    def backing(self, entry: Entry) -> tuple[list[tuple[DraftLink, Document]], str]:
        """The sources that count for it, and why one of the others does not."""
        backing, weakness = [], ""
        for drawn in self._tx.draft_links("drafts_of_entries", ids=[entry.id]):
            [document] = self._tx.documents("documents_by_id", ids=[drawn.source_id])
            [(_, _, withheld)] = self._tx.rows("count_passages", id=document.id)
            if not document.is_current:
                weakness = weakness or f"Its source is {document.status}."
            elif document.is_machine_made:
                weakness = "Its source is an agent's."
            elif self._tx.value("is_escalated", id=document.id):
                weakness = "Its source has an open escalation."
            elif withheld:
                weakness = "Part of its source is withheld by the safety scan."
            elif not quotes.quote_supports_fact(drawn.quote or "", entry.text, document.title):
                weakness = "Its wording strays from its quote."
            else:
                backing.append((drawn, document))
        return backing, weakness

    def _are_independent(self, one: Document, other: Document) -> bool:
        """A file that was renamed or copied, and then edited, still has most of its lines."""
        if _publisher(one) == _publisher(other):
            return False
        texts = (self._tx.value("source_text", id=document.id) for document in (one, other))
        first, second = ({line.strip() for line in text.split("\n")} - {""} for text in texts)
        return 2 * len(first & second) <= min(len(first), len(second))


def run_gate(ledger: Ledger, actor: Actor, threshold: float, *, dry_run: bool) -> Gated:
    with ledger.store.read() as tx:
        policy = GatePolicy(tx, ledger.searcher, threshold)
        drafts = (
            tx.entry(row[0]) for row in tx.rows("pending_drafts", inbox.select_pending(actor))
        )
        holds = {
            entry.id: policy.judge(entry) if actor.may_change(entry.scope) else [_NOT_IN_CHARGE]
            for entry in drafts
        }
    passing, decision = [entry_id for entry_id, reasons in holds.items() if not reasons], None
    if passing and not dry_run:
        review.scan_before_promotion(ledger, actor, lambda _: passing)
        with ledger.writing(actor, by=GATE_NAME) as journal:
            policy = GatePolicy(journal.tx, ledger.searcher, threshold)
            holds |= {entry_id: _promote(journal, policy, entry_id) for entry_id in passing}
            decision = journal.decision
    return Gated(
        dry_run=dry_run,
        promoted=tuple(entry_id for entry_id, reasons in holds.items() if not reasons),
        held=tuple(Held(id=i, reasons=tuple(reasons)) for i, reasons in holds.items() if reasons),
        decision=decision,
    )


def _promote(journal: Journal, policy: GatePolicy, entry_id: int) -> list[str]:
    """Judges it again, since the ledger may have moved on. Returns why it was held after all."""
    entry = journal.tx.entry(entry_id)
    if reasons := policy.judge(entry) if entry.status == "pending" else [f"It is {entry.status}."]:
        return reasons
    outcome = review.try_promote(journal, entry, hold_on=(SafetyRefused, Forbidden))
    if isinstance(outcome, BrainError):
        return [str(outcome)]
    # Nobody has read the other citations, such as the pointer in an agent's repeat.
    vouched = [document.id for _, document in policy.backing(entry)[0]]
    journal.tx.run("review_only_citations", entry_id=entry.id, sources=vouched)
    return []


def _publisher(document: Document) -> str:
    """Two pages of one site are one voice, and so are two files that came under one name."""
    host = urlsplit(document.url or "").hostname
    return ".".join(host.split(".")[-2:]) if host else document.location.partition("#")[0]
