"""What the lists of decisions, contacts and preferences select."""

from dataclasses import replace

from brainconnect.api.operation import Scopes, Session, scopes_to_read
from brainconnect.domain.kinds import STATEMENT_KINDS
from brainconnect.domain.selection import Selection
from brainconnect.ledger import recall


def marked_here(session: Session, mark: str, scopes: Scopes, include_pending: bool) -> Selection:
    """The statements with a kind or tag, as the wiki has them, that a recall here sees."""
    selection = recall.selection_for(
        session.actor,
        scopes_to_read(session, scopes),
        recall.EVERYTHING,
        kinds=STATEMENT_KINDS,
        include_pending=include_pending,
    )
    return replace(selection, tags=(mark,))
