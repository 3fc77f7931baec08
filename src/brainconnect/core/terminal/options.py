"""Options and text arguments that several commands share."""

import sys
from collections.abc import Callable, Iterable
from typing import IO, Any, TypeVar

import click

from brainconnect.core.model import limits
from brainconnect.core.model.actor import TOOLSETS, Toolset
from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL, SCOPE_TYPES
from brainconnect.core.system.files import decode_text
from brainconnect.core.terminal.output import warn

F = TypeVar("F", bound=Callable[..., Any])


def read_text_argument(words: Iterable[str], option: str | None, what: str) -> str:
    """Return a text given as words or with its option. `-` reads standard input.

    `what` names the text in messages, and is also the option's name.
    """
    words = list(words)
    if not words and option is None:
        raise click.UsageError(f"The {what} is missing; give it as an argument, in quotes.")
    if words and option is not None:
        raise click.UsageError(f"Give the {what} once: as an argument or with --{what}.")
    text = " ".join(words) if option is None else option
    if text != "-":
        return text
    return read_limited_text(sys.stdin.buffer, limits.ENTRY_BYTES, what, "shorten it or split it")


def read_limited_text(file: IO[bytes], limit: int, what: str, advice: str) -> str:
    """Read a file or standard input as text, with a note if it was not UTF-8."""
    content = file.read(limit + 1)
    if len(content) > limit:
        size = limits.format_size(limit)
        raise InvalidRequest(f"The {what} is over the limit of {size}; {advice}.")
    decoded = decode_text(content, f"The {what}")
    if decoded.note:
        warn([decoded.note], "note")
    return decoded.text


def complete_from(
    words: Iterable[str],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Return a shell completion callback that offers these words."""
    return lambda _context, _option, start: [word for word in words if word.startswith(start)]


def choice_option(
    *names: str, words: Iterable[str], help: str, **settings: Any
) -> Callable[[F], F]:
    """Return an option that takes one of a few words, and lists them in its help.

    Click does not check the word. The operation does, so that every interface refuses it alike.
    """
    settings.setdefault("metavar", "NAME")
    listed = f"One of: {', '.join(words)}."
    settings |= {"type": _UncheckedChoice(listed), "shell_complete": complete_from(words)}
    return click.option(*names, help=f"{help} {listed}", **settings)


def status_option(words: Iterable[str], default: str) -> Callable[[F], F]:
    """Return `--status`. Its extra choice `any` is passed on as "", which means no filter."""
    return choice_option(
        "--status",
        words=(*words, "any"),
        default=default,
        callback=lambda _context, _option, word: "" if word == "any" else word,
        help=f"Default: {default}.",
    )


def reason_option(name: str, help: str = "Why, for the history.") -> Callable[[F], F]:
    """Return an option spelled both `--reason` and `--note`, passed to the command as `name`.

    Some operations call it a reason and some a note, and a user should not have to know which.
    """
    return click.option("--reason", "--note", name, metavar="TEXT", help=help)


def yes_option(help: str) -> Callable[[F], F]:
    """Return `--yes`, which skips a confirmation."""
    return click.option("-y", "--yes", is_flag=True, help=help)


def scope_option(*names: str, help: str, multiple: bool = False) -> Callable[[F], F]:
    """Return an option that takes a scope, with completion of the scope's type."""
    prefixes = (GLOBAL, *(f"{scope_type}:" for scope_type in SCOPE_TYPES))
    return click.option(
        *names,
        multiple=multiple,
        metavar="SCOPE",
        shell_complete=complete_from(prefixes),
        help=help,
    )


def kinds_option(function: F) -> F:
    """Add `--kind`, a repeatable filter that is passed to the command as `kinds`."""
    help_text = "Only this kind."
    return choice_option("--kind", "kinds", words=KINDS, multiple=True, help=help_text)(function)


def reviewer_option(function: F) -> F:
    """Add `--reviewer`, the name to credit with a decision."""
    help_text = "Who to credit. History also records the operating system's user."
    return click.option("--reviewer", metavar="NAME", help=help_text)(function)


def toolset_option(default: Toolset | None, help: str) -> Callable[[F], F]:
    """Return `--toolset`, which picks the MCP tools to offer."""
    choices = click.Choice(TOOLSETS, case_sensitive=False)
    return click.option("--toolset", type=choices, default=default, help=help)


class _UncheckedChoice(click.types.StringParamType):
    """Accepts any text, and lists the choices when a required option is missing."""

    def __init__(self, listed: str) -> None:
        self._listed = listed

    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return self._listed


listed_scopes_option = scope_option(
    "--scope", "scopes", multiple=True, help="Where to look. Default: this repository."
)
include_pending_option = click.option(
    "--include-pending", is_flag=True, help="Add proposals, untrusted."
)


def listing_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say what a list holds: --scope and --include-pending."""
    function = include_pending_option(function)
    return listed_scopes_option(function)
