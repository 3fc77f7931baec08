"""What every command shares: `--json`, `--home`, an example, and a `Brain` to call."""

import os
import shlex
import sys
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, TypeVar

import click

from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.terminal.output import warn

S = TypeVar("S", bound=Session)

LIBRARIAN_COMMAND = "brainconnect-librarian"
_HOME_KEY = "brainconnect.home"
# What people try first, and the commands that do it. A group offers those that it has.
_SUGGESTIONS = {
    "accept": ("promote",),
    "add": ("create", "new"),
    "approve": ("promote",),
    "create": ("add", "new", "start"),
    "delete": ("archive", "erase", "revoke"),
    "forget": ("archive", "erase"),
    "get": ("show", "claims show"),
    "inbox": ("review", "ui"),
    "list": ("pending list", "claims list"),
    "new": ("create", "add", "start"),
    "propose": ("capture",),
    "remember": ("capture",),
    "remove": ("delete", "archive", "erase", "revoke"),
    "resolve": ("contradiction resolve",),
    "show": ("get", "claims show"),
    "status": ("health", "doctor"),
}


def _remember_home(context: click.Context, _option: click.Parameter, home: str | None) -> None:
    if home == "":
        raise click.BadParameter("It is empty; name a folder.")
    if home:
        context.meta[_HOME_KEY] = home


def home_option() -> click.Option:
    return click.Option(
        ["--home"],
        type=click.Path(file_okay=False),
        metavar="DIR",
        expose_value=False,
        callback=_remember_home,
        help="The ledger's folder. Default: $BRAINCONNECT_HOME, else ~/.brainconnect.",
    )


def format_example(example: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.split("\n"))


class Command(click.Command):
    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.epilog = format_example(example)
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
                context.params[param.name] = _decode_as_utf8(context.params[param.name])
        return super().invoke(context)


def command(name: str, example: str, **settings: Any) -> Callable[[Callable[..., None]], Command]:
    return click.command(name, cls=Command, example=example, **settings)


def get_chosen_home() -> str | None:
    return click.get_current_context().meta.get(_HOME_KEY)


def command_prefix(name: str = "brainconnect") -> str:
    """How a hint starts, so that pasting it reaches the ledger that it is about."""
    home = get_chosen_home()
    return f"{name} --home {shlex.quote(home)}" if home else name


def open_session() -> Session:
    """Open the ledger as the person at the command line, until the command ends."""
    return attach_to_command(Session(get_chosen_home()))


def attach_to_command(opened: S) -> S:
    """Give a new session the command line's rights, and close it when the command ends."""
    if os.environ.get("BRAINCONNECT_TOKEN") and not os.environ.get("BRAINCONNECT_URL", "").strip():
        warn(["BRAINCONNECT_TOKEN is set but BRAINCONNECT_URL is not, so no server is called."])
    click.get_current_context().call_on_close(opened.close)
    return set_interface("cli", opened, at_console=True)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _decode_as_utf8(value: Any) -> Any:
    """Under an ASCII locale, Python hands over UTF-8 arguments as escaped bytes."""
    if isinstance(value, tuple):
        return tuple(map(_decode_as_utf8, value))
    if isinstance(value, str) and sys.getfilesystemencoding() == "ascii":
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value


class Group(click.Group):
    def subcommand(
        self, name: str, example: str, **settings: Any
    ) -> Callable[[Callable[..., None]], Command]:
        def add(function: Callable[..., None]) -> Command:
            self.add_command(made := command(name, example, **settings)(function))
            return made

        return add

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(context, arguments)
        except click.NoSuchCommand as error:
            offered = self._instead_of(error.command_name, context)
            hint = f" Did you mean {' or '.join(map(repr, offered))}?" if offered else ""
            raise click.UsageError(error.message + hint, context) from None

    def _instead_of(self, typed: str, context: click.Context) -> list[str]:
        hidden = {name for name, one in self.commands.items() if one.hidden}
        names = [name for name in self.list_commands(context) if name not in hidden]
        meant = [one for one in _SUGGESTIONS.get(typed, ()) if one.split()[0] in names]
        return meant or get_close_matches(typed, names, cutoff=0.7) or names * (len(names) == 1)


def group(name: str, example: str) -> Callable[[Callable[[], None]], Group]:
    return click.group(name, cls=Group, epilog=format_example(example))


def group_with_default(name: str, example: str) -> Callable[[Callable[[bool], None]], Group]:
    """A group that does something of its own when it is given no subcommand."""

    def make(act: Callable[[bool], None]) -> Group:
        def run(as_json: bool) -> None:
            if (context := click.get_current_context()).invoked_subcommand is None:
                act(as_json)
            elif as_json:
                raise click.UsageError(f"Put --json after {context.invoked_subcommand}.")

        bare = Command(name, example=example)
        return Group(
            name,
            callback=run,
            params=bare.params,
            help=act.__doc__,
            epilog=bare.epilog,
            invoke_without_command=True,
        )

    return make
