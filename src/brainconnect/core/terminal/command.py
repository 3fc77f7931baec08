"""What every command shares: `--json`, `--home`, an example, and a `Brain` to call."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable
from typing import IO, Any, TypeVar

import click

from brainconnect.core.model import limits
from brainconnect.core.model.actor import TOOLSETS, Toolset
from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL, SCOPE_TYPES
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.system.files import decode_text
from brainconnect.core.terminal.output import warn

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=Session)

LIBRARIAN = "brainconnect-librarian"
_HOME = "brainconnect.home"


def remember_home(context: click.Context, _option: click.Parameter, home: str | None) -> None:
    if home == "":
        raise click.BadParameter("It is empty; name a folder.")
    if home:
        context.meta[_HOME] = home


def home_option() -> click.Option:
    return click.Option(
        ["--home"],
        type=click.Path(file_okay=False),
        metavar="DIR",
        expose_value=False,
        callback=remember_home,
        help="The ledger's folder. Default: $BRAINCONNECT_HOME, else ~/.brainconnect.",
    )


def example_text(example: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.split("\n"))


class Command(click.Command):
    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.epilog = example_text(example)
        self.params += [
            click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
            home_option(),
        ]

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        try:
            return super().parse_args(context, arguments)
        except click.NoSuchOption as error:
            if any(param.name in ("words", "terms") for param in self.params):
                hint = f"{error.format_message()} If it is part of your text, put -- before it."
                raise click.UsageError(hint, context) from None
            raise

    def invoke(self, context: click.Context) -> Any:
        for param in self.params:
            if param.name in context.params and not isinstance(param.type, click.Path):
                context.params[param.name] = _as_typed(context.params[param.name])
        return super().invoke(context)


def command(name: str, example: str, **settings: Any) -> Callable[[Callable[..., None]], Command]:
    return click.command(name, cls=Command, example=example, **settings)


def chosen_home() -> str | None:
    return click.get_current_context().meta.get(_HOME)


def program(name: str = "brainconnect") -> str:
    """How a hint starts, so that pasting it reaches the ledger that it is about."""
    home = chosen_home()
    return f"{name} --home {shlex.quote(home)}" if home else name


def open_session() -> Session:
    """Open the ledger as the person at the command line, until the command ends."""
    return hold_at_console(Session(chosen_home()))


def hold_at_console(opened: S) -> S:
    """Give a new session the command line's rights, and close it when the command ends."""
    if os.environ.get("BRAINCONNECT_TOKEN") and not os.environ.get("BRAINCONNECT_URL", "").strip():
        warn(["BRAINCONNECT_TOKEN is set but BRAINCONNECT_URL is not, so no server is called."])
    click.get_current_context().call_on_close(opened.close)
    return set_interface("cli", opened, at_console=True)


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def one_text(words: Iterable[str], option: str | None, what: str) -> str:
    """The text from the arguments or from its option; `-` reads standard input."""
    words = list(words)
    if not words and option is None:
        raise click.UsageError(f"The {what} is missing; give it as an argument, in quotes.")
    if words and option is not None:
        raise click.UsageError(f"Give the {what} once: as an argument or with --{what}.")
    text = " ".join(words) if option is None else option
    if text != "-":
        return text
    return read_within(sys.stdin.buffer, limits.ENTRY_BYTES, what, "shorten it or split it")


def read_within(file: IO[bytes], limit: int, what: str, advice: str) -> str:
    """Read a file or standard input as text, with a note if it was not UTF-8."""
    if len(content := file.read(limit + 1)) > limit:
        size = limits.format_size(limit)
        raise InvalidRequest(f"The {what} is over the limit of {size}; {advice}.")
    decoded = decode_text(content, f"The {what}")
    warn(filter(None, [decoded.note]), "note")
    return decoded.text


def completing(words: Iterable[str]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda _context, _option, start: [word for word in words if word.startswith(start)]


class _Word(click.types.StringParamType):
    def __init__(self, listed: str) -> None:
        self._listed = listed

    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return self._listed


def word_option(*names: str, words: Iterable[str], help: str, **settings: Any) -> Callable[[F], F]:
    """An option that takes one of a few words. The API checks it, as for every caller."""
    settings.setdefault("metavar", "NAME")
    listed = f"One of: {', '.join(words)}."
    settings |= {"type": _Word(listed), "shell_complete": completing(words)}
    return click.option(*names, help=f"{help} {listed}", **settings)


def status_option(words: Iterable[str], default: str) -> Callable[[F], F]:
    """`any` lists them all. So does "", which is what the API takes."""
    return word_option(
        "--status",
        words=(*words, "any"),
        default=default,
        callback=lambda _context, _option, word: "" if word == "any" else word,
        help=f"Default: {default}.",
    )


def why_option(name: str, help: str = "Why, for the history.") -> Callable[[F], F]:
    """Operations call it a reason or a note. Every command takes both spellings."""
    return click.option("--reason", "--note", name, metavar="TEXT", help=help)


def yes_option(help: str) -> Callable[[F], F]:
    return click.option("-y", "--yes", is_flag=True, help=help)


def scope_option(*names: str, help: str, multiple: bool = False) -> Callable[[F], F]:
    starts = (GLOBAL, *(f"{scope_type}:" for scope_type in SCOPE_TYPES))
    return click.option(
        *names, multiple=multiple, metavar="SCOPE", shell_complete=completing(starts), help=help
    )


def kinds_option(function: F) -> F:
    return word_option("--kind", "kinds", words=KINDS, multiple=True, help="Only this kind.")(
        function
    )


def reviewer_option(function: F) -> F:
    described = "Who to credit. History also records the operating system's user."
    return click.option("--reviewer", metavar="NAME", help=described)(function)


def _as_typed(value: Any) -> Any:
    """Under an ASCII locale, Python hands over UTF-8 arguments as escaped bytes."""
    if isinstance(value, tuple):
        return tuple(map(_as_typed, value))
    if isinstance(value, str) and sys.getfilesystemencoding() == "ascii":
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value


def toolset_option(default: Toolset | None, help: str) -> Callable[[F], F]:
    choices = click.Choice(TOOLSETS, case_sensitive=False)
    return click.option("--toolset", type=choices, default=default, help=help)
