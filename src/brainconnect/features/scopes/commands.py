"""`scope list` and `scope move`."""

from collections.abc import Sequence

import click

from brainconnect.core.model.reports import ScopeMoved
from brainconnect.core.terminal.command import group, open_session
from brainconnect.core.terminal.output import pluralize, print_result, print_table, say, warn
from brainconnect.features.scopes.operations import list_scopes, move_scope
from brainconnect.features.scopes.records import ScopeSummary


@group("scope", "brainconnect scope list")
def scope() -> None:
    """List the scopes, or move one's memory to another."""


@scope.subcommand("list", "brainconnect scope list")
def list_scopes_command(as_json: bool) -> None:
    """List the scopes, and mark those that are recalled here."""
    session = open_session()
    here = session.default_scopes
    print_result(list_scopes(session), as_json, lambda rows: _show_scopes(rows, here))


@scope.subcommand("move", "brainconnect scope move repo:acme/store repo:acme/shop")
@click.argument("old")
@click.argument("new")
def move_command(old: str, new: str, as_json: bool) -> None:
    """Move all that the scope OLD holds to NEW.

    `undo` takes it back.
    """
    print_result(move_scope(open_session(), old, new), as_json, _show_move)


def _show_scopes(rows: Sequence[ScopeSummary], here: Sequence[str]) -> None:
    marks = dict.fromkeys(here[1:], "also recalled here") | {here[0]: "here"}
    print_table(
        ("SCOPE", "PROMOTED", "PENDING", ""),
        [(one.scope, one.promoted, one.pending, marks.get(one.scope, " ")) for one in rows],
        "No scope holds anything yet.",
    )
    if all(one.scope != here[0] for one in rows):
        say(f"The scope here is {here[0]}, which is empty.")


def _show_move(moved: ScopeMoved) -> None:
    parts = [pluralize(moved.entries, "entry", "entries")]
    if moved.sources:
        parts.append(pluralize(moved.sources, "source"))
    if moved.skills:
        parts.append(pluralize(moved.skills, "skill"))
    say(f"Moved {', '.join(parts)} from {moved.old} to {moved.new}. `undo` takes it back.")
    if moved.superseded:
        say(f"Superseded by a later fact with the same key or text: {moved.superseded:,}.")
    if moved.contradictions:
        say(f"Contradictions that this opened: {moved.contradictions:,}; see `contradiction list`.")
    warn(moved.warnings)
