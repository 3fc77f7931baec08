"""Printing for commands.

Stored text always passes through `escape_invisible`, so that it cannot send control codes to the
terminal.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

from brainconnect.core.model import times
from brainconnect.core.model.display import collapse_padding, escape_invisible, is_long, to_one_line
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.model.serialization import dump_json, to_json
from brainconnect.core.system.invocation import get_columns, get_stderr, get_stdout

T = TypeVar("T")


def print_result(result: T, as_json: bool, render: Callable[[T], None]) -> None:
    """Print a command's result: as JSON with `--json`, and otherwise by calling `render`."""
    if not as_json:
        render(result)
    elif get_stdout().isatty():
        click.echo(json.dumps(to_json(result), ensure_ascii=False, indent=2), get_stdout())
    else:
        click.echo(dump_json(result), get_stdout())


def say(text: str = "", *, indent: int = 0, **style: Any) -> None:
    """Print a line with its control characters escaped. `style` is as for `click.secho`.

    Every line is indented, so that text with a line break cannot pass for a line of ours.
    """
    click.secho(indent_text(escape_invisible(text), indent), get_stdout(), **style)


def format_lines(text: str, *, indent: int = 0, **style: Any) -> list[str]:
    """Return the lines that `say` would print, for a caller that must count them first."""
    lines = indent_text(escape_invisible(text), indent).split("\n")
    return [click.style(line, **style) for line in lines]


def print_lines(lines: Iterable[str]) -> None:
    """Print lines that are escaped and styled already."""
    for line in lines:
        click.echo(line, get_stdout())


def say_in_full(text: str, *, indent: int) -> None:
    """Print a text that a person is to decide on, so that no part of it can go unnoticed."""
    collapsed = collapse_padding(text)
    say(collapsed, indent=indent)
    if is_long(collapsed) and get_stdout().isatty():
        lines = pluralize(collapsed.count("\n") + 1, "line")
        say(f"That is {lines}, {len(collapsed):,} characters: read it from its start.", fg="yellow")


def show_doubts(doubts: Iterable[str], *, indent: int = 2) -> None:
    """Print a line for each reason to doubt the fact above."""
    for doubt in doubts:
        say(doubt, indent=indent, fg="yellow")


def warn(messages: Iterable[str], label: str = "warning") -> None:
    """Print each message on standard error, after the label."""
    for message in messages:
        click.secho(f"{label}: {escape_invisible(message)}", get_stderr(), fg="yellow")


def limit_lines(lines: Sequence[str], most: int = 20) -> list[str]:
    """Return the first `most` lines, and then one that says how many were left out."""
    kept = list(lines[:most])
    if len(lines) > most:
        kept.append(f"And {len(lines) - most:,} more; --json lists them all.")
    return kept


def warn_if_at_limit(listed: int, limit: int) -> None:
    """Tell the user if a list is as long as `--limit`, since it may have been cut."""
    if listed == limit:
        warn(["There may be more; raise --limit."], "note")


def indent_text(text: str, indent: int) -> str:
    """Indent each line, and on a terminal break long ones between words."""
    margin = " " * indent
    lines = text.split("\n")
    if get_stdout().isatty():
        import textwrap  # Most commands wrap nothing, and need not wait for it to load.

        width = max(20, get_columns() - indent - 1)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        lines = [piece for line in lines for piece in wrapper.wrap(line) or [""]]
    return "\n".join(margin + line for line in lines)


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str) -> None:
    """Print rows in aligned columns under a bold heading, or `if_empty` if there are none."""
    if not rows:
        say(if_empty)
        return
    cells = [[name.upper() for name in heading]]
    for values in rows:
        cells.append([_format_cell(value) for value in values])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        click.secho(line.rstrip(), get_stdout(), bold=number == 0)


def join_parts(*parts: object) -> str:
    """Join the parts of a heading with dots, leaving out those that are empty or false."""
    return " · ".join(str(part) for part in parts if part)


def pluralize(number: int, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun, as in "1 entry" or "1,200 entries"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def format_remark(remark: Remark) -> str:
    """Return a remark about a file as `FILE:LINE: MESSAGE`, without the line if it has none."""
    place = f"{remark.file}:{remark.line}" if remark.line else remark.file
    return f"{place}: {remark.message}"


def format_trust(trusted: bool, status: str) -> str:
    """Return "trusted", or "UNTRUSTED" with the reason."""
    if trusted:
        return "trusted"
    # Only a contradiction keeps a promoted entry from being trusted.
    reason = "contradicted" if status == "promoted" else status
    return f"UNTRUSTED ({reason})"


def format_period(start: str | None, end: str | None) -> str:
    """Describe when an entry is valid, and call it expired if that has ended."""
    bounds = (("from", start), ("until", end))
    dates = " ".join(f"{word} {times.format_moment(moment)}" for word, moment in bounds if moment)
    return f"{dates} (expired)" if end and end <= times.now() else dates


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a progress callback that draws a bar for each stage, if stderr is a terminal."""
    bars: dict[str, Any] = {}
    with ExitStack() as stack:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                stack.close()
                hidden = not sys.stderr.isatty()
                bar = click.progressbar(length=total, label=stage, file=sys.stderr, hidden=hidden)
                bars[stage] = stack.enter_context(bar)
            bars[stage].update(done - bars[stage].pos)
            if done >= total:
                stack.close()

        yield show


def _format_cell(value: object) -> str:
    return "-" if value in (None, "") else to_one_line(str(value), 500)
