"""The capture transaction: what happens to a screened draft, and what its proposer is told."""

from collections.abc import Sequence

from brainconnect.core.ledger import (
    access,
    amendments,
    candidates,
    conflicts,
    feedback,
    needs,
    versions,
    wishes,
)
from brainconnect.core.ledger.anchors import add_anchors, screen_default_anchors
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.ledger.propose import SourceToCite, Submitted, cite, own_words_source, submit
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, describe_new_anchors
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.results import Captured, Neighbour


def capture_draft(
    ledger: Ledger,
    actor: Actor,
    draft: Draft,
    *,
    origin: str,
    source: Ref | None = None,
    old: Entry | None = None,
    anchors: Sequence[Anchor] = (),
    besides: Sequence[int] = (),
    own_copy: bool = False,
    most_pending: int = 0,
    wish: Entry | None = None,
    corrected: Entry | None = None,
) -> tuple[Captured, list[str]]:
    """Store a draft with its source and anchors, in one transaction.

    Return the receipt, and for the audit log the references of the facts that the draft challenges
    or repeats. `old` is the entry that promoting it will supersede. Without a `source`, the draft
    is its own. `besides`, `own_copy` and `most_pending` are as for `propose.submit`. `wish` is
    the entry whose text the draft has taken in place of its proposer's rewording. `corrected` is
    the proposer's own pending entry, which is taken back.
    """
    with ledger.writing(actor) as journal:
        tx = journal.tx
        if source is None:
            evidence = own_words_source(journal, draft, origin)
        else:
            evidence = SourceToCite(access.get_source_id(tx, actor, source), "asserted")

        amended = amendments.add_replacement(journal, draft, old, besides) if old else None
        if amended:
            submitted = Submitted(amended, False, [cite(journal, amended, draft, evidence)], [])
        else:
            submitted = submit(
                journal,
                draft,
                [evidence],
                cite_repeats="always",
                replaces=old.id if old else None,
                must_replace=old is not None,
                besides=besides,
                own_copy=own_copy,
                most_pending=most_pending,
            )
            _link_to_earlier(journal, submitted, wish, besides)
        entry, is_new, [source_id], nearby = submitted
        if old and is_new:
            amendments.retract_earlier(journal, draft, entry, besides)

        correction = [_take_back(journal, corrected, entry)] if corrected else []

        # Nobody would review an anchor that came with a repeat of a decided entry.
        anchor_names: tuple[str, ...] = ()
        if by_default := all(anchor.is_default for anchor in anchors):
            # A repeat must not bring back one that a reviewer has removed.
            anchors = screen_default_anchors(anchors, entry) if is_new else ()
        if anchors and entry.status == "pending" and entry.author == actor.name:
            add_anchors(tx, entry, anchors)
            anchor_names = tuple(dict.fromkeys(anchor.name for anchor in anchors))

        challenged: tuple[Neighbour, ...] = ()
        duplicates: tuple[Neighbour, ...] = ()
        if actor.may("read"):
            challenged = candidates.describe_neighbours_for_proposer(tx, entry, nearby, "conflict")
            duplicates = candidates.describe_neighbours_for_proposer(tx, entry, nearby, "duplicate")

    related_refs = [fact.id for fact in (*challenged, *duplicates)]
    sentences = [_describe_new(entry, draft) if is_new else _describe_repeat(entry, draft)]
    if wish:
        sentences.append(
            f"It has the user's own words, “{entry.text}”, and yours were not stored. "
            "Propose on its own anything that those do not say."
        )
    sentences += correction
    sentences += versions.describe_expiry(entry)
    if anchor_names:
        sentences.append(describe_new_anchors(anchor_names, by_default=by_default))
    elif anchors and entry.status != "rejected":
        sentences.append(
            f"No anchor was added; a reviewer can, with `brainconnect anchor {entry.id}`."
        )
    if old and entry.status == "pending":
        sentences.append(f"It would replace {old.ref}, which stays as it is until then.")
        challenged = tuple(fact for fact in challenged if fact.id != old.ref)
        duplicates = tuple(fact for fact in duplicates if fact.id != old.ref)
    sentences += [f"It challenges {fact.id} ({fact.reason})." for fact in challenged]
    sentences += [f"It seems to repeat {fact.id}." for fact in duplicates]

    receipt = Captured(
        candidate_id=f"candidate_{entry.id}",
        source_id=source_id,
        status=entry.status,
        origin=origin,
        scope=entry.scope,
        message=" ".join(sentences),
        conflicts=challenged,
        duplicates=duplicates,
        repeat=not is_new,
        anchors=anchor_names,
        quarantined=entry.withheld,
        safety=draft.safety,
    )
    return receipt, related_refs


