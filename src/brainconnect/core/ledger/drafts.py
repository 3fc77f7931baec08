"""Checks and screens what is proposed, before any of it touches the database."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.actor import ACTOR_TYPES
from brainconnect.core.model.entry import INHERITED_FIELDS, KINDS, LABEL_FIELDS, Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.repeats import make_fingerprint
from brainconnect.core.model.scope import Scope, parse_scope, split_app_user_scope
from brainconnect.core.model.serialization import record
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.core.search.terms import index_terms


@record
class Draft:
    """A proposal that is fit to store. It has no status: only a review gives one."""

    # The `Entry` fields that the proposer chooses.
    fields: Mapping[str, Any]
    # Of the masked text: the first finds its repeats, and the second goes in the keyword index.
    fingerprint: str
    terms: list[str]
    # Where in its source it comes from, for its citation.
    heading: str | None
    pointer: str | None
    quarantined: bool
    safety: Safety | None


def make_draft(
    body: str,
    *,
    scopes: Iterable[str | Scope],
    proposed_by: str,
    proposed_by_type: str,
    kind: str = "fact",
    tags: Iterable[str] = (),
    data: Mapping[str, Any] | None = None,
    valid_from: times.When | None = None,
    valid_until: times.When | None = None,
    at: times.When | None = None,
    key: str | None = None,
    external_id: str | None = None,
    thread: str | None = None,
    source_ref: str | None = None,
    task_id: str | None = None,
    heading: str | None = None,
    pointer: str | None = None,
    screen: Screen | None = None,
) -> Draft:
    """Check a proposal's fields, mask their secrets, and return the draft.

    Without a `screen`, this runs the optional engines too, so call it before taking a lock.
    """
    body = text.require_text(body, "text", limits.ENTRY_BYTES)
    start = times.parse(valid_from, "start date")
    end = times.parse(valid_until, "end date")
    if start and end and end <= start:
        raise InvalidRequest("The validity ends before it begins; give an end after the start.")
    proposed_scopes = _require_few_labels(
        dict.fromkeys(parse_storable_scope(scope) for scope in scopes), "scopes"
    )
    checked = {
        "text": body,
        "kind": text.parse_choice(kind, "kind", KINDS),
        "scope": proposed_scopes[0],
        "proposed_scopes": proposed_scopes,
        "tags": clean_tags(tags),
        "data": _check_metadata(data),
        "valid_from": start,
        "valid_until": end,
        "occurred_at": times.parse(at, "date"),
        "key": text.parse_label(key, "key"),
        "external_id": text.parse_label(external_id, "id"),
        "thread": text.parse_label(thread, "thread"),
        "source_ref": text.parse_label(source_ref, "source reference"),
        "task_id": text.parse_label(task_id, "task id"),
        "proposed_by": text.parse_label(proposed_by, "proposer's name") or "unknown",
        "proposed_by_type": text.parse_choice(proposed_by_type, "proposer type", ACTOR_TYPES),
    }
    heading = text.parse_label(heading, "heading")
    pointer = text.parse_label(pointer, "file name")

    def scan(screen: Screen) -> Draft:
        masked_text = screen.text(body)
        labels = {name: screen.field(checked[name]) for name in LABEL_FIELDS}
        return Draft(
            fields={**checked, "text": masked_text, **labels},
            fingerprint=make_fingerprint(masked_text),
            terms=index_terms(masked_text),
            heading=screen.field(heading),
            pointer=screen.field(pointer) or labels["source_ref"],
            quarantined=screen.is_unsafe,
            safety=screen.report,
        )

    if screen is None:
        # With an optional engine on, this makes a first pass of `scan`, to collect the texts.
        screen = Screen("memory_candidate", inspection=run_optional_engines(scan))
    return scan(screen)


def copy_as_arguments(entry: Entry, field_names: Iterable[str]) -> dict[str, Any]:
    """Return these fields of an entry as keyword arguments for `make_draft`."""
    arguments = {}
    for name in field_names:
        value = getattr(entry, name)
        match name:
            case "text":
                arguments["body"] = value
            case "occurred_at":
                arguments["at"] = value
            case "scope":
                arguments["scopes"] = [value]
            case "proposed_scopes":
                arguments["scopes"] = value or [entry.scope]
            case _:
                arguments[name] = value
    return arguments


def make_reworded_draft(entry: Entry, body: str, *, by: str, now: str, **changes: Any) -> Draft:
    """Return the draft of a person's new version of an entry, with the fields that it inherits."""
    inherited = copy_as_arguments(entry, INHERITED_FIELDS)
    if entry.status != "pending" and entry.valid_at(now):
        # The old wording holds until the new one is promoted, so that is when the new one starts.
        inherited["valid_from"] = None
    return make_draft(body, proposed_by=by, proposed_by_type="human", **inherited | changes)


def parse_storable_scope(value: str | Scope) -> str:
    """Parse a scope, and refuse one whose id holds a secret or an instruction.

    A scope is shown as it is and stays in the history, so it cannot be masked like other text.
    """
    scope = parse_scope(value)
    if split_app_user_scope(scope):
        # Its digest can look like a key.
        return scope
    screen = Screen("memory_promotion")
    screen.field(Scope.of(scope).scope_id)
    if screen.is_unsafe:
        raise InvalidRequest("The scope's id holds a secret or an instruction; use a plain name.")
    return scope


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Check tags, and return them without empty ones and repeats."""
    labels = (text.parse_label(tag, "tag") for tag in tags)
    return _require_few_labels(dict.fromkeys(label for label in labels if label), "tags")


def mask_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Return the tags as `clean_tags` does, with their secrets masked."""
    return tuple(mask_secrets(tag) for tag in clean_tags(tags))


def _require_few_labels(labels: Iterable[str], what: str) -> tuple[str, ...]:
    kept = tuple(labels)
    if len(kept) > limits.LABELS:
        raise InvalidRequest(f"An entry takes at most {limits.LABELS} {what}; give fewer.")
    return kept


def _check_metadata(data: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return metadata as plain JSON values. Refuse it if it is too large or too deeply nested."""
    if data is None:
        return {}
    try:
        as_json = json.dumps({**data}, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise InvalidRequest("The metadata must be a JSON object; convert its values.") from None
    text.clean_text(as_json, "metadata", limits.ENTRY_BYTES)
    plain: dict[str, Any] = json.loads(as_json)
    # JSON readers give up on deep nesting, and one such entry would spoil a whole list.
    containers: list[Any] = [plain]
    for _ in range(limits.METADATA_DEPTH):
        children: list[Any] = []
        for container in containers:
            children += container.values() if isinstance(container, dict) else container
        containers = [child for child in children if isinstance(child, dict | list)]
    if containers:
        raise InvalidRequest(
            f"The metadata is nested over {limits.METADATA_DEPTH} levels deep; flatten it."
        )
    return plain
