"""`brain_learn`. Only a server on the client's own machine has the files to read."""

from typing import Annotated

from pydantic import Field

from brainconnect.core.model.serialization import to_json
from brainconnect.mcp.caller import CallerOf, Json
from brainconnect.mcp.calling import ADDS
from brainconnect.mcp.replies import Tool

_REMARKS = 10


def learn_tool(caller: CallerOf) -> Tool:
    def brain_learn(path: Annotated[str, Field(description="Within the project.")] = "") -> Json:
        """Parse this project's changed source files, for brain_graph. Call it after code edits."""
        learned = caller().brain.learn(path or ".")
        counts = {name: len(getattr(learned, name)) for name in ("new", "modified", "deleted")}
        return {**to_json(learned), **counts, "remarks": to_json(learned.remarks[:_REMARKS])}

    return Tool(brain_learn, "learn", "Learn the code", ADDS)
