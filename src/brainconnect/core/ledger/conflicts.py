"""Finds what an entry disagrees with, and records challenges and contradictions.

A challenge is a pending proposal that disagrees with a promoted entry. That entry stays trusted, or
else any agent could switch off any fact. A contradiction is between two promoted entries, and makes
both untrusted until a person resolves it.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from brainconnect.core.ledger import anchors, state
from brainconnect.core.ledger.compare import compare
from brainconnect.core.ledger.compare.comparison import RELATED, Comparison
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import (
    KINDS,
    LONGEST_HEADING,
    STATEMENT_KINDS,
    Citation,
    Contradiction,
    ContradictionStatus,
    Entry,
    Status,
)
from brainconnect.core.model.graph_statements import are_independent
from brainconnect.core.model.scope import GLOBAL, is_app_user_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_MOST_COMPARED = 8


class NearbyEntry(NamedTuple):
    """An entry that is similar to another, and how the two compare."""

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
    """Return the most similar statements of one status that a reader could see with this entry.

    A global entry is seen from every scope, so `within` limits which scopes are searched for it. A
    verdict needs shared words, so writes leave `by_meaning` off and never wait for a model.
    """
    if not KINDS[entry.kind].statement:
        return []
    scopes = within if entry.scope == GLOBAL else (entry.scope, GLOBAL)
    selection = Selection(statuses=(status,), scopes=scopes, kinds=STATEMENT_KINDS)
    ids = searcher.find_similar_wording(tx, entry, selection, _MOST_COMPARED)
    if by_meaning:
        similar_ids = searcher.find_similar_meaning(tx, entry, selection, _MOST_COMPARED)
        ids = list(dict.fromkeys(similar_ids + ids))
    others = tx.admitted_entries(ids, selection)
    return [
        NearbyEntry(others[other_id], _compare_with_sources(tx, others[other_id], entry))
        for other_id in ids
        if other_id in others
    ]


def find_conflicting(journal: Journal, entry: Entry, status: Status) -> list[Entry]:
    """Return the entries of one status that conflict with this one."""
    nearby = find_nearby(journal.tx, journal.ledger.searcher, entry, status)
    return [other for other, comparison in nearby if comparison.verdict == "conflict"]


def record_challenges(journal: Journal, proposal: Entry) -> list[NearbyEntry]:
    """Mark the promoted entries that a proposal conflicts with, and return all that are near it."""
    if proposal.withheld or proposal.retired:
        return []
    nearby = find_nearby(journal.tx, journal.ledger.searcher, proposal, "promoted")
    for entry, comparison in nearby:
        if comparison.verdict == "conflict":
            journal.tx.run("add_challenge", entry_id=entry.id, proposal_id=proposal.id)
    return nearby


def open_contradictions(
    journal: Journal, entry: Entry, *, keep_both: bool = False, besides: Container[int] = ()
) -> list[Contradiction]:
    """Record a promoted entry's conflicts, and return the contradictions that were added.

    Conflicts with pending entries become challenges. With `keep_both`, the contradictions are
    recorded as dismissed. None is added with the entries in `besides`.
    """
    for proposal in find_conflicting(journal, entry, "pending"):
        journal.tx.run("add_challenge", entry_id=entry.id, proposal_id=proposal.id)
    added = []
    for other in find_unjudged_conflicts(journal, entry):
        if other.id in besides:
            continue
        # Nobody can dismiss a conflict with a fact that they were not shown.
        is_dismissed = keep_both and journal.actor.sees(other.scope)
        status: ContradictionStatus = "false_positive" if is_dismissed else "open"
        added.append(state.add_contradiction(journal, other, entry, status))
    return added


def find_unjudged_conflicts(journal: Journal, entry: Entry) -> list[Entry]:
    """Return the promoted entries that conflict with this one, unless open or dismissed already.

    What an application's user holds against a shared fact is their own exception, and leaves no
    record on that fact.
    """
    known = journal.tx.contradictions("contradictions_of", ids=[entry.id])
    judged_ids = {
        contradiction.other(entry.id)
        for contradiction in known
        if contradiction.status != "resolved"
    }
    return [
        other
        for other in find_conflicting(journal, entry, "promoted")
        if other.id not in judged_ids
        and (
            other.scope == entry.scope
            or not any(map(is_app_user_scope, (entry.scope, other.scope)))
        )
    ]


def list_open_contradictions(tx: Transaction) -> list[Contradiction]:
    """Return every open contradiction in the ledger, in any scope."""
    return tx.contradictions("contradictions_by_status", statuses=["open"])


def find_open_contradictions(tx: Transaction, ids: list[int]) -> dict[int, list[Contradiction]]:
    """Return the open contradictions of these entries, under the ids of both of their sides."""
    by_entry: dict[int, list[Contradiction]] = {}
    for contradiction in tx.contradictions("contradictions_of", ids=ids):
        if contradiction.status == "open":
            by_entry.setdefault(contradiction.claim_a, []).append(contradiction)
            by_entry.setdefault(contradiction.claim_b, []).append(contradiction)
    return by_entry


def are_meant_to_differ(old: Entry, new: Entry) -> bool:
    """Return whether two entries are about different things by their keys, subjects or paths."""
    # Keys name subjects: two contacts with different keys are two people, however alike.
    if (old.key and new.key and old.key != new.key) or are_independent(old.text, new.text):
        return True
    # A folder's own rules are meant to differ from another's, and from the general ones.
    return (
        RULE_TAG in old.tags
        and RULE_TAG in new.tags
        and old.data.get("paths") != new.data.get("paths")
    )


def compare_entries(old: Entry, new: Entry) -> Comparison:
    """Compare two entries by their text, allowing for their keys, scopes and validity."""
    if are_meant_to_differ(old, new):
        return RELATED
    comparison = compare(old.text, new.text)
    if comparison.verdict != "conflict" and "\n" in old.text + new.text:
        # Two rules conflict, or are the same, whatever reasons are given for them.
        old_rule = text_fields.parse_fields(old.text, text_fields.DECISION_LABELS)[0]
        new_rule = text_fields.parse_fields(new.text, text_fields.DECISION_LABELS)[0]
        if old_rule != old.text or new_rule != new.text:
            without_reasons = compare(old_rule, new_rule)
            if without_reasons.verdict in ("conflict", "duplicate"):
                comparison = without_reasons
    if comparison.verdict == "conflict" and not state.can_conflict(old, new):
        return Comparison("related", "true at different times")
    return comparison


def _compare_with_sources(tx: Transaction, old: Entry, new: Entry) -> Comparison:
    """Compare two entries, and drop a conflict that the file which they share explains."""
    comparison = compare_entries(old, new)
    if comparison.verdict != "conflict":
        return comparison
    citations = tx.citations([old.id, new.id])
    if _are_of_one_document(tx, citations) or _conflict_is_from_headings(old, new, citations):
        return RELATED
    return comparison


def _are_of_one_document(tx: Transaction, citations: Mapping[int, list[Citation]]) -> bool:
    """Return whether the entries with these citations are passages of one document.

    Its author meant them to hold together. A passage and its new version are marked by staleness.
    """
    locations = [{citation.location for citation in cited} for cited in citations.values()]
    share_a_file = any(set.intersection(*locations))
    return share_a_file and anchors.find_passage_ids(tx, citations) == set(citations)


def _conflict_is_from_headings(
    first: Entry, second: Entry, citations: Mapping[int, list[Citation]]
) -> bool:
    """Return whether two pieces of one file no longer conflict without heading and lead-in.

    Import puts the same words in front of each passage of a section, which makes them look alike.
    But the items of a list under "Related links" are not rival values of one thing.
    """
    if first.id == second.replaces or second.id == first.replaces:
        return False
    first_bodies = _strip_cited_headings(first, citations[first.id])
    second_bodies = _strip_cited_headings(second, citations[second.id])
    for location in first_bodies.keys() & second_bodies.keys():
        bodies = _strip_shared_lead_in(first_bodies[location], second_bodies[location])
        if compare(*bodies).verdict != "conflict":
            return True
    return False


def _strip_cited_headings(entry: Entry, citations: list[Citation]) -> dict[str, str]:
    """Return an entry's text without its heading, by the location of each file that gave one."""
    bodies = {}
    for citation in citations:
        heading = citation.heading
        if heading and entry.text.startswith(f"{heading}: "[:LONGEST_HEADING]):
            # A long heading is cut in the citation, so the text says where it ends.
            bodies[citation.location] = entry.text.removeprefix(heading).partition(": ")[2]
    return bodies


def _strip_shared_lead_in(first: str, second: str) -> tuple[str, str]:
    """Return two texts without their first line, if it is the same and more follows in both."""
    first_lead, _, first_rest = first.partition("\n")
    second_lead, _, second_rest = second.partition("\n")
    if first_lead == second_lead and first_rest and second_rest:
        return first_rest, second_rest
    return first, second
