"""The toolset of `mcp serve --write-only`."""

from dataclasses import replace

from brainconnect.core.model.actor import Toolset
from brainconnect.mcp.caller import GetCaller
from brainconnect.mcp.toolsets import LoadedToolset, load_own_toolset

_INSTRUCTIONS = "A memory that people review. Propose what you learn with brain_capture."


def load_capture_only(
    toolset: Toolset, caller: GetCaller, recall_k: int, *, with_files: bool
) -> LoadedToolset:
    """Return `brain_capture` alone.

    The role would also allow lanes. Over stdio those are the user's own, and starting one reads it.
    """
    loaded = load_own_toolset(caller, recall_k, with_files=False, lists_all=False)
    tools = [tool for tool in loaded.tools if tool.operation == "capture"]
    return replace(loaded, instructions=_INSTRUCTIONS, tools=tools, prompts=())
