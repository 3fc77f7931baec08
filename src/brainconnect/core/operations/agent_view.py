"""A view of a session that is safe to put behind a model's tools."""

import copy
from dataclasses import replace
from typing import TypeVar

from brainconnect.core.model.actor import Role
from brainconnect.core.operations.session import Session

S = TypeVar("S", bound=Session)


def is_for_one_user(session: Session) -> bool:
    """Return whether a session is a user's view, or was opened with a `user:` scope."""
    return session.actor.is_one_user or bool(session.remote and session.remote.user_scopes)


def limit_to_agent(session: S) -> S:
    """Return a view of a session with at most an agent's rights, here and on a server."""
    view = copy.copy(session)
    view.is_view = True
    view.actor = replace(session.actor, ceiling=_lower_to_agent(session.actor.ceiling))
    if session.remote:
        view.remote = session.remote.with_role(_lower_to_agent(session.actor.role))
    return view


def _lower_to_agent(role: Role) -> Role:
    return role if role in ("contributor", "readonly") else "agent"
