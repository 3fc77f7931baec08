"""The options that pick entries out of the queue."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from brainconnect.core.operations.queue import Where
from brainconnect.core.terminal.options import kinds_option, scope_option

refs_argument = click.argument("refs", nargs=-1, metavar="[REF]...")
all_option = click.option("--all", "everything", is_flag=True, help="Every proposal in the queue.")


def queue_filter(
    function: Callable[..., None], *, scope_flags: tuple[str, ...] = ("--in-scope", "--scope")
) -> Callable[..., None]:
    """Add the filter options to a command, which receives them as one `where`.

    That is None if no filter was given. `scope_flags` is for a command whose `--scope` means
    something else.
    """

    @scope_option(*scope_flags, "in_scopes", multiple=True, help="Only entries in this scope.")
    @kinds_option
    @click.option("--tag", "with_tags", multiple=True, metavar="TAG", help="Only with this tag.")
    @click.option("--proposed-by", metavar="NAME", help="Only from this agent, or `import`.")
    @click.option("--author", metavar="NAME", help="Only sent by this token or user.")
    @click.option("--source", metavar="REF", help="Only from this source.")
    @wraps(function)
    def filtered(
        in_scopes: tuple[str, ...],
        kinds: tuple[str, ...],
        with_tags: tuple[str, ...],
        proposed_by: str | None,
        author: str | None,
        source: str | None,
        **others: Any,
    ) -> None:
        if proposed_by is not None and not proposed_by.strip():
            raise click.UsageError("--proposed-by is empty; give a name.")
        where = Where(
            scopes=in_scopes,
            kinds=kinds,
            tags=with_tags,
            proposed_by=proposed_by,
            source=source,
            author=author,
        )
        has_filter = any((in_scopes, kinds, with_tags, proposed_by))
        # An empty source or author still counts, so that it never picks the whole queue.
        has_filter = has_filter or source is not None or author is not None
        function(where=where if has_filter else None, **others)

    return filtered


def choose_refs_or_filter(
    refs: tuple[str, ...], where: Where | None, everything: bool
) -> tuple[str, ...] | Where:
    """Return the named entries or the filter, and refuse both or neither."""
    is_filtered = everything or where is not None
    if refs and is_filtered:
        raise click.UsageError("Name entries, or give a filter such as --all, but not both.")
    if not (refs or is_filtered):
        raise click.UsageError("Name entries, or pick them with --all, --in-scope or --source.")
    return refs or where or Where()
