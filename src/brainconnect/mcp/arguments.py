"""Tool arguments: short schemas for them, and reading them as the model meant them."""

import inspect
from collections.abc import Collection, Iterable, Mapping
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
_IGNORED_ARGUMENTS = ("wait_for_previous",)


def read_arguments(tool: str, parameters: Mapping[str, inspect.Parameter], given: Json) -> Json:
    """Return the arguments under their declared names, without those that stand for none.

    An unknown one is refused: the SDK would drop it, and with it a filter, a date or some text.
    """
    arguments: Json = {}
    for given_name, value in given.items():
        name = given_name if given_name in parameters else _ALIASES.get(given_name, given_name)
        if name in _IGNORED_ARGUMENTS or _is_absent(value, parameters.get(name)):
            continue
        if name not in parameters:
            raise _refuse_unknown_argument(tool, given_name, parameters)
        if name == "scopes" and isinstance(value, str) and not value.startswith("["):
            value = [value]
        if arguments.setdefault(name, value) != value:
            raise InvalidRequest(f"{name} was given twice, under two names; give only {name}.")
    return arguments


def is_placeholder(value: Any) -> bool:
    """Return whether a model sent this for an optional argument that it has no value for."""
    if isinstance(value, list):
        return bool(value) and all(map(_is_placeholder_text, value))
    return _is_placeholder_text(value)


def shorten_schema(parameter: inspect.Parameter) -> inspect.Parameter:
    """Return a parameter that is described by its first type alone, but accepts the same.

    A model reads every schema in every conversation, so each word in one has a cost.
    """
    annotation = Annotated[parameter.annotation, Field(json_schema_extra=_trim_schema)]  # type: ignore[name-defined]
    return parameter.replace(annotation=annotation)


def describe_choices(words: Iterable[str]) -> Any:
    """Return a field that lists an argument's choices.

    They are not enforced here, so that a wrong word gets the operation's own refusal.
    """
    return Field(description=", ".join(words))


def _is_placeholder_text(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.strip().lower() in _PLACEHOLDERS
    return value is None


def _is_absent(value: Any, parameter: inspect.Parameter | None) -> bool:
    """Return whether to treat a value as not given. A required argument keeps any text."""
    if parameter is None or value is None:
        return is_placeholder(value)
    marks = getattr(parameter.annotation, "__metadata__", ())
    if parameter.default is parameter.empty or ANY_TEXT in marks:
        return False
    return is_placeholder(value) and not (value == "" and EMPTY_CLEARS in marks)


def _refuse_unknown_argument(tool: str, name: str, known: Collection[str]) -> InvalidRequest:
    """Return a refusal that suggests the argument which was probably meant."""
    word = name[:64].lower()
    suggestions = []
    for wrong_names, right_names in _LIKELY_MEANT.items():
        if word in wrong_names:
            suggestions += [right for right in right_names if right in known]
    if not suggestions:
        suggestions = get_close_matches(word, known, n=1, cutoff=0.7)
    advice = f"use {suggestions[0]}" if suggestions else "leave it out"
    takes = ", ".join(known) or "no arguments"
    return InvalidRequest(f"Unknown argument {quote_start(name)}; {advice}. {tool} takes {takes}.")


def _trim_schema(schema: dict[str, Any]) -> None:
    schema.pop("title", None)
    schema.update(schema.pop("anyOf", [{}])[0])
    # An argument that is not required is empty or off unless the schema says otherwise.
    if not schema.get("default"):
        schema.pop("default", None)
