"""Who the caller is, and what the ledger holds for them: what a client asks first."""

from brainconnect.core.ledger import access, counts
from brainconnect.core.model import limits
from brainconnect.core.model.access import Identity, Status
from brainconnect.core.model.actor import ROLES, Permission
from brainconnect.core.model.reports import ScopesInUse
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.operations.arguments import Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session


@operation("connect", "reads")
def scopes_in_use(session: Session, names: Scopes = None) -> ScopesInUse:
    """Say which of these scopes hold anything, in any letter case.

    A client asks this to find its repository's memory after a change of name.
    """
    wanted = [parse_scope(name) for name in as_list(names)]
    require_count(len(wanted) or 1, "number of scopes", limits.LABELS)
    return access.find_scopes_in_use(session.ledger.store, session.actor, wanted)


@operation("connect", "reads")
def whoami(session: Session) -> Identity:
    """Say who the ledger takes you to be, with which role and scopes."""
    actor = session.actor
    person = None if actor.person == actor.name else actor.person
    return Identity(name=actor.name, role=actor.role, scopes=actor.scopes, person=person)


@operation("read", "reads")
def status(session: Session) -> Status:
    """Check that the database answers, and count what it holds in the scopes you may see."""
    return counts.read_status(session.ledger, session.actor.visible_scopes)


def is_allowed(session: Session, permission: Permission) -> bool:
    """Return whether the caller has a permission. Only a server knows the role of a token."""
    if session.remote and permission not in ROLES[whoami(session).role]:
        return False
    return session.actor.may(permission)
