"""The MCP server, and running it over standard input and output."""

import asyncio
import inspect
import json
import os
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial, wraps
from typing import Any

from anyio import to_thread
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, InputRequiredResult
from mcp.types import Prompt as ListedPrompt
from mcp.types import Tool as ListedTool
from pydantic import ValidationError

from brainconnect import __version__
from brainconnect.brain import Brain
from brainconnect.core.model.actor import ROLES, Permission, Role, Toolset
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.arguments import read_arguments, shorten_schema
from brainconnect.mcp.caller import Caller, GetCaller, Json
from brainconnect.mcp.declaration import Tool
from brainconnect.mcp.pipes import ClientPipes
from brainconnect.mcp.review_form import act_as_person
from brainconnect.mcp.toolsets import LoadedToolset, ToolsetLoader

# Takes an operation's effect and some blocking work, and runs the work in a suitable thread.
RunInThread = Callable[[str, Callable[[], Any]], Awaitable[Any]]
# A noncharacter: Unicode keeps these for a program's own use.
_MARKER = "\ufdd0"
# An escaped backslash and a whole pair are matched too, so that they are stepped over.
_SURROGATES = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}"
    r"|(?P<lone>\\ud[89a-f][0-9a-f]{2}|[\ud800-\udfff])",
    re.IGNORECASE,
)


class _Server(MCPServer):
    """Takes arguments as models tend to send them, and refuses the rest as the API would."""

    toolset: LoadedToolset
    # Whether the current caller may use the tool or prompt with this name.
    is_offered: Callable[[str], bool]
    # By the tool's name, and then the argument's.
    parameters: dict[str, dict[str, inspect.Parameter]]

    async def list_tools(self) -> list[ListedTool]:
        # Hiding a tool only saves the agent a refusal: the API checks the role on every call.
        return [
            tool
            for tool in await super().list_tools()
            if self.is_offered(tool.name) and tool.name not in self.toolset.unlisted
        ]

    async def list_prompts(self) -> list[ListedPrompt]:
        return [prompt for prompt in await super().list_prompts() if self.is_offered(prompt.name)]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        result = await self._call_or_refuse(name, arguments, context)
        # A tool that the caller may not use is as good as unknown, so the reply is an error.
        return result if self.is_offered(name) else result.model_copy(update={"is_error": True})

    async def _call_or_refuse(self, name: str, arguments: dict[str, Any], context: Any) -> Any:
        try:
            if name in self.parameters:
                refuse_marked(arguments)
                arguments = read_arguments(name, self.parameters[name], arguments)
            return await super().call_tool(name, arguments, context)
        except InvalidRequest as refusal:
            return self.toolset.refusal(name, refusal)
        except ToolError as error:
            cause = error.__cause__
            # Only wrong arguments are the caller's mistake. A tool's own failure is not.
            if isinstance(error, UnexpectedToolError) or not isinstance(cause, ValidationError):
                raise
            return self.toolset.refusal(name, _describe_wrong_arguments(cause))


async def _run_in_any_thread(_effect: str, work: Callable[[], Any]) -> Any:
    return await to_thread.run_sync(work)


def build_server(
    caller: GetCaller, loaded: LoadedToolset, in_thread: RunInThread = _run_in_any_thread
) -> MCPServer:
    """Return an MCP server for a toolset. It lists to each caller only what they may use."""
    server = _Server(
        "brainconnect",
        version=__version__,
        instructions=loaded.instructions,
        log_level="DEBUG" if os.environ.get("BRAINCONNECT_DEBUG") else "WARNING",
    )
    permissions: dict[str, set[Permission]] = {}
    for tool in loaded.tools:
        operations = (tool.operation, *tool.also)
        permissions[tool.call.__name__] = {OPERATIONS[name].permission for name in operations}
        reply = _wrap_tool(tool, loaded, in_thread)
        server.add_tool(reply, title=tool.title, annotations=tool.annotations)
    for prompt in loaded.prompts:
        permissions[prompt.name] = {prompt.permission}
        server.prompt(prompt.name, title=prompt.title)(prompt.write)
    server.toolset = loaded
    server.parameters = {tool.call.__name__: _list_parameters(tool) for tool in loaded.tools}
    server.is_offered = lambda name: all(map(caller().may, permissions[name]))
    return server


def build_stdio_server(
    brain: Brain,
    person: Brain | None,
    role: Role,
    toolset: Toolset,
    load_toolset: ToolsetLoader,
    recall_k: int,
) -> MCPServer:
    """Return the server for one client on this machine, which has the role that it launched."""
    caller = Caller(brain, lambda needed: needed in ROLES[role], is_local=True, person=person)
    # A reviewer gets no `brain_learn`, to stay within the dozen tools that a model handles well.
    with_files = not caller.may("review")
    loaded = load_toolset(toolset, lambda: caller, recall_k, with_files=with_files)
    return build_server(lambda: caller, loaded)


