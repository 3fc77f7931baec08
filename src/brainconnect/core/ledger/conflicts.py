"""Finds what an entry disagrees with, and records challenges and contradictions."""

from collections.abc import Container
from typing import NamedTuple

from brainconnect.core.ledger import siblings, state
from brainconnect.core.ledger.compare import RELATED, Comparison, compare
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS, Contradiction, Entry, Status
from brainconnect.core.model.graph_statements import are_independent
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text_fields import DECISION_LABELS
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_COMPARED = 8
_VERDICTS = ("conflict", "duplicate")


class Nearby(NamedTuple):
    entry: Entry
    comparison: Comparison


def nearby(
    tx: Transaction,
    searcher: Searcher,
    entry: Entry,
    status: Status,
    *,
    by_meaning: bool = False,
    within: tuple[str, ...] | None = None,
) -> list[Nearby]:
    """The closest statements of one status that a reader could see together with this one.

    A verdict needs shared words, so writes look by those alone and never wait for a model.
    """
    if not KINDS[entry.kind].statement:
        return []
    scopes = within if entry.scope == GLOBAL else (entry.scope, GLOBAL)
    selection = Selection(statuses=(status,), scopes=scopes, kinds=STATEMENT_KINDS)
    ids = searcher.find_similar_wording(tx, entry, selection, _COMPARED)
    if by_meaning:
        ids = list(
            dict.fromkeys(searcher.find_similar_meaning(tx, entry, selection, _COMPARED) + ids)
        )
    others = tx.admitted_entries(ids, selection)
    return [
        Nearby(others[i], _judge_with_sources(tx, others[i], entry)) for i in ids if i in others
    ]


def _judge_with_sources(tx: Transaction, old: Entry, new: Entry) -> Comparison:
    comparison = judge(old, new)
    if comparison.verdict == "conflict" and siblings.only_share_a_frame(tx, old, new):
        return RELATED
    return comparison


def disagreeing(journal: Journal, entry: Entry, status: Status) -> list[Entry]:
    found = nearby(journal.tx, journal.ledger.searcher, entry, status)
    return [other for other, comparison in found if comparison.verdict == "conflict"]


def note_challenges(journal: Journal, proposal: Entry) -> list[Nearby]:
    """Mark the promoted entries that a pending one disagrees with. Returns all that are near it."""
    if proposal.withheld or proposal.retired:
        return []
    found = nearby(journal.tx, journal.ledger.searcher, proposal, "promoted")
    for entry, comparison in found:
        if comparison.verdict == "conflict":
            journal.tx.run("add_challenge", entry_id=entry.id, proposal_id=proposal.id)
    return found


def open_contradictions(
    journal: Journal, entry: Entry, *, keep_both: bool = False, besides: Container[int] = ()
) -> list[Contradiction]:
    """Check a promoted entry against the rest. `keep_both` records what it finds as dismissed."""
    for proposal in disagreeing(journal, entry, "pending"):
        journal.tx.run("add_challenge", entry_id=entry.id, proposal_id=proposal.id)
    # Nobody can dismiss a conflict with a fact that they were not shown.
    return [
        state.add_contradiction(
            journal,
            other,
            entry,
            "false_positive" if keep_both and journal.actor.sees(other.scope) else "open",
        )
        for other in unjudged(journal, entry)
        if other.id not in besides
    ]


def unjudged(journal: Journal, entry: Entry) -> list[Entry]:
    """The promoted entries that it disagrees with, where nobody has ruled on the pair."""
    known = journal.tx.contradictions("contradictions_of", ids=[entry.id])
    judged = {one.other(entry.id) for one in known if one.status != "resolved"}
    return [other for other in disagreeing(journal, entry, "promoted") if other.id not in judged]


def all_open(tx: Transaction) -> list[Contradiction]:
    return tx.contradictions("contradictions_by_status", statuses=["open"])


def open_by_entry(tx: Transaction, ids: list[int]) -> dict[int, list[Contradiction]]:
    """The open contradictions of those entries that are in any."""
    found: dict[int, list[Contradiction]] = {}
    for contradiction in tx.contradictions("contradictions_of", ids=ids):
        if contradiction.status == "open":
            found.setdefault(contradiction.claim_a, []).append(contradiction)
            found.setdefault(contradiction.claim_b, []).append(contradiction)
    return found


def judge(old: Entry, new: Entry) -> Comparison:
    # Keys name subjects: two contacts with different keys are two people, however alike.
    if (old.key and new.key and old.key != new.key) or are_independent(old.text, new.text):
        return RELATED
    comparison = compare(old.text, new.text)
    if comparison.verdict != "conflict" and "\n" in old.text + new.text:
        # Two rules conflict, or are the same, whatever reasons are given for them.
        heads = [text_fields.parse_fields(one.text, DECISION_LABELS)[0] for one in (old, new)]
        if heads != [old.text, new.text] and (bare := compare(*heads)).verdict in _VERDICTS:
            comparison = bare
    if comparison.verdict == "conflict" and not state.can_conflict(old, new):
        return Comparison("related", "true at different times")
    return comparison
