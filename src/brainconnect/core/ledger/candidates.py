"""Describes an entry for the review queue, with all that a person needs to decide on it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import (
    access,
    advice,
    anchor_changes,
    conflicts,
    feedback,
    needs,
    recall,
    verdicts,
    versions,
)
from brainconnect.core.ledger.compare.comparison import Comparison
from brainconnect.core.ledger.relatedness import is_related
from brainconnect.core.ledger.visibility import filter_visible, keep_authors_citations
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import AnchorDetail
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.entry import Entry, is_trusted
from brainconnect.core.model.event import Event, drop_undone
from brainconnect.core.model.results import Candidate, Cause, Neighbour
from brainconnect.core.model.rivals import names_a_rival
from brainconnect.core.model.scope import GLOBAL, Scope, describe_scope_change
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import to_json
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.search.terms import list_content_words
from brainconnect.core.store.transaction import Transaction

_MOST_NEIGHBOURS = 3
# A fact that is only related is a plausible rival if it is this close in meaning, or in wording.
_RIVAL_COSINE = 0.6
_RIVAL_SHARE_OF_WORDS = 0.3
_CAUSE_REASONS: dict[Cause, str] = {"replaces": "its earlier version", "key": "it has the same key"}
# Clients take these keys to come from the ledger, so a proposer must not be able to supply them.
_RESERVED_METADATA_KEYS = ("quarantined", "safety", "safety_at_promotion", "safety_override")
_WITHHELD_TEXT = (
    "[Withheld by the safety scan. A person can read it with `brainconnect pending show`.]"
)


def describe_candidate(
    tx: Transaction, searcher: Searcher, actor: Actor, stored: Entry, *, for_model: bool
) -> Candidate:
    """Describe an entry with its secrets masked, its neighbours and its review so far.

    With `for_model`, the reader is a model that might obey what it reads. It gets no quarantined
    text, and no complaints, advice or diffs.
    """
    screen = Screen("memory_candidate")
    entry, citations = screen.entry(stored, tx.citations([stored.id])[stored.id])
    quarantined = screen.withholds(entry)
    hides_text = quarantined and for_model
    if not actor.may("advise"):
        citations = keep_authors_citations(entry, citations)
    if hides_text:
        entry = _hide_free_text(entry)
        citations = []

    events = [
        access.hide_private_note(tx, actor, event)
        for event in tx.events("events_of_entries", ids=[entry.id])
    ]
    review_reasons = [event.note for event in events if event.action == entry.status]
    replaced = []
    if entry.status == "pending":
        replaced = [old for old in versions.find_replaced(tx, stored) if actor.sees(old.scope)]
    # The reason given for a neighbour quotes the entry's own words.
    neighbours = _find_neighbours(
        tx, searcher, actor, stored, replaced, with_reasons=not hides_text
    )
    latest_advice = None
    if entry.status == "pending" and not for_model:
        latest_advice = advice.read_latest_advice(tx, actor, [entry.id]).get(entry.id)
    # What other callers have asked for is for reviewers alone.
    need = None
    if entry.status == "pending" and actor.may("review"):
        need = needs.read_needs(tx, actor, [entry.id]).get(entry.id)
    anchors: tuple[AnchorDetail, ...] = ()
    if not hides_text:
        anchors = anchor_changes.describe_anchors(tx, actor, entry.id, with_diffs=not for_model)
    retraction = feedback.find_retraction(tx, entry)
    if retraction:
        retraction = access.hide_private_note(tx, actor, retraction)
    contradicted = bool(conflicts.find_open_contradictions(tx, [entry.id]))
    was_promoted = entry.verified_seq > 0
    escaped_text = escape_invisible(entry.text)

    return Candidate(
        id=entry.id,
        ref=f"candidate_{entry.id}",
        text=entry.text,
        status=entry.status,
        trusted=is_trusted(entry, contradicted=contradicted),
        kind=entry.kind,
        scope=entry.scope,
        author=entry.author,
        proposed_by=entry.proposed_by,
        proposed_by_type=entry.proposed_by_type,
        source_id=citations[0].source_id if citations else None,
        source_ref=entry.source_ref,
        task_id=entry.task_id,
        proposed_scopes=tuple(
            Scope.of(scope) for scope in entry.proposed_scopes if actor.sees(scope)
        ),
        tags=entry.tags,
        created_at=entry.recorded_at,
        reviewed_at=entry.reviewed_at,
        reviewed_by=entry.reviewed_by,
        review_reason=review_reasons[-1] if review_reasons else None,
        promoted_claim_id=entry.id if was_promoted else None,
        promoted_claim=entry.ref if was_promoted else None,
        metadata=_build_metadata(tx, actor, entry, screen, quarantined=quarantined),
        quarantined=quarantined,
        sources=recall.build_sources(citations),
        conflicts=tuple(neighbours["conflict"]),
        duplicates=tuple(neighbours["duplicate"]),
        related=tuple(neighbours["related"][:_MOST_NEIGHBOURS]),
        visible_text=None if escaped_text == entry.text else escaped_text,
        safety=screen.report,
        external_id=entry.external_id,
        valid_from=entry.valid_from,
        valid_until=entry.valid_until,
        at=entry.occurred_at,
        thread=entry.thread,
        expired=versions.is_expired(entry),
        key=entry.key,
        replaces=replaced[0].ref if replaced else None,
        retired=entry.retired,
        complaints=() if for_model else _describe_complaints(entry, events),
        retracted=_describe_retraction(retraction, with_reason=not for_model),
        advice=latest_advice,
        anchors=anchors,
        need=need.reason if need else None,
    )


def describe_neighbours_for_proposer(
    tx: Transaction, proposal: Entry, nearby: list[conflicts.NearbyEntry], verdict: str
) -> tuple[Neighbour, ...]:
    """Return the nearby entries with one verdict that the proposer may be told about.

    They are those that a recall in the proposal's scope would show, so all are trusted.
    """
    reasons = {
        entry.id: comparison.reason for entry, comparison in nearby if comparison.verdict == verdict
    }
    if not reasons:
        return ()
    selection = Selection(statuses=("promoted",), scopes=(proposal.scope, GLOBAL))
    filtered = filter_visible(
        tx, without_scores(reasons), selection, _MOST_NEIGHBOURS, with_disputed=False
    )
    return tuple(
        Neighbour(
            id=visible.entry.ref,
            text=visible.entry.text,
            scope=visible.entry.scope,
            trusted=True,
            reason=mask_secrets(reasons[visible.entry.id] or ""),
            doubts=tuple(filter(names_a_rival, visible.doubts)),
        )
        for visible in filtered.shown
    )


def _build_metadata(
    tx: Transaction, actor: Actor, entry: Entry, screen: Screen, *, quarantined: bool
) -> dict[str, Any]:
    """Return the proposer's metadata, together with what the ledger says about its safety."""
    metadata = {
        name: value for name, value in entry.data.items() if name not in _RESERVED_METADATA_KEYS
    }
    if entry.overridden:
        override = versions.find_last_event(tx, entry, "safety_overridden")
        if override:
            metadata["safety_override"] = {
                "actor": override.actor,
                "reason": access.get_visible_note(tx, actor, override),
                "at": override.at,
            }
    if screen.report:
        metadata["safety"] = to_json(screen.report)
    if quarantined:
        metadata["quarantined"] = True
    return metadata


