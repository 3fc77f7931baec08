"""Reads a tool's arguments as the model meant them, or refuses them with the correction."""

import inspect
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.mcp.caller import Json

# Put one in an argument's `Annotated` type, where such a value is data and not a placeholder.
EMPTY_CLEARS = "an empty text clears the field"
ANY_TEXT = "any text is taken as it is"

_PLACEHOLDERS = ("null", "none", "undefined")
# Other names that are accepted, for a tool that takes the second and not the first.
_ALIASES = {"limit": "k", "k": "limit", "scope": "scopes", "anchors": "anchor"}
# Mistaken names that are not spelled like the right one. A refusal suggests the first that fits.
_LIKELY_MEANT = {
    ("valid_to", "until", "expires", "expires_at", "expiry", "end_date"): ("valid_until", "before"),
    ("since", "start_date", "valid_since"): ("valid_from", "after"),
    ("content", "body", "fact", "memory", "text"): ("text", "content", "observation", "body"),
    ("q", "query", "question", "search", "terms", "text", "name"): ("query", "terms", "entity"),
    ("top_k", "n", "count", "max_results"): ("limit", "k"),
    ("id", "ref", "claim_id", "candidate_id"): ("claim_id", "candidate_id", "id", "entry_id"),
    ("supersedes", "replaces"): ("replaces", "supersedes"),
    ("path", "files"): ("file", "anchor"),
    ("type", "kind"): ("kind", "type"),
}
# Gemini CLI has its model add this to calls, to order them. It says nothing to the tool.
_FOR_THE_CLIENT = ("wait_for_previous",)


def read_arguments(tool: str, parameters: Mapping[str, inspect.Parameter], given: Json) -> Json:
    """Return the arguments under their declared names, without those that stand for none.

    An unknown one is refused: the SDK would drop it, and with it a filter, a date or some text.
    """
    arguments: Json = {}
    for spelled, value in given.items():
        name = spelled if spelled in parameters else _ALIASES.get(spelled, spelled)
        if name in _FOR_THE_CLIENT or _is_absent(value, parameters.get(name)):
            continue
        if name not in parameters:
            raise _unknown_argument(tool, spelled, parameters)
        if name == "scopes" and isinstance(value, str) and not value.startswith("["):
            value = [value]
        if arguments.setdefault(name, value) != value:
            raise InvalidRequest(f"{name} was given twice, under two names; give only {name}.")
    return arguments


def is_placeholder(value: Any) -> bool:
    """Whether this is what a model sends for an optional argument that it has no value for."""
    if isinstance(value, list):
        return bool(value) and all(map(_is_placeholder_text, value))
    return _is_placeholder_text(value)


def _is_placeholder_text(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.strip().lower() in _PLACEHOLDERS
    return value is None


def _is_absent(value: Any, parameter: inspect.Parameter | None) -> bool:
    if parameter is None or value is None:
        return is_placeholder(value)
    marks = getattr(parameter.annotation, "__metadata__", ())
    if parameter.default is parameter.empty or ANY_TEXT in marks:
        return False
    return is_placeholder(value) and not (value == "" and EMPTY_CLEARS in marks)


def _unknown_argument(tool: str, name: str, known: Collection[str]) -> InvalidRequest:
    word = name[:64].lower()
    likely = [one for wrong, right in _LIKELY_MEANT.items() if word in wrong for one in right]
    meant = [one for one in likely if one in known] or get_close_matches(word, known, 1, 0.7)
    advice = f"use {meant[0]}" if meant else "leave it out"
    takes = ", ".join(known) or "no arguments"
    return InvalidRequest(f"Unknown argument {quote_start(name)}; {advice}. {tool} takes {takes}.")


def shorten_schema(parameter: inspect.Parameter) -> inspect.Parameter:
    """Describe an argument by its first type alone. It still accepts all that it did."""
    annotation = Annotated[parameter.annotation, Field(json_schema_extra=_trim_schema)]  # type: ignore[name-defined]
    return parameter.replace(annotation=annotation)


def _trim_schema(schema: dict[str, Any]) -> None:
    schema.pop("title", None)
    schema.update(schema.pop("anyOf", [{}])[0])
    # An argument that is not required is empty or off unless the schema says otherwise.
    if not schema.get("default"):
        schema.pop("default", None)


def describe_choices(words: Any) -> Any:
    # Described, not enforced here, so that a wrong word gets the API's own refusal.
    return Field(description=", ".join(words))
