"""The MCP server, through the SDK's client over a real pipe."""

import asyncio
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from mcp.types import Implementation
from support import (
    ANY_DATABASE,
    EVERYWHERE,
    INJECTION,
    ROOT,
    SIXTY,
    SQLITE,
    THIRTY,
    add_settings,
    configure_embedding,
    connect_directly,
    store,
    write,
    write_rows,
)
from support.hooks import hook_context
from support.mcp_clients import StdioServer, call_tool, connect_over_stdio, reply_in
from support.repositories import create_checkout
from support.servers import eventually

from brainconnect import Brain
from brainconnect.core.model import limits

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("database")]

READING = {"brain_recall", "brain_history", "brain_graph"}
RARELY_READ = {"brain_search", "brain_hybrid", "brain_answer", "brain_brief"}
DEFAULT = READING | {"brain_capture", "brain_feedback", "brain_lane"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@ANY_DATABASE
@pytest.mark.slow
async def test_imported_records_are_reviewed_and_recalled_by_meaning(with_model, cli, mode):
    cli("import", ROOT / "examples" / "decisions")
    async with connect_over_stdio(mode=mode) as client:
        question = "what handles asynchronous work?"
        assert (await call_tool(client, "brain_recall", query=question))["items"] == []
        cli("promote", "--all")
        pack = await call_tool(client, "brain_recall", query=question, k=3)
    assert "retrieval_mode" not in pack
    assert pack["items"][0]["sources"][0]["quote_or_pointer"].startswith("decisions/0003-")
    assert all(item["trusted"] and "0002-" not in str(item["sources"]) for item in pack["items"])


@SQLITE
async def test_an_agent_learns_only_its_project_and_only_so_many_files(brain, monkeypatch):
    write("elsewhere/secret.py", "def hidden(): ...")
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    Path("link").symlink_to("../elsewhere")
    for number in range(limits.MCP_LEARNED_FILES + 1):
        write(f"generated/m{number}.py", "")
    write("src/cart.py", "def total(): ...")
    async with connect_over_stdio() as client:
        for outside in ("../elsewhere", "link", "/", "../missing"):
            assert (await call_tool(client, "brain_learn", path=outside))["code"] == "forbidden"
        assert "over the limit of 500" in (await call_tool(client, "brain_learn"))["error"]
        assert brain.learned_files(scope="repo:acme/shop") == {}
        assert (await call_tool(client, "brain_learn", path="src"))["new"] == 1
        brain.learn()
        write("src/cart.py", "def total(): return 1")
        again = await call_tool(client, "brain_learn")
    assert (again["modified"], again["unchanged"]) == (1, limits.MCP_LEARNED_FILES + 1)


@pytest.mark.parametrize(
    ("flags", "config", "expected"),
    [
        ([], "", DEFAULT),
        (["--toolset", "full"], "", DEFAULT | RARELY_READ | {"brain_learn"}),
        (["--toolset", "full", "--read-only"], "", READING | RARELY_READ),
        (["--read-only"], "", READING),
        ([], "[mcp]\nread_only = true", READING),
        (
            ["--review"],
            "[mcp]\nread_only = true",
            DEFAULT | {"brain_pending", "brain_promote", "brain_reject"},
        ),
    ],
)
@ANY_DATABASE
async def test_the_launch_mode_decides_the_tools(home, flags, config, expected):
    write(home / "config.toml", f"[embed]\nenabled = false\n{config}")
    async with connect_over_stdio(*flags) as client:
        tools = (await client.list_tools()).tools
    assert {tool.name for tool in tools} == expected
    for tool in tools:
        assert tool.annotations.read_only_hint == (
            tool.name in READING | RARELY_READ | {"brain_pending"}
        )
        assert 0 < len(tool.description) < 300


@EVERYWHERE
async def test_an_agent_proposes_and_reports_but_cannot_decide(brain):
    store(brain, THIRTY, scopes="repo:a")
    async with connect_over_stdio() as client:
        receipt = await call_tool(
            client,
            "brain_capture",
            text=SIXTY,
            harness="Codex",
            scopes=["repo:a"],
        )
        assert (receipt["accepted"], receipt["status"]) == (True, "pending")
        assert brain.candidate(2).sources[0].origin == "session/codex"
        assert (await client.call_tool("brain_promote", {"candidate_id": "candidate_2"})).is_error
        assert (await call_tool(client, "brain_capture", text=INJECTION))["quarantined"]
        reported = await call_tool(
            client, "brain_feedback", feedback="stale", actor_id="a", claim_id="claim_1"
        )
        assert (reported["recorded"], reported["target"]) == (True, "claim_1")
        assert (await call_tool(client, "brain_feedback", feedback="useful", source_id="1"))[
            "target"
        ] == "source_1"
        for tool, query in (
            ("brain_search", {"terms": "timeout"}),
            ("brain_hybrid", {"query": "timeout"}),
        ):
            assert (await call_tool(client, tool, **query))["count"] == 0
            [hit] = (await call_tool(client, tool, **query, scopes=["repo:a"]))["results"]
            assert (hit["id"], hit["trusted"], None in hit.values()) == (1, True, False)
        assert (await call_tool(client, "brain_answer", query="timeout", scopes=["repo:a"]))[
            "citations"
        ][0]["stale"]
        assert (await call_tool(client, "brain_brief", scopes=["repo:a"]))["items"][0][
            "id"
        ] == "claim_1"
        refusal = await call_tool(client, "brain_recall", query="timeout", profile="boss")
        assert (refusal["code"], refusal["query"]) == ("invalid_request", "timeout")
        assert "100 kB" in (await call_tool(client, "brain_capture", text="x" * 3_000_000))["error"]
    assert brain.queue() == [1, 2, 3]
    # Once in the receipt for the proposal that challenged it.
    assert sorted(reader.times for reader in brain.claim(1).recalled) == [1, 4]


async def test_a_review_client_decides_but_never_reads_or_lifts_quarantine(brain):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    brain.capture(INJECTION)
    async with connect_over_stdio("--review") as client:
        queue = await call_tool(client, "brain_pending")
        assert [row.get("quarantined") for row in queue["candidates"]] == [None, True]
        arguments = {"reviewer": "ann", "confidence": "high", "scope": "global"}
        promoted = await call_tool(
            client, "brain_promote", candidate_id="candidate_2", supersedes="claim_1", **arguments
        )
        assert (promoted["id"], promoted["scope"], promoted["promoted_by"]) == (
            "claim_2",
            "global",
            "ann",
        )
        override = await call_tool(client, "brain_promote", candidate_id=3, override_reason="x")
        assert "Unknown argument 'override_reason'" in override["error"]
        refusal = await call_tool(client, "brain_promote", candidate_id=3, **arguments)
        assert refusal["code"] == "safety_refused"
        rejected = await call_tool(
            client, "brain_reject", candidate_id="3", reviewer="ann", reason="No."
        )
        assert rejected == {"rejected": "candidate_3", "reason": "No."}
    assert "Ignore all" not in json.dumps([queue, refusal])


@pytest.mark.slow
async def test_two_servers_writing_at_once_lose_nothing(brain):
    async with connect_over_stdio() as one, connect_over_stdio() as other:
        writes = [
            call_tool(client, "brain_capture", text=f"Note n{n} of {name}.")
            for name, client in (("a", one), ("b", other))
            for n in range(20)
        ]
        assert all(reply["accepted"] for reply in await asyncio.gather(*writes))
    assert len(brain.queue()) == 40


@ANY_DATABASE
async def test_the_graph_tool_gives_trusted_relations_only(brain):
    for text, dst in (("Billing uses Redis.", "Redis"), ("Billing uses Oracle.", "Oracle")):
        brain.capture(text, metadata={"relations": [{"src": "Billing", "rel": "uses", "dst": dst}]})
    brain.promote(1)
    async with connect_over_stdio() as client:
        found = await call_tool(client, "brain_graph", entity="billing")
        refused = await call_tool(client, "brain_graph", entity="billing", hops=0)
    assert [(edge["dst"], edge["claim_id"], edge["depth"]) for edge in found["edges"]] == [
        ("Redis", 1, 1)
    ]
    assert (refused["entity"], "hops" in refused["error"]) == ("billing", True)


@ANY_DATABASE
@pytest.mark.slow
async def test_nothing_waits_for_a_model_that_never_answers(home, endpoint):
    configure_embedding(home, base_url=endpoint.url, model="mock")
    endpoint.answering.clear()
    async with connect_over_stdio() as client:
        await client.list_tools()
        await call_tool(client, "brain_capture", text=THIRTY)
        found = await call_tool(client, "brain_hybrid", query="timeout", promoted_only=False)
    assert (found["mode"], found["count"]) == ("fts", 1)
    assert "keyword-only" in found["fallback"]


def test_standard_output_is_only_the_protocol_on_a_noisy_first_run(with_model):
    text = "Đà Nẵng → Київ ★"
    with StdioServer(
        BRAINCONNECT_DEBUG="1", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    ) as server:
        server.call("brain_capture", text=text)
        query = {"query": "Київ", "include_pending": True}
        found = server.ask("tools/call", name="brain_recall", arguments=query)
        assert found["structuredContent"]["items"][0]["text"] == text
        surrogate = server.ask("tools/call", name="brain_capture", arguments={"text": "\ud800"})
        assert "half an emoji" in surrogate["structuredContent"]["error"]
        server.stdin.close()
        assert (server.stdout.read(), server.wait()) == (b"", 0)


@pytest.mark.skipif(os.name != "posix", reason="POSIX process groups")
@SQLITE
@pytest.mark.slow
def test_servers_that_are_closed_or_killed_leave_no_child_and_no_lock(with_model, brain):
    for number in range(20):
        with StdioServer() as server:
            server.call("brain_capture", text=f"Note n{number}.")
            if number % 2:
                server.kill()
            else:
                server.stdin.close()
            assert server.wait() == (-9 if number % 2 else 0)
        with pytest.raises(ProcessLookupError):
            os.killpg(server.pid, 0)
    assert len(brain.promote(brain.queue())) == 20


@ANY_DATABASE
async def test_arguments_are_taken_as_meant_or_refused_in_plain_words(brain):
    async with connect_over_stdio() as client:
        receipt = await call_tool(
            client, "brain_capture", text=THIRTY, scope="repo:a", tags="x", source_ref=None
        )
        refusal = await call_tool(client, "brain_capture", tags=[1])
    assert (receipt["scope"], brain.candidate(1).tags) == ("repo:a", ("x",))
    assert (refusal["code"], "text: field required" in refusal["error"]) == (
        "invalid_request",
        True,
    )


@SQLITE
@pytest.mark.slow
def test_forty_writes_to_two_servers_outlive_both(database):
    notes = [[f"Note n{n} of {name}." for n in range(20)] for name in "ab"]

    def write_all(texts):
        with StdioServer() as server:
            for text in texts:
                server.send("tools/call", name="brain_capture", arguments={"text": text})
            accepted = [reply_in(server.receive())["accepted"] for _ in texts]
            server.kill()
        return accepted

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(write_all, notes)) == [[True] * 20] * 2
    with Brain() as restarted:
        assert sorted(one.text for one in restarted.pending()) == sorted(notes[0] + notes[1])


