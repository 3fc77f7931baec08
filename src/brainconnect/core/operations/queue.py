"""What a reviewer reads: the queue, its cards, and entries of every status in their scopes."""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.ledger import access, candidates, details, needs
from brainconnect.core.ledger.inbox import build_cards, build_inbox
from brainconnect.core.ledger.versions import find_other_versions
from brainconnect.core.model import limits, text
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import (
    CONTRADICTION_STATUSES,
    KINDS,
    STATEMENT_KINDS,
    STATUSES,
    Entry,
    Status,
)
from brainconnect.core.model.inbox import Card, Inbox
from brainconnect.core.model.refs import Ref, parse_entry_id, parse_source_id
from brainconnect.core.model.results import Candidate, ClaimDetail, Dispute
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import record
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.operations import judge_process
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import (
    add_anchor_suggestions,
    check_candidate_anchors,
    check_card_anchors,
    check_claim_anchors,
    notice_changed_documents,
)
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

_LISTED_VERSIONS = 100


@record
class Where:
    """Picks entries out of the queue. With nothing set, it is the whole queue.

    Episodes and sessions are not in the queue unless `kinds` names them.
    """

    # A misspelt filter must not pick the whole queue.
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    scopes: Scopes = None
    kinds: Many[str] | None = None
    tags: Many[str] | None = None
    proposed_by: str | None = None
    source: Ref | None = None
    # The token or user that sent it, which unlike `proposed_by` cannot be made up.
    author: str | None = None


@operation("review", "reads", notice_changed_documents)
def pending(
    session: Session,
    where: Where | None = None,
    *,
    status: str | None = "pending",
    limit: int | None = 50,
    for_model: bool = False,
    besides: Many[Ref] | None = None,
) -> list[Candidate]:
    """List proposals, oldest first, each with its nearest trusted entries.

    Pass `for_model` when a language model will read the result: quarantined text is withheld.
    """
    left_out = set(map(parse_entry_id, as_list(besides)))
    most = _parse_limit(limit)
    with session.ledger.store.read() as tx:
        entries = pick_entries(tx, session.actor, where or Where(), status, most + len(left_out))
    ids = [entry.id for entry in entries if entry.id not in left_out]
    return build_candidates(session, ids[:most], for_model=for_model)


@operation("read", "reads")
def proposals(
    session: Session, *, status: str | None = "pending", limit: int = 50
) -> list[Candidate]:
    """List your own proposals, oldest first, to see what became of them."""
    own = Where(author=session.actor.name)
    searcher = session.ledger.searcher
    with session.ledger.store.read() as tx:
        entries = pick_entries(tx, session.actor, own, status, require_count(limit, "limit"))
        return [
            candidates.describe_candidate(tx, searcher, session.actor, entry, for_model=True)
            for entry in entries
        ]


@operation("review", "reads", check_candidate_anchors)
def candidate(session: Session, ref: Ref) -> Candidate:
    """Show one entry as a reviewer sees it, with its nearest trusted entries."""
    shown = build_candidates(session, [parse_entry_id(ref)], for_model=False)
    with session.ledger.store.read() as tx:
        return add_anchor_suggestions(session, tx, shown)[0]


@operation("review", "reads", notice_changed_documents)
def queue(session: Session, where: Where | None = None) -> list[int]:
    """The ids that wait for a person: entries to re-check, then proposals, most needed first."""
    where = where or Where()
    with session.ledger.store.read() as tx:
        reported = tx.entries_by_id(row[0] for row in tx.rows("entries_to_recheck"))
        if reported and (where.proposed_by or where.source or where.author):
            # A `Selection` cannot test these three, so the database does.
            matching = pick_entries(tx, session.actor, where, "promoted", None)
        else:
            selection = _make_selection(session.actor, where, "promoted", KINDS)
            matching = [entry for entry in reported.values() if selection.admits(entry)]
        waiting = pick_entries(tx, session.actor, where, "pending", None)
        need_by_id = needs.read_needs(tx, session.actor)
    to_recheck = sorted(entry.id for entry in matching if entry.id in reported)
    return to_recheck + needs.sort_by_need((entry.id for entry in waiting), need_by_id)


@operation("review", "reads")
def claims(
    session: Session,
    *,
    scopes: Scopes = None,
    status: str | None = "promoted",
    kinds: Many[str] | None = None,
    tags: Many[str] | None = None,
    limit: int | None = 50,
) -> list[ClaimDetail]:
    """List entries, newest first: in exactly the given scopes, or in all of them."""
    selection = _make_selection(
        session.actor, Where(scopes=scopes, kinds=kinds, tags=tags), status, KINDS
    )
    selection = replace(selection, with_withdrawn=True)
    with session.ledger.store.read() as tx:
        entries = tx.entries("newest_entries", selection, limit=_parse_limit(limit))
        return [
            details.describe_claim(tx, session.actor, entry, with_history=False)
            for entry in entries
        ]


@operation("review", "reads", check_claim_anchors)
def claim(session: Session, ref: Ref) -> ClaimDetail:
    """Show one entry with its sources and its whole history."""
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        return details.describe_claim(tx, session.actor, entry, with_history=True)


