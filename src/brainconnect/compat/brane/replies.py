"""brane's envelope, and its limit on a reply's size."""

import json
from collections.abc import Iterator
from typing import Any

from brainconnect.core.config import aliases
from brainconnect.core.model.display import take_start_bytes
from brainconnect.core.model.errors import BrainError
from brainconnect.mcp.caller import Json

_DEFAULT_LIMIT_BYTES = 65_536
_CUT_NOTICE = f"\n[Cut to fit {aliases.MAX_RESPONSE_BYTES}; ask for less.]"


def wrap_result(result: Any) -> Json:
    return {"status": "success", "result": result, "errors": None}


def wrap_refusal(error: BrainError) -> Json:
    errors = {"request": [{"code": error.code, "message": str(error)}]}
    return {"status": "error", "result": None, "errors": errors}


def read_size_limit() -> int:
    return aliases.read_limit(aliases.MAX_RESPONSE_BYTES) or _DEFAULT_LIMIT_BYTES


def fit_to_limit(payload: str | Json) -> str | Json:
    """Prose loses its end, after the labels. JSON loses whole items, and so stays JSON."""
    most = read_size_limit()
    if isinstance(payload, str):
        if len(payload.encode()) <= most:
            return payload
        return take_start_bytes(payload, most - len(_CUT_NOTICE)) + _CUT_NOTICE
    reply: Json = json.loads(json.dumps(wrap_result(payload)))
    while _measure_bytes(reply) > most and (
        longest := max(_find_trimmable_lists(reply), key=_measure_bytes, default=None)
    ):
        del longest[len(longest) * 3 // 4 :]
        reply["truncated"] = True
    return reply


def _measure_bytes(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def _find_trimmable_lists(value: Any) -> Iterator[list[Any]]:
    """The innermost that hold several items, so that every rule keeps its verdict."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    found = [one for item in inner for one in _find_trimmable_lists(item)]
    yield from found
    if (
        isinstance(value, list)
        and value
        and 2 * sum(map(_measure_bytes, found)) < _measure_bytes(value)
    ):
        yield value
