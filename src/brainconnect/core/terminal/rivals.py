"""How a pair of rivals looks in the terminal, and the line that counts those left waiting."""

from collections.abc import Iterator

from brainconnect.core.model.display import collapse_padding, to_one_line
from brainconnect.core.model.rivals import RivalPair, Rivals
from brainconnect.core.operations.rivals import rivals
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix
from brainconnect.core.terminal.output import format_lines, join_parts, pluralize, say

# How long a bulk promotion gives the judge before it counts.
_WAIT_SECONDS = 5


def format_pair(pair: RivalPair, *, longest: int) -> Iterator[str]:
    """Yield both facts with their dates, cut to `longest` characters, and where they differ."""
    yield from format_lines(f"{pair.newer.id} may replace {pair.older.id}", bold=True)
    for label, side in (("older", pair.older), ("newer", pair.newer)):
        yield from format_lines(
            join_parts(label, side.id, side.scope, side.date), indent=2, dim=True
        )
        yield from format_lines(to_one_line(collapse_padding(side.text), longest), indent=4)
    for remark in filter(None, (pair.reason, pair.scope_warning)):
        yield from format_lines(remark, indent=2, fg="yellow")


def show_rivals_left(session: Session) -> None:
    """After a bulk promotion, give the judge a few seconds, and say how many pairs wait."""
    found = rivals(session, limit=1, wait=_WAIT_SECONDS)
    if found.count:
        say(
            f"{pluralize(found.count, 'pair')} of rivals to settle, where a newer fact may replace "
            f"an older. Agents get both until you choose in `{command_prefix()} review`.",
            fg="yellow",
        )
    show_unjudged(found)


def show_unjudged(found: Rivals) -> None:
    """Say so if the judge has yet to compare some facts."""
    if found.unjudged:
        say(
            f"{pluralize(found.unjudged, 'fact')} still being checked for rivals, in the "
            f"background; see `{command_prefix()} rivals list` later.",
            dim=True,
        )
