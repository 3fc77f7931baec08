"""How frozen records become JSON."""

import json
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Make a frozen, keyword-only dataclass.

    Python compiles each generated method anew for every class. Sharing three of them halves what
    the dozens of result types add to every command's start.
    """
    return _make_dataclass(cls, init=True)


def rarely_built_record(cls: type[T]) -> type[T]:
    """Make a record that shares its `__init__` too: quicker to define, and slower to build."""
    made: Any = _make_dataclass(cls, init=False)
    made.__init__ = _init
    return cls


def _make_dataclass(cls: type[T], *, init: bool) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(frozen=True, kw_only=True, init=init, repr=False, eq=False)(cls)
    made.__repr__, made.__eq__, made.__hash__ = _repr, _eq, _hash
    return cls


def _init(self: Any, **values: Any) -> None:
    for one in fields(self):
        value = values.pop(one.name, one.default)
        if value is MISSING:
            raise TypeError(f"{type(self).__name__} needs a value for {one.name}")
        vars(self)[one.name] = value
    if values:
        raise TypeError(f"{type(self).__name__} has no field named {', '.join(values)}")


def _repr(self: object) -> str:
    listed = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
    return f"{type(self).__name__}({listed})"


def _eq(self: object, other: object) -> bool:
    return type(other) is type(self) and vars(self) == vars(other)


def _hash(self: object) -> int:
    return hash(tuple(vars(self).values()))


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


def dump_json(value: Any) -> str:
    """Return a result as compact JSON text."""
    return json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))


@cache
def _layout(kind: Any) -> list[tuple[str, tuple[Any, ...]]]:
    return [(f.name, (f.default,) if f.metadata.get("optional") else ()) for f in fields(kind)]
