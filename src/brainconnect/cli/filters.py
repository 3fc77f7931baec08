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
    """Add the filter options, and pass them on as `where`: None if none was given."""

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
        given = in_scopes or kinds or with_tags or proposed_by or (source, author) != (None, None)
        function(where=where if given else None, **others)

    return filtered


def choose_refs_or_filter(
    refs: tuple[str, ...], where: Where | None, everything: bool
) -> tuple[str, ...] | Where:
    is_filtered = everything or where is not None
    if refs and is_filtered:
        raise click.UsageError("Name entries, or give a filter such as --all, but not both.")
    if not (refs or is_filtered):
        raise click.UsageError("Name entries, or pick them with --all, --in-scope or --source.")
    return refs or where or Where()
