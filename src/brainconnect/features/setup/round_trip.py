"""Starts a configured server as a client would, and calls a tool over MCP."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from brainconnect.core.model.errors import BackendError
from brainconnect.features.setup.client_file import Table
from brainconnect.features.setup.records import RoundTrip

_TOOL = "brain_recall"
_TIMEOUT_SECONDS = 60
# A variable in an entry, as `${NAME}`, `${env:NAME}` or `{env:NAME}`.
_VARIABLE = re.compile(r"(?:\$?\{env:|\$\{)(\w+)\}")


def run_round_trip(entry: Table, project: Path, exported: dict[str, str]) -> RoundTrip:
    """Start the server of a client's entry and call a tool, or raise `BackendError` with why not.

    `exported` is what the entry may take from the client's environment.
    """
    server = _make_server_parameters(entry, project, exported)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            tool_count, reply = anyio.run(_call_tool, server, log)
        except Exception as error:
            log.seek(0)
            raise BackendError(_explain_failure(entry["command"], error, log.read())) from error
    if "error" in reply:
        raise BackendError(reply["error"])
    return RoundTrip(tool=_TOOL, tools=tool_count)


def _make_server_parameters(
    entry: Table, project: Path, exported: dict[str, str]
) -> StdioServerParameters:
    """Return the entry's command and environment, with its variables filled in as a client does."""
    variables = {**os.environ, **exported, "workspaceFolder": str(project)}

    def expand(value: object) -> str:
        return _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), str(value))

    environment = {name: variables[name] for name in entry.get("env_vars", ()) if name in exported}
    environment |= {name: expand(value) for name, value in entry.get("env", {}).items()}
    if Path(entry["command"]).is_absolute() and os.name == "posix":
        # A desktop application has no more than the system's default PATH.
        environment.setdefault("PATH", os.defpath)
    return StdioServerParameters(
        command=entry["command"],
        args=[expand(argument) for argument in entry["args"]],
        env=environment,
        cwd=expand(entry.get("cwd", project)),
    )


async def _call_tool(server: StdioServerParameters, log: Any) -> tuple[int, Table]:
    """Return how many tools the server offers, and its reply to a recall."""
    with anyio.fail_after(_TIMEOUT_SECONDS):
        async with Client(stdio_client(server, errlog=log), mode="legacy") as client:
            listing = await client.list_tools()
            # An id that no entry has, so that none counts as recalled and no model is waited for.
            result = await client.call_tool(_TOOL, {"query": "claim_0"})
    return len(listing.tools), result.structured_content or {"error": f"{_TOOL} failed."}


def _explain_failure(command: str, error: Exception, log: str) -> str:
    """Return the last error that the server printed, or else what is known of its silence."""
    printed = [line for line in log.splitlines() if line.startswith("error: ")]
    if printed:
        return printed[-1].removeprefix("error: ")
    cause = error.strerror if isinstance(error, OSError) else None
    return (
        f"`{command}` did not answer ({cause or 'no reply'}); run it with `mcp serve` to see why."
    )
