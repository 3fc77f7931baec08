"""Clients of the MCP server over stdio, and in the test's own process."""

import json
import os
import subprocess
from pathlib import Path

from mcp import Client, StdioServerParameters

from brainconnect.compat.registry import load_toolset
from brainconnect.mcp.caller import Caller
from brainconnect.mcp.server import build_server
from support import COMMAND

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "codex", "version": "1"},
}


def connect_over_stdio(*flags, mode="auto", **options):
    """Return the SDK's client of a new `mcp serve` process."""
    arguments = [*COMMAND[1:], "mcp", "serve", *flags]
    return Client(
        StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)),
        mode=mode,
        **options,
    )


async def call_tool(client, tool, **arguments):
    """Return the reply of a call that must succeed, and check that its two forms agree."""
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    reply = json.loads(block.text)
    assert not result.is_error
    assert result.structured_content == reply
    return reply


def connect_in_process(brain):
    """Return the SDK's client of a server that runs in this process."""

    def caller():
        return Caller(brain, lambda _: True)

    return Client(build_server(caller, load_toolset("brainconnect", caller, 8, with_files=False)))


class StdioServer(subprocess.Popen):
    """`mcp serve` with no SDK in between. `printed` keeps every line of its output."""

    def __init__(self, *flags, **environment):
        with Path("stderr.log").open("ab") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            super().__init__(
                [*COMMAND, "mcp", "serve", *flags],
                env=os.environ | environment,
                start_new_session=True,
                **pipes,
            )
        self.printed, self._sent = [], 0
        self.ask("initialize", **HELLO)
        self.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')

    def send(self, method, /, **params):
        """Send a request without waiting for its result."""
        self._sent += 1
        request = {"jsonrpc": "2.0", "id": self._sent, "method": method, "params": params}
        self.stdin.write(json.dumps(request).encode() + b"\n")
        self.stdin.flush()

    def receive(self):
        """Wait for the next result."""
        self.printed.append(json.loads(self.stdout.readline()))
        assert self.printed[-1]["jsonrpc"] == "2.0"
        return self.printed[-1]["result"]

    def ask(self, method, /, **params):
        """Send a request, and return its result."""
        self.send(method, **params)
        return self.receive()

    def call(self, tool, **arguments):
        """Call a tool, and return its reply."""
        return reply_in(self.ask("tools/call", name=tool, arguments=arguments))


def reply_in(result):
    """Return the JSON that a tool's result holds as text."""
    return json.loads(result["content"][0]["text"])
