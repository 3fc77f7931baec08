"""The lens that a person chose with `lens use`. Only the command line knows of it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import click

from brainconnect.core import config
from brainconnect.core.model.errors import Forbidden, InvalidRequest, NotFound
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix, get_chosen_home, open_session
from brainconnect.core.terminal.output import warn
from brainconnect.features.code.lenses import operations as lenses_operations

_IN_USE = "brainconnect.lens"
_FILE = "active-lens-"


def read_chosen_lens(session: Session) -> str | None:
    """Its name, though it may have been deleted since."""
    file = _file(session)
    return file.read_text("utf-8-sig", errors="replace").strip() or None if file.exists() else None


def save_chosen_lens(session: Session, name: str | None) -> None:
    file = _file(session)
    if name:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(f"{name}\n", encoding="utf-8")
    else:
        file.unlink(missing_ok=True)


def find_active_lens(session: Session | None = None) -> str | None:
    """Its scope, `lens:NAME`. Once in a command, it is checked and announced."""
    known = click.get_current_context().meta
    if _IN_USE not in known:
        is_any_chosen = any(_home().glob(f"{_FILE}*"))
        known[_IN_USE] = _checked(session or open_session()) if is_any_chosen else None
    scope: str | None = known[_IN_USE]
    return scope


def scopes_with_active_lens(session: Session, named: Sequence[str]) -> tuple[str, ...]:
    if named or not (lens := find_active_lens(session)):
        return tuple(named)
    covered = whoami(session).scopes
    # As when no scope is named, a repository that the token does not cover is no error.
    here = [one for one in session.default_scopes if not covered or one in covered]
    return (*(here or [GLOBAL]), lens)


def scope_or_active_lens(named: str | None) -> str | None:
    return named or find_active_lens()


def _checked(session: Session) -> str | None:
    if not (name := read_chosen_lens(session)):
        return None
    leave = f"`{command_prefix()} lens use default`"
    try:
        lens = lenses_operations.lens(session, name)
    except (NotFound, InvalidRequest):
        raise NotFound(
            f"Your active lens, {name}, has been deleted; run {leave}, or use another."
        ) from None
    except Forbidden as refusal:
        raise Forbidden(f"Your active lens is {name} ({leave} leaves it). {refusal}") from None
    warn([f"Using the lens {lens.name}; {leave} leaves it."], "note")
    warn(lens.warnings)
    return lens.scope


def _home() -> Path:
    return config.load(get_chosen_home(), None).home


def _file(session: Session) -> Path:
    """One home may be pointed at several ledgers, each with lenses of its own."""
    ledger = hashlib.sha256(session.location.encode(errors="replace")).hexdigest()[:12]
    return _home() / f"{_FILE}{ledger}"
