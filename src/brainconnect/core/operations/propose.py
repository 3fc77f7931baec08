"""Proposing an entry, and reporting on one: what any agent may write."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, drafts, replacements, versions, wishes
from brainconnect.core.ledger.capture import capture_draft
from brainconnect.core.ledger.feedback import COMPLAINTS, record_feedback
from brainconnect.core.ledger.journal import mask_label
from brainconnect.core.model import limits, refs, text_fields, times
from brainconnect.core.model.actor import ACTOR_TYPES
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.entry import FEEDBACK, KINDS, Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.results import Captured, FeedbackReceipt
from brainconnect.core.model.scope import derive_project_name
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.tags import SEEDED_TAG, parse_tags
from brainconnect.core.model.text import parse_choice, parse_label, require_text
from brainconnect.core.model.text_fields import ALTERNATIVES, LAST_CONTACT, WARMTH, WHY
from brainconnect.core.operations.anchors import screen_capture_anchors
from brainconnect.core.operations.arguments import Many, Scopes, as_list
from brainconnect.core.operations.checkout_wrappers import make_capture_anchors
from brainconnect.core.operations.nearest_facts import add_nearest_facts, embed_ahead
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes, record_recall

# Metadata that readers are given as part of an entry. It moves into the text, where the reviewer
# sees it.
_SHOWN_METADATA = {
    "preference": {"reason": WHY},
    "contact": {"warmth": WARMTH, "last_contact": LAST_CONTACT},
}


@operation("propose", "writes", make_capture_anchors)
def capture(
    session: Session,
    text: str,
    *,
    scopes: Scopes = None,
    tags: Many[str] | None = None,
    kind: str = "fact",
    valid_from: times.When | None = None,
    valid_until: times.When | None = None,
    origin: str = "python",
    source: refs.Ref | None = None,
    source_ref: str | None = None,
    task_id: str | None = None,
    proposed_by: str | None = None,
    proposed_by_type: str = "agent",
    key: str | None = None,
    external_id: str | None = None,
    thread: str | None = None,
    at: times.When | None = None,
    metadata: Mapping[str, Any] | None = None,
    reason: str | None = None,
    alternatives: Many[str] | None = None,
    replaces: refs.Ref | None = None,
    anchors: Many[str | Anchor] | None = None,
    auto_anchor: bool = True,
    own_copy: bool = False,
) -> Captured:
    """Propose an entry. It is on disk when this returns, and untrusted until promoted.

    A `reason` and `alternatives` become lines of its text. Promoting it supersedes the entry
    that it `replaces`; if that is a proposal of your own, this one takes its place at once.
    A preference goes to your own `user:` scope unless you name one.
    `anchors` tie it to code in this checkout, each a PATH or PATH::SYMBOL; a server takes only
    the records that a client has made of those. Without them, it is tied to the code that its
    text names, unless `auto_anchor` is false. With `own_copy`, it joins no other author's
    proposal, so that you can read it back. An agent's rewording of what its user has just typed
    to be remembered joins that entry. The receipt gives the `nearest` trusted facts; if it
    outdates one, capture it again with `replaces`, which adds that to your waiting proposal.
    """
    # Decide where it goes.
    client = clean_origin(origin)
    placement, old, corrected = place_replacement(session, kind, scopes, tags, key, replaces)
    placement["tags"] = drop_reserved_tags(placement["kind"], placement["tags"])

    # Whatever readers will be given must be in the text, where the reviewer sees it.
    fields, metadata = _split_metadata([placement["kind"], *placement["tags"]], metadata)
    fields[WHY] = text_fields.clean_value(reason, "reason") or fields.get(WHY, "")
    fields[ALTERNATIVES] = text_fields.format_list(as_list(alternatives), "alternative")
    full_text = text_fields.set_fields(require_text(text, "text", limits.ENTRY_BYTES), fields)

    if not KINDS[placement["kind"]].statement:
        full_text = strip_private(full_text)
    # The person should decide once, and on their own words.
    wish = None
    is_plain = not (placement["key"] or valid_from or valid_until or external_id or metadata)
    if is_plain and KINDS[placement["kind"]].statement and proposed_by_type != "human":
        wish = _find_reworded_wish(session, text, placement["scopes"], old)
    if wish and corrected and wish.id == corrected.id:
        wish = None
    if wish:
        full_text = wish.text
        if old is None:
            placement |= {"kind": wish.kind, "scopes": [wish.scope], "tags": wish.tags}

    # Check and scan it, before the write lock is taken.
    draft = drafts.make_draft(
        full_text,
        **placement,
        proposed_by=proposed_by or client,
        proposed_by_type=proposed_by_type,
        data=metadata,
        valid_from=valid_from,
        valid_until=valid_until,
        at=at,
        external_id=external_id,
        thread=thread,
        source_ref=source_ref,
        task_id=task_id,
    )
    anchor_records = screen_capture_anchors(as_list(anchors))

    # Store it, in one transaction.
    return propose_draft(
        session,
        draft,
        client,
        source=source,
        old=old,
        anchors=anchor_records,
        own_copy=own_copy or wish is not None,
        wish=wish,
        corrected=corrected,
    )


@operation("propose", "writes")
def feedback(
    session: Session,
    ref: refs.Ref,
    feedback: str,
    *,
    note: str | None = None,
    actor: str | None = None,
    actor_type: str = "agent",
    task_id: str | None = None,
) -> FeedbackReceipt:
    """Report on an entry or a `source_N`. `stale` and `wrong` queue an entry for review."""
    verdict = parse_choice(feedback, "feedback", FEEDBACK)
    is_about_source = str(ref).strip().lower().startswith("source_")
    with session.ledger.writing(session.actor, by=actor, note=note) as journal:
        source_id = entry = None
        if is_about_source:
            source_id = access.get_source_id(journal.tx, session.actor, ref)
        else:
            entry = access.get_entry(journal.tx, session.actor, ref)
        record_feedback(
            journal,
            verdict,
            entry=entry,
            source_id=source_id,
            actor_type=parse_choice(actor_type, "actor type", ACTOR_TYPES),
            task_id=mask_label(task_id, "task id"),
            note=journal.note,
        )
    target = entry.ref if entry else f"source_{source_id}"
    message = f"Recorded {verdict} for {target}."
    if entry and entry.status == "promoted" and verdict in COMPLAINTS:
        message += " It stays as it is until a person re-checks it."
    return FeedbackReceipt(recorded=True, feedback=verdict, target=target, message=message)


def find_entry_to_replace(session: Session, ref: refs.Ref | None) -> Entry | None:
    """Return the entry that a proposal says it replaces, or refuse one that cannot be replaced."""
    if ref is None:
        return None
    with session.ledger.store.read() as tx:
        return replacements.get_replaceable_entry(tx, session.actor, ref)


def place_replacement(
    session: Session,
    kind: str,
    scopes: Scopes,
    tags: Many[str] | None,
    key: str | None,
    replaces: refs.Ref | None,
) -> tuple[dict[str, Any], Entry | None, Entry | None]:
    """Return what `place_draft` does, the fact to supersede, and the proposal that is corrected.

    The last is there if `replaces` names one of the caller's own. The fact is then that one's.
    """
    corrected = old = None
    if replaces is not None:
        with session.ledger.store.read() as tx:
            if corrected := replacements.find_own_proposal(tx, session.actor, replaces):
                old = next(iter(versions.find_replaced(tx, corrected)), None)
            else:
                old = replacements.get_replaceable_entry(tx, session.actor, replaces)
    if corrected is None:
        return place_draft(session, kind, scopes, tags, key, old), old, None
    if old:
        base = replace(corrected, scope=old.scope)
        return place_draft(session, kind, scopes, tags, key, base), old, corrected
    # It was never trusted anywhere, so its scope can be corrected too.
    placement = place_draft(session, kind, None, tags, key, corrected)
    placement["scopes"] = parse_given_scopes(session, scopes) or corrected.proposed_scopes
    return placement, None, corrected


def place_draft(
    session: Session,
    kind: str,
    scopes: Scopes,
    tags: Many[str] | None,
    key: str | None,
    old: Entry | None,
) -> dict[str, Any]:
    """Return a draft's kind, scopes, tags and key, as arguments for `make_draft`.

    A new version of the entry `old` takes them over from it.
    """
    kind = parse_choice(kind, "kind", KINDS)
    named = parse_given_scopes(session, scopes)
    tags = parse_tags(as_list(tags))
    key = parse_label(key, "key")
    if old is None:
        if not named:
            default = session.actor.own_scope if kind == "preference" else session.default_scope
            named = (session.actor.require_scope(default),)
        if kind == "project" and not key:
            # One repository is one project, so a second description is a new version of it.
            key = derive_project_name(named[0])
        return {"kind": kind, "scopes": named, "tags": tags, "key": key}
    if named not in ((), (old.scope,)):
        raise InvalidRequest(
            f"{old.ref} is in {old.scope}, and its replacement must be too; name no scope, "
            "or propose an exception that replaces nothing."
        )
    if not KINDS[kind].statement:
        raise InvalidRequest(f"An entry of the kind {kind} replaces nothing; leave one out.")
    return {
        "kind": old.kind if kind == "fact" else kind,
        "scopes": [old.scope],
        "tags": [*(tag for tag in old.tags if tag != SEEDED_TAG), *tags],
        "key": key or old.key,
    }


def propose_draft(
    session: Session,
    draft: drafts.Draft,
    client: str,
    *,
    source: refs.Ref | None = None,
    old: Entry | None = None,
    anchors: Sequence[Anchor] = (),
    besides: Sequence[int] = (),
    own_copy: bool = False,
    wish: Entry | None = None,
    corrected: Entry | None = None,
) -> Captured:
    """Capture a draft as this session's actor, and log which facts the proposer is told of.

    A server's cap on pending proposals applies here. Episodes and sessions are not held to it.
    """
    with embed_ahead(session, draft.fields["text"], draft.fields["kind"]):
        receipt, related_refs = capture_draft(
            session.ledger,
            session.actor,
            draft,
            origin=f"session/{client or 'unknown'}",
            source=source,
            old=old,
            anchors=anchors,
            besides=[*besides, corrected.id] if corrected else besides,
            own_copy=own_copy or corrected is not None,
            most_pending=session.most_pending,
            wish=wish,
            corrected=corrected,
        )
        # Being told of a fact in a receipt is no use of it.
        record_recall(session, map(refs.parse_entry_id, related_refs), LISTED_PREFIX + client)
        return add_nearest_facts(session, receipt)


def clean_origin(origin: str) -> str:
    """Return the calling tool's name in lower-case letters, digits, dashes and underscores."""
    return re.sub(r"[^a-z0-9_-]", "", (mask_label(origin, "origin") or "").lower())[:40]


