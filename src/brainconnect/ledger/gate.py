"""The policy by which a person lets the surest drafts through. No model has a say in it."""

from urllib.parse import urlsplit

from brainconnect.domain.actor import Actor
from brainconnect.domain.document import Document, Drawn
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import Forbidden, SafetyRefused
from brainconnect.domain.intake import Gated, Held
from brainconnect.ledger import conflicts, inbox, quotes, review
from brainconnect.ledger.journal import Ledger
from brainconnect.safety.screen import Screen
from brainconnect.search.finder import Finder
from brainconnect.store.transaction import Transaction

NAME = "gate"
UNSURE = "Its confidence is too low."


class Policy:
    def __init__(self, tx: Transaction, finder: Finder, threshold: float) -> None:
        self._tx = tx
        self._finder = finder
        self._threshold = threshold
        # What passed earlier in this run, so that a preview agrees with the run itself.
        self._passed: set[int] = set()

    def obstacles(self, entry: Entry) -> list[str]:
        tx = self._tx
        if not any(one.created for one in tx.drawn("drafts_of_entries", ids=[entry.id])):
            return ["It was not drafted from a source."]
        facts, proposals = (
            conflicts.nearby(tx, self._finder, entry, status) for status in ("promoted", "pending")
        )
        twins = [
            e for e, said in proposals if said.verdict == "duplicate" and e.scope == entry.scope
        ]
        backing, weakness = self.backing(entry)
        documents = [d for one in (entry, *twins) for _, d in self.backing(one)[0]]
        screen = Screen("memory_candidate")
        screen.entry(entry, tx.citations([entry.id])[entry.id])
        events = tx.events("events_of_entries", ids=[one.id for one in (entry, *twins)])
        reasons = {
            weakness: not backing,
            UNSURE: backing and max(drawn.confidence for drawn, _ in backing) < self._threshold,
            "It has one source, which is not a clip that a person added.": backing
            and not any(document.by_hand and document.origin == "clip" for _, document in backing)
            and len(set(map(_publisher, documents))) < 2,
            "The safety scan has a finding on it.": entry.quarantined or screen.report,
            "It conflicts with a trusted fact.": any(s.verdict == "conflict" for _, s in facts),
            "It conflicts with a proposal.": any(s.verdict == "conflict" for _, s in proposals),
            "It repeats a trusted fact.": any(s.verdict == "duplicate" for _, s in facts)
            or any(twin.id in self._passed for twin in twins),
            "A person has undone a decision about it, or about its twin.": any(
                event.undoes for event in events
            ),
        }
        return [reason for reason, holds in reasons.items() if holds]

    def passes(self, entry: Entry) -> list[str]:
        if not (reasons := self.obstacles(entry)):
            self._passed.add(entry.id)
        return reasons

    def backing(self, entry: Entry) -> tuple[list[tuple[Drawn, Document]], str]:
        """The sources that count for it, and why one of the others does not."""
        backing, weakness = [], ""
        for drawn in self._tx.drawn("drafts_of_entries", ids=[entry.id]):
            [document] = self._tx.documents("documents_by_id", ids=[drawn.source_id])
            [(_, _, withheld)] = self._tx.rows("count_passages", id=document.id)
            if not document.is_current:
                weakness = weakness or f"Its source is {document.status}."
            elif document.is_machine_made:
                weakness = "Its source is an agent's."
            elif withheld:
                weakness = "Part of its source is withheld by the safety scan."
            elif not quotes.supports(drawn.quote or "", entry.text, document.title):
                weakness = "Its wording strays from its quote."
            else:
                backing.append((drawn, document))
        return backing, weakness


def run(ledger: Ledger, actor: Actor, threshold: float, *, dry_run: bool) -> Gated:
    with ledger.store.read() as tx:
        policy = Policy(tx, ledger.finder, threshold)
        ids = [row[0] for row in tx.rows("pending_drafts", inbox.waiting_for(actor))]
        verdicts = {}
        for entry in map(tx.entry, ids):
            in_charge = actor.governs(entry.scope)
            verdicts[entry.id] = policy.passes(entry) if in_charge else ["It takes another token."]
    passing, decision = [i for i, reasons in verdicts.items() if not reasons], None
    if passing and not dry_run:
        with ledger.writing(actor, by=NAME) as journal:
            policy = Policy(journal.tx, ledger.finder, threshold)
            # The ledger may have moved on since it was read.
            for entry in map(journal.tx.entry, passing):
                is_pending = entry.status == "pending"
                verdicts[entry.id] = policy.passes(entry) if is_pending else ["It was decided."]
                if verdicts[entry.id]:
                    continue
                try:
                    with journal.deciding(entry.id):
                        review.promote(journal, entry, confidence="high")
                except (SafetyRefused, Forbidden) as refusal:
                    verdicts[entry.id] = [str(refusal)]
                    continue
                # Nobody has read the other citations, such as the pointer in an agent's repeat.
                vouched = [document.id for _, document in policy.backing(entry)[0]]
                journal.tx.run("review_only_citations", entry_id=entry.id, sources=vouched)
            decision = journal.decision
    return Gated(
        dry_run=dry_run,
        promoted=tuple(i for i, reasons in verdicts.items() if not reasons),
        held=tuple(
            Held(id=i, reasons=tuple(reasons)) for i, reasons in verdicts.items() if reasons
        ),
        decision=decision,
    )


def _publisher(document: Document) -> str:
    """Two pages of one site are one voice."""
    host = urlsplit(document.url or "").hostname
    return ".".join(host.split(".")[-2:]) if host else document.location
