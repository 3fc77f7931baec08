"""The review queue: entries with all that a person needs to decide on them."""

from dataclasses import replace

from brainconnect.core.ledger import (
    access,
    advice,
    anchor_changes,
    conflicts,
    feedback,
    recall,
    versions,
)
from brainconnect.core.ledger.compare import Comparison
from brainconnect.core.ledger.feedback import COMPLAINTS
from brainconnect.core.ledger.versions import is_expired
from brainconnect.core.ledger.visibility import filter_visible, keep_authors_citations
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.entry import Entry, is_trusted
from brainconnect.core.model.event import Event, drop_undone
from brainconnect.core.model.results import Candidate, Cause, Neighbour
from brainconnect.core.model.scope import GLOBAL, Scope, describe_scope_change
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import to_json
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_RELATED = 3
_CAUSES: dict[Cause, str] = {"replaces": "its earlier version", "key": "it has the same key"}
_RESERVED = ("quarantined", "safety", "safety_at_promotion", "safety_override")
_WITHHELD = "[Withheld by the safety scan. A person can read it with `brainconnect pending show`.]"


def describe_candidate(
    tx: Transaction, searcher: Searcher, actor: Actor, stored: Entry, *, for_model: bool
) -> Candidate:
    """Describe an entry. `for_model` keeps quarantined text from a reader that might obey it."""
    screen = Screen("memory_candidate")
    entry, citations = screen.entry(stored, tx.citations([stored.id])[stored.id])
    quarantined = screen.withholds(entry)
    if not actor.may("advise"):
        citations = keep_authors_citations(entry, citations)
    if quarantined and for_model:
        entry, citations = _without_words(entry), []
    events = tx.events("events_of_entries", ids=[entry.id])
    reasons = [
        access.get_visible_note(tx, actor, event)
        for event in events
        if event.action == entry.status
    ]
    # Clients read these keys as the ledger's word, so the proposer must not supply them.
    metadata = {name: value for name, value in entry.data.items() if name not in _RESERVED}
    if override := entry.overridden and versions.find_last_event(tx, entry, "safety_overridden"):
        metadata["safety_override"] = {
            "actor": override.actor,
            "reason": override.note,
            "at": override.at,
        }
    if screen.report:
        metadata["safety"] = to_json(screen.report)
    if quarantined:
        metadata["quarantined"] = True
    replaced = versions.find_replaced(tx, stored) if entry.status == "pending" else []
    replaced = [old for old in replaced if actor.sees(old.scope)]
    # A reason quotes the entry's own words.
    near = _neighbours(
        tx, searcher, actor, stored, replaced, with_reasons=not (quarantined and for_model)
    )
    is_advisable = entry.status == "pending" and not for_model
    retraction = feedback.find_retraction(tx, entry)
    was_promoted = entry.verified_seq > 0
    spelled_out = escape_invisible(entry.text)
    return Candidate(
        id=entry.id,
        ref=f"candidate_{entry.id}",
        text=entry.text,
        status=entry.status,
        trusted=is_trusted(
            entry, contradicted=bool(conflicts.find_open_contradictions(tx, [entry.id]))
        ),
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
        review_reason=reasons[-1] if reasons else None,
        promoted_claim_id=entry.id if was_promoted else None,
        promoted_claim=entry.ref if was_promoted else None,
        metadata=metadata,
        quarantined=quarantined,
        sources=recall.build_sources(citations),
        conflicts=tuple(near["conflict"]),
        duplicates=tuple(near["duplicate"]),
        related=tuple(near["related"][:_RELATED]),
        visible_text=None if spelled_out == entry.text else spelled_out,
        safety=screen.report,
        external_id=entry.external_id,
        valid_from=entry.valid_from,
        valid_until=entry.valid_until,
        at=entry.occurred_at,
        thread=entry.thread,
        expired=is_expired(entry),
        key=entry.key,
        replaces=replaced[0].ref if replaced else None,
        retired=entry.retired,
        complaints=tuple(
            f"{details['feedback']}, says {event.credited}"
            + (f": {event.note}" if event.note else "")
            for event in drop_undone(events)
            if not for_model
            and event.seq > entry.verified_seq
            and (details := event.details).get("feedback") in COMPLAINTS
        ),
        retracted=_taken_back(retraction, with_reason=not for_model),
        advice=advice.read_latest_advice(tx, actor, [entry.id] * is_advisable).get(entry.id),
        anchors=()
        if quarantined and for_model
        else anchor_changes.describe_anchors(tx, actor, entry.id, with_diffs=not for_model),
    )


