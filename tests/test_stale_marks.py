"""A fact that may no longer hold is marked wherever an agent meets it."""

import pytest
from session_logs import repository
from support import HERE_AND_REMOTE, SQLITE, store, write
from test_mcp import connect

FACT = "The client waits thirty seconds."
REASON = "net.py::wait has changed"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def stale_fact(brain, monkeypatch):
    monkeypatch.chdir(repository("shop", "acme/shop"))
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
@pytest.mark.parametrize(("toolset", "tool"), [("know", "recall"), ("brane", "recall")])
async def test_other_products_tools_mark_it(stale_fact, toolset, tool):
    async with connect("--toolset", toolset) as client:
        [block] = (await client.call_tool(tool, {"query": "client waits"})).content
    assert REASON in block.text
