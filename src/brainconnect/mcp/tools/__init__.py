"""The `brain_*` tools. They rename arguments and reshape results, and the operations decide.

A tool's docstring is its description, which a model reads in every conversation.
"""

from brainconnect.mcp.caller import GetCaller
from brainconnect.mcp.declaration import Tool
from brainconnect.mcp.tools.code import build_graph_tool
from brainconnect.mcp.tools.history import build_history_tool
from brainconnect.mcp.tools.lanes import build_lane_tool
from brainconnect.mcp.tools.proposing import build_propose_tools
from brainconnect.mcp.tools.reading import build_read_tools
from brainconnect.mcp.tools.reviewing import build_review_tools


def build_tools(caller: GetCaller, recall_k: int) -> list[Tool]:
    """Return every tool but `brain_learn`. `recall_k` is the most that a recall gives unasked."""
    return [
        *build_read_tools(caller, recall_k),
        build_history_tool(caller),
        build_graph_tool(caller),
        *build_propose_tools(caller),
        build_lane_tool(caller),
        *build_review_tools(caller),
    ]
