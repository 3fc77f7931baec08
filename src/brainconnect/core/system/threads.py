"""Runs blocking work off the event loop, so that a cancelled call leaves nothing running."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar, cast

R = TypeVar("R")


async def run_in_thread(work: Callable[[], R], threads: Executor | None = None) -> R:
    """Call `work` in a worker thread. If cancelled, it never starts, or else finishes first.

    With `asyncio.to_thread`, a cancelled write could land after what the caller does next, such as
    erasing its user.
    """
    permission: Future[None] = Future()

    def call() -> R | None:
        return work() if permission.set_running_or_notify_cancel() else None

    running = asyncio.get_running_loop().run_in_executor(threads, copy_context().run, call)
    try:
        return cast(R, await asyncio.shield(running))
    except asyncio.CancelledError:
        if not permission.cancel():
            while not running.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([running])
            # Nobody wants the outcome, and asyncio logs an error that was never read.
            running.exception()
        raise