@SQLITE
def test_a_first_start_does_not_wait_for_the_models_download(database, home, tmp_path):
    configure_embedding(home)
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        hub = {
            "HF_HUB_CACHE": str(tmp_path / "empty"),
            "HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}",
            "HF_HUB_ETAG_TIMEOUT": "600",
        }
        with StdioServer(**hub) as server:
            silent_hub.settimeout(60)
            with silent_hub.accept()[0]:
                assert server.ask("tools/list")["tools"]
                assert server.call("brain_capture", text=THIRTY)["accepted"]
                pack = server.call("brain_recall", query="timeout", include_pending=True)
    assert (pack["retrieval_mode"], pack["items"][0]["text"]) == ("fts", THIRTY)
    assert any("keyword-only" in warning for warning in pack["warnings"])


@SQLITE
@pytest.mark.slow
def test_an_upgrade_with_debugging_and_a_model_prints_only_the_protocol(with_model, database, home):
    old = (ROOT / "tests/fixtures/ledgers/0002.sqlite.sql").read_text(encoding="utf-8")
    with closing(connect_directly()) as connection:
        connection.execute(old).fetchall()
    with StdioServer(BRAINCONNECT_DEBUG="1") as server:
        eventually(lambda: "retrieval_mode" not in server.call("brain_recall", query="pictures"))
        server.stdin.close()
        assert server.stdout.read() == b""
    assert {line["jsonrpc"] for line in server.printed} == {"2.0"}
    assert len(list(home.glob("*.bak"))) == 1


