"""Tests an item's value against a filter, such as `{"topic": "food", "stars": {"$gte": 4}}`."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start

Test = Callable[[Any], bool]

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def compile_filter(wanted: Any) -> Test:
    """Return a test for a value. An object matches if it has at least the filter's fields."""
    if isinstance(wanted, Mapping):
        tests = [_compile_field(str(name), each) for name, each in wanted.items()]
        if not tests:
            return lambda value: isinstance(value, dict)
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = list(map(compile_filter, wanted))
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(each) for test, each in zip(tests, value, strict=True))
        )
    return lambda value: bool(value == wanted)


def _compile_field(name: str, wanted: Any) -> Test:
    if not name.startswith("$"):
        test = compile_filter(wanted)
        return lambda value: isinstance(value, dict) and test(value.get(name))
    if name in ("$eq", "$ne"):
        return lambda value: (value == wanted) == (name == "$eq")
    if name not in _ORDERINGS:
        known = ", ".join(("$eq", "$ne", *_ORDERINGS))
        raise InvalidRequest(f"Unknown operator {quote_start(name)} in the filter; use {known}.")
    if not isinstance(wanted, str | int | float):
        raise InvalidRequest(f"{name} compares with a number or a text; give one.")
    return lambda value: _is_in_order(_ORDERINGS[name], value, wanted)


def _is_in_order(compare: Callable[[Any, Any], Any], value: Any, bound: str | float) -> bool:
    """Compare as numbers if both spell one, and else as texts, such as dates."""
    try:
        return bool(compare(float(value), float(bound)))
    except (TypeError, ValueError, OverflowError):
        return isinstance(value, str) and isinstance(bound, str) and compare(value, bound)
