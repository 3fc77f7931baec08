import importlib
import json
import sys

import pytest
from support import SIXTY, SQLITE, THIRTY, store

from brainconnect import Brain


def by_name(brain):
    """Return the tools without the prefix of their names, each with its reply decoded."""
    return {
        tool.__name__.removeprefix("brain_"): lambda *args, tool=tool, **kwargs: json.loads(
            tool(*args, **kwargs)
        )
        for tool in brain.tools()
    }


@SQLITE
def test_each_schema_is_strict_and_names_nothing_that_needs_a_checkout(brain):
    assert list(by_name(brain)) == ["recall", "history", "capture", "feedback", "lane"]
    for tool in (*brain.tools(), *brain.for_user("alice").tools()):
        parameters = tool.schema["parameters"]
        assert parameters["required"] == list(parameters["properties"])
        assert parameters["additionalProperties"] is False
        assert not {"file", "anchor", "ask", "context", "task_id"} & set(parameters["properties"])
        if tool.__name__ == "brain_recall":
            assert parameters["properties"]["query"]["type"] == "string"
        assert tool.schema["description"] == tool.__doc__
        assert not any(word in json.dumps(tool.schema) for word in ("$ref", '"default"', "a form"))
    with Brain(role="readonly") as reader:
        assert list(by_name(reader)) == ["recall", "history"]


@SQLITE
def test_a_reply_is_that_of_the_mcp_tool_and_null_stands_for_no_value(brain, tools_of):
    store(brain, THIRTY)
    nulls = dict.fromkeys(brain.tools()[0].schema["parameters"]["properties"])
    client = tools_of("brainconnect", "bot")
    over_mcp = client.call("brain_recall", query="timeout", scopes=["global"])
    assert by_name(brain)["recall"](**nulls | {"query": "timeout"}) == over_mcp
    assert over_mcp["items"][0]["text"] == THIRTY


@pytest.mark.ledgers("sqlite", "server")
def test_an_admins_tools_see_only_what_an_agent_would(brain):
    with Brain(scope="user:carol") as carol:
        store(carol, THIRTY)
        carol.capture(SIXTY, scopes="global")
    tools = by_name(brain)
    assert tools["recall"]("timeout", scopes=["user:carol"])["code"] == "forbidden"
    assert tools["recall"]("timeout", include_pending=True)["items"] == []
    assert brain.recall("timeout", scopes="user:carol", include_pending=True).items[1]


@pytest.mark.ledgers("sqlite", "postgres", "server")
def test_a_users_tools_stay_in_that_users_memory(brain):
    shared = store(brain, "The shop opens at nine.")
    alice, bob = by_name(brain.for_user("alice")), by_name(brain.for_user("bob"))
    assert alice["capture"](THIRTY)["status"] == "pending"
    assert "code" not in alice["lane"]("note", "trip", "Booked the train.")
    assert "Unknown argument 'scopes'" in alice["capture"](SIXTY, scopes=["global"])["error"]
    assert alice["capture"]("The shop opens at ten.", replaces=shared)["code"] == "forbidden"
    assert alice["feedback"]("wrong", shared)["code"] == "forbidden"
    [item] = alice["recall"]("timeout", include_pending=True)["items"]
    assert (item["text"], item["trusted"]) == (THIRTY, False)
    assert bob["recall"]("timeout", include_pending=True)["items"] == []
    assert [len(user["lane"]("list")["lanes"]) for user in (alice, bob)] == [1, 0]
    assert brain.pending() == []


@pytest.mark.ledgers("sqlite", "server")
def test_a_users_tools_say_nothing_of_code_commands_or_where_things_are_kept(brain):
    view = brain.for_user("alice")
    tools = by_name(view)
    view.put_item("notes", "k", {"text": "The timeout is short."})
    view.promote(view.get_item("notes", "k").id)
    view.delete_item("notes", "k")
    replies = [
        tools["capture"](THIRTY),
        tools["recall"]("API timeout 30 seconds"),
        tools["lane"]("note", "trip", "Booked the train."),
        tools["lane"]("show", "trip"),
        tools["history"](),
        tools["feedback"]("useful", "claim_1"),
    ]
    assert not any("error" in reply for reply in replies)
    assert "include_pending" in str(replies[1]["warnings"])
    shown = json.dumps([replies, [tool.schema for tool in view.tools()]])
    for word in ("~/", "--", "brainconnect", "commit", "symbol", "file", "gotcha", "item-"):
        assert word not in shown
    view.add_messages([{"role": "user", "content": "What timeout?", "at": "2020-01-02T12:00"}])
    said, item, fact = tools["recall"]("timeout", include_pending=True)["items"]
    assert said.keys() == fact.keys() == {"id", "date", "trusted", "text"}
    assert (said["date"], said["trusted"], fact["text"]) == ("2020-01-02", False, THIRTY)
    assert (item["trusted"], item["doubts"][0][:14]) == (True, "reported stale")


@SQLITE
def test_a_bad_argument_gets_a_reply_that_says_what_to_change(brain):
    tools = by_name(brain)
    assert "k must be a whole number" in tools["recall"]("timeout", k="few")["error"]
    assert "use query" in tools["recall"](q="timeout")["error"]
    assert "text must be given" in tools["capture"]()["error"]
    assert "preference" in tools["capture"](THIRTY, kind="wish")["error"]


@pytest.mark.parametrize(
    ("module", "needs", "package"),
    [("langgraph", "langgraph", "langgraph"), ("adk", "google.adk", "google-adk")],
)
def test_a_missing_framework_is_named(module, needs, package, monkeypatch):
    monkeypatch.setitem(sys.modules, needs, None)
    with pytest.raises(ImportError, match=f"pip install.* {package}`"):
        importlib.import_module(f"brainconnect.integrations.{module}")