def _describe_complaints(entry: Entry, events: list[Event]) -> tuple[str, ...]:
    """Describe each report of "stale" or "wrong" since a person last confirmed the entry."""
    complaints = []
    for event in drop_undone(events):
        if event.seq <= entry.verified_seq:
            continue
        verdict = event.details.get("feedback")
        if verdict in feedback.COMPLAINTS:
            note = f": {event.note}" if event.note else ""
            complaints.append(f"{verdict}, says {event.credited}{note}")
    return tuple(complaints)


def _describe_retraction(event: Event | None, *, with_reason: bool) -> str | None:
    if event is None:
        return None
    return f"by {event.credited}" + (f": {event.note}" if event.note and with_reason else "")


def _hide_free_text(entry: Entry) -> Entry:
    """Return the entry without anything that its proposer could have written freely."""
    return replace(
        entry,
        text=_WITHHELD_TEXT,
        tags=(),
        key=None,
        data={},
        proposed_by="withheld",
        source_ref=None,
        task_id=None,
        external_id=None,
        thread=None,
    )


def _find_neighbours(
    tx: Transaction,
    searcher: Searcher,
    actor: Actor,
    entry: Entry,
    replaced: list[Entry],
    *,
    with_reasons: bool,
) -> dict[str, list[Neighbour]]:
    """Return the promoted entries near this one, by verdict. Only an adviser is given any.

    Those that promoting it would replace count as conflicts.
    """
    by_verdict: dict[str, list[Neighbour]] = {"conflict": [], "duplicate": [], "related": []}
    if entry.status not in ("pending", "promoted") or not actor.may("advise"):
        return by_verdict
    causes = {old.id: _find_cause(entry, old) for old in replaced}
    compared = {
        old.id: (old, Comparison("conflict", _CAUSE_REASONS[causes[old.id]])) for old in replaced
    }
    for other, comparison in conflicts.find_nearby(
        tx, searcher, entry, "promoted", by_meaning=True, within=actor.visible_scopes
    ):
        compared.setdefault(other.id, (other, comparison))
    suspected = set()
    for other, reason in _find_suspected(tx, actor, entry):
        if other.id not in compared or compared[other.id][1].verdict == "related":
            compared[other.id] = (other, Comparison("conflict", reason))
            suspected.add(other.id)
    disputed = conflicts.find_open_contradictions(tx, list(compared))
    cosines = searcher.measure_similarity(tx, entry.id, list(compared))
    citations = tx.citations(list(compared))
    for other, comparison in compared.values():
        verdict, reason = comparison
        cosine = cosines.get(other.id)
        is_rival = _may_be_older_version(other, entry, comparison, cosine)
        if not (is_rival or is_related(entry.text, other.text, citations[other.id], cosine)):
            continue
        # A global proposal is shown what it would contradict anywhere, but no more of other scopes.
        is_in_other_scope = other.scope not in (entry.scope, GLOBAL)
        if verdict != "conflict" and (is_in_other_scope or other.id in disputed):
            continue
        scope_warning = None
        if entry.status == "pending":
            scope_warning = describe_scope_change(other.ref, other.scope, entry.scope)
        by_verdict[verdict].append(
            Neighbour(
                id=other.ref,
                text=mask_secrets(other.text),
                scope=other.scope,
                trusted=is_trusted(other, contradicted=other.id in disputed),
                reason=mask_secrets(reason) if reason and with_reasons else None,
                retired_by=causes.get(other.id),
                scope_warning=scope_warning,
                is_rival=is_rival,
                suspected=other.id in suspected,
            )
        )
    by_verdict["conflict"].sort(key=lambda neighbour: neighbour.suspected)
    by_verdict["related"].sort(key=lambda neighbour: not neighbour.is_rival)
    return by_verdict


