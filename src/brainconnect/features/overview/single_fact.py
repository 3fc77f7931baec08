"""Reads one entry with its other versions, as far as the caller may see them."""

from dataclasses import replace

from brainconnect.core.ledger import access, anchors, conflicts, recall, visibility
from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.ledger.versions import find_other_versions
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons
from brainconnect.core.operations.operation import Arguments, CallNext
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import Transaction, missing_entry_error
from brainconnect.features.overview.records import Fact

_MOST_VERSIONS = 100


def read_fact(tx: Transaction, actor: Actor, ref: Ref) -> Fact:
    """Return an entry, its versions and what it contradicts, or raise `NotFound`."""
    entry = access.get_entry(tx, actor, ref)
    selection = _select_readable(actor)
    versions = [
        version for version in find_other_versions(tx, entry) if access.can_access(actor, version)
    ]
    versions.sort(key=lambda version: abs(version.id - entry.id))
    version_ids = sorted(version.id for version in (entry, *versions[:_MOST_VERSIONS]))
    visible = visibility.read_visible(tx, version_ids, selection, with_disputed=True)
    anchor_names = anchors.read_anchor_names(tx, [entry.id], actor)
    items = recall.build_items(tx, visible, selection, anchors=anchor_names)
    item = next((item for item in items if item.id == entry.ref), None)
    if item is None:
        raise missing_entry_error(entry.id)

    disputes = conflicts.find_open_contradictions(tx, [entry.id]).get(entry.id, [])
    return Fact(
        entry=item,
        versions=items,
        contradicts=tuple(
            f"claim_{dispute.other(entry.id)}"
            for dispute in access.filter_contradictions(tx, actor, disputes)
        ),
        may_change=actor.may("review")
        and (not entry.verified_seq or actor.may_change(entry.scope)),
    )


def mark_stale_fact(session: Session, arguments: Arguments, call_next: CallNext) -> Fact:
    """Mark the entry if its code or file has changed in the caller's checkout."""
    fact: Fact = call_next(arguments)
    entry_id = parse_entry_id(fact.entry.id)
    reasons = find_stale_reasons(session, [entry_id] if fact.entry.anchors else [])
    return replace(fact, entry=mark_stale(fact.entry, reasons.get(entry_id)))


def _select_readable(actor: Actor) -> Selection:
    """Select the statuses that the caller may read. `can_access` knows whose each entry is."""
    selection = replace(access.select_all_visible(actor), with_quarantined=False)
    if actor.may("review"):
        return selection
    return replace(
        selection,
        statuses=("promoted", "superseded", "archived", "pending"),
        pending_author=actor.name,
        with_withdrawn=False,
    )
