"""Answers a client's opening requests while the MCP SDK is still being imported.

Codex waits one second for a server's tools, and the import can take all of that. The answers are
the real server's own: `make generate` records them in `openings.json`, and a test fails when that
file is stale.
"""

import json
from pathlib import Path
from typing import Any

from brainconnect.core.model.actor import Role, Toolset

RECORDING = Path(__file__).with_name("openings.json")
# Since 2026-07-28 there is no handshake, and each request has these in its `_meta`.
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"


class Opening:
    """The recorded answers for one connection."""

    def __init__(self, toolset: Toolset, role: Role) -> None:
        recording = json.loads(RECORDING.read_bytes())
        self._tools = recording["tools"]
        self._results = recording["results"]
        self._mode = (toolset, role)
        # The protocol version that the first request chose, and whether by a handshake.
        self._protocol: tuple[str, bool] | None = None

    def find_result(self, method: str, params: dict[str, Any]) -> dict[str, Any] | None:
        """Return the result of a request, or None if it is for the SDK to answer or refuse."""
        protocol = self._read_protocol(method, params)
        if protocol is None or self._protocol not in (None, protocol):
            return None
        result = self._results.get(make_key(*self._mode, *protocol, method))
        if result is None:
            return None
        self._protocol = protocol
        if "tools" in result:
            result = result | {"tools": [self._tools[key] for key in result["tools"]]}
        return dict(result)

    def _read_protocol(self, method: str, params: dict[str, Any]) -> tuple[str, bool] | None:
        """Return the protocol that a request speaks, if it is as plain as the recorded one."""
        if method == "initialize":
            match params:
                case {
                    "protocolVersion": str(version),
                    "capabilities": dict(),
                    "clientInfo": {"name": str(), "version": str()},
                }:
                    return version, True
            return None
        meta = params.get("_meta", {})
        if params.keys() - {"_meta"} or not isinstance(meta, dict):
            return None
        if VERSION_KEY not in meta:
            return self._protocol if self._protocol and self._protocol[1] else None
        is_complete = isinstance(meta.get(CAPABILITIES_KEY), dict)
        return (str(meta[VERSION_KEY]), False) if is_complete else None


def make_key(toolset: Toolset, role: Role, version: str, by_handshake: bool, method: str) -> str:
    """Return the name under which a result is recorded."""
    return f"{toolset} {role} {version}{' handshake' if by_handshake else ''} {method}"