def _take_back(journal: Journal, corrected: Entry, successor: Entry) -> str:
    """Retract a proposal for its correction, unless that is of no use, and say what was done."""
    # A reviewer may have decided since it was looked up.
    corrected = journal.tx.entry(corrected.id)
    is_usable = successor.status != "rejected" and not successor.withheld
    if not is_usable or corrected.status != "pending" or corrected.withheld:
        return f"{corrected.ref} stays as it is."
    feedback.retract_for_successor(journal, corrected, successor)
    return f"It takes the place of {corrected.ref}."


def _link_to_earlier(
    journal: Journal, submitted: Submitted, wish: Entry | None, besides: Sequence[int]
) -> None:
    """Record what a capture says about an earlier proposal: that it is needed, or taken over."""
    entry = submitted.entry
    if wish and submitted.is_new and wish.status == "pending":
        # It is the wish again, now with the fact that it replaces.
        wishes.mark_as_typed(journal, entry)
        feedback.retract_for_successor(journal, wish, entry)
    elif not submitted.is_new:
        needs.record_need(journal, entry, "repeat")
    elif reworded := _find_reworded_proposal(journal, entry, besides):
        needs.record_need(journal, reworded, "repeat")


def _find_reworded_proposal(journal: Journal, new: Entry, besides: Sequence[int]) -> Entry | None:
    """Return the oldest proposal of the same scope that a new one repeats in other words."""
    if new.withheld:
        return None
    searcher = journal.ledger.searcher
    nearby = conflicts.find_nearby(journal.tx, searcher, new, "pending", within=(new.scope,))
    same = [
        old
        for old, comparison in nearby
        if comparison.verdict == "duplicate" and old.scope == new.scope and old.id not in besides
    ]
    return min(same, key=lambda old: old.id, default=None)


def _describe_repeat(entry: Entry, draft: Draft) -> str:
    """Tell the proposer which earlier entry the draft repeats."""
    message = {
        "pending": f"Already proposed as {entry.ref}, which is waiting for review.",
        "promoted": f"Already known as {entry.ref}; nothing new to review.",
        "rejected": f"A person rejected this as {entry.ref}, so it was not proposed again.",
    }[entry.status]
    has_other_kind = draft.fields["kind"] not in ("fact", entry.kind)
    has_other_tags = not set(draft.fields["tags"]) <= set(entry.tags)
    if has_other_kind or has_other_tags:
        message += " Its tags and kind stay as they were."
    return message


def _describe_new(entry: Entry, draft: Draft) -> str:
    """Tell the proposer how a new entry was stored."""
    if entry.quarantined and draft.safety and draft.safety.kinds[0] == "scanner_error":
        return f"Stored as {entry.ref} in quarantine. {draft.safety.findings[0].message}."
    if entry.quarantined:
        return (
            f"Stored as {entry.ref} in quarantine: it reads as an order to an agent, or hides text."
        )
    secret = " A secret in it was masked." if draft.safety and draft.safety.redacted else ""
    return (
        f"Proposed as {entry.ref} in {entry.scope}; not trusted until a person promotes it.{secret}"
    )
