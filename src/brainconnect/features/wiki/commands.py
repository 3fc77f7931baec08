"""`render`, `project obsidian`, `digest` and `commit`."""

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
from brainconnect.features.wiki.operations import commit, digest
from brainconnect.features.wiki.records import Committed, Digested, FileProblem, Rendered


def _rendering(name: str, example: str) -> Command:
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


render = _rendering("render", "brainconnect render")


@group("project", "brainconnect project obsidian")
def project_group() -> None:
    """Another name for `render`, as `project obsidian`."""


project_group.add_command(_rendering("obsidian", "brainconnect project obsidian"))


@command("digest", "brainconnect digest --day 2025-06-01")
@click.option("--day", metavar="YYYY-MM-DD", help="A day in UTC. Default: today.")
def digest_command(day: str | None, as_json: bool) -> None:
    """Add a page of one day's decisions to the wiki.

    The rest of the wiki is rendered too.
    """
    with progress_bars() as progress:
        digested = digest(open_session(), day, progress=progress)
    print_result(digested, as_json, lambda done: say(digest_summary(done)))


@command("commit", 'brainconnect commit "Review of the week"')
@click.argument("words", nargs=-1, required=True, metavar="MESSAGE...")
def commit_command(words: tuple[str, ...], as_json: bool) -> None:
    """Commit the wiki to the home's own git repository.

    Nothing is pushed.
    """
    print_result(commit(open_session(), " ".join(words)), as_json, _show_committed)


def render_summary(rendered: Rendered) -> str:
    return join_parts(
        f"{pluralize(rendered.facts, 'fact')} on {pluralize(rendered.pages, 'page')}",
        f"{len(rendered.rendered):,} written",
        rendered.removed and f"{len(rendered.removed):,} removed",
        rendered.kept and f"{len(rendered.kept):,} left alone",
    )


def digest_summary(digested: Digested) -> str:
    return f"{digested.path} has {pluralize(digested.facts, 'fact')}."


def commit_summary(committed: Committed) -> str:
    if not committed.commit:
        return "Nothing to commit."
    return f"Committed {pluralize(committed.files, 'file')} as {committed.commit[:12]}."


def described(problems: Sequence[FileProblem]) -> list[str]:
    return limit_lines([f"{one.path}: {one.reason}" for one in problems])


def _show_rendered(rendered: Rendered) -> None:
    say(f"{rendered.vault}: {render_summary(rendered)}")
    if stale := rendered.needs_synthesis_review:
        say(
            f"{pluralize(len(stale), 'draft')} out of date: `{command_prefix(LIBRARIAN_COMMAND)} synthesize`."
        )
    if not rendered.facts:
        say(f"Only trusted facts appear; promote some with `{command_prefix()} review`.")
    warn(described(rendered.kept))
    warn(described(rendered.failed), "error")


def _show_committed(committed: Committed) -> None:
    say(f"{committed.repository}: {commit_summary(committed)}")
    warn(described(committed.left_out), "left out")
