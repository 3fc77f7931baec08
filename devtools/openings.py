"""Records what the real MCP server answers to a client's opening requests, in every mode."""

import hashlib
import json
from itertools import product

import anyio
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, SUPPORTED_PROTOCOL_VERSIONS

from brainconnect.compat.registry import load_toolset
from brainconnect.core.model.actor import TOOLSETS
from brainconnect.mcp.openings import CAPABILITIES_KEY, VERSION_KEY, make_key
from brainconnect.mcp.server import build_stdio_server, exchange_messages

# Those that `mcp serve` can run with.
_ROLES = ("agent", "readonly", "reviewer")


def render_openings() -> str:
    """Return `openings.json`. Each tool stands there once, and the results name it."""
    tools, results = {}, {}
    for toolset, role in product(TOOLSETS, _ROLES):
        # Listing tools needs no ledger, and no setting.
        server = build_stdio_server(None, None, role, toolset, load_toolset, recall_k=1)
        for version in SUPPORTED_PROTOCOL_VERSIONS:
            by_handshake = version in HANDSHAKE_PROTOCOL_VERSIONS
            requests = _make_requests(version, by_handshake)
            for method, result in anyio.run(_ask, server, requests).items():
                if "tools" in result:
                    listed = {_name_tool(tool): tool for tool in result["tools"]}
                    tools |= listed
                    result["tools"] = list(listed)
                results[make_key(toolset, role, version, by_handshake, method)] = result
    return f'{{\n"tools": {_one_a_line(tools)},\n"results": {_one_a_line(results)}\n}}\n'


def _make_requests(version: str, by_handshake: bool) -> dict[str, dict]:
    if by_handshake:
        client = {"name": "recorder", "version": "1"}
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        return {"initialize": hello, "tools/list": {}}
    params = {"_meta": {VERSION_KEY: version, CAPABILITIES_KEY: {}}}
    return {"server/discover": params, "tools/list": params}


async def _ask(server, requests: dict[str, dict]) -> dict[str, dict]:
    """Send each request in turn over one connection, and return the results by method."""
    results = {}
    answered = anyio.Semaphore(0)

    async def lines():
        for method, params in requests.items():
            yield json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
            await answered.acquire()
            if method == "initialize":
                yield '{"jsonrpc": "2.0", "method": "notifications/initialized"}'

    def receive(line: str) -> None:
        reply = json.loads(line)
        results[reply["id"]] = reply["result"]
        answered.release()

    await exchange_messages(server, lines(), receive)
    return results


def _name_tool(tool: dict) -> str:
    """Toolsets and protocol versions may each have their own tool under one name."""
    return f"{tool['name']} {hashlib.sha256(json.dumps(tool).encode()).hexdigest()[:4]}"


def _one_a_line(table: dict) -> str:
    rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    return "{\n" + ",\n".join(rows) + "\n}"
