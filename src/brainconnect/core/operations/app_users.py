"""What the view of an application's user may call, and with which rights.

An operation is closed to views until it is listed here, so a new one cannot expose or change
anything by oversight. `tests/features/users/test_isolation.py` calls each one that is listed.
"""

import copy
from dataclasses import replace

from brainconnect.core.model.errors import Forbidden
from brainconnect.core.operations.declaration import Operation
from brainconnect.core.operations.session import Session

OPEN = frozenset(
    """whoami recall search answer brief entries proposals history history_turns relations
    capture feedback retract revise add_messages
    pending candidate queue claims claim contradictions inbox cards versions rivals
    promote reject supersede edit split retag rate confirm archive resolve decide settle undo
    decisions add_decision contacts contact add_contact preferences add_preference
    correct_preference lane lanes start_lane add_lane_event update_lane wrap_lane
    export_user erase_user
    put_item get_item delete_item find_items item_namespaces
    """.split()
)
# Only these keep their `at_client` wrapper. The others' read the caller's checkout, which is the
# application's own code and none of its users' business.
WRAPPED = frozenset({"add_messages"})


def confine(session: Session, declared: Operation) -> Session:
    """Return the session in which a view runs this operation, or refuse it.

    A reviewer's operation sees nothing but the user's own scope.
    """
    if declared.name not in OPEN:
        raise Forbidden(
            f"The view of a user may not call {declared.name}; it is for the team's own Brain."
        )
    if declared.permission != "review":
        return session
    reviewing = copy.copy(session)
    reviewing.actor = replace(session.actor, is_reviewing_user=True)
    reviewing.given_scopes = (session.actor.own_scope,)
    return reviewing
