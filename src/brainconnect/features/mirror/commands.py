"""The `sync` and `sync init` commands."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.scope import is_personal
from brainconnect.core.terminal.command import group_with_default, is_interactive, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import pluralize, print_result, progress_bars, say, warn
from brainconnect.features.mirror.operations import sync, sync_init
from brainconnect.features.mirror.records import Deletions, Synced

_LISTED_EDITS = 30
# The key in Click's `context.meta` under which the two flags about deletions keep their answer.
_DELETIONS = "brainconnect.deletions"
_COLOURS = {"conflict": "red", "pending": "yellow", "ignored": "yellow"}


@group_with_default(
    "sync", "brainconnect sync init git@example.com:acme/memory.git\nbrainconnect sync"
)
def sync_group(as_json: bool) -> None:
    """Keep a git mirror that people can edit and restore from.

    Alone, it takes in people's edits, writes the ledger's changes and pushes. The exit status is 1
    if the remote could not be reached, a file could not be read, or many facts' files were deleted
    at once. Such deletions wait until you confirm them.
    """
    session = open_session()
    synced = sync(session, deletions=click.get_current_context().meta.get(_DELETIONS))
    if synced.held_deletions and not as_json and is_interactive():
        _report(synced, as_json, is_init=False)
        count = pluralize(len(synced.held_deletions), "fact")
        answer: Deletions = "archive" if click.confirm(f"Archive {count}?") else "keep"
        synced = sync(session, deletions=answer)
    _finish(synced, as_json, is_init=False)


def _deletions_option(*names: str, answer: Deletions, help: str) -> click.Option:
    """Return a flag that gives one answer to the deletions that wait."""

    def remember(context: click.Context, _option: click.Parameter, is_given: bool) -> None:
        if is_given and context.meta.setdefault(_DELETIONS, answer) != answer:
            raise click.UsageError("Give --confirm-deletions or --keep-deleted, but not both.")

    return click.Option(names, is_flag=True, expose_value=False, callback=remember, help=help)


sync_group.params[:0] = [
    _deletions_option(
        "--confirm-deletions",
        "--yes",
        answer="archive",
        help="Archive the facts whose deletion waits.",
    ),
    _deletions_option("--keep-deleted", answer="keep", help="Keep those facts."),
]


@sync_group.subcommand(
    "init",
    "brainconnect sync init git@example.com:acme/memory.git --scope repo:acme/api\n"
    "brainconnect sync init --no-remote",
)
@click.argument("remote", required=False)
@click.option("--no-remote", is_flag=True, help="Keep the repository on this machine only.")
@scope_option("--scope", "scopes", multiple=True, help="Only this. Default: all but user: scopes.")
@click.option("--all-scopes", is_flag=True, help="Go back to that default.")
@click.option(
    "--episodes/--no-episodes", default=None, help="Conversations and unpromoted episodes too."
)
@click.option("--with-proposals/--without-proposals", default=None, help="Unreviewed text too.")
@click.option("--with-contacts/--without-contacts", default=None, help="Contacts too.")
@click.option("--review-edits/--no-review-edits", default=None, help="Edits land pending.")
def init_command(
    remote: str | None,
    no_remote: bool,
    scopes: tuple[str, ...],
    all_scopes: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Mirror the ledger to git, or restore it from there.

    An empty remote is seeded, and one that has content is restored from. Whoever can push to it is
    a reviewer, unless you give --review-edits. Run it again to change the remote or an option; the
    other options stay.
    """
    if (remote is not None) == no_remote:
        raise click.UsageError("Give a git URL or path, or else --no-remote.")
    if scopes and all_scopes:
        raise click.UsageError("Give --scope or --all-scopes, but not both.")
    # An empty list means the default, and None leaves the scopes as they are.
    new_scopes = scopes if scopes or all_scopes else None
    with progress_bars() as progress:
        synced = sync_init(open_session(), remote, scopes=new_scopes, **flags, progress=progress)
    _finish(synced, as_json, is_init=True)


