"""brane's tools and prompts, as an MCP client has them."""

import json
import os
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation
from support import COMMAND, SQLITE, THIRTY, recalled, store, write
from support.repositories import create_checkout
from support.session_logs import append_to_log, user_turn, write_log

from brainconnect import Brain
from brainconnect.compat.registry import load_toolset
from brainconnect.core.model.actor import ROLES
from brainconnect.core.model.tags import guess_tags
from brainconnect.core.operations.session import set_interface
from brainconnect.features.code.lenses.records import client_lens_scope, parse_lens_scope
from brainconnect.mcp.caller import Caller
from brainconnect.mcp.server import build_server

pytestmark = [pytest.mark.anyio, SQLITE]

TOOLS = set(
    """remember recall learn ask reflect relate search ingest_sessions consolidate decay forget
    verify""".split()
)


@pytest.fixture
def window(brain, home):
    """Opens a client of some name on a server in this process."""

    @asynccontextmanager
    async def connect(name="Claude Code"):
        with set_interface("mcp", Brain(home, role="agent")) as agent:
            caller = Caller(agent, ROLES["agent"].__contains__, is_local=True)
            server = build_server(
                lambda: caller, load_toolset("brane", lambda: caller, 8, with_files=True)
            )
            async with Client(server, client_info=Implementation(name=name, version="1")) as client:
                yield client

    return connect


async def call(client, tool, *, is_refused=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    assert result.is_error == is_refused, block.text
    if not block.text.startswith("{"):
        return block.text
    reply = json.loads(block.text)
    assert reply["status"] == ("error" if is_refused else "success")
    return reply["errors"]["request"][0]["message"] if is_refused else reply["result"]


@pytest.mark.slow
async def test_two_windows_of_a_client_share_a_lens_that_no_other_client_sees(brain, window, cli):
    def process(mode):
        words = [*COMMAND[1:], "mcp", "serve", "--toolset", "brane"]
        started = StdioServerParameters(command=COMMAND[0], args=words, env=dict(os.environ))
        return Client(
            started, mode=mode, client_info=Implementation(name="Claude Code", version="1")
        )

    async with process("legacy") as first, process("auto") as second, window("cursor") as other:
        assert {tool.name for tool in (await first.list_tools()).tools} == TOOLS
        await call(first, "remember", observation="The queue drops jobs on restart.")
        await call(second, "remember", observation="The queue is slow on Mondays.")
        for client in (first, second):
            assert (await call(client, "recall", query="queue")).count("[untrusted") == 2
        assert "Nothing is remembered" in await call(other, "recall", query="queue")

    assert recalled(brain, "queue", include_pending=True) == []
    [lens] = brain.lenses()
    assert (lens.name, lens.entries, lens.claim) == ("agent-claude-code", 2, None)
    cli("lens", "use", lens.name)
    assert "Mondays" in cli("recall", "queue", "--include-pending")
    assert brain.create_lens(lens.name).lens.entries == 2


def test_every_client_name_has_a_lens_of_its_own_in_every_repository():
    names = ["Claude Code", "cursor", "編集", "編者", "", "x" * 39 + "a", "x" * 39 + "b", "a/../b"]
    projects = ["global", "repo:x/api", "repo:y/api", "repo:" + "long" * 50, "project:東京"]
    scopes = [client_lens_scope(name, project) for name in names for project in projects]
    assert len(set(scopes)) == len(scopes)
    assert list(map(parse_lens_scope, scopes)) == scopes


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("We DECIDED to avoid Redis.", ["decision", "preference"]),
        ("Turns\nout it runs on port 8080.", ["fact", "lesson"]),
        ("Rolled back, after a race condition.", ["event", "caveat"]),
        ("The debugger was undecided about the port of Oslo.", []),
    ],
)
def test_whole_words_suggest_tags(text, tags):
    assert guess_tags(text) == tags


async def test_episodes_are_filtered_before_the_limit_and_forgotten(brain, window, clock):
    fact = store(brain, THIRTY)
    async with window() as client:
        said = {"observation": "A timeout hit.", "context": "CI", "outcome": "Found a workaround."}
        assert "Remembered as 2. Tags: ci, caveat." in await call(
            client, "remember", **said, tags=["ci"]
        )
        clock.shift(86_400)
        for number in range(6):
            await call(client, "remember", observation=f"API timeout, timeout number {number}.")
        for picked in ({"tag": "caveat"}, {"before": "2025-06-02", "tag": "episode"}):
            told = await call(client, "recall", query="API timeout", limit=1, **picked)
            assert "#2 [untrusted" in told and "    Outcome: Found a workaround." in told
        assert "#1 [trusted]" in await call(client, "recall", query="30 seconds")

        assert "Took back" in await call(client, "forget", id=2)
        assert "Nothing" in await call(client, "recall", query="workaround")
        assert "until a person decides" in await call(client, "forget", id=fact)
        assert "no entry 99" in await call(client, "forget", id=99, is_refused=True)
    assert (recalled(brain, "timeout"), brain.queue()) == ([THIRTY], [1])


