"""Finds what an entry disagrees with, and records challenges and contradictions."""

from collections.abc import Container
from typing import NamedTuple

from brainconnect.core.ledger import state
from brainconnect.core.ledger.compare import RELATED, Comparison, compare
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import (
    KINDS,
    LONGEST_HEADING,
    STATEMENT_KINDS,
    Contradiction,
    Entry,
    Status,
)
from brainconnect.core.model.graph_statements import are_independent
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text_fields import DECISION_LABELS
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_COMPARED = 8
_VERDICTS = ("conflict", "duplicate")


class NearbyEntry(NamedTuple):
    entry: Entry
    comparison: Comparison


def find_nearby(
    tx: Transaction,
    searcher: Searcher,
    entry: Entry,
    status: Status,
    *,
    by_meaning: bool = False,
    within: tuple[str, ...] | None = None,
) -> list[NearbyEntry]:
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
        NearbyEntry(others[i], _judge_with_sources(tx, others[i], entry))
        for i in ids
        if i in others
    ]


def _judge_with_sources(tx: Transaction, old: Entry, new: Entry) -> Comparison:
    comparison = compare_entries(old, new)
    if comparison.verdict == "conflict" and only_share_a_frame(tx, old, new):
        return RELATED
    return comparison


def find_conflicting(journal: Journal, entry: Entry, status: Status) -> list[Entry]:
    found = find_nearby(journal.tx, journal.ledger.searcher, entry, status)
    return [other for other, comparison in found if comparison.verdict == "conflict"]


def record_challenges(journal: Journal, proposal: Entry) -> list[NearbyEntry]:
    """Mark the promoted entries that a pending one disagrees with. Returns all that are near it."""
    if proposal.withheld or proposal.retired:
        return []
    found = find_nearby(journal.tx, journal.ledger.searcher, proposal, "promoted")
    for entry, comparison in found:
        if comparison.verdict == "conflict":
            journal.tx.run("add_challenge", entry_id=entry.id, proposal_id=proposal.id)
    return found


def open_contradictions(
    journal: Journal, entry: Entry, *, keep_both: bool = False, besides: Container[int] = ()
) -> list[Contradiction]:
    """Check a promoted entry against the rest. `keep_both` records what it finds as dismissed."""
    for proposal in find_conflicting(journal, entry, "pending"):
        journal.tx.run("add_challenge", entry_id=entry.id, proposal_id=proposal.id)
    # Nobody can dismiss a conflict with a fact that they were not shown.
    return [
        state.add_contradiction(
            journal,
            other,
            entry,
            "false_positive" if keep_both and journal.actor.sees(other.scope) else "open",
        )
        for other in find_unjudged_conflicts(journal, entry)
        if other.id not in besides
    ]


def find_unjudged_conflicts(journal: Journal, entry: Entry) -> list[Entry]:
    """The promoted entries that it disagrees with, where nobody has ruled on the pair."""
    known = journal.tx.contradictions("contradictions_of", ids=[entry.id])
    judged = {one.other(entry.id) for one in known if one.status != "resolved"}
    return [
        other for other in find_conflicting(journal, entry, "promoted") if other.id not in judged
    ]


def list_open_contradictions(tx: Transaction) -> list[Contradiction]:
    return tx.contradictions("contradictions_by_status", statuses=["open"])


def find_open_contradictions(tx: Transaction, ids: list[int]) -> dict[int, list[Contradiction]]:
    """The open contradictions of those entries that are in any."""
    found: dict[int, list[Contradiction]] = {}
    for contradiction in tx.contradictions("contradictions_of", ids=ids):
        if contradiction.status == "open":
            found.setdefault(contradiction.claim_a, []).append(contradiction)
            found.setdefault(contradiction.claim_b, []).append(contradiction)
    return found


def compare_entries(old: Entry, new: Entry) -> Comparison:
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


def only_share_a_frame(tx: Transaction, one: Entry, other: Entry) -> bool:
    """Whether two that seem to conflict no longer do without their headings and lead-in.

    The items of a list under "Related links" are not rival values of one thing.
    """
    if one.id == other.replaces or other.id == one.replaces:
        return False
    citations = tx.citations([one.id, other.id])
    bodies, other_bodies = (
        {
            # A long heading is cut in the citation, so the text says where it ends.
            cited.location: entry.text.removeprefix(cited.heading).partition(": ")[2]
            for cited in citations[entry.id]
            if cited.heading and entry.text.startswith(f"{cited.heading}: "[:LONGEST_HEADING])
        }
        for entry in (one, other)
    )
    return any(
        compare(*_without_lead_in(bodies[location], other_bodies[location])).verdict != "conflict"
        for location in bodies.keys() & other_bodies.keys()
    )


def _without_lead_in(one: str, other: str) -> tuple[str, str]:
    (lead, _, rest), (other_lead, _, other_rest) = one.partition("\n"), other.partition("\n")
    return (rest, other_rest) if lead == other_lead and rest and other_rest else (one, other)
