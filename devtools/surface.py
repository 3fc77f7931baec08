"""Describe the public surface of the installed package, and compare two such descriptions.

`python -m devtools.surface` prints the description as JSON. To describe a release, unpack it and
put its `src` folder on PYTHONPATH. Only public ways in are used, so the private modules may differ.

A description maps each subject, such as "command brainconnect capture", to a sorted list of facts
that a caller may rely on, such as "--scope VALUE". A later version may add subjects and facts. The
exception is a fact that starts with "requires": it may be dropped, but not added.
"""

import dataclasses
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import typing
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any
from unittest import mock

import click
import httpx2

import brainconnect

Surface = dict[str, list[str]]
Json = dict[str, Any]
# Each subject with its facts.
Described = Iterator[tuple[str, Iterable[str]]]
# Sends an MCP request that has no parameters, and returns its result.
McpRequest = Callable[[str], Json]

_REQUIRES = "requires "
_COMMAND = (sys.executable, "-m", "brainconnect")
# Commands that work although their group does not list them.
_UNLISTED_COMMANDS = {"brainconnect": ["ingest"]}
_TOOLSETS = ("brainconnect", "brane", "know", "open-brain")
# Our tools all answer, whether they are listed or not, so they are read from the full list.
_LISTED_BY = {toolset: toolset for toolset in _TOOLSETS} | {"brainconnect": "full"}
_ROLES = ("admin", "reviewer", "agent", "contributor", "readonly")
_STDIO_MODES = [
    *((toolset,) for toolset in _TOOLSETS),
    ("brainconnect", "--read-only"),
    ("brainconnect", "--review"),
]


def find_breaks(released: Surface, current: Surface) -> list[str]:
    """List what a caller of the released version would find gone or incompatible."""
    breaks = []
    for subject, facts in released.items():
        if subject not in current:
            breaks.append(f"{subject}: gone")
            continue
        for fact in set(facts) - set(current[subject]):
            if not fact.startswith(_REQUIRES):
                breaks.append(f"{subject}: lost {fact}")
        for fact in set(current[subject]) - set(facts):
            if fact.startswith(_REQUIRES):
                breaks.append(f"{subject}: now {fact}")
    return sorted(breaks)


def describe_commands() -> Described:
    """Describe every command of both programs."""
    for name in ("brainconnect", "brainconnect-librarian"):
        [script] = entry_points(group="console_scripts", name=name)
        # Start the program, and stop it where Click would parse the arguments.
        with (
            mock.patch.object(sys, "argv", [name, "--help"]),
            mock.patch.object(click.Command, "main", autospec=True) as started,
        ):
            script.load()()
        yield from _describe_command(name, started.call_args.args[0])


def _describe_command(path: str, command: click.Command) -> Described:
    yield f"command {path}", _command_facts(command)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context) + _UNLISTED_COMMANDS.get(path, []):
            if subcommand := command.get_command(context, name):
                yield from _describe_command(f"{path} {name}", subcommand)


def _command_facts(command: click.Command) -> Iterator[str]:
    position = 0
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            names = parameter.opts + parameter.secondary_opts
            takes_value = not (parameter.is_flag or parameter.count)
            yield from (f"{name} VALUE" if takes_value else name for name in names)
            label = names[0]
        else:
            position += 1
            label = f"argument {position}"
            yield label
        if parameter.multiple or parameter.nargs == -1:
            yield f"{label} repeats"
        if parameter.required:
            yield _REQUIRES + label
        if parameter.envvar:
            yield f"{label} from ${parameter.envvar}"
        if isinstance(parameter.type, click.Choice):
            yield from (f"{label}={choice}" for choice in parameter.type.choices)


def describe_exports() -> Described:
    """Describe each name in `__all__`, and each public method and property of `Brain`."""
    for name in brainconnect.__all__:
        yield f"export {name}", _export_facts(getattr(brainconnect, name))
    for name, member in inspect.getmembers(brainconnect.Brain):
        if name in ("__init__", "__enter__", "__exit__") or not name.startswith("_"):
            if callable(member):
                _self, *parameters = inspect.signature(member).parameters.values()
                yield f"method Brain.{name}", _parameter_facts(parameters)
            else:
                yield f"property Brain.{name}", []


def _export_facts(value: Any) -> Iterator[str]:
    if inspect.isfunction(value):
        yield from _parameter_facts(inspect.signature(value).parameters.values())
    elif typing.get_origin(value) is typing.Literal:
        yield from map(str, typing.get_args(value))
    elif inspect.isclass(value) and issubclass(value, Exception):
        yield f"code={value.code}"
        for base in value.__mro__[1:]:
            if base.__name__ in brainconnect.__all__:
                yield f"extends {base.__name__}"
    elif inspect.isclass(value) and value is not brainconnect.Brain:
        yield from (name for name in dir(value) if not name.startswith("_"))
        if dataclasses.is_dataclass(value):
            yield from (field.name for field in dataclasses.fields(value))


def _parameter_facts(parameters: Iterable[inspect.Parameter]) -> Iterator[str]:
    for position, parameter in enumerate(parameters, start=1):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield "*args"
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            yield "**kwargs"
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{parameter.name} at {position}"
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield parameter.name
        if parameter.default is parameter.empty:
            yield _REQUIRES + parameter.name
        elif isinstance(parameter.default, str | int | float | tuple | None):
            yield f"{parameter.name}={parameter.default!r}"


