"""The `learn` and `prune` commands, which keep the parsed code in step with a checkout."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from brainconnect.core.terminal.command import command, command_prefix, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import (
    format_remark,
    limit_lines,
    pluralize,
    print_result,
    progress_bars,
    say,
    warn,
)
from brainconnect.features.code.graph.operations.ask import embed_concepts
from brainconnect.features.code.graph.operations.learn import learn, prune, unlearn
from brainconnect.features.code.graph.records import Learned, Pruned

_path_argument = click.argument("path", default=".", type=click.Path(readable=False))
_code_scope_option = scope_option(
    "--scope", help="Default: its repository, or outside one project:FOLDER."
)
_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="List the files, and change nothing."
)


@command("learn", "brainconnect learn\nbrainconnect learn ../billing --no-embed")
@_path_argument
@_code_scope_option
@_dry_run_option
@click.option("--embed/--no-embed", default=True, help="Let `ask` find concepts by meaning too.")
@click.option("--wait", is_flag=True, help="Embed it all now, and none in the background.")
def learn_command(as_json: bool, embed: bool, wait: bool, **options: Any) -> None:
    """Parse a repository's code, so that `ask` can search it.

    The code becomes concepts and edges. `ingest` is the same command. It reads Python, JavaScript,
    TypeScript, Go, Rust and Java, honours ignore files, and redoes only the files that have
    changed.
    """
    session = open_session()
    with progress_bars() as progress:
        learned = learn(session, **options, progress=progress)
        # Embedding can take much longer than parsing, so report on the parsing first.
        if not as_json:
            _show_learned(learned)
        if embed and learned.totals and learned.totals.files:
            warnings = embed_concepts(session, scope=learned.scope, wait=wait, progress=progress)
            learned = replace(learned, warnings=(*learned.warnings, *warnings))
    print_result(learned, as_json, lambda _: _show_next_step(learned, session.default_scope))


@command("prune", "brainconnect prune --dry-run\nbrainconnect prune --all --scope project:django")
@_path_argument
@_code_scope_option
@_dry_run_option
@click.option("--all", "everything", is_flag=True, help="Drop all that was parsed into the scope.")
def prune_command(as_json: bool, path: str, everything: bool, **options: Any) -> None:
    """Drop what was learned from files that are gone.

    No entry is touched.
    """
    if everything and path != ".":
        raise click.UsageError("--all takes no path; name a --scope.")
    session = open_session()
    pruned = unlearn(session, **options) if everything else prune(session, path, **options)
    print_result(pruned, as_json, _show_pruned)


def _show_learned(learned: Learned) -> None:
    changes = {"new": learned.new, "modified": learned.modified, "deleted": learned.deleted}
    counts = [f"{len(paths):,} {change}" for change, paths in changes.items() if paths]
    counts.append(f"{learned.unchanged:,} unchanged")
    opening = "Dry run, nothing was changed. " if learned.dry_run else ""
    say(f"{opening}Files: {', '.join(counts)}.", bold=True)
    if learned.dry_run:
        _show_list([f"{change:8}  {path}" for change, paths in changes.items() for path in paths])
    _show_list([format_remark(remark) for remark in learned.remarks])
    if totals := learned.totals:
        say(
            f"{learned.scope} has {pluralize(totals.concepts, 'concept')} and "
            f"{pluralize(totals.edges, 'edge')}, derived from {pluralize(totals.lines, 'line')}."
        )


def _show_next_step(learned: Learned, default_scope: str) -> None:
    warn(learned.warnings)
    if learned.new and not learned.dry_run:
        scope_flag = "" if learned.scope == default_scope else f" --scope '{learned.scope}'"
        say(f'Next: `{command_prefix()} ask "QUESTION"{scope_flag}`.')


def _show_pruned(pruned: Pruned) -> None:
    verb = "Would drop" if pruned.dry_run else "Dropped"
    say(f"{verb} {pluralize(len(pruned.deleted), 'file')} from {pruned.scope}.", bold=True)
    _show_list(pruned.deleted)


def _show_list(lines: Sequence[str]) -> None:
    for line in limit_lines(lines):
        say(line, indent=2)