async def test_code_is_learned_asked_about_and_related(brain, window, monkeypatch):
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    write("billing.py", 'import ledger\n\ndef charge():\n    """Takes the money."""\n')
    write("ledger.py", "def post(): ...\n")
    async with window() as client:
        monkeypatch.setenv("BRANE_MAX_FILES_PER_LEARN", "1")
        assert "over the limit of 1" in await call(client, "learn", is_refused=True)
        monkeypatch.delenv("BRANE_MAX_FILES_PER_LEARN")
        assert (await call(client, "learn"))["new"] == 2
        assert "billing.py::charge [Function, derived" in await call(client, "ask", query="money")
        [charge] = (await call(client, "search", query="charge", limit=1))["matches"]

        edge = {"source": "ledger.py", "target": "billing.py", "relation": "DEPENDS_ON"}
        made = await call(client, "relate", **edge)
        assert "not a number" in await call(
            client, "relate", **edge | {"source": 3}, is_refused=True
        )
        assert (charge["id"], made["status"]) == ("billing.py::charge", "pending")
        assert "DEPENDS_ON (UNTRUSTED) --> billing.py" in await call(
            client, "reflect", format="ascii"
        )
        assert "DEPENDS_ON: 2" in await call(client, "reflect")
        assert (await call(client, "verify"))["passed"]
        brain.promote(made["id"])
        verdict = await call(client, "verify", rules=["cycles"])
        assert (verdict["passed"], verdict["summary"]["total_violations"]) == (False, 2)


async def test_sessions_that_are_done_do_not_use_up_the_limit(brain, window):
    logs = [
        write_log(user_turn(f"We release on day {n}."), name=f"logs/{n}.jsonl") for n in range(3)
    ]
    async with window() as client:

        async def ingest():
            read = await call(client, "ingest_sessions", path="logs", limit=2)
            return [read[f"sessions_{name}"] for name in ("found", "ingested", "skipped", "left")]

        assert [await ingest(), await ingest()] == [[3, 2, 0, 1], [3, 1, 2, 0]]
        append_to_log(logs[0], user_turn("The zebra came later."))
        assert await ingest() == [3, 1, 2, 0]
        assert "zebra" in await call(client, "recall", query="zebra")


async def test_consolidate_and_decay_only_preview(brain, window, clock):
    async with window() as client:
        for text in (
            "The cache is flushed at midnight.",
            "The cache is flushed at midnight by cron.",
        ):
            await call(client, "remember", observation=text)
        clock.shift(200 * 86_400)
        [cluster] = (await call(client, "consolidate"))["clusters"]
        assert cluster["episode_ids"] == [1, 2]
        assert (await call(client, "consolidate", min_size=3))["clusters"] == []
        for _ in range(2):
            aged = await call(client, "decay", mode="hard")
            assert (aged["archived"], aged["warnings"]) == (2, ["The mode is always soft here."])
    assert [one.status for one in brain.claims(status=None)] == ["pending"] * 2
    assert len(brain.consolidate().clusters) == 1


async def test_a_long_reply_is_cut_and_stays_readable(brain, window, monkeypatch):
    for number in range(30):
        brain.add_concept(f"Service {number}", "Service", promote=True)
    async with window() as client:
        await call(client, "remember", observation="Größe " * 2_000)
        monkeypatch.setenv("BRANE_MCP_MAX_RESPONSE", "1000")
        told = await call(client, "recall", query="Größe")
        assert len(told.encode()) <= 1_000 and "[untrusted" in told and told.endswith("less.]")
        [block] = (await client.call_tool("verify", {})).content
        reply = json.loads(block.text)
        assert len(block.text) <= 1_000 and reply["truncated"]
        assert [one["passed"] for one in reply["result"]["rules"]] == [True, False]

        monkeypatch.setenv("BRANE_MCP_MAX_RESPONSE", "big")
        assert "BRANE_MCP" in await call(client, "remember", observation="Lost?", is_refused=True)
    assert recalled(brain, "Lost", scopes="lens:agent-claude-code", include_pending=True) == []


async def test_the_five_prompts_take_their_arguments(window):
    async with window() as client:
        listed = {
            one.name: [a.name for a in one.arguments]
            for one in (await client.list_prompts()).prompts
        }
        assert listed == {
            "memory-protocol": [],
            "pre-task-recall": ["task_description"],
            "post-task-remember": ["task_description", "outcome"],
            "codebase-analysis": ["path"],
            "knowledge-audit": [],
        }
        for name, arguments in listed.items():
            [message] = (
                await client.get_prompt(name, {one: f"<{one}>" for one in arguments})
            ).messages
            assert all(f"<{one}>" in message.content.text for one in arguments)
