import asyncio
import inspect
import json
import subprocess
import sys
import threading

import pytest
from support import SIXTY, SQLITE, THIRTY

from brainconnect import AsyncBrain, BackendError, Brain, Forbidden, InvalidRequest, async_session

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("database")]


@SQLITE
def test_it_has_each_method_of_brain_with_the_same_signature():
    for name, method in inspect.getmembers(Brain, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            twin = getattr(AsyncBrain, name)
            assert inspect.signature(twin).parameters == inspect.signature(method).parameters, name
            is_plain = name in ("__init__", "for_user", "tools")
            assert inspect.iscoroutinefunction(twin) != is_plain, name
    assert AsyncBrain.recall.__doc__ == Brain.recall.__doc__


@pytest.mark.ledgers("sqlite", "postgres", "server")
async def test_users_work_at_once_and_apart():
    async with AsyncBrain() as brain:
        users = [brain.for_user(str(number)) for number in range(8)]
        receipts = await asyncio.gather(*(user.capture(THIRTY) for user in users))
        async with users[0] as first:
            await first.promote(receipts[0].candidate_id)
        packs = await asyncio.gather(*(user.recall("timeout") for user in users))
        assert [len(pack.items) for pack in packs] == [1, *[0] * 7]
        recall = users[0].tools()[0]
        assert json.loads(await recall(query="timeout"))["items"][0]["text"] == THIRTY
        with pytest.raises(InvalidRequest, match="ID is empty"):
            await brain.for_user("").recall("timeout")
    with pytest.raises(BackendError, match="is closed"):
        await users[0].recall("timeout")


@SQLITE
async def test_the_loop_runs_on_while_it_opens_and_closing_waits_for_a_call(monkeypatch):
    may_open = threading.Event()

    def open_slowly(*args, **kwargs):
        assert may_open.wait(30)
        return Brain(*args, **kwargs)

    monkeypatch.setattr(async_session, "Brain", open_slowly)
    brain = AsyncBrain(role="agent")
    assert len(brain.tools()) == 5
    capturing = asyncio.create_task(brain.capture(THIRTY))
    await asyncio.sleep(0)
    asyncio.get_running_loop().call_soon(may_open.set)
    await brain.close()
    assert (await capturing).status == "pending"


@SQLITE
async def test_a_cancelled_call_has_finished_or_never_starts(monkeypatch):
    monkeypatch.setattr(async_session, "_MOST_THREADS", 1)
    has_started, may_go_on = threading.Event(), threading.Event()

    def open_slowly(*args, **kwargs):
        has_started.set()
        assert may_go_on.wait(30)
        return Brain(*args, **kwargs)

    monkeypatch.setattr(async_session, "Brain", open_slowly)
    brain = AsyncBrain()
    started, queued = (asyncio.create_task(brain.capture(text)) for text in (THIRTY, SIXTY))
    await asyncio.to_thread(has_started.wait, 30)
    for _ in range(3):
        started.cancel()
        queued.cancel()
        await asyncio.sleep(0)
    was_done = [started.done(), queued.done()]
    may_go_on.set()
    await asyncio.wait([started])
    assert (was_done, started.cancelled()) == ([False, True], True)
    assert [entry.text for entry in await brain.pending()] == [THIRTY]
    await brain.close()


@SQLITE
async def test_a_refusal_is_raised_where_the_call_is_awaited():
    async with AsyncBrain(role="agent") as agent:
        with pytest.raises(Forbidden):
            await agent.promote(1)


@SQLITE
@pytest.mark.slow
def test_importing_brain_loads_neither_asyncio_nor_the_tools():
    code = "import sys; from brainconnect import Brain; print({'asyncio', 'mcp'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