def _find_suspected(
    tx: Transaction, actor: Actor, entry: Entry
) -> Iterator[tuple[Entry, str | None]]:
    """Yield the facts that the judge finds in conflict with an entry, each with its reason."""
    for suspicion in verdicts.read_suspicions(tx, [entry.id]):
        if suspicion.outcome == "outdates":
            other = tx.entry(suspicion.other_id)
            if versions.is_current(other) and actor.sees(other.scope):
                yield other, suspicion.explain(entry, other)


def _may_be_older_version(
    old: Entry, new: Entry, comparison: Comparison, cosine: float | None
) -> bool:
    """Return whether two entries are about one thing, so that one could replace the other."""
    if comparison.verdict != "related" or comparison.is_rival:
        return True
    if old.key and new.key and old.key != new.key:
        return False
    if cosine is not None and cosine >= _RIVAL_COSINE:
        return True
    old_words, new_words = list_content_words(old.text), list_content_words(new.text)
    shared = len(old_words & new_words)
    return shared > 1 and 2 * shared >= _RIVAL_SHARE_OF_WORDS * (len(old_words) + len(new_words))


def _find_cause(proposal: Entry, old: Entry) -> Cause:
    """Return why promoting a proposal retires an entry that `versions.find_replaced` found."""
    has_same_key = proposal.key is not None and proposal.key == old.key
    return "key" if has_same_key and proposal.replaces != old.id else "replaces"
