"""The tool that keeps a line of work for the next agent."""

from collections.abc import Callable
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import Field

from brainconnect.core.model.entry import TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import parse_choice
from brainconnect.features.lanes.records import EVENT_TYPES
from brainconnect.mcp.arguments import EMPTY_CLEARS, describe_choices
from brainconnect.mcp.caller import GetCaller, Json
from brainconnect.mcp.declaration import (
    ADDS,
    Lines,
    Scopes,
    Tool,
    find_client_name,
)

_LANE_ACTIONS = ("list", "start", "show", "note", "scratch", "wrap", "archive")
_LANE_TOKENS = 4_000
# The default of a plain `str` argument. With `str | None`, the SDK would decode a text that
# happens to be JSON.
_NO_TEXT: Any = None


def build_lane_tool(caller: GetCaller) -> Tool:
    """Return `brain_lane`."""

    def brain_lane(
        context: Context,
        action: Annotated[str, describe_choices(_LANE_ACTIONS)],
        lane: str = "",
        text: Annotated[
            str, Field(description="Topic, event, whole scratchpad or summary."), EMPTY_CLEARS
        ] = _NO_TEXT,
        type: Annotated[str, describe_choices(EVENT_TYPES)] = "",
        importance: Annotated[str, describe_choices(TIERS)] = "",
        decisions: Lines = None,
        blockers: Lines = None,
        next_steps: Lines = None,
        done: bool = False,
        scopes: Scopes = None,
    ) -> Json:
        """Keep unreviewed notes on a named line of work, for another session. Start to begin or
        resume, note as you go, wrap before you stop."""
        brain = caller().brain
        action = parse_choice(action, "action", _LANE_ACTIONS)
        if action != "wrap" and (decisions or blockers or next_steps or done):
            raise InvalidRequest("Only wrap takes decisions, blockers, next_steps and done.")
        if action == "list":
            return {"lanes": to_json(brain.lanes(status="any", scopes=scopes))}
        if len(scopes or ()) > 1:
            raise InvalidRequest("A lane is in one scope; name one, or none.")
        if text is _NO_TEXT and action in ("note", "scratch", "wrap"):
            raise InvalidRequest(f"The action {action} needs text; give it and call again.")
        scope = scopes[0] if scopes else None
        client = find_client_name(caller(), context)
        write_options: Json = {"scope": scope, "origin": client}
        calls: dict[str, Callable[[], object]] = {
            "start": lambda: brain.start_lane(
                lane, topic=text or None, budget=_LANE_TOKENS, **write_options
            ),
            "show": lambda: brain.lane(
                lane,
                scope=scope,
                types=type or None,
                importance=importance,
                budget=_LANE_TOKENS,
                client=client,
            ),
            "note": lambda: brain.add_lane_event(
                lane, text, type=type or "action", importance=importance or "warm", **write_options
            ),
            "scratch": lambda: brain.update_lane(lane, scratchpad=text, **write_options),
            "wrap": lambda: brain.wrap_lane(
                lane,
                text,
                decisions=decisions,
                blockers=blockers,
                next_steps=next_steps,
                done=done,
                **write_options,
            ),
            "archive": lambda: brain.update_lane(
                lane, status="archived", create=False, **write_options
            ),
        }
        return {**to_json(calls[action]())}

    return Tool(brain_lane, "add_lane_event", "Lane", ADDS)
