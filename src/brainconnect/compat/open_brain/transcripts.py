"""What was said: a conversation's raw turns, and the words behind a lane's event."""

from collections import Counter
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.decomposition import split_text
from brainconnect.compat.open_brain.lanes import encode_events
from brainconnect.compat.open_brain.rows import Namespace
from brainconnect.compat.toolset import Id, ToolTable, get_client_name, get_lookup_client
from brainconnect.core.model import limits, times
from brainconnect.core.model.entry import THREAD_PREFIX
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.text import parse_choice
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_ROLES = ("user", "assistant", "tool")
# So many characters fit in an entry, even if each takes four bytes.
_PART_CHARACTERS = limits.ENTRY_BYTES // 4

TOOLS = ToolTable()


# An item of `ingest_raw_turn`. Its further fields, such as `git_branch`, are kept as metadata.
class RawTurn(BaseModel):
    model_config = ConfigDict(extra="allow")

    turn_uuid: Annotated[str, Field(min_length=1, max_length=200)]
    turn_index: int
    role: Annotated[str, describe_choices(_ROLES)]
    content: str
    session_ref: Annotated[str, Field(max_length=500)] | None = None
    occurred_at: str | None = None


@TOOLS.add("capture")
def ingest_raw_turn(
    caller: Caller,
    turns: Annotated[list[RawTurn], Field(min_length=1, max_length=100)],
    namespace: Namespace = "",
) -> Json:
    """Keep turns of a conversation word for word, each once. They are yours, and unreviewed."""
    own = rows.require_own_namespace(caller, namespace)
    for turn in turns:
        parse_choice(turn.role, "role", _ROLES)
        times.parse(turn.occurred_at, "occurred_at")
    counts = Counter(dict.fromkeys(("ingested", "duplicates", "filtered", "quarantined"), 0))
    for turn in turns:
        receipts = [
            caller.brain.capture(
                part,
                kind="episode",
                external_id=f"{turn.turn_uuid}#{number}",
                thread=f"turns:{turn.session_ref}" if turn.session_ref else None,
                at=turn.occurred_at,
                metadata=turn.model_dump(exclude={"content"}, exclude_none=True),
                origin=get_client_name(caller),
                own_copy=True,
            )
            for number, part in enumerate(
                split_text(strip_private(turn.content), _PART_CHARACTERS, overlap=0)
            )
        ]
        if not receipts:
            counts["filtered"] += 1
        elif all(receipt.repeat for receipt in receipts):
            counts["duplicates"] += 1
        else:
            counts["ingested"] += 1
        counts["quarantined"] += any(receipt.quarantined for receipt in receipts)
    return {**counts, "namespace": own}


@TOOLS.add("lane", "entries")
def citation_recall(
    caller: Caller,
    event_id: Id,
    context_limit: Annotated[int, Field(ge=0, le=10)] = 2,
    max_transcript_chars: Annotated[int, Field(ge=100, le=50_000)] = 2_000,
    namespace: Namespace = "",
) -> Json:
    """Get the transcript that an event in one of your lanes cites, and those around it."""
    own = rows.require_own_namespace(caller, namespace)
    entry = rows.find_in_table(caller, "session_events", event_id, own, follow=False)
    events = []
    if entry.thread and entry.thread.startswith(THREAD_PREFIX):
        lane = caller.brain.lane(
            entry.thread.removeprefix(THREAD_PREFIX),
            scope=entry.scope,
            limit=limits.RESULTS,
            client=get_lookup_client(caller),
        )
        events = encode_events(lane)[::-1]
    event = next((event for event in events if event["id"] == entry.id), None)
    if event is None:
        raise NotFound(
            f"{entry.id} is not among the latest {limits.RESULTS:,} events of a lane of yours; "
            "give an event_id that append_session_event returned."
        )
    cited = event["transcript_ref"]
    quotes = [
        _encode_quote(other, max_transcript_chars)
        for other in events
        if other is event or (cited and other["transcript_ref"] == cited and other["transcript"])
    ]
    position = [quote["event_id"] for quote in quotes].index(entry.id)
    first = max(position - context_limit, 0)
    end = position + 1 + context_limit
    is_cut = any(quote["transcript_truncated"] for quote in quotes[first:end])
    return {
        "event_id": entry.id,
        "trusted": entry.trusted,
        "fact": entry.text,
        "citation": quotes[position] | {"status": "stored" if cited else "source_not_stored"},
        "context": {
            "before": quotes[first:position],
            "after": quotes[position + 1 : end],
            "expandable": is_cut or first > 0 or end < len(quotes),
        },
    }


def _encode_quote(event: Json, max_characters: int) -> Json:
    transcript = str(event["transcript"] or "")
    return {
        "event_id": event["id"],
        "conversation_ref": event["transcript_ref"],
        "speaker": event["source"] or event["created_by"],
        "date": event["occurred_at"],
        "transcript": transcript[:max_characters] or None,
        "transcript_length": len(transcript),
        "transcript_truncated": len(transcript) > max_characters,
    }
