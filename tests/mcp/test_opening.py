"""`mcp serve` answers a client's opening requests before the MCP SDK has been imported."""

import json
import os
import subprocess

import pytest
from support import COMMAND, SQLITE, THIRTY, store, write
from support.mcp_clients import HELLO, reply_in

from brainconnect.mcp.openings import CAPABILITIES_KEY, VERSION_KEY, Opening

pytestmark = SQLITE
ENVELOPE = {"_meta": {VERSION_KEY: "2026-07-28", CAPABILITIES_KEY: {}}}
ERAS = [("initialize", HELLO, {}), ("server/discover", ENVELOPE, ENVELOPE)]


def exchange(requests, *flags, **environment):
    """Send all the requests at once, and return as many replies, which must be the only ones."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [*COMMAND, "mcp", "serve", *flags]
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as server:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
        replies = [json.loads(server.stdout.readline()) for _ in requests]
        server.stdin.close()
        assert server.stdout.read() == ""
    return sorted(replies, key=lambda reply: reply["id"])


@pytest.mark.parametrize(("method", "hello", "params"), ERAS)
def test_the_tools_are_listed_while_the_sdk_has_not_loaded(tmp_path, method, hello, params):
    # This stands in for an import that lasts until the client has gone.
    slow_import = (
        "import threading\n"
        "[thread.join() for thread in threading.enumerate() if thread.daemon]\n"
        "raise SystemExit(0)"
    )
    write("slow/mcp.py", slow_import)
    requests = [(method, hello), ("tools/list", params)]
    greeting, listing = exchange(requests, PYTHONPATH=str(tmp_path / "slow"))
    assert "brain_recall" in greeting["result"]["instructions"]
    assert "brain_capture" in [tool["name"] for tool in listing["result"]["tools"]]


@pytest.mark.parametrize(("method", "hello", "params"), ERAS)
def test_the_sdk_carries_on_and_lists_the_same_tools(brain, method, hello, params):
    store(brain, THIRTY)
    recall = params | {"name": "brain_recall", "arguments": {"query": "timeout"}}
    listing = ("tools/list", params)
    requests = [(method, hello), listing, ("tools/call", recall), listing]
    _, early, recalled, late = exchange(requests, "--read-only")
    assert reply_in(recalled["result"])["items"][0]["text"] == THIRTY
    assert early["result"] == late["result"]
    assert "brain_capture" not in json.dumps([tool["name"] for tool in early["result"]["tools"]])


@pytest.mark.parametrize(
    "requests",
    [
        [("tools/list", {})],
        [("initialize", HELLO | {"protocolVersion": "1999-01-01"})],
        [("initialize", {"protocolVersion": "2025-06-18"})],
        [("server/discover", {"_meta": {VERSION_KEY: "2026-07-28"}})],
        [("server/discover", {"_meta": []})],
        [("initialize", HELLO), ("tools/list", {"cursor": "2"})],
        [("initialize", HELLO), ("tools/list", ENVELOPE)],
        [("server/discover", ENVELOPE), ("tools/list", {})],
        [("server/discover", ENVELOPE), ("initialize", HELLO)],
    ],
)
def test_an_unusual_request_is_left_to_the_sdk(requests):
    opening = Opening("brainconnect", "agent")
    *usual, unusual = [opening.find_result(*request) for request in requests]
    assert all(usual)
    assert unusual is None
