"""Commands and groups. Each command gets `--json`, `--home`, an example and a session."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, TypeVar

import click

from brainconnect.core.model.actor import reword_for_command
from brainconnect.core.model.errors import Forbidden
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


class Command(click.Command):
    """A command with an example in its help, and with `--json` and `--home`."""

    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.epilog = format_example(example)
        self.params += [
            click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
            home_option(),
        ]

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        """Parse as usual, with a hint if free text was mistaken for an option."""
        try:
            return super().parse_args(context, arguments)
        except click.NoSuchOption as error:
            if any(param.name in ("words", "terms") for param in self.params):
                hint = f"{error.format_message()} If it is part of your text, put -- before it."
                raise click.UsageError(hint, context) from None
            raise

    def invoke(self, context: click.Context) -> Any:
        """Run the command, once its text arguments are decoded as UTF-8."""
        for param in self.params:
            if param.name in context.params and not isinstance(param.type, click.Path):
                context.params[param.name] = _decode_as_utf8(context.params[param.name])
        with _refusing_by_command(context):
            return super().invoke(context)


class Group(click.Group):
    """A group of commands that suggests the right one for an unknown name."""

    def subcommand(
        self, name: str, example: str, **settings: Any
    ) -> Callable[[Callable[..., None]], Command]:
        """Declare a function as a `Command` of this group."""

        def add(function: Callable[..., None]) -> Command:
            subcommand = command(name, example, **settings)(function)
            self.add_command(subcommand)
            return subcommand

        return add

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find the named command, or refuse with "Did you mean ...?"."""
        try:
            return super().resolve_command(context, arguments)
        except click.NoSuchCommand as error:
            suggestions = self._suggest_commands(error.command_name, context)
            hint = f" Did you mean {' or '.join(map(repr, suggestions))}?" if suggestions else ""
            raise click.UsageError(error.message + hint, context) from None

    def _suggest_commands(self, typed: str, context: click.Context) -> list[str]:
        """Return the usual synonyms, or else similar spellings, or else the only command."""
        hidden = {name for name, subcommand in self.commands.items() if subcommand.hidden}
        names = [name for name in self.list_commands(context) if name not in hidden]
        synonyms = [line for line in _SUGGESTIONS.get(typed, ()) if line.split()[0] in names]
        if suggestions := synonyms or get_close_matches(typed, names, cutoff=0.7):
            return suggestions
        return names if len(names) == 1 else []


def command(name: str, example: str, **settings: Any) -> Callable[[Callable[..., None]], Command]:
    """Declare a function as a `Command`. It receives `as_json` besides its own options."""
    return click.command(name, cls=Command, example=example, **settings)


def group(name: str, example: str) -> Callable[[Callable[[], None]], Group]:
    """Declare a function as a `Group`. Its docstring is the group's help."""
    return click.group(name, cls=Group, epilog=format_example(example))


def group_with_default(name: str, example: str) -> Callable[[Callable[[bool], None]], Group]:
    """Declare a `Group` that runs the decorated function when given no subcommand."""

    def make(default: Callable[[bool], None]) -> Group:
        def run(as_json: bool) -> None:
            context = click.get_current_context()
            if context.invoked_subcommand is None:
                with _refusing_by_command(context):
                    default(as_json)
            elif as_json:
                raise click.UsageError(f"Put --json after {context.invoked_subcommand}.")

        # The group takes the options and the example that a plain command would have.
        template = Command(name, example=example)
        return Group(
            name,
            callback=run,
            params=template.params,
            help=default.__doc__,
            epilog=template.epilog,
            invoke_without_command=True,
        )

    return make


def home_option() -> click.Option:
    """Return the `--home` option, whose value `get_chosen_home` reads."""
    return click.Option(
        ["--home"],
        type=click.Path(file_okay=False),
        metavar="DIR",
        expose_value=False,
        callback=_remember_home,
        help="The ledger's folder. Default: $BRAINCONNECT_HOME, else ~/.brainconnect.",
    )


def format_example(example: str) -> str:
    """Return the "Example:" block of a help page. `\\b` stops Click from rewrapping it."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.split("\n"))


def get_chosen_home() -> str | None:
    """Return the folder given with `--home`, before or after the command's name."""
    return click.get_current_context().meta.get(_HOME_KEY)


def command_prefix(name: str = "brainconnect") -> str:
    """Return how a suggested command starts: the program's name, and any `--home`.

    A person who pastes the suggestion then reaches the ledger that it is about.
    """
    home = get_chosen_home()
    return f"{name} --home {shlex.quote(home)}" if home else name


def open_session() -> Session:
    """Open the ledger as the person at the command line, until the command ends.

    If `mcp serve` runs the command for another process, it has put a session in the context.
    """
    lent = click.get_current_context().find_object(Session)
    return lent or attach_to_command(Session(get_chosen_home()))


def attach_to_command(session: S) -> S:
    """Give a new session the command line's rights, and close it when the command ends."""
    if os.environ.get("BRAINCONNECT_TOKEN") and not os.environ.get("BRAINCONNECT_URL", "").strip():
        warn(["BRAINCONNECT_TOKEN is set but BRAINCONNECT_URL is not, so no server is called."])
    # A client of a server has no ledger, and neither has the session of `restore`.
    if hasattr(session, "ledger") and (backup := session.ledger.store.migration_backup):
        warn([f"The ledger was upgraded for this version. Its backup from before is in {backup}."])
    click.get_current_context().call_on_close(session.close)
    return set_interface("cli", session, at_console=True)


def is_interactive() -> bool:
    """Return whether both standard input and standard output are a terminal."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def _refusing_by_command(context: click.Context) -> Iterator[None]:
    """Have a role's refusal name the command that was typed, and not an operation inside it."""
    try:
        yield
    except Forbidden as refusal:
        # A flag may be what needs the role, as in `capture --promote`.
        flags = [
            param.opts[0]
            for param in context.command.params
            if isinstance(param, click.Option) and param.is_flag and param.name != "as_json"
            if context.params.get(param.name or "") is True and param.default is not True
        ]
        refusal.args = (reword_for_command(str(refusal), " ".join([context.command_path, *flags])),)
        raise


def _remember_home(context: click.Context, _option: click.Parameter, home: str | None) -> None:
    if home == "":
        raise click.BadParameter("It is empty; name a folder.")
    if home:
        context.meta[_HOME_KEY] = home


def _decode_as_utf8(value: Any) -> Any:
    """Decode an argument that Python, under an ASCII locale, passed as escaped bytes."""
    if isinstance(value, tuple):
        return tuple(map(_decode_as_utf8, value))
    if isinstance(value, str) and sys.getfilesystemencoding() == "ascii":
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value