def list_sync_errors(synced: Synced) -> list[str]:
    """Return a line for each problem of a sync, and for its error."""
    lines = [f"{problem.file}: {problem.message}" for problem in synced.problems]
    return [*lines, synced.error] if synced.error else lines


def summarize_sync(synced: Synced) -> Iterator[str]:
    """Yield the sentences that say what a sync did."""
    if synced.history == "pulled":
        yield "Pulled new commits."
    elif synced.history == "diverged":
        yield "The histories had diverged, and are merged."
    if synced.restored:
        yield f"Restored {pluralize(synced.restored, 'entry', 'entries')}."
    if synced.written or synced.removed:
        yield f"Wrote {pluralize(synced.written, 'file')} and removed {synced.removed:,}."
    if synced.pushed:
        yield f"Pushed to {synced.branch}."
    elif synced.error:
        yield "Not pushed."
    elif synced.ok:
        yield "Up to date, with no remote." if synced.remote is None else "Up to date."
    if unread := [problem for problem in synced.problems if not problem.file.endswith("/")]:
        yield f"Could not be read, and left as it is: {pluralize(len(unread), 'file')}."
    if synced.held_deletions:
        yield f"Waiting for a confirmation: {pluralize(len(synced.held_deletions), 'deletion')}."


def _finish(synced: Synced, as_json: bool, *, is_init: bool) -> None:
    _report(synced, as_json, is_init=is_init)
    if not synced.ok:
        sys.exit(1)


def _report(synced: Synced, as_json: bool, *, is_init: bool) -> None:
    print_result(synced, as_json, _show)
    if is_init and as_json:
        warn(_describe_setup(synced), "note")
    elif is_init:
        say("\n".join(_describe_setup(synced)))
    warn(synced.warnings)
    warn(list_sync_errors(synced), "error")


def _show(synced: Synced) -> None:
    for edit in synced.edits[:_LISTED_EDITS]:
        heading = to_one_line(f"{edit.outcome}: {edit.file} ({edit.author})", 300)
        say(f"{heading}: {edit.message}", fg=_COLOURS.get(edit.outcome))
    if len(synced.edits) > _LISTED_EDITS:
        say(f"And {len(synced.edits) - _LISTED_EDITS:,} more edits.")
    for held in synced.held_deletions[:_LISTED_EDITS]:
        say(
            to_one_line(f"deletion waits: {held.file} ({held.author}): {held.id}", 300), fg="yellow"
        )
    say(" ".join(summarize_sync(synced)), bold=True)


def _describe_setup(synced: Synced) -> Iterator[str]:
    """Yield the lines that say what is mirrored where, and who is trusted to edit it."""
    place = f", and {synced.branch} of {synced.remote}" if synced.remote else ""
    yield f"The mirror is {synced.folder}{place}."
    yield f"Mirrored: {', '.join(synced.scopes) or 'every scope but the user: ones'}."
    left_out = []
    if not any(is_personal(scope) for scope in synced.scopes):
        left_out.append("user: scopes (name them with --scope)")
    if not synced.with_proposals:
        left_out.append("proposals (--with-proposals)")
    if not synced.with_contacts:
        left_out.append("contacts (--with-contacts)")
    if not synced.episodes:
        left_out.append("conversations and unpromoted episodes (--episodes)")
    if left_out:
        yield f"Left out, and so not restored from it: {'; '.join(left_out)}."
    yield "The git history keeps whatever was once pushed, even if it is left out later."
    if synced.review_edits:
        yield "Edits under curated/ land pending, and wait for a reviewer."
    else:
        who = "push to it" if synced.remote else "write to that folder, or push to it later,"
        yield (
            f"Whoever can {who} is a reviewer: what they write under curated/ is trusted. "
            "To review their edits first, run this again with --review-edits."
        )
