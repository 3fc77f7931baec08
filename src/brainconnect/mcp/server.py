"""The MCP server, and running it over standard input and output."""

import inspect
import os
import sys
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import Any, NoReturn

from anyio import to_thread, wrap_file
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult
from mcp.types import Prompt as ListedPrompt
from mcp.types import Tool as Listed
from pydantic import ValidationError

from brainconnect import __version__
from brainconnect.brain import Brain
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.actor import ROLES, Permission, Role, Toolset
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.session import set_interface
from brainconnect.mcp.arguments import read_arguments, shorten_schema
from brainconnect.mcp.caller import Caller, GetCaller
from brainconnect.mcp.declaration import Tool
from brainconnect.mcp.toolsets import LoadedToolset, ToolsetLoader
from brainconnect.mcp.unicode import MarkedInput, refuse_marked

# Runs work in a thread of those kept for operations with this effect.
RunInThread = Callable[[str, Callable[[], Any]], Awaitable[Any]]


class _Server(MCPServer):
    """Takes arguments as models tend to send them, and refuses the rest as the API would."""

    offering: LoadedToolset
    offers: Callable[[str], bool]
    # By the tool's name, and then the argument's.
    parameters: dict[str, dict[str, inspect.Parameter]]

    async def run_stdio_async(self) -> None:
        server = self._lowlevel_server
        async with stdio_server(stdin=wrap_file(MarkedInput())) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def list_tools(self) -> list[Listed]:
        # Hiding a tool only saves the agent a refusal: the API checks the role on every call.
        return [tool for tool in await super().list_tools() if self.offers(tool.name)]

    async def list_prompts(self) -> list[ListedPrompt]:
        return [prompt for prompt in await super().list_prompts() if self.offers(prompt.name)]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        result = await self._call(name, arguments, context)
        # The client has no schema for a tool that it was not offered.
        return result if self.offers(name) else result.model_copy(update={"is_error": True})

    async def _call(self, name: str, arguments: dict[str, Any], context: Any) -> Any:
        try:
            if name in self.parameters:
                refuse_marked(arguments)
                arguments = read_arguments(name, self.parameters[name], arguments)
            return await super().call_tool(name, arguments, context)
        except InvalidRequest as refusal:
            return self.offering.refusal(name, refusal)
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError) or isinstance(
                error, UnexpectedToolError
            ):
                raise
            wrong = {
                _name_argument(one["loc"]): one["msg"].lower() for one in error.__cause__.errors()
            }
            told = "; ".join(f"{argument}: {why}" for argument, why in wrong.items())
            mistake = InvalidRequest(f"Correct the arguments and call again ({told}).")
            return self.offering.refusal(name, mistake)


def _name_argument(location: tuple[int | str, ...]) -> str:
    """The argument, and the field if it is an object. The other parts name types."""
    field = str(location[-1])
    is_field = len(location) > 1 and field.isidentifier() and field not in ("str", "int")
    return f"{location[0]}.{field[:40]}" if is_field else str(location[0])


async def _run_in_any_thread(_effect: str, work: Callable[[], Any]) -> Any:
    return await to_thread.run_sync(work)


def build_server(
    caller: GetCaller, offered: LoadedToolset, in_thread: RunInThread = _run_in_any_thread
) -> MCPServer:
    server = _Server(
        "brainconnect",
        version=__version__,
        instructions=offered.instructions,
        log_level="DEBUG" if os.environ.get("BRAINCONNECT_DEBUG") else "WARNING",
    )
    needs: dict[str, set[Permission]] = {}
    for tool in offered.tools:
        operations = (tool.operation, *tool.also)
        needs[tool.call.__name__] = {OPERATIONS[name].permission for name in operations}
        reply = _wrap_tool(tool, offered, in_thread)
        server.add_tool(reply, title=tool.title, annotations=tool.annotations)
    for prompt in offered.prompts:
        needs[prompt.name] = {prompt.permission}
        server.prompt(prompt.name, title=prompt.title)(prompt.write)
    server.offering = offered
    server.parameters = {tool.call.__name__: _list_parameters(tool) for tool in offered.tools}
    server.offers = lambda name: all(map(caller().may, needs[name]))
    return server


def _list_parameters(tool: Tool) -> dict[str, inspect.Parameter]:
    """The arguments that a client gives, which the SDK's context is not."""
    declared = inspect.signature(tool.call).parameters
    return {name: one for name, one in declared.items() if one.annotation is not Context}


def _wrap_tool(
    tool: Tool, offered: LoadedToolset, in_thread: RunInThread
) -> Callable[..., Awaitable[CallToolResult]]:
    """A refusal is a result too."""
    name, effect = tool.call.__name__, OPERATIONS[tool.operation].effect

    @wraps(tool.call)
    async def reply(**arguments: Any) -> CallToolResult:
        try:
            return offered.answer(name, await in_thread(effect, partial(tool.call, **arguments)))
        except BrainError as refusal:
            return offered.refusal(name, refusal)

    # No output schema: it would cost every conversation tokens, and only repeat the reply.
    declared = inspect.signature(tool.call)
    reply.__signature__ = declared.replace(  # type: ignore[attr-defined]
        parameters=[shorten_schema(one) for one in declared.parameters.values()],
        return_annotation=CallToolResult,
    )
    reply.__doc__ = " ".join((tool.call.__doc__ or "").split())
    return reply


def serve_stdio(
    settings: Settings, role: Role, toolset: Toolset, load_toolset: ToolsetLoader
) -> NoReturn:
    """Serve one toolset until the client disconnects, and then end the process."""
    brain = set_interface("mcp", Brain(settings.home, role=role))
    caller = Caller(brain, ROLES[role].__contains__, is_local=True)
    # The three reviewing tools fill the dozen that a model can keep in mind.
    with_files = not caller.may("review")
    offered = load_toolset(toolset, lambda: caller, settings.recall_k, with_files=with_files)
    server = build_server(lambda: caller, offered)
    brain.warm_up(download=True)
    server.run()
    brain.close()
    sys.stderr.flush()
    # The client is gone. Do not wait for a model that is still loading, or unwind around it.
    os._exit(0)
