"""Printing. Stored text always passes through `visible`, so it cannot steer the terminal."""

import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

from brainconnect.core.model import times
from brainconnect.core.model.display import collapse_padding, escape_invisible, is_long, to_one_line
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.model.serialization import dump_json, to_json

T = TypeVar("T")


def print_result(result: T, as_json: bool, render: Callable[[T], None]) -> None:
    if not as_json:
        render(result)
    elif sys.stdout.isatty():
        click.echo(json.dumps(to_json(result), ensure_ascii=False, indent=2))
    else:
        click.echo(dump_json(result))


def say(text: str = "", *, indent: int = 0, **style: Any) -> None:
    # Every line is indented, so that text with a line break cannot pass for a line of ours.
    click.secho(indent_text(escape_invisible(text), indent), **style)


def say_in_full(text: str, *, indent: int) -> None:
    """Print a text that a person is to decide on, so that no part of it can go unnoticed."""
    shown = collapse_padding(text)
    say(shown, indent=indent)
    if is_long(shown) and sys.stdout.isatty():
        lines = pluralize(shown.count("\n") + 1, "line")
        say(f"That is {lines}, {len(shown):,} characters: read it from its start.", fg="yellow")


def warn(messages: Iterable[str], label: str = "warning") -> None:
    for message in messages:
        click.secho(f"{label}: {escape_invisible(message)}", fg="yellow", err=True)


def limit_lines(lines: Sequence[str], most: int = 20) -> list[str]:
    more = len(lines) - most
    return [*lines[:most], *[f"And {more:,} more; --json lists them all."] * (more > 0)]


def warn_if_at_limit(listed: int, limit: int) -> None:
    warn(["There may be more; raise --limit."] * (listed == limit), "note")


def indent_text(text: str, indent: int) -> str:
    """Indent each line, and on a terminal break long ones between words."""
    margin, lines = " " * indent, text.split("\n")
    if sys.stdout.isatty():
        width = max(20, shutil.get_terminal_size().columns - indent - 1)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        lines = [piece for line in lines for piece in wrapper.wrap(line) or [""]]
    return "\n".join(margin + line for line in lines)


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str) -> None:
    if not rows:
        say(if_empty)
        return
    cells = [
        [name.upper() for name in heading],
        *(["-" if c in (None, "") else to_one_line(str(c), 500) for c in r] for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        click.secho(line.rstrip(), bold=not number)


def join_parts(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def pluralize(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def format_remark(remark: Remark) -> str:
    return f"{remark.file}{f':{remark.line}' if remark.line else ''}: {remark.message}"


def format_trust(trusted: bool, status: str) -> str:
    """Only a contradiction keeps a promoted entry from being trusted."""
    why = "contradicted" if status == "promoted" else status
    return "trusted" if trusted else f"UNTRUSTED ({why})"


def format_period(start: str | None, end: str | None) -> str:
    """Describe a validity, and call it expired if it has ended."""
    edges = (("from", start), ("until", end))
    dates = " ".join(f"{word} {times.format_moment(at)}" for word, at in edges if at)
    return f"{dates} (expired)" if end and end <= times.now() else dates


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage, on a terminal's standard error."""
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
