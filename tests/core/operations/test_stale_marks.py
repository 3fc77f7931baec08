"""A fact that may no longer hold is marked wherever an agent meets it."""

import pytest
from support import HERE_AND_REMOTE, SQLITE, store, write
from support.hooks import hook_context
from support.mcp_clients import connect_over_stdio
from support.repositories import create_checkout
from support.skills import FRIDAYS, approve, create_release_skill

FACT = "The client waits thirty seconds."
REASON = "net.py::wait has changed"


@pytest.fixture
def stale_fact(brain, monkeypatch):
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    write("net.py", "def wait():\n    return 30\n")
    store(brain, FACT, anchors="net.py::wait")
    store(brain, "The client logs each request.")
    write("net.py", "def wait():\n    return 60\n")


@HERE_AND_REMOTE
def test_a_listing_marks_it(brain, stale_fact):
    marked = [(one.text, one.stale_reason) for one in brain.entries().entries if one.stale]
    assert marked == [(FACT, REASON)]


@SQLITE
@pytest.mark.anyio
@pytest.mark.parametrize(
    ("toolset", "tool"), [("know", "recall"), ("brane", "recall"), ("open-brain", "search_brain")]
)
async def test_other_products_tools_mark_it(stale_fact, toolset, tool):
    async with connect_over_stdio("--toolset", toolset) as client:
        [block] = (await client.call_tool(tool, {"query": "client waits"})).content
    assert REASON in block.text


@HERE_AND_REMOTE
def test_a_search_marks_it(brain, cli, stale_fact):
    marked = [(one.text, one.stale_reason) for one in brain.search("client").results if one.stale]
    assert marked == [(FACT, REASON)]
    assert f"stale: {REASON}" in cli("search", "client")


@SQLITE
def test_a_conversation_starts_with_a_word_on_an_installed_skill_that_has_drifted(brain):
    create_release_skill(brain)
    brain.install_skill("releasing")
    told = []
    for step in (
        lambda: None,
        lambda: brain.promote(brain.capture(FRIDAYS, replaces=1).candidate_id),
        lambda: (brain.rebuild_skill("releasing"), approve(brain)),
        lambda: brain.install_skill("releasing"),
    ):
        step()
        told.append("out of date: releasing" in hook_context("session-start"))
    assert told == [False, True, True, False]
