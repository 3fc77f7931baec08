"""MCP over HTTP, through the Python and the TypeScript SDK's clients."""

import asyncio
import json
import shutil
import subprocess

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import ROOT, SIXTY, SQLITE, THIRTY, require, store
from support.servers import ServeCommand, ServerThread

pytestmark = pytest.mark.anyio

READING = {"brain_recall", "brain_history", "brain_graph"}
WRITING = {"brain_capture", "brain_feedback", "brain_lane"}
DECIDING = {"brain_pending", "brain_promote", "brain_reject"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
TYPESCRIPT = ROOT / "tests" / "mcp" / "typescript"


@pytest.fixture
def server(brain):
    with ServerThread() as started:
        yield started


def connect(url, token=None, mode="auto", **headers):
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    http = httpx2.AsyncClient(headers=headers, trust_env=False)
    return Client(streamable_http_client(url, http_client=http), mode=mode)


async def call(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_role_is_offered_its_own_tools_and_refused_the_rest(brain, server, mode):
    offered = {
        "readonly": READING,
        "contributor": WRITING,
        "agent": READING | WRITING,
        "reviewer": READING | WRITING | DECIDING,
    }
    brain.capture(THIRTY)
    for role, tools in offered.items():
        async with connect(
            f"{server.url}/mcp", brain.create_token(role, role).token, mode
        ) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == tools
            reply = await call(client, "brain_promote", candidate_id=1)
        assert reply.get("code") == (None if role == "reviewer" else "forbidden")
    assert brain.claim(1).promoted_by == "reviewer"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_callers_at_the_same_moment_each_act_as_their_own_token(brain, server, mode):
    async def work(name):
        token = brain.create_token(name, "agent", scopes=f"repo:{name}").token
        async with connect(
            f"{server.url}/mcp", token, mode, **{"BrainConnect-Scope": f"repo:{name}"}
        ) as client:
            await asyncio.gather(
                *(call(client, "brain_capture", text=f"{name} holds room r{n}.") for n in range(5))
            )
            pack = await call(client, "brain_recall", query="room", include_pending=True)
        return {item["text"].split()[0] for item in pack["items"]}

    names = ("ann", "bob", "cy")
    assert await asyncio.gather(*map(work, names)) == [{name} for name in names]
    landed = {(one.author, one.scope, one.text.split()[0]) for one in brain.pending()}
    assert landed == {(name, f"repo:{name}", name) for name in names}


@SQLITE
@pytest.mark.parametrize("ending", ["", "/", "/Laptop", "/Laptop/"])
async def test_a_token_in_the_url_works_and_a_name_there_is_only_credit(brain, server, ending):
    store(brain, THIRTY)
    async with connect(
        f"{server.url}/mcp/{brain.create_token('bot', 'agent').token}{ending}"
    ) as client:
        await call(client, "brain_capture", text="Builds use make.")
        assert (await call(client, "brain_recall", query="timeout"))["items"][0]["trusted"]
    [proposal] = brain.pending()
    assert (proposal.author, proposal.proposed_by) == ("bot", "laptop" if ending[1:] else "mcp")


@SQLITE
def test_a_wrong_url_token_looks_like_no_route_and_a_wrong_bearer_gets_401(brain, server):
    assert server.post("/mcp/guess/", **PING).status_code == 404
    good, dead = (brain.create_token(name, "agent").token for name in ("good", "dead"))
    brain.revoke_token("dead")
    nowhere = server.post("/nowhere", **PING)
    for path in ("/mcp/guess/", f"/mcp/{dead}/name/", "/mcp/%00/", "/mcp/%20/"):
        response = server.post(path, good, **PING)
        assert (response.status_code, response.text) == (404, nowhere.text)
    for token in (None, dead):
        response = server.post("/mcp", token, **PING)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert [server.request(m, f"/mcp/{good}/").status_code for m in ("GET", "DELETE")] == [405] * 2
    told = server.post(f"/mcp/{good}/", jsonrpc="2.0", method="notifications/initialized")
    assert told.status_code == 202


def test_the_typescript_client_works_against_two_workers(brain):
    is_there = shutil.which("node") and (ROOT / "node_modules").exists()
    require(is_there, "needs Node.js and the TypeScript SDK: run `make node_modules`")
    store(brain, THIRTY)
    token = brain.create_token("bot", "agent").token
    with ServeCommand("--workers", "2") as server:

        def run(*arguments):
            command = ["node", TYPESCRIPT / "client.mjs", SIXTY, *arguments]
            return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

        for seen in (run(f"{server.url}/mcp", token), run(f"{server.url}/mcp/{token}/ts/")):
            assert set(seen["tools"]) == READING | WRITING
            assert seen["captured"]["candidate_id"] == "candidate_2"
            assert [(one["text"], one["challenged"]) for one in seen["recalled"]["items"]] == [
                (THIRTY, True)
            ]
            assert seen["promoted"]["code"] == "forbidden"
        assert run(f"{server.url}/mcp/wrong/") == {"status": 404}
