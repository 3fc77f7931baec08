"""Checks and screens what is proposed, before any of it touches the database."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from brainconnect.domain import limits, text, times
from brainconnect.domain.actor import ACTOR_TYPES
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.findings import Safety
from brainconnect.domain.kinds import KINDS
from brainconnect.domain.records import record
from brainconnect.domain.scope import Scope, parse_scope
from brainconnect.safety.screen import Screen, inspected, masked
from brainconnect.search.terms import index_terms


@record
class Draft:
    """A proposal that is fit to store. It has no status: only a review gives one."""

    # The `Entry` fields that the proposer chooses.
    fields: Mapping[str, Any]
    fingerprint: str
    terms: list[str]
    heading: str | None
    pointer: str | None
    quarantined: bool
    safety: Safety | None


def draft(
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
    """Without a `screen`, this runs the optional engines too, so call it before taking a lock."""
    scopes, tags = tuple(scopes), tuple(tags)

    def through(screen: Screen) -> Draft:
        shown = screen.text(text.required(body, "text", limits.ENTRY_BYTES))
        start, end = times.parse(valid_from, "start date"), times.parse(valid_until, "end date")
        if start and end and end <= start:
            raise InvalidRequest("The validity ends before it begins; give an end after the start.")

        def label(value: str | None, what: str) -> Any:
            return screen.field(text.label(value, what))

        proposed_scopes = _at_most(dict.fromkeys(storable_scope(one) for one in scopes), "scopes")
        fields = {
            "text": shown,
            "kind": text.choice(kind, "kind", KINDS),
            "scope": proposed_scopes[0],
            "proposed_scopes": proposed_scopes,
            "tags": screen.field(clean_tags(tags)),
            "data": screen.field(_plain_data(data)),
            "valid_from": start,
            "valid_until": end,
            "occurred_at": times.parse(at, "date"),
            "key": label(key, "key"),
            "external_id": label(external_id, "id"),
            "thread": label(thread, "thread"),
            "source_ref": label(source_ref, "source reference"),
            "task_id": label(task_id, "task id"),
            "proposed_by": label(proposed_by, "proposer's name") or "unknown",
            "proposed_by_type": text.choice(proposed_by_type, "proposer type", ACTOR_TYPES),
        }
        return Draft(
            fields=fields,
            fingerprint=text.fingerprint(shown),
            terms=index_terms(shown),
            heading=label(heading, "heading"),
            pointer=label(pointer, "file name") or fields["source_ref"],
            quarantined=screen.stopped,
            safety=screen.report,
        )

    return through(screen or Screen("memory_candidate", inspection=inspected(through)))


def reworded(entry: Entry, body: str, *, by: str, now: str, **changes: Any) -> Draft:
    """A person's new version of an entry. Unless that is still to come, it starts when promoted."""
    keeps_start = entry.status == "pending" or not entry.valid_at(now)
    kept: dict[str, Any] = {
        "scopes": [entry.scope],
        "kind": entry.kind,
        "tags": entry.tags,
        "data": entry.data,
        "valid_from": entry.valid_from if keeps_start else None,
        "valid_until": entry.valid_until,
        "at": entry.occurred_at,
        "key": entry.key,
        "external_id": entry.external_id,
        "thread": entry.thread,
        "source_ref": entry.source_ref,
        "task_id": entry.task_id,
    }
    return draft(body, proposed_by=by, proposed_by_type="human", **kept | changes)


def storable_scope(value: str | Scope) -> str:
    scope = parse_scope(value)
    screen = Screen("memory_promotion")
    screen.field(Scope.of(scope).scope_id)
    if screen.stopped:
        raise InvalidRequest("The scope's id holds a secret or an instruction; use a plain name.")
    return scope


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    labels = (text.label(tag, "tag") for tag in tags)
    return _at_most(dict.fromkeys(label for label in labels if label), "tags")


def masked_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(masked(tag) for tag in clean_tags(tags))


def _at_most(labels: Iterable[str], what: str) -> tuple[str, ...]:
    kept = tuple(labels)
    if len(kept) > limits.LABELS:
        raise InvalidRequest(f"An entry takes at most {limits.LABELS} {what}; give fewer.")
    return kept


def _plain_data(data: Mapping[str, Any] | None) -> dict[str, Any]:
    if data is None:
        return {}
    try:
        spelled = json.dumps({**data}, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise InvalidRequest("The metadata must be a JSON object; convert its values.") from None
    text.clean(spelled, "metadata", limits.ENTRY_BYTES)
    plain: dict[str, Any] = json.loads(spelled)
    # JSON readers give up on deep nesting, and one such entry would spoil a whole list.
    level: list[Any] = [plain]
    for _ in range(limits.METADATA_DEPTH):
        inner = (v for one in level for v in (one.values() if isinstance(one, dict) else one))
        level = [value for value in inner if isinstance(value, dict | list)]
    if level:
        raise InvalidRequest(
            f"The metadata is nested over {limits.METADATA_DEPTH} levels deep; flatten it."
        )
    return plain
