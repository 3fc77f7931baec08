"""The pipes to a client that has started `mcp serve`. This module needs no MCP SDK."""

import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brainconnect.mcp.openings import Opening

# The SDK must see the opening requests too, since they set up its session. They get ids that start
# like this, by which its replies to them are left out.
_ANSWERED = "brainconnect:answered:"


class ClientPipes:
    """Takes over standard input and output, and starts to answer the opening requests."""

    def __init__(self, opening: Opening) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        # A child process, such as git, must not read the client's messages, or write among ours.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._read_early: list[bytes] = []
        self._opener = threading.Thread(target=self._answer_early, args=(opening,), daemon=True)
        self._opener.start()

    def read_messages(self) -> Iterator[bytes]:
        """Yield every message from the first one on, until the client disconnects."""
        self._opener.join()
        yield from self._read_early
        yield from self._input

    def send(self, message: str) -> None:
        """Send a line of the SDK's, unless it answers a request that has had its answer."""
        if _ANSWERED in message and str(json.loads(message).get("id")).startswith(_ANSWERED):
            return
        self._output.write(message.encode())
        self._output.flush()

    def _answer_early(self, opening: Opening) -> None:
        """Answer requests from the recording, up to the first message that it does not cover."""
        for number, line in enumerate(self._input):
            message = _parse(line)
            if result := _find_result(opening, message):
                reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
                self.send(json.dumps(reply) + "\n")
                line = json.dumps(message | {"id": f"{_ANSWERED}{number}"}).encode()
            self._read_early.append(line)
            if not result and message.get("method") != "notifications/initialized":
                return


def _find_result(opening: Opening, message: dict[str, Any]) -> dict[str, Any] | None:
    params = message.get("params") or {}
    is_request = message.get("jsonrpc") == "2.0" and type(message.get("id")) in (int, str)
    if is_request and isinstance(params, dict):
        return opening.find_result(str(message.get("method")), params)
    return None


def _parse(line: bytes) -> dict[str, Any]:
    """Return a line's JSON object, or an empty one. The SDK says what is wrong with the line."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}
