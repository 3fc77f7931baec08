"""Starts a configured server as a client would, and calls a tool over MCP."""

import os
import re
import secrets
import tempfile
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from brainconnect.core.model.errors import BackendError
from brainconnect.features.setup.client_file import Table
from brainconnect.features.setup.records import RoundTrip

_TOOL = "brain_search"
_PATIENCE_SECONDS = 60
_REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)\}")


def round_trip(entry: Table, project: Path, exported: dict[str, str]) -> RoundTrip:
    """`exported` is what the entry may take from the client's environment."""
    variables = {**os.environ, **exported, "workspaceFolder": str(project)}

    def expanded(value: object) -> str:
        return _REFERENCE.sub(lambda found: variables.get(found[1], found[0]), str(value))

    environment = {name: variables[name] for name in entry.get("env_vars", ()) if name in exported}
    environment |= {name: expanded(value) for name, value in entry.get("env", {}).items()}
    if Path(entry["command"]).is_absolute() and os.name == "posix":
        # As bare as a desktop application's.
        environment.setdefault("PATH", os.defpath)
    server = StdioServerParameters(
        command=entry["command"],
        args=list(map(expanded, entry["args"])),
        env=environment,
        cwd=expanded(entry.get("cwd", project)),
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            tools, reply = anyio.run(_call, server, log)
        except Exception as error:
            log.seek(0)
            said = [line for line in log.read().splitlines() if line.startswith("error: ")]
            cause = error.strerror if isinstance(error, OSError) else None
            raise BackendError(
                said[-1].removeprefix("error: ")
                if said
                else f"`{entry['command']}` did not answer ({cause or 'no reply'}); "
                "run it with `mcp serve` to see why."
            ) from error
    if "error" in reply:
        raise BackendError(reply["error"])
    return RoundTrip(tool=_TOOL, tools=tools)


async def _call(server: StdioServerParameters, log: Any) -> tuple[int, Table]:
    with anyio.fail_after(_PATIENCE_SECONDS):
        async with Client(stdio_client(server, errlog=log), mode="legacy") as client:
            listed = await client.list_tools()
            # A word that no entry has, so that no entry counts as recalled.
            result = await client.call_tool(_TOOL, {"terms": f"setup{secrets.token_hex(6)}"})
    return len(listed.tools), result.structured_content or {"error": f"{_TOOL} failed."}
