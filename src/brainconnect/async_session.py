"""`AsyncSession`: opens a `Brain` and calls it in worker threads, off the event loop."""

import asyncio
import copy
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from brainconnect.brain import Brain
from brainconnect.core import config
from brainconnect.core.model.actor import ROLES, Role
from brainconnect.core.model.agent_tool import AgentTool
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.scope import Scope, is_personal, parse_scope
from brainconnect.core.model.text import parse_choice
from brainconnect.core.system.threads import run_in_thread

# Imported now, though it is slow, so that the first call of `tools` does not stall the loop.
from brainconnect.mcp.functions import make_async_functions

P = ParamSpec("P")
R = TypeVar("R")

# They are not the loop's own threads, which a wait for the write lock could use up.
_MOST_THREADS = 32


class _SharedBrain:
    """A `Brain` that is opened on first use, with the threads that call it."""

    def __init__(self, make_brain: Callable[[], Brain]) -> None:
        self.threads = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="brainconnect")
        self.is_closing = False
        self._make_brain = make_brain
        self._lock = threading.Lock()
        self._brain: Brain | None = None

    def get(self) -> Brain:
        with self._lock:
            if self._brain is None:
                self._brain = self._make_brain()
            return self._brain

    def close(self) -> None:
        """Wait for the calls that were started, and close the `Brain` if it was opened."""
        self.threads.shutdown()
        if self._brain:
            self._brain.close()


class AsyncSession:
    """What `AsyncBrain` has besides its operations."""

    def __init__(
        self,
        home: config.PathLike | None = None,
        *,
        db: config.PathLike | None = None,
        role: Role = "admin",
        scope: str | Scope | None = None,
        url: str | None = None,
        token: str | None = None,
        allow_http: bool = False,
    ) -> None:
        self._role = parse_choice(role, "role", ROLES)
        self._is_for_one_user = scope is not None and is_personal(parse_scope(scope))
        make_brain = partial(
            Brain, home, db=db, role=role, scope=scope, url=url, token=token, allow_http=allow_http
        )
        self._shared = _SharedBrain(make_brain)
        self._get_brain: Callable[[], Brain] = self._shared.get
        self._is_view = False

    def for_user(self, user_id: str, *, app: str | None = None) -> Self:
        """Return a view of one user's memory, as `Brain.for_user` does. It needs no closing."""
        view = copy.copy(self)
        view._get_brain = cache(lambda: self._get_brain().for_user(user_id, app=app))
        if self._role == "application":
            view._role = "reviewer"
        view._is_view = view._is_for_one_user = True
        return view

    def tools(self) -> list[AgentTool[Coroutine[Any, Any, str]]]:
        """Return the tools of `Brain.tools`, as `async` functions."""
        return make_async_functions(self._run, self._role, has_one_user=self._is_for_one_user)

    def blocking(self) -> Brain:
        """Return the `Brain` beneath, for synchronous code. It is opened now if it is not yet."""
        self._require_not_closed()
        return self._get_brain()

    async def warm_up(self, *, download: bool = False) -> None:
        """Start loading the embedding model in the background, wake the judge, and return."""
        await self._run(lambda brain: brain.warm_up(download=download))

    async def close(self) -> None:
        """Wait for the calls under way, and close the ledger or the connection."""
        if not (self._is_view or self._shared.is_closing):
            self._shared.is_closing = True
            await asyncio.to_thread(self._shared.close)

    async def __aenter__(self) -> Self:
        await self._run(lambda _opened: None)
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    async def _run(self, work: Callable[[Brain], R]) -> R:
        self._require_not_closed()
        return await run_in_thread(lambda: work(self._get_brain()), self._shared.threads)

    def _require_not_closed(self) -> None:
        if self._shared.is_closing:
            raise BackendError("This AsyncBrain is closed; open a new one.")


def has_one_user(session: AsyncSession) -> bool:
    """Return whether it is a user's view, or has a `user:` scope, without opening its `Brain`."""
    return session._is_for_one_user


def awaitable(
    method: Callable[Concatenate[Brain, P], R],
) -> Callable[Concatenate[AsyncSession, P], Coroutine[Any, Any, R]]:
    """Return a method of `Brain` as an `async` one, with the same signature and docstring."""

    async def call(session: AsyncSession, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await session._run(lambda brain: method(brain, *args, **kwargs))

    wraps(method)(call)
    return call
