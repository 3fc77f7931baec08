"""The `render`, `project obsidian`, `digest` and `commit` commands."""

import sys
from collections.abc import Sequence

import click

from brainconnect.core.terminal.command import (
    LIBRARIAN_COMMAND,
    Command,
    command,
    command_prefix,
    group,
    open_session,
)
from brainconnect.core.terminal.output import (
    join_parts,
    limit_lines,
    pluralize,
    print_result,
    progress_bars,
    say,
    warn,
)
from brainconnect.features.wiki import operations
from brainconnect.features.wiki.records import Committed, Digested, FileProblem, Rendered


def _make_render_command(name: str, example: str) -> Command:
    """Return the command that renders the wiki, which has two names."""

    @command(name, example)
    @click.option("--all", "rewrite", is_flag=True, help="Also write pages that have not changed.")
    def run(rewrite: bool, as_json: bool) -> None:
        """Write the trusted facts as an Obsidian vault.

        It goes in wiki/ in the home.
        """
        with progress_bars() as progress:
            rendered = operations.render(open_session(), rewrite=rewrite, progress=progress)
        print_result(rendered, as_json, _show_rendered)
        if rendered.failed:
            sys.exit(1)

    return run


render = _make_render_command("render", "brainconnect render")


@group("project", "brainconnect project obsidian")
def project_group() -> None:
    """Another name for `render`, as `project obsidian`."""


project_group.add_command(_make_render_command("obsidian", "brainconnect project obsidian"))


@command("digest", "brainconnect digest --day 2025-06-01")
@click.option("--day", metavar="YYYY-MM-DD", help="A day in UTC. Default: today.")
def digest_command(day: str | None, as_json: bool) -> None:
    """Add a page of one day's decisions to the wiki.

    The rest of the wiki is rendered too.
    """
    with progress_bars() as progress:
        digested = operations.digest(open_session(), day, progress=progress)
    print_result(digested, as_json, lambda result: say(summarize_digest(result)))


@command("commit", 'brainconnect commit "Review of the week"')
@click.argument("words", nargs=-1, required=True, metavar="MESSAGE...")
def commit_command(words: tuple[str, ...], as_json: bool) -> None:
    """Commit the wiki to the home's own git repository.

    Nothing is pushed.
    """
    print_result(operations.commit(open_session(), " ".join(words)), as_json, _show_committed)


def summarize_render(rendered: Rendered) -> str:
    """Return one line that says what a render did."""
    return join_parts(
        f"{pluralize(rendered.facts, 'fact')} on {pluralize(rendered.pages, 'page')}",
        f"{len(rendered.rendered):,} written",
        f"{len(rendered.removed):,} removed" if rendered.removed else "",
        f"{len(rendered.kept):,} left alone" if rendered.kept else "",
    )


def summarize_digest(digested: Digested) -> str:
    """Return one line that says where a digest is, and how many facts it has."""
    return f"{digested.path} has {pluralize(digested.facts, 'fact')}."


def summarize_commit(committed: Committed) -> str:
    """Return one line that says what was committed."""
    if not committed.commit:
        return "Nothing to commit."
    return f"Committed {pluralize(committed.files, 'file')} as {committed.commit[:12]}."


def format_file_problems(problems: Sequence[FileProblem]) -> list[str]:
    """Return a line for each of the first few problems."""
    return limit_lines([f"{problem.path}: {problem.reason}" for problem in problems])


def _show_rendered(rendered: Rendered) -> None:
    say(f"{rendered.vault}: {summarize_render(rendered)}")
    if stale := rendered.needs_synthesis_review:
        step = f"`{command_prefix(LIBRARIAN_COMMAND)} synthesize`"
        say(f"{pluralize(len(stale), 'draft')} out of date: {step}.")
    if not rendered.facts:
        say(f"Only trusted facts appear; promote some with `{command_prefix()} review`.")
    warn(format_file_problems(rendered.kept))
    warn(format_file_problems(rendered.failed), "error")


def _show_committed(committed: Committed) -> None:
    say(f"{committed.repository}: {summarize_commit(committed)}")
    warn(format_file_problems(committed.left_out), "left out")
