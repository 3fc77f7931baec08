"""`learn` and `prune`."""

from dataclasses import replace
from typing import Any

import click

from brainconnect.core.terminal.command import command, open_session, program, scope_option
from brainconnect.core.terminal.output import (
    counted,
    emit,
    first_few,
    located,
    progress_bars,
    say,
    warn,
)
from brainconnect.features.code.graph.operations.ask import embed_concepts
from brainconnect.features.code.graph.operations.learn import learn, prune, unlearn
from brainconnect.features.code.graph.records import Learned, Pruned

_path = click.argument("path", default=".", type=click.Path(readable=False))
_scope = scope_option("--scope", help="Default: its repository, or outside one project:FOLDER.")
_dry_run = click.option("--dry-run", is_flag=True, help="List the files, and change nothing.")


@command("learn", "brainconnect learn\nbrainconnect learn ../billing --no-embed")
@_path
@_scope
@_dry_run
@click.option("--embed/--no-embed", default=True, help="Let `ask` find concepts by meaning too.")
def learn_command(as_json: bool, embed: bool, **options: Any) -> None:
    """Parse a repository's code, so that `ask` can search it.

    The code becomes concepts and edges. `ingest` is the same command. It reads Python, JavaScript,
    TypeScript, Go, Rust and Java, honours ignore files, and redoes only the files that have
    changed.
    """
    session = open_session()
    with progress_bars() as progress:
        learned = learn(session, **options, progress=progress)
        if not as_json:
            _show(learned)
        if embed and learned.totals and learned.totals.files:
            warnings = embed_concepts(session, scope=learned.scope, progress=progress)
            learned = replace(learned, warnings=(*learned.warnings, *warnings))
    emit(learned, as_json, lambda _: _advise(learned, session.default_scope))


@command("prune", "brainconnect prune --dry-run\nbrainconnect prune --all --scope project:django")
@_path
@_scope
@_dry_run
@click.option("--all", "everything", is_flag=True, help="Drop all that was parsed into the scope.")
def prune_command(as_json: bool, path: str, everything: bool, **options: Any) -> None:
    """Drop what was learned from files that are gone.

    No entry is touched.
    """
    if everything and path != ".":
        raise click.UsageError("--all takes no path; name a --scope.")
    session = open_session()
    emit(
        unlearn(session, **options) if everything else prune(session, path, **options),
        as_json,
        _pruned,
    )


def _show(learned: Learned) -> None:
    changes = {"new": learned.new, "modified": learned.modified, "deleted": learned.deleted}
    told = [f"{len(paths):,} {what}" for what, paths in changes.items() if paths]
    opening = "Dry run, nothing was changed. " if learned.dry_run else ""
    say(f"{opening}Files: {', '.join([*told, f'{learned.unchanged:,} unchanged'])}.", bold=True)
    if learned.dry_run:
        _list([f"{what:8}  {path}" for what, paths in changes.items() for path in paths])
    _list(list(map(located, learned.remarks)))
    if totals := learned.totals:
        say(
            f"{learned.scope} has {counted(totals.concepts, 'concept')} and "
            f"{counted(totals.edges, 'edge')}, derived from {counted(totals.lines, 'line')}."
        )


def _advise(learned: Learned, default_scope: str) -> None:
    warn(learned.warnings)
    if learned.new and not learned.dry_run:
        named = "" if learned.scope == default_scope else f" --scope '{learned.scope}'"
        say(f'Next: `{program()} ask "QUESTION"{named}`.')


def _pruned(pruned: Pruned) -> None:
    verb = "Would drop" if pruned.dry_run else "Dropped"
    say(f"{verb} {counted(len(pruned.deleted), 'file')} from {pruned.scope}.", bold=True)
    _list(list(pruned.deleted))


def _list(lines: list[str]) -> None:
    for line in first_few(lines):
        say(line, indent=2)
