"""`BrainStore`: LangGraph's long-term memory, kept in a ledger."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from brainconnect.async_session import has_one_user
from brainconnect.brain import Brain
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.operations.agent_view import is_for_one_user
from brainconnect.core.system.threads import run_in_thread

try:
    from langgraph.store import base
except ModuleNotFoundError as missing:
    raise ImportError("BrainStore needs LangGraph; run `pip install langgraph`.") from missing

if TYPE_CHECKING:
    from brainconnect.async_brain import AsyncBrain

__all__ = ["BrainItem", "BrainStore"]

# Holds the namespaces that are too short to name a user. No label has a period, so it is nobody's.
_NO_USER = "langgraph.shared"
_CHANGED_BY_SCAN = "BrainStore masked a secret in an item's value, or withheld a text in it."


class _SearchOptions(TypedDict, total=False):
    query: str | None
    filter: dict[str, Any] | None
    limit: int
    offset: int
    refresh_ttl: bool | None


class BrainItem(base.SearchItem):
    """An item with the id of its entry, and whether a person has promoted this value."""

    # A checkpoint saves the fields that this names, and passes them back to the constructor.
    __slots__ = ("created_at", "id", "key", "namespace", "score", "trusted", "updated_at", "value")

    def __init__(self, *, id: str, trusted: bool, **fields: Any) -> None:
        super().__init__(**fields)
        self.id = id
        self.trusted = trusted

    def dict(self) -> Any:
        return {**super().dict(), "id": self.id, "trusted": self.trusted}


class BrainStore(base.BaseStore):
    """A store whose items are proposals in their user's memory.

    `user_at` is the position of the user's ID in a namespace: 0 for `(user_id, "memories")`, and 1
    for `("memories", user_id)`. It has no default, since `erase_user` would miss the items after a
    wrong guess. One user's view needs none: every namespace is that user's.
    """

    def __init__(self, brain: "Brain | AsyncBrain", *, user_at: int | None = None) -> None:
        if user_at is None:
            if not (is_for_one_user(brain) if isinstance(brain, Brain) else has_one_user(brain)):
                raise InvalidRequest(
                    "Say which label of a namespace is the user's ID: user_at=0 for (user_id, "
                    '"memories"), or user_at=1 for ("memories", user_id). For a single user, give '
                    "BrainStore(brain.for_user(ID))."
                )
        elif type(user_at) is not int or user_at < 0:
            raise InvalidRequest("`user_at` is a position in a namespace; give 0 or more.")
        self._brain = brain
        self._user_at = user_at or 0

    if TYPE_CHECKING:
        # LangGraph's own methods, which here give a `BrainItem`.

        def get(
            self, namespace: tuple[str, ...], key: str, *, refresh_ttl: bool | None = None
        ) -> BrainItem | None: ...

        async def aget(
            self, namespace: tuple[str, ...], key: str, *, refresh_ttl: bool | None = None
        ) -> BrainItem | None: ...

        def search(  # type: ignore[override, unused-ignore]
            self, namespace_prefix: tuple[str, ...], /, **options: Unpack[_SearchOptions]
        ) -> list[BrainItem]: ...

        async def asearch(  # type: ignore[override, unused-ignore]
            self, namespace_prefix: tuple[str, ...], /, **options: Unpack[_SearchOptions]
        ) -> list[BrainItem]: ...

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """Run the reads, and then the writes, as LangGraph's own stores do."""
        ops = list(ops)
        results = [None if isinstance(op, base.PutOp) else self._read(op) for op in ops]
        for op in ops:
            if isinstance(op, base.PutOp):
                self._write(op)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """Run `batch` in a worker thread."""
        return await run_in_thread(partial(self.batch, list(ops)))

    def _write(self, op: base.PutOp) -> None:
        owner = self._find_owner(op.namespace)
        if op.value is None:
            owner.delete_item(op.namespace, op.key)
        elif owner.put_item(op.namespace, op.key, op.value, searchable=op.index is not False):
            warnings.warn(_CHANGED_BY_SCAN, stacklevel=4)

    def _read(self, op: base.Op) -> base.Result:
        if isinstance(op, base.GetOp):
            item = self._find_owner(op.namespace).get_item(op.namespace, op.key)
            return BrainItem(**vars(item)) if item else None
        if isinstance(op, base.SearchOp):
            return self._search(op) if op.limit else []
        if isinstance(op, base.ListNamespacesOp):
            return self._list_namespaces(op)
        raise InvalidRequest(f"BrainStore knows no operation {type(op).__name__}.")

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        reader, all_users = self._find_reader(op.namespace_prefix)
        items = reader.find_items(
            op.namespace_prefix,
            query=op.query,
            where=op.filter,
            limit=op.limit,
            offset=op.offset,
            all_users=all_users,
        )
        return [BrainItem(**vars(item)) for item in items]

    def _list_namespaces(self, op: base.ListNamespacesOp) -> list[tuple[str, ...]]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        if "*" in prefix:
            prefix = prefix[: prefix.index("*")]
        reader, all_users = self._find_reader(prefix)
        matching = {
            namespace[: op.max_depth]
            for namespace in reader.item_namespaces(prefix, all_users=all_users)
            if all(_matches(namespace, condition) for condition in conditions)
        }
        return sorted(matching)[op.offset : op.offset + op.limit]

    def _find_owner(self, namespace: tuple[str, ...]) -> Brain:
        """Return the view of the user whose namespace this is."""
        view, is_for_all = self._find_reader(namespace)
        return view.for_user(_NO_USER) if is_for_all else view

    def _find_reader(self, prefix: tuple[str, ...]) -> tuple[Brain, bool]:
        """Return what reads under a prefix, and whether that is too short to name one user."""
        brain = self._brain if isinstance(self._brain, Brain) else self._brain.blocking()
        if is_for_one_user(brain):
            return brain, False
        if len(prefix) > self._user_at:
            return brain.for_user(prefix[self._user_at]), False
        return brain, True


def _matches(namespace: tuple[str, ...], condition: base.MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(namespace[::step], condition.path[::step], strict=False)
    is_long_enough = len(namespace) >= len(condition.path)
    return is_long_enough and all(wanted in ("*", label) for label, wanted in pairs)
