"""The `@record` decorator for frozen dataclasses, and their conversion to JSON."""

import json
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Make a class a frozen, keyword-only dataclass.

    `dataclass` compiles each generated method again for every class. Sharing `__repr__`, `__eq__`
    and `__hash__` halves the time that the dozens of records add to every command's start.
    """
    return _make_dataclass(cls, init=True)


def rarely_built_record(cls: type[T]) -> type[T]:
    """Make a record that shares its `__init__` too: quicker to define, and slower to build."""
    record_class: Any = _make_dataclass(cls, init=False)
    record_class.__init__ = _init
    return cls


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
            for name, omitted in _list_json_fields(value.__class__)
            if (item := getattr(value, name)) not in omitted
        }
    return {key: to_json(item) for key, item in value.items()}


def dump_json(value: Any) -> str:
    """Return a result as compact JSON text."""
    return json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))


def _make_dataclass(cls: type[T], *, init: bool) -> type[T]:
    # Without a docstring, `dataclass` would build one from the signature, which is slow.
    cls.__doc__ = cls.__doc__ or cls.__name__
    record_class: Any = dataclass(frozen=True, kw_only=True, init=init, repr=False, eq=False)(cls)
    record_class.__repr__ = _repr
    record_class.__eq__ = _eq
    record_class.__hash__ = _hash
    return cls


def _init(self: Any, **values: Any) -> None:
    for declared in fields(self):
        value = values.pop(declared.name, declared.default)
        if value is MISSING:
            raise TypeError(f"{type(self).__name__} needs a value for {declared.name}")
        vars(self)[declared.name] = value
    if values:
        raise TypeError(f"{type(self).__name__} has no field named {', '.join(values)}")


def _repr(self: object) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
    return f"{type(self).__name__}({arguments})"


def _eq(self: object, other: object) -> bool:
    return type(other) is type(self) and vars(self) == vars(other)


def _hash(self: object) -> int:
    return hash(tuple(vars(self).values()))


@cache
def _list_json_fields(record_class: Any) -> list[tuple[str, tuple[Any, ...]]]:
    """Return each field's name, with the values for which JSON leaves it out."""
    json_fields: list[tuple[str, tuple[Any, ...]]] = []
    for declared in fields(record_class):
        omitted = (declared.default,) if declared.metadata.get("optional") else ()
        json_fields.append((declared.name, omitted))
    return json_fields
