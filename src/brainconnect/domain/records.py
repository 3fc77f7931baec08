"""How frozen records become JSON."""

import json
from dataclasses import field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def optional(default: T) -> T:
    """Declare a field that JSON leaves out while it has its default."""
    return field(default=default, metadata={"optional": True})


def to_json(value: Any) -> Any:
    """Return a result as the plain dicts and lists that the CLI and MCP send."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if is_dataclass(value):
        return {
            name: to_json(item)
            for name, omitted in _layout(value.__class__)
            if (item := getattr(value, name)) not in omitted
        }
    return {key: to_json(item) for key, item in value.items()}


def dump(value: Any) -> str:
    """Return a result as compact JSON text."""
    return json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))


@cache
def _layout(record: Any) -> list[tuple[str, tuple[Any, ...]]]:
    return [(f.name, (f.default,) if f.metadata.get("optional") else ()) for f in fields(record)]