def serve_stdio(
    brain: Brain, toolset: Toolset, load_toolset: ToolsetLoader, pipes: ClientPipes
) -> None:
    """Serve one toolset until the client disconnects."""
    person, role = act_as_person(brain), brain.actor.role
    server = build_stdio_server(brain, person, role, toolset, load_toolset, brain.settings.recall_k)
    brain.warm_up(download=True)
    asyncio.run(exchange_messages(server, _read_in_thread(pipes), pipes.send))


async def exchange_messages(
    server: MCPServer, lines: AsyncIterator[str], send: Callable[[str], None]
) -> None:
    """Run a server on a client's lines of JSON until they end, and pass its own to `send`."""
    lowlevel = server._lowlevel_server
    # The SDK asks for files, but only iterates over the one and writes to the other.
    files: Any = (lines, _Output(send))
    async with stdio_server(*files) as (incoming, outgoing):
        await lowlevel.run(incoming, outgoing, lowlevel.create_initialization_options())


class _Output:
    """Writes from the event loop, where the SDK's own file would go to a thread twice a reply."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send

    async def write(self, line: str) -> None:
        self._send(line)

    async def flush(self) -> None:
        """Do nothing, since `send` keeps no buffer."""


async def _read_in_thread(pipes: ClientPipes) -> AsyncIterator[str]:
    """Yield the client's messages, with their invalid characters marked.

    The thread reads on while a reply is being written, so a client that sends many requests before
    it reads any reply cannot deadlock with us.
    """
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        try:
            for message in pipes.read_messages():
                loop.call_soon_threadsafe(lines.put_nowait, mark_invalid(message))
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line


def _describe_wrong_arguments(error: ValidationError) -> InvalidRequest:
    """Return a refusal that says what is wrong with each argument, without quoting its value."""
    reasons = {_name_argument(detail["loc"]): detail["msg"].lower() for detail in error.errors()}
    listed = "; ".join(f"{argument}: {reason}" for argument, reason in reasons.items())
    return InvalidRequest(f"Correct the arguments and call again ({listed}).")


def _name_argument(location: tuple[int | str, ...]) -> str:
    """Return `argument` or `argument.field` for a pydantic error's location.

    The other parts of a location name the members of a union.
    """
    field = str(location[-1])
    is_field = len(location) > 1 and field.isidentifier() and field not in ("str", "int")
    return f"{location[0]}.{field[:40]}" if is_field else str(location[0])


def _list_parameters(tool: Tool) -> dict[str, inspect.Parameter]:
    """Return the parameters that a client fills in, which are all but the SDK's context."""
    declared = inspect.signature(tool.call).parameters
    return {
        name: parameter
        for name, parameter in declared.items()
        if parameter.annotation is not Context
    }


def _wrap_tool(
    tool: Tool, loaded: LoadedToolset, in_thread: RunInThread
) -> Callable[..., Awaitable[CallToolResult | InputRequiredResult]]:
    """Return what the SDK calls: it runs the tool in a thread, and encodes a result or refusal."""
    name = tool.call.__name__
    effect = OPERATIONS[tool.operation].effect

    @wraps(tool.call)
    async def reply(**arguments: Any) -> CallToolResult | InputRequiredResult:
        try:
            result = await in_thread(effect, partial(tool.call, **arguments))
            is_question = isinstance(result, InputRequiredResult)
            return result if is_question else loaded.answer(name, result)
        except BrainError as refusal:
            return loaded.refusal(name, refusal)

    # No output schema: it would cost every conversation tokens, and only repeat the reply.
    declared = inspect.signature(tool.call)
    reply.__signature__ = declared.replace(  # type: ignore[attr-defined]
        parameters=[shorten_schema(parameter) for parameter in declared.parameters.values()],
        return_annotation=CallToolResult,
    )
    reply.__doc__ = " ".join((tool.call.__doc__ or "").split())
    return reply


def mark_invalid(message: bytes) -> str:
    """Decode a JSON message, with the marker for each lone surrogate or byte that is not UTF-8.

    The SDK answers such a message with a bare "Parse error", which a model cannot act on. With the
    marker, the call gets as far as `refuse_marked`, which names the cause.
    """
    decoded = message.decode(errors="surrogateescape")
    return _SURROGATES.sub(lambda match: _MARKER if match["lone"] else match[0], decoded)


def refuse_marked(arguments: Json) -> None:
    """Refuse a call if `mark_invalid` replaced anything in its arguments."""
    for name, value in arguments.items():
        if _MARKER in json.dumps([name, value], ensure_ascii=False):
            raise InvalidRequest(
                f"The argument {quote_start(name)} is not valid Unicode: it holds a lone "
                "surrogate, such as half an emoji, or bytes that are not UTF-8. "
                "Send whole characters."
            )
