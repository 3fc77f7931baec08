"""Commands that hold other commands."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import click

from brainconnect.core.terminal.command import Command, command, example_text

# What people try first, and the commands that do it. A group offers those that it has.
_MEANT = {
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
        meant = [one for one in _MEANT.get(typed, ()) if one.split()[0] in names]
        return meant or get_close_matches(typed, names, cutoff=0.7) or names * (len(names) == 1)


def group(name: str, example: str) -> Callable[[Callable[[], None]], Group]:
    return click.group(name, cls=Group, epilog=example_text(example))


def bare_group(name: str, example: str) -> Callable[[Callable[[bool], None]], Group]:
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