@operation("review", "reads")
def contradictions(
    session: Session, *, status: str | None = "open", scopes: Scopes = None
) -> list[Dispute]:
    """List contradictions; with `scopes`, those that have a side in one of them."""
    statuses = list(CONTRADICTION_STATUSES)
    if status:
        statuses = [text.parse_choice(status, "status", CONTRADICTION_STATUSES)]
    wanted = set(parse_given_scopes(session, scopes))
    listed = []
    with session.ledger.store.read() as tx:
        for dispute in access.list_contradictions(tx, session.actor, statuses, wanted):
            sides = (dispute.claim_a, dispute.claim_b)
            if not wanted or any(tx.entry(side).scope in wanted for side in sides):
                listed.append(details.describe_contradiction(tx, session.actor, dispute))
    return listed


@operation("review", "reads")
def inbox(session: Session) -> Inbox:
    """The ids of all that waits: proposals by scope and source, disputes, rivals, re-checks.

    `needed` has the proposals that agents have needed, in the order of `queue`.
    """
    with session.ledger.store.read() as tx:
        return build_inbox(tx, session.actor)


@operation("review", "reads", check_card_anchors)
def cards(session: Session, refs: Many[Ref]) -> list[Card]:
    """Show entries with their evidence and pending twins, each with the seal for `decide`."""
    ids = [parse_entry_id(ref) for ref in as_list(refs)]
    require_count(len(ids), "number of entries", limits.CARDS)
    unjudged = prepare_comparison(session, ids)
    with session.ledger.store.read() as tx:
        entries = [access.get_entry(tx, session.actor, entry_id) for entry_id in ids]
        cards = build_cards(tx, session.ledger.searcher, session.actor, entries)
        suggested = add_anchor_suggestions(session, tx, [card.entry for card in cards])
    return [
        replace(card, entry=replace(entry, unjudged=entry.id in unjudged))
        for card, entry in zip(cards, suggested, strict=True)
    ]


@operation("review", "reads")
def versions(session: Session, ref: Ref) -> list[ClaimDetail]:
    """List an entry and its other versions, oldest first: the hundred nearest at most."""
    with session.ledger.store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        others = [
            version
            for version in find_other_versions(tx, entry)
            if session.actor.sees(version.scope)
        ]
        nearest = sorted([entry, *others], key=lambda version: abs(version.id - entry.id))
        return [
            details.describe_claim(tx, session.actor, version, with_history=False)
            for version in sorted(nearest[:_LISTED_VERSIONS], key=lambda version: version.id)
        ]


def pick_entries(
    tx: Transaction, actor: Actor, where: Where, status: str | None, limit: int | None
) -> list[Entry]:
    """Return the entries that a filter picks, oldest first."""
    selection = _make_selection(actor, where, status, STATEMENT_KINDS)
    author = where.author
    if author is not None:
        author = text.require_text(author, "author", limits.LABEL_BYTES)
    return tx.entries(
        "oldest_entries",
        selection,
        proposed_by=text.parse_label(where.proposed_by, "proposer's name"),
        author=author,
        source_id=None if where.source is None else parse_source_id(where.source),
        limit=_parse_limit(limit),
    )


def prepare_comparison(session: Session, ids: list[int]) -> set[int]:
    """Embed these entries and have them judged, within a moment. Return those not yet judged."""
    with session.ledger.store.read() as tx:
        anything_trusted = tx.value("any_entry", Selection(statuses=("promoted",)))
    if not (ids and anything_trusted):
        return set()
    session.ledger.searcher.try_to_embed(ids)
    return judge_process.hurry(session.ledger, session.settings, ids)


def build_candidates(session: Session, ids: list[int], *, for_model: bool) -> list[Candidate]:
    """Describe entries as a reviewer sees them, each with its nearest trusted entries."""
    searcher = session.ledger.searcher
    unjudged = prepare_comparison(session, ids)
    with session.ledger.store.read() as tx:
        entries = [access.get_entry(tx, session.actor, entry_id) for entry_id in ids]
        described = [
            candidates.describe_candidate(tx, searcher, session.actor, entry, for_model=for_model)
            for entry in entries
        ]
    return [replace(each, unjudged=each.id in unjudged) for each in described]


def _make_selection(
    actor: Actor, where: Where, status: str | None, default_kinds: Iterable[str]
) -> Selection:
    """Return a reviewer's selection for a filter. It includes quarantined entries."""
    statuses: tuple[Status, ...] = STATUSES
    if status:
        statuses = (text.parse_choice(status, "status", STATUSES),)
    scopes = tuple(actor.require_scope(parse_scope(scope)) for scope in as_list(where.scopes))
    kinds = as_list(where.kinds) or default_kinds
    return Selection(
        statuses=statuses,
        scopes=scopes or actor.visible_scopes,
        kinds=tuple(text.parse_choice(kind, "kind", KINDS) for kind in kinds),
        tags=parse_tag_filter(as_list(where.tags)) or None,
        with_quarantined=True,
        conversations_of=actor.conversation_authors,
    )


def _parse_limit(limit: int | None) -> int:
    return NO_LIMIT if limit is None else min(require_count(limit, "limit", None), NO_LIMIT)