def drop_reserved_tags(kind: str, tags: Sequence[str]) -> list[str]:
    """Drop the tag that says a preference is from the starter set, which no proposal is."""
    is_preference = "preference" in (kind, *tags)
    return [tag for tag in tags if not (is_preference and tag == SEEDED_TAG)]


def _find_reworded_wish(
    session: Session, text: str, scopes: Sequence[str], old: Entry | None
) -> Entry | None:
    """Return the wish that a capture only rewords. One that is decided can replace nothing."""
    with session.ledger.store.read() as tx:
        wish = wishes.find_reworded_wish(tx, session.actor, text, scopes)
    return None if wish and old and wish.status != "pending" else wish


def _split_metadata(
    kind_and_tags: list[str], metadata: Mapping[str, Any] | None
) -> tuple[dict[str, str], Mapping[str, Any] | None]:
    """Return the metadata that goes into the text, by its label there, and the rest of it."""
    if not isinstance(metadata, Mapping):
        return {}, metadata
    labels: dict[str, str] = {}
    for mark, labels_by_key in _SHOWN_METADATA.items():
        if mark in kind_and_tags:
            labels |= labels_by_key
    fields = {label: str(metadata[key]) for key, label in labels.items() if metadata.get(key)}
    return fields, {key: value for key, value in metadata.items() if key not in labels}
