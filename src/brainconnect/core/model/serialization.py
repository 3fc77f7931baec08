"""The `@record` decorator for frozen dataclasses, and their conversion to JSON."""

import json
from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
_PLAIN_TYPES = (str, int, float, type(None))


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Make a class a frozen, keyword-only dataclass.

    `dataclass` compiles six methods anew for every class, which for our dozens of records would
    be a sixth of a command's start. So it only collects the fields, and the methods are shared.
    """
    return _make_record(cls, kw_only=True)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def positional_record(cls: type[T]) -> type[T]:
    """Make a record whose fields can also be given by position."""
    return _make_record(cls, kw_only=False)


def optional(default: T) -> T:
    """Declare a field that JSON leaves out while it has its default."""
    return field(default=default, metadata={"optional": True})


def to_json(value: Any) -> Any:
    """Return a result as the plain dicts and lists that the CLI and MCP send."""
    if isinstance(value, _PLAIN_TYPES):
        return value
    if isinstance(value, (list, tuple)):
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


def _make_record(cls: type[T], *, kw_only: bool) -> type[T]:
    # Without a docstring, `dataclass` would build one from the signature, which is slow.
    cls.__doc__ = cls.__doc__ or cls.__name__
    record_class: Any = dataclass(kw_only=kw_only, init=False, repr=False, eq=False)(cls)
    record_class.__init__ = _make_init(record_class)
    record_class.__setattr__ = record_class.__delattr__ = _refuse_change
    record_class.__repr__ = _repr
    record_class.__eq__ = _eq
    record_class.__hash__ = _hash
    return cls


def _make_init(record_class: Any) -> Callable[..., None]:
    """Return an `__init__` that takes the class's fields."""
    declared = fields(record_class)
    # It has every field, so that an instance's attributes are in the order of their declaration.
    defaults = {each.name: each.default for each in declared}
    factories = {
        each.name: each.default_factory for each in declared if each.default_factory is not MISSING
    }
    required = {name for name in defaults if defaults[name] is MISSING} - factories.keys()
    positional = [each.name for each in declared if not each.kw_only]
    post_init = getattr(record_class, "__post_init__", None)

    def __init__(self: object, /, *in_order: Any, **values: Any) -> None:
        if in_order:
            if len(in_order) > len(positional):
                raise TypeError(f"{record_class.__name__} was given too many values by position")
            values = dict(**dict(zip(positional, in_order, strict=False)), **values)
        state = vars(self)
        state.update(defaults)
        state.update(values)
        if len(state) > len(defaults):
            unknown = ", ".join(name for name in values if name not in defaults)
            raise TypeError(f"{record_class.__name__} has no field named {unknown}")
        if not required <= values.keys():
            missing = ", ".join(sorted(required - values.keys()))
            raise TypeError(f"{record_class.__name__} needs a value for {missing}")
        for name, make_default in factories.items():
            if name not in values:
                state[name] = make_default()
        if post_init:
            post_init(self)

    return __init__


def _refuse_change(self: object, name: str, *_value: object) -> None:
    raise FrozenInstanceError(f"cannot change the field {name!r} of {type(self).__name__}")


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