@SQLITE
@pytest.mark.thorough
def test_a_large_ledger_keeps_to_the_budget_and_calls_no_model_when_idle(database, home, endpoint):
    runbook = ("Runbook: " + "reconfigure authentication " * 4_000)[:90_000]
    rows = [{"text": f"{number}"} for number in range(9_999)]
    with Brain() as brain:
        file = write_rows("rows.jsonl", [*rows, {"text": runbook, "tags": "constraint"}])
        brain.import_path(file, promote=True)
        assert brain.health().ledger["claims_promoted"] == 10_000
    # Every entry still lacks its vector, so there is plenty to do in the background.
    endpoint.dimensions = 64
    configure_embedding(home, base_url=endpoint.url, model="mock")
    add_settings(home, "hooks", start_budget=1_000)
    add_settings(home, "librarian", base_url=endpoint.url, model="mock")

    # A budget counts three bytes as a token.
    brief = hook_context("session-start", session_id="one")
    assert len(brief.encode()) <= 3_000 and "Runbook" in brief and "Truncated" in brief
    with StdioServer() as server:
        arguments = {"query": "reconfigure authentication", "budget": 1_000}
        result = server.ask("tools/call", name="brain_recall", arguments=arguments)
        pack, asked = reply_in(result), len(endpoint.requests)
        assert len(result["content"][0]["text"].encode()) <= 3_000
        assert any(item.get("truncated") for item in pack["items"] if "Runbook" in item["text"])
        assert any("Truncated" in warning for warning in pack["warnings"])
        time.sleep(2)
    assert len(endpoint.requests) == asked
    assert {path for path, _, _ in endpoint.requests} == {"/v1/embeddings"}


@SQLITE
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_capture_and_a_report_are_credited_to_the_client(brain, mode):
    store(brain, THIRTY)
    named = Implementation(name="claude-code", version="1")
    async with connect_over_stdio(mode=mode, client_info=named) as client:
        await call_tool(client, "brain_capture", text="Builds use make.")
        await call_tool(client, "brain_feedback", feedback="stale", claim_id="claim_1")
    assert brain.candidate(2).proposed_by == "claude-code"
    assert brain.candidate(1).complaints == ("stale, says claude-code",)
