"""What a reviewer may look at: every status, in every scope that their token covers."""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.ledger import access, candidates, details
from brainconnect.core.ledger import inbox as ledger_inbox
from brainconnect.core.ledger.versions import find_other_versions
from brainconnect.core.model import limits, refs, text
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
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Candidate, ClaimDetail, Dispute
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import record
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import (
    add_anchor_suggestions,
    check_candidate_anchors,
    check_card_anchors,
    check_claim_anchors,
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
    source: refs.Ref | None = None
    # The token or user that sent it, which unlike `proposed_by` cannot be made up.
    author: str | None = None


def pick_entry_ids(
    tx: Transaction, actor: Actor, where: Where, status: str | None, limit: int | None
) -> list[Entry]:
    """The entries that a filter picks, oldest first."""
    return tx.entries(
        "oldest_entries",
        _selection(actor, where, status, STATEMENT_KINDS),
        proposed_by=text.parse_label(where.proposed_by, "proposer's name"),
        author=None
        if where.author is None
        else text.require_text(where.author, "author", limits.LABEL_BYTES),
        source_id=None if where.source is None else refs.parse_source_id(where.source),
        limit=_limit(limit),
    )


@operation("review", "reads")
def pending(
    session: Session,
    where: Where | None = None,
    *,
    status: str | None = "pending",
    limit: int | None = 50,
    for_model: bool = False,
) -> list[Candidate]:
    """List proposals, oldest first, each with its nearest trusted entries.

    Pass `for_model` when a language model will read the result: quarantined text is withheld.
    """
    with session.ledger.store.read() as tx:
        ids = [
            entry.id for entry in pick_entry_ids(tx, session.actor, where or Where(), status, limit)
        ]
    return build_candidates(session, ids, for_model=for_model)


@operation("read", "reads")
def proposals(
    session: Session, *, status: str | None = "pending", limit: int = 50
) -> list[Candidate]:
    """List your own proposals, oldest first, to see what became of them."""
    own, searcher = Where(author=session.actor.name), session.ledger.searcher
    with session.ledger.store.read() as tx:
        entries = pick_entry_ids(tx, session.actor, own, status, require_count(limit, "limit"))
        return [
            candidates.describe_candidate(tx, searcher, session.actor, e, for_model=True)
            for e in entries
        ]


@operation("review", "reads", check_candidate_anchors)
def candidate(session: Session, ref: refs.Ref) -> Candidate:
    """Show one entry as a reviewer sees it, with its nearest trusted entries."""
    shown = build_candidates(session, [refs.parse_entry_id(ref)], for_model=False)
    with session.ledger.store.read() as tx:
        return add_anchor_suggestions(session, tx, shown)[0]


@operation("review", "reads")
def queue(session: Session, where: Where | None = None) -> list[int]:
    """The ids that wait for a person: entries to re-check, then proposals."""
    where = where or Where()
    with session.ledger.store.read() as tx:
        reported = tx.entries_by_id(row[0] for row in tx.rows("entries_to_recheck"))
        if reported and (where.proposed_by or where.source or where.author):
            wanted = {
                entry.id for entry in pick_entry_ids(tx, session.actor, where, "promoted", None)
            }
        else:
            selection = _selection(session.actor, where, "promoted", KINDS)
            wanted = {entry.id for entry in reported.values() if selection.admits(entry)}
        proposals = [
            entry.id for entry in pick_entry_ids(tx, session.actor, where, "pending", None)
        ]
    return sorted(wanted & set(reported)) + proposals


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
    selection = _selection(
        session.actor, Where(scopes=scopes, kinds=kinds, tags=tags), status, KINDS
    )
    selection = replace(selection, with_withdrawn=True)
    with session.ledger.store.read() as tx:
        entries = tx.entries("newest_entries", selection, limit=_limit(limit))
        return [
            details.describe_claim(tx, session.actor, entry, with_history=False)
            for entry in entries
        ]


@operation("review", "reads", check_claim_anchors)
def claim(session: Session, ref: refs.Ref) -> ClaimDetail:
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
    statuses = (
        [text.parse_choice(status, "status", CONTRADICTION_STATUSES)]
        if status
        else CONTRADICTION_STATUSES
    )
    wanted = set(parse_given_scopes(session, scopes))
    with session.ledger.store.read() as tx:
        found = tx.contradictions("contradictions_by_status", statuses=statuses)
        return [
            details.describe_contradiction(tx, one)
            for one in access.filter_contradictions(tx, session.actor, found)
            if not wanted or wanted & {tx.entry(one.claim_a).scope, tx.entry(one.claim_b).scope}
        ]


def prepare_comparison(session: Session, ids: list[int]) -> None:
    with session.ledger.store.read() as tx:
        anything_trusted = tx.value("any_entry", Selection(statuses=("promoted",)))
    if ids and anything_trusted:
        session.ledger.searcher.try_to_embed(ids)


def build_candidates(session: Session, ids: list[int], *, for_model: bool) -> list[Candidate]:
    searcher = session.ledger.searcher
    prepare_comparison(session, ids)
    with session.ledger.store.read() as tx:
        entries = [access.get_entry(tx, session.actor, entry_id) for entry_id in ids]
        return [
            candidates.describe_candidate(tx, searcher, session.actor, e, for_model=for_model)
            for e in entries
        ]


def _selection(actor: Actor, where: Where, status: str | None, kinds: Iterable[str]) -> Selection:
    statuses: tuple[Status, ...] = (
        (text.parse_choice(status, "status", STATUSES),) if status else STATUSES
    )
    return Selection(
        statuses=statuses,
        scopes=tuple(actor.require_scope(parse_scope(scope)) for scope in as_list(where.scopes))
        or actor.visible_scopes,
        kinds=tuple(
            text.parse_choice(kind, "kind", KINDS) for kind in as_list(where.kinds) or kinds
        ),
        tags=parse_tag_filter(as_list(where.tags)) or None,
        with_quarantined=True,
        conversations_of=actor.conversation_authors,
    )


def _limit(limit: int | None) -> int:
    return NO_LIMIT if limit is None else min(require_count(limit, "limit", None), NO_LIMIT)


@operation("review", "reads")
def inbox(session: Session) -> Inbox:
    """The ids of all that waits: proposals by scope and source, contradictions, re-checks."""
    with session.ledger.store.read() as tx:
        return ledger_inbox.build_inbox(tx, session.actor)


@operation("review", "reads", check_card_anchors)
def cards(session: Session, refs: Many[Ref]) -> list[Card]:
    """Show entries with their evidence and pending twins, each with the seal for `decide`."""
    ids = [parse_entry_id(ref) for ref in as_list(refs)]
    require_count(len(ids), "number of entries", limits.CARDS)
    prepare_comparison(session, ids)
    with session.ledger.store.read() as tx:
        entries = [access.get_entry(tx, session.actor, one) for one in ids]
        cards = ledger_inbox.build_cards(tx, session.ledger.searcher, session.actor, entries)
        shown = add_anchor_suggestions(session, tx, [card.entry for card in cards])
    return [replace(card, entry=entry) for card, entry in zip(cards, shown, strict=True)]


@operation("review", "reads")
def versions(session: Session, ref: Ref) -> list[ClaimDetail]:
    """List an entry and its other versions, oldest first: the hundred nearest at most."""
    with session.ledger.store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        seen = [one for one in find_other_versions(tx, entry) if session.actor.sees(one.scope)]
        nearest = sorted([entry, *seen], key=lambda one: abs(one.id - entry.id))
        return [
            details.describe_claim(tx, session.actor, one, with_history=False)
            for one in sorted(nearest[:_LISTED_VERSIONS], key=lambda one: one.id)
        ]
