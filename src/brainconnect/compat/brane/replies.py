"""brane's envelope, and its limit on a reply's size."""

import json
from collections.abc import Iterator
from typing import Any

from brainconnect.core.config import aliases
from brainconnect.core.model.display import take_start_bytes
from brainconnect.core.model.errors import BrainError
from brainconnect.mcp.caller import Json

_MOST_BYTES = 65_536
_CUT = f"\n[Cut to fit {aliases.MAX_RESPONSE_BYTES}; ask for less.]"


def envelope(result: Any) -> Json:
    return {"status": "success", "result": result, "errors": None}


def refusal(error: BrainError) -> Json:
    errors = {"request": [{"code": error.code, "message": str(error)}]}
    return {"status": "error", "result": None, "errors": errors}


def most_bytes() -> int:
    return aliases.read_limit(aliases.MAX_RESPONSE_BYTES) or _MOST_BYTES


def fitted(payload: str | Json) -> str | Json:
    """Prose loses its end, after the labels. JSON loses whole items, and so stays JSON."""
    most = most_bytes()
    if isinstance(payload, str):
        if len(payload.encode()) <= most:
            return payload
        return take_start_bytes(payload, most - len(_CUT)) + _CUT
    reply: Json = json.loads(json.dumps(envelope(payload)))
    while _size(reply) > most and (longest := max(_lists(reply), key=_size, default=None)):
        del longest[len(longest) * 3 // 4 :]
        reply["truncated"] = True
    return reply


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def _lists(value: Any) -> Iterator[list[Any]]:
    """The innermost that hold several items, so that every rule keeps its verdict."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    found = [one for item in inner for one in _lists(item)]
    yield from found
    if isinstance(value, list) and value and 2 * sum(map(_size, found)) < _size(value):
        yield value
