"""What a model is sent: a short list of tools, and each reply once, in its short form."""

import json

import pytest
from support import INJECTION, SIXTY, SQLITE, THIRTY, store, write
from support.mcp_clients import StdioServer
from support.repositories import create_checkout

pytestmark = SQLITE


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@pytest.fixture
def tools(tools_of):
    return tools_of(None, "bot")


def test_the_default_list_is_short_and_the_other_tools_still_answer(brain):
    store(brain, THIRTY)
    with StdioServer() as server:
        listing = compact(server.ask("tools/list"))
        found = server.ask("tools/call", name="brain_search", arguments={"terms": "timeout"})
        instructions = server.printed[0]["result"]["instructions"]
    assert len(listing) < 5_000 and len(instructions) < 200
    assert "brain_search" not in listing and "$ref" not in listing
    assert not found["isError"]
    assert [block["text"] for block in found["content"]] == [compact(found["structuredContent"])]
    assert found["structuredContent"]["results"][0]["text"] == THIRTY


def test_a_token_can_have_every_tool_listed(tools_of):
    added = set(tools_of("full", "a").listed()) - set(tools_of(None, "b").listed())
    assert added == {"brain_answer", "brain_brief", "brain_search", "brain_hybrid"}


def test_a_plain_fact_has_only_the_fields_that_tell_a_model_something(brain, tools):
    store(brain, THIRTY)
    [item] = tools.brain_recall(query="timeout")["items"]
    assert list(item) == ["id", "text", "scope", "trusted", "sources", "date"]
    assert tools.brain_recall(query="gardening")["items"] == []
    assert tools.brain_lane(action="list") == {"lanes": []}
    assert tools.brain_answer(query="timeout")["answer"] == f"[1] {THIRTY}"
    assert compact(tools.brain_answer(query="timeout")).count(THIRTY) == 1


def test_distrust_and_every_doubt_are_kept_and_said_once(brain, tools):
    store(brain, THIRTY)
    brain.feedback(1, "wrong")
    receipt = tools.brain_capture(text=SIXTY)
    assert set(receipt) == set(
        "accepted candidate_id status scope message conflicts question".split()
    )

    reply = tools.brain_recall(query="timeout", include_pending=True)
    items = {item["id"]: item for item in reply["items"]}
    assert (items["candidate_2"]["trusted"], items["candidate_2"]["status"]) == (False, "pending")
    assert items["claim_1"]["challenged"] and compact(reply).count("challenged") == 1
    assert items["claim_1"]["doubts"] == [f"reported wrong on {items['claim_1']['date']}"]
    [hit] = tools.brain_search(terms="timeout")["results"]
    assert hit["doubts"] == list(brain.recall("timeout").items[0].doubts)


def test_a_passage_names_its_file_once_and_is_stale_once(brain, monkeypatch):
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    write("AGENTS.md", "# Linting\n\nLint with ruff before every commit.\n")
    brain.import_path("AGENTS.md", scope="repo:acme/shop", promote=True)
    with StdioServer() as server:
        [item] = server.call("brain_recall", query="lint")["items"]
        assert compact(item).count("AGENTS.md") == compact(item).count("Linting") == 1
        write("AGENTS.md", "# Linting\n\nLint with pylint before every commit.\n")
        [item] = server.call("brain_recall", query="lint")["items"]
    assert item["stale"] and compact(item).count(item["stale_reason"]) == 1


def test_a_quarantined_proposal_says_why_but_not_which_engines_ran(tools):
    receipt = tools.brain_capture(text=INJECTION)
    assert receipt["quarantined"] and receipt["safety"]["findings"][0]["message"]
    assert "engine" not in compact(receipt)


def test_a_users_own_metadata_keeps_its_empty_values(brain, tools_of):
    metadata = {"flaky": False, "owners": [], "sources": ["wiki"]}
    brain.capture(THIRTY, metadata=metadata)
    [candidate] = tools_of(None, "ann", "reviewer").brain_pending()["candidates"]
    assert metadata.items() <= candidate["metadata"].items() and candidate["trusted"] is False
