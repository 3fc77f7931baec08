"""The active lens: the one that a person chose with `lens use`.

The choice is a file in the home folder, and only the command line reads it. Agents, hooks and
servers are not affected.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import click

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.model.errors import Forbidden, InvalidRequest, NotFound
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix, get_chosen_home, open_session
from brainconnect.core.terminal.output import warn
from brainconnect.features.code.lenses.operations import lens

# Where Click's context keeps the active lens's scope for the rest of a command.
_CONTEXT_KEY = "brainconnect.lens"


def read_chosen_lens(session: Session) -> str | None:
    """Return the name of the chosen lens, without checking that it still exists."""
    file = _choice_file(session)
    if not file.exists():
        return None
    return file.read_text("utf-8-sig", errors="replace").strip() or None


def save_chosen_lens(session: Session, name: str | None) -> None:
    """Make a lens the active one. With None, no lens is."""
    file = _choice_file(session)
    if name:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(f"{name}\n", encoding="utf-8")
    else:
        file.unlink(missing_ok=True)


def find_active_lens(session: Session | None = None) -> str | None:
    """Return the active lens's scope. A command's first call checks the lens and announces it."""
    cache = click.get_current_context().meta
    if _CONTEXT_KEY not in cache:
        is_any_chosen = locations.has_chosen_lens(_home())
        cache[_CONTEXT_KEY] = (
            _check_and_announce(session or open_session()) if is_any_chosen else None
        )
    scope: str | None = cache[_CONTEXT_KEY]
    return scope


def scopes_with_active_lens(session: Session, named: Sequence[str]) -> tuple[str, ...]:
    """Return the scopes for a command to read: those named, or the defaults and the active lens.

    With neither names nor a lens it returns none, so that the operation uses its own default.
    """
    if named:
        return tuple(named)
    lens_scope = find_active_lens(session)
    if not lens_scope:
        return ()
    token_scopes = whoami(session).scopes
    # As when no scope is named, a repository that the token does not cover is no error.
    defaults = [
        scope for scope in session.default_scopes if not token_scopes or scope in token_scopes
    ]
    return (*(defaults or [GLOBAL]), lens_scope)


def scope_or_active_lens(named: str | None) -> str | None:
    """Return the scope for a command to write to: the one named, or else the active lens."""
    return named or find_active_lens()


def _check_and_announce(session: Session) -> str | None:
    name = read_chosen_lens(session)
    if not name:
        return None
    leave = f"`{command_prefix()} lens use default`"
    try:
        active = lens(session, name)
    except (NotFound, InvalidRequest):
        raise NotFound(
            f"Your active lens, {name}, has been deleted; run {leave}, or use another."
        ) from None
    except Forbidden as refusal:
        raise Forbidden(f"Your active lens is {name} ({leave} leaves it). {refusal}") from None
    warn([f"Using the lens {active.name}; {leave} leaves it."], "note")
    warn(active.warnings)
    return active.scope


def _home() -> Path:
    return config.load(get_chosen_home(), None).home


def _choice_file(session: Session) -> Path:
    """Return this ledger's file. One home may be pointed at several ledgers in turn."""
    ledger_hash = hashlib.sha256(session.location.encode(errors="replace")).hexdigest()[:12]
    return _home() / f"{locations.ACTIVE_LENS_PREFIX}{ledger_hash}"