def describe_settings() -> Described:
    """Describe the keys and defaults in the `config.toml` that `init` writes."""
    subprocess.run([*_COMMAND, "init"], check=True, capture_output=True)
    template = Path(os.environ["BRAINCONNECT_HOME"], "config.toml").read_text(encoding="utf-8")
    table = ""
    for line in template.splitlines():
        line = line.lstrip("# ")
        if re.fullmatch(r"\[+[\w.-]+\]+", line):
            table = line
        elif re.match(r"\w+ = ", line):
            [(key, default)] = tomllib.loads(line).items()
            yield f"settings {table}", [f"{key}={default!r}"]


def describe_server() -> Described:
    """Describe the routes of a real server, and the tools that it offers to each kind of token."""
    with brainconnect.Brain() as brain:
        tokens = {
            (toolset, role): brain.create_token(
                f"{toolset}-{role}", role, toolset=_LISTED_BY[toolset]
            ).token
            for toolset in _TOOLSETS
            for role in _ROLES
        }
    with _start("serve", "--port", "0", "--json") as server, _connect(server) as http:
        yield from _describe_routes(http.get("/openapi.json").json())
        for (toolset, role), token in tokens.items():
            yield from _describe_tools(toolset, f"over HTTP as {role}", _over_http(http, token))


def _describe_routes(openapi: Json) -> Described:
    def resolve_schema(message: Json) -> Json:
        schema = message.get("content", {}).get("application/json", {}).get("schema", {})
        if "$ref" in schema:
            return openapi["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        return schema

    for path, methods in openapi["paths"].items():
        for method, route in methods.items():
            facts = list(_schema_facts(resolve_schema(route.get("requestBody", {}))))
            for parameter in route.get("parameters", []):
                if parameter["in"] == "query":
                    facts.append(f"?{parameter['name']}")
            # A /v1 route replies with an exported record, whose fields are described already.
            if not path.startswith("/v1/"):
                reply = resolve_schema(route["responses"]["200"])
                facts += [f"replies {name}" for name in reply.get("properties", {})]
            yield f"route {method.upper()} {path}", facts


def _schema_facts(schema: Json) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        yield name
        for alternative in field.get("anyOf", [field]):
            yield from (f"{name}={choice}" for choice in alternative.get("enum", []))
    yield from (_REQUIRES + name for name in schema.get("required", []))


def describe_stdio() -> Described:
    """Describe the tools of `mcp serve`, which include those that read the client's files."""
    for toolset, *flags in _STDIO_MODES:
        with _start("mcp", "serve", "--toolset", _LISTED_BY[toolset], *flags) as server:
            mode = " ".join(["over stdio", *flags])
            yield from _describe_tools(toolset, mode, _over_stdio(server))


def _describe_tools(toolset: str, mode: str, request: McpRequest) -> Described:
    tools = request("tools/list")["tools"]
    prompts = request("prompts/list")["prompts"]
    yield f"toolset {toolset} {mode}", [offered["name"] for offered in tools + prompts]
    for tool in tools:
        yield f"tool {toolset} {tool['name']}", _schema_facts(tool["inputSchema"])
    for prompt in prompts:
        arguments = prompt.get("arguments", [])
        facts = [argument["name"] for argument in arguments]
        facts += [_REQUIRES + argument["name"] for argument in arguments if argument["required"]]
        yield f"prompt {toolset} {prompt['name']}", facts


@contextmanager
def _start(*arguments: str) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        [*_COMMAND, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _connect(server: subprocess.Popen[str]) -> httpx2.Client:
    url = json.loads(server.stdout.readline())["url"]
    # The address is printed before the server listens, so the first connection is retried.
    transport = httpx2.HTTPTransport(retries=8)
    return httpx2.Client(base_url=url, transport=transport, trust_env=False, timeout=120)


def _over_http(http: httpx2.Client, token: str) -> McpRequest:
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}

    def request(method: str) -> Json:
        message = {"jsonrpc": "2.0", "id": 1, "method": method}
        return http.post("/mcp", json=message, headers=headers).json()["result"]

    return request


def _over_stdio(server: subprocess.Popen[str]) -> McpRequest:
    def send(**message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def request(method: str, **params: Any) -> Json:
        send(id=method, method=method, params=params)
        return json.loads(server.stdout.readline())["result"]

    client = {"name": "surface", "version": "1"}
    request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    send(method="notifications/initialized")
    return request


def describe_surface() -> Surface:
    """Describe everything, using a temporary home so that no real ledger is touched."""
    parts = (
        describe_commands,
        describe_exports,
        describe_settings,
        describe_server,
        describe_stdio,
    )
    facts_of: dict[str, set[str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("BRAINCONNECT", "WIKIBRAIN", "CLAUDE_PLUGIN_", "EMBEDDING_"))
        }
        environment["BRAINCONNECT_HOME"] = str(Path(scratch, "home"))
        # No model is needed, so none is downloaded or loaded.
        environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(Path(scratch, "models"))}
        with mock.patch.dict(os.environ, environment, clear=True):
            for describe in parts:
                for subject, facts in describe():
                    facts_of.setdefault(subject, set()).update(facts)
    return {subject: sorted(facts) for subject, facts in sorted(facts_of.items())}


if __name__ == "__main__":
    # One line for each subject, so that a diff shows which changed.
    lines = [json.dumps({subject: facts})[1:-1] for subject, facts in describe_surface().items()]
    print("{\n" + ",\n".join(lines) + "\n}")
