"""The tool that reads past conversations, hand-offs and commits."""

from brainconnect.features.history import lines
from brainconnect.features.history.operations import DEFAULT_LIMIT
from brainconnect.mcp.caller import GetCaller, Json
from brainconnect.mcp.declaration import READS, Ref, Scopes, Tool


def build_history_tool(caller: GetCaller) -> Tool:
    """Return `brain_history`."""

    def brain_history(
        query: str = "",
        since: str = "",
        until: str = "",
        open: Ref = "",
        limit: int = DEFAULT_LIMIT,
        scopes: Scopes = None,
    ) -> Json:
        """Past conversations and commits, by time, file, symbol or error. open: an id."""
        brain = caller().brain
        if open:
            opened = brain.history_turns(open)
            reply: Json = {"note": opened.note, "turns": list(map(lines.format_turn, opened.turns))}
            extras: Json = {"earlier": opened.earlier, "later": opened.later}
        else:
            found = brain.history(
                query, since=since or None, until=until or None, limit=limit, scopes=scopes
            )
            reply = {"note": found.note, "items": list(map(lines.format_item, found.items))}
            extras = {
                "range": lines.format_range(found),
                "more": lines.describe_more(found),
                "warnings": list(found.warnings),
            }
        return reply | {name: value for name, value in extras.items() if value}

    return Tool(brain_history, "history", "History", READS, also=("history_turns",))
