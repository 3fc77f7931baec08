"""Lets the command line take the spellings of the products that it replaces."""

from functools import partial

import click

from brainconnect.compat.brainconnect_ai import command_lines as brainconnect_ai
from brainconnect.compat.brane import command_lines as brane
from brainconnect.compat.command_lines import OurCommand, rewrite


def to_our_spelling(root: click.Group, arguments: list[str]) -> list[str]:
    """Return a command's name and arguments as we spell them, or refuse a command that we lack."""
    name = brane.ALIASES.get(arguments[0], arguments[0])
    spellings = (*brainconnect_ai.SPELLINGS, *brane.SPELLINGS)
    return rewrite([name, *arguments[1:]], spellings, partial(_describe_command, root))


def _describe_command(root: click.Group, name: list[str]) -> OurCommand:
    command: click.Command | None = root
    for word in name:
        if not isinstance(command, click.Group):
            return OurCommand()
        command = command.get_command(click.Context(command), word)
    if command is None:
        return OurCommand()
    flags = [each for each in command.params if isinstance(each, click.Option) and each.is_flag]
    return OurCommand(
        flags=[option for flag in flags for option in (*flag.opts, *flag.secondary_opts)],
        subcommands=list(command.commands) if isinstance(command, click.Group) else [],
    )