def describe_neighbours_for_proposer(
    tx: Transaction, proposal: Entry, near: list[conflicts.NearbyEntry], verdict: str
) -> tuple[Neighbour, ...]:
    """The trusted entries with one verdict, by the rules of a recall in the proposal's scope."""
    reasons = {entry.id: said.reason for entry, said in near if said.verdict == verdict}
    if not reasons:
        return ()
    readable = Selection(statuses=("promoted",), scopes=(proposal.scope, GLOBAL))
    offered = without_scores(reasons)
    return tuple(
        Neighbour(
            id=entry.ref,
            text=entry.text,
            scope=entry.scope,
            trusted=True,
            reason=mask_secrets(reasons[entry.id] or ""),
        )
        for entry, *_ in filter_visible(tx, offered, readable, _RELATED, with_disputed=False).shown
    )


def _taken_back(event: Event | None, *, with_reason: bool) -> str | None:
    if event is None:
        return None
    return f"by {event.credited}" + (f": {event.note}" if event.note and with_reason else "")


def _without_words(entry: Entry) -> Entry:
    return replace(
        entry,
        text=_WITHHELD,
        tags=(),
        key=None,
        data={},
        proposed_by="withheld",
        source_ref=None,
        task_id=None,
        external_id=None,
        thread=None,
    )


def _neighbours(
    tx: Transaction,
    searcher: Searcher,
    actor: Actor,
    entry: Entry,
    replaced: list[Entry],
    *,
    with_reasons: bool,
) -> dict[str, list[Neighbour]]:
    sorted_out: dict[str, list[Neighbour]] = {"conflict": [], "duplicate": [], "related": []}
    if entry.status not in ("pending", "promoted") or not actor.may("advise"):
        return sorted_out
    causes = {old.id: _find_cause(entry, old) for old in replaced}
    found = {old.id: (old, Comparison("conflict", _CAUSES[causes[old.id]])) for old in replaced}
    for other, comparison in conflicts.find_nearby(
        tx, searcher, entry, "promoted", by_meaning=True, within=actor.visible_scopes
    ):
        found.setdefault(other.id, (other, comparison))
    disputed = conflicts.find_open_contradictions(tx, list(found))
    for other, (verdict, reason) in found.values():
        # A global proposal is shown what it would contradict anywhere, but no more of other scopes.
        elsewhere = other.scope not in (entry.scope, GLOBAL)
        if verdict != "conflict" and (elsewhere or other.id in disputed):
            continue
        sorted_out[verdict].append(
            Neighbour(
                id=other.ref,
                text=mask_secrets(other.text),
                scope=other.scope,
                trusted=is_trusted(other, contradicted=other.id in disputed),
                reason=mask_secrets(reason) if reason and with_reasons else None,
                retired_by=causes.get(other.id),
                scope_warning=describe_scope_change(other.ref, other.scope, entry.scope)
                if entry.status == "pending"
                else None,
            )
        )
    return sorted_out


def _find_cause(proposal: Entry, old: Entry) -> Cause:
    """Return why promoting a proposal retires an entry that `replaced_by` has named."""
    has_same_key = proposal.key is not None and proposal.key == old.key
    return "key" if has_same_key and proposal.replaces != old.id else "replaces"
