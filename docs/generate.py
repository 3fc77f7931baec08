"""Writes reference.md, by filling the placeholders of reference.md.in from the code."""

import asyncio
import inspect
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from string import Template

import click

import brainconnect
from brainconnect import Brain, BrainError
from brainconnect.cli import main
from brainconnect.cli.librarian import librarian
from brainconnect.compat.brane.paths import PATHS
from brainconnect.compat.registry import load_toolset
from brainconnect.core.config.template import render_template
from brainconnect.core.model import limits
from brainconnect.core.model.actor import TOOLSETS
from brainconnect.core.model.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.caller import Caller
from brainconnect.mcp.server import build_server
from brainconnect.server.refusals import STATUS

_DOCS = Path(__file__).parent
_COMMON_OPTIONS = ("as_json", "home")


def describe_commands(command: click.Command, path: str) -> Iterator[str]:
    """Yield the paragraphs for a command, or for every command in a group."""
    context = click.Context(command, info_name=path)
    if isinstance(command, click.Group):
        if command.invoke_without_command:
            yield f"### `{path}`\n\n{inspect.cleandoc(command.help)}"
        for name in command.list_commands(context):
            subcommand = command.get_command(context, name)
            yield from describe_commands(subcommand, f"{path} {name}".strip())
        return
    if command.hidden:
        return
    usage = " ".join([path, *command.collect_usage_pieces(context)[1:]])
    yield f"### `{usage}`\n\n{inspect.cleandoc(command.help)}"
    options = [
        "- `{}`: {}".format(*option.get_help_record(context))
        for option in command.params
        if isinstance(option, click.Option) and option.name not in _COMMON_OPTIONS
    ]
    if options:
        yield "\n".join(options)


def describe_tools(toolset: str) -> Iterator[str]:
    """Yield a list item for each MCP tool in a toolset."""
    with tempfile.TemporaryDirectory() as home, Brain(home, db=Path(home, "ledger.db")) as brain:

        def caller() -> Caller:
            return Caller(brain, lambda _: True)

        offered = load_toolset(toolset, caller, 8, with_files=True)
        listed = asyncio.run(build_server(caller, offered).list_tools())
    for tool in listed:
        arguments = ", ".join(
            name
            if name in tool.input_schema.get("required", ())
            else f"{name}={schema.get('default')!r}"
            for name, schema in tool.input_schema["properties"].items()
        )
        yield f"- `{tool.name}({arguments})`: {tool.description}"


def describe_operations() -> Iterator[str]:
    """Yield a list item for each operation."""
    for name, method in vars(Brain).items():
        if not (declared := OPERATIONS.get(name)):
            continue
        roles = ", ".join(declared.roles)
        described = " ".join(inspect.getdoc(method).split())
        where = " It has no route." if declared.effect == "local" else ""
        yield f"- `{name}{_strip_signature(method)}`: {described} Roles: {roles}.{where}"


def _strip_signature(function: Callable[..., object]) -> inspect.Signature:
    """Return a signature without its types and its first parameter, which is the caller."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return inspect.Signature([one.replace(annotation=one.empty) for one in parameters])


def describe_errors() -> Iterator[str]:
    """Yield a table row for each error code, with its HTTP status and its Python class."""
    public = [getattr(brainconnect, name) for name in brainconnect.__all__]
    classes = {error.code: error for error in BrainError.__subclasses__() if error in public}
    for code, status in STATUS.items():
        error = classes[code]
        retryable = "Yes" if error.retryable else "No"
        meaning = inspect.getdoc(error).splitlines()[0]
        yield f"| `{code}` | {status} | `{error.__name__}` | {retryable} | {meaning} |"


def describe_profiles() -> Iterator[str]:
    """Yield a table row for each recall profile."""
    for name, profile in PROFILES.items():
        default = " (the default)" if name == DEFAULT_PROFILE else ""
        tags = ", ".join(profile.tags) or "None needed"
        scope_types = ", ".join(sorted(profile.scope_types))
        yield f"| `{name}`{default} | {profile.minimum} | {tags} | {scope_types} |"


def format_limits() -> dict[str, str]:
    """Return each constant of `limits` by its name, written for a reader."""
    return {
        name: limits.format_size(value) if name.endswith("_BYTES") else f"{value:,}"
        for name, value in vars(limits).items()
        if isinstance(value, int)
    }


def reference() -> str:
    """Return the text of reference.md."""
    commands = [
        *describe_commands(main.brainconnect, ""),
        *describe_commands(librarian, "brainconnect-librarian"),
    ]
    tools = {toolset: list(describe_tools(toolset)) for toolset in TOOLSETS}
    added = [tool for tool in tools["full"] if tool not in tools["brainconnect"]]
    tools["full"] = ["It lists these too. They also answer when they are not listed.\n", *added]
    toolsets = [f"### The {name} toolset\n\n" + "\n".join(lines) for name, lines in tools.items()]
    brane_paths = [
        f"- `{path}{_strip_signature(handler)}`" for path, handler in sorted(PATHS.items())
    ]
    template = Template((_DOCS / "reference.md.in").read_text(encoding="utf-8"))
    return template.substitute(
        format_limits(),
        commands="\n\n".join(commands),
        tools="\n\n".join(toolsets),
        operations="\n".join(describe_operations()),
        errors="\n".join(describe_errors()),
        config=render_template().rstrip("\n"),
        profiles="\n".join(describe_profiles()),
        brane_paths="\n".join(brane_paths),
    )


if __name__ == "__main__":
    (_DOCS / "reference.md").write_text(reference(), encoding="utf-8")
