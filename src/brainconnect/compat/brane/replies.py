"""brane's envelope, and its limit on a reply's size."""

import json
from typing import Any

from brainconnect.core.config import aliases
from brainconnect.core.model.display import take_start_bytes
from brainconnect.core.model.errors import BrainError
from brainconnect.mcp.caller import Json

_DEFAULT_LIMIT_BYTES = 65_536
_CUT_NOTICE = f"\n[Cut to fit {aliases.MAX_RESPONSE_BYTES}; ask for less.]"


def wrap_result(result: Any) -> Json:
    """Return a result in brane's envelope."""
    return {"status": "success", "result": result, "errors": None}


def wrap_refusal(error: BrainError) -> Json:
    """Return a refusal in brane's envelope."""
    errors = {"request": [{"code": error.code, "message": str(error)}]}
    return {"status": "error", "result": None, "errors": errors}


def read_size_limit() -> int:
    """Return the most bytes that a tool's reply may have, and refuse an invalid setting."""
    return aliases.read_limit(aliases.MAX_RESPONSE_BYTES) or _DEFAULT_LIMIT_BYTES


def fit_to_limit(payload: str | Json) -> str | Json:
    """Return a tool's reply within the size limit, with JSON in its envelope.

    Prose loses its end, which is safe because each trust label comes before its text. JSON loses
    whole items from its longest lists, and so stays JSON.
    """
    limit = read_size_limit()
    if isinstance(payload, str):
        if len(payload.encode()) <= limit:
            return payload
        return take_start_bytes(payload, limit - len(_CUT_NOTICE)) + _CUT_NOTICE
    # The round trip makes a copy in which every sequence is a list that can be cut.
    reply: Json = json.loads(json.dumps(wrap_result(payload)))
    while _measure_bytes(reply) > limit:
        longest = max(_find_trimmable_lists(reply), key=_measure_bytes, default=None)
        if longest is None:
            break
        del longest[len(longest) * 3 // 4 :]
        reply["truncated"] = True
    return reply


def _measure_bytes(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def _find_trimmable_lists(value: Any) -> list[list[Any]]:
    """Return the lists, at any depth, that may be cut.

    A list that consists mostly of such lists is left whole. So in a report of `verify`, each rule
    loses some of its violations, and every rule keeps its verdict.
    """
    if isinstance(value, dict):
        children = list(value.values())
    elif isinstance(value, list):
        children = value
    else:
        return []
    lists = [inner for child in children for inner in _find_trimmable_lists(child)]
    if isinstance(value, list) and value:
        inner_bytes = sum(map(_measure_bytes, lists))
        if 2 * inner_bytes < _measure_bytes(value):
            lists.append(value)
    return lists
