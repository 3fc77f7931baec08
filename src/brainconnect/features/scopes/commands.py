"""The `brainconnect scope` commands."""

from collections.abc import Sequence
from functools import partial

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
    print_scopes = partial(_print_scopes, default_scopes=session.default_scopes)
    print_result(list_scopes(session), as_json, print_scopes)


@scope.subcommand("move", "brainconnect scope move repo:acme/store repo:acme/shop")
@click.argument("old")
@click.argument("new")
def move_command(old: str, new: str, as_json: bool) -> None:
    """Move all that the scope OLD holds to NEW.

    `undo` takes it back.
    """
    print_result(move_scope(open_session(), old, new), as_json, _print_move)


def _print_scopes(summaries: Sequence[ScopeSummary], default_scopes: Sequence[str]) -> None:
    """Print the table. The first default scope is the one that a capture here would go to."""
    current_scope = default_scopes[0]
    rows = []
    for summary in summaries:
        mark = " "
        if summary.scope == current_scope:
            mark = "here"
        elif summary.scope in default_scopes:
            mark = "also recalled here"
        rows.append((summary.scope, summary.promoted, summary.pending, mark))
    print_table(("SCOPE", "PROMOTED", "PENDING", ""), rows, "No scope holds anything yet.")
    if all(summary.scope != current_scope for summary in summaries):
        say(f"The scope here is {current_scope}, which is empty.")


def _print_move(moved: ScopeMoved) -> None:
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
