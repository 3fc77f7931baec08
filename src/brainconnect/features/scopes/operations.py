"""The operations that list scopes, and move one to another."""

from dataclasses import replace

from brainconnect.core.ledger import drafts, recall, scope_moves, tokens
from brainconnect.core.model.errors import Forbidden, InvalidRequest, NotFound
from brainconnect.core.model.reports import ScopeMoved
from brainconnect.core.model.scope import Scope, parse_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.scopes.records import ScopeSummary


@operation("read", "reads")
def list_scopes(session: Session) -> list[ScopeSummary]:
    """List the scopes that you may see, with their promoted and pending entries counted."""
    promoted = scopes(session)
    readable = recall.make_selection(session.actor, (), recall.SEARCH_PROFILE, include_pending=True)
    waiting = replace(
        readable, statuses=("pending",), scopes=session.actor.visible_scopes, valid_at=None
    )
    with session.ledger.store.read() as tx:
        pending: dict[str, int] = dict(tx.rows("count_by_scope", waiting))
    return [
        ScopeSummary(scope=scope, promoted=promoted.get(scope, 0), pending=pending.get(scope, 0))
        for scope in sorted(promoted | pending)
    ]


@operation("review", "writes")
def move_scope(session: Session, old: str | Scope, new: str | Scope) -> ScopeMoved:
    """Move all that one scope holds to another, in one step for `undo`.

    Where both have a fact with the same key or text, the later one supersedes the other.
    """
    source = parse_scope(old)
    target = drafts.parse_storable_scope(new)
    if source == target:
        raise InvalidRequest(f"Both scopes are {source}; name the one to move it to.")
    for scope in (source, target):
        if not session.actor.may_change(session.actor.require_scope(scope)):
            raise Forbidden(f"A move changes {scope}, so it takes a token that lists that.")
    with session.ledger.writing(session.actor) as journal:
        if _is_empty(journal.tx, source):
            raise NotFound(f"There is nothing in {source}; see `brainconnect scope list`.")
        moved = scope_moves.move_scope(journal, source, target)
        cut_off_tokens = [
            token
            for token in tokens.list_tokens(journal.tx)
            if token.status == "active" and source in token.scopes and target not in token.scopes
        ]
    if not cut_off_tokens:
        return moved
    warning = (
        f"Tokens that list {source} and not {target} no longer reach these entries "
        f"({len(cut_off_tokens):,}); an admin can find them with `token list`, and make new ones."
    )
    return replace(moved, warnings=(warning,))


@operation("read", "reads")
def scopes(session: Session) -> dict[str, int]:
    """Count the promoted entries in each scope that you may see. One with only code has 0."""
    promoted = Selection(statuses=("promoted",), scopes=session.actor.visible_scopes)
    with session.ledger.store.read() as tx:
        code_maps = parsed_code.find_readable_maps(tx, session.actor, None)
        counts = {code_map.scope: 0 for code_map in code_maps}
        counts.update(tx.rows("count_by_scope", promoted))
    return dict(sorted(counts.items()))


def _is_empty(tx: Transaction, scope: str) -> bool:
    """Return whether a scope has no entries, and nothing else that a move would carry."""
    if (scope,) in tx.rows("scopes_of_attachments"):
        return False
    return not tx.rows("ids_in_scope", scope=scope)
