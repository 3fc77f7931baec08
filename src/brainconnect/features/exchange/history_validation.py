"""Checks the events and state fields of an incoming entry.

The checks are strict, because an event can never be changed or erased once it is stored.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import mask_label, mask_note
from brainconnect.core.model import text, times
from brainconnect.core.model.entry import (
    CONFIDENCE,
    CONTRADICTION_STATUSES,
    FEEDBACK,
    STATE_FIELDS,
    STATUSES,
    TIERS,
    Entry,
)
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.exchange.records import ExportedContradiction, ExportedEvent

_ACTION = re.compile(r"[a-z_]{1,40}")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_KEPT_STATUSES = tuple(status for status in STATUSES if status != "erased")


def check_history(events: Iterable[ExportedEvent], entry: Entry) -> tuple[ExportedEvent, ...]:
    """Return the checked events, starting with exactly one proposal.

    If no proposal came, the start of the history is made up from the entry's fields.
    """
    history = [_check_event(event) for event in events]
    proposals = [event for event in history if event.action == "proposed"]
    later = [event for event in history if event.action != "proposed"]
    start = [proposals[0]] if proposals else _make_up_history(entry)
    return (*start, *later)


def check_contradiction(
    contradiction: ExportedContradiction, entry: Entry
) -> ExportedContradiction:
    """Return the checked contradiction, with a history that ends in its present status."""
    status = text.parse_choice(contradiction.status, "contradiction status", CONTRADICTION_STATUSES)
    if (
        entry.id not in (contradiction.claim_a, contradiction.claim_b)
        or contradiction.claim_a == contradiction.claim_b
    ):
        raise InvalidRequest(
            f"Contradiction {contradiction.id} is not between it and another entry."
        )
    events = contradiction.history or [
        ExportedEvent(at=entry.recorded_at, actor=entry.author, action="")
    ]
    history = [
        _check_contradiction_event(event, event.action.removeprefix("contradiction_") or status)
        for event in events
    ]
    if history[-1].details["status"] != status:
        history.append(_check_contradiction_event(replace(events[-1], undoes=None, seq=0), status))
    return replace(contradiction, status=status, history=tuple(history))


def check_field(name: str, value: Any) -> Any:
    """Return the value of an incoming entry's field, fit to store, or raise InvalidRequest."""
    return _FIELD_CHECKS[name](value)


def check_name(value: Any) -> str:
    """Return a name with any secret masked, or "unknown" if it is empty."""
    return mask_label(value, "name") or "unknown"


def check_required_time(value: Any) -> str:
    """Return a time in the ledger's form, and refuse a missing one."""
    if not (moment := _check_time(value)):
        raise InvalidRequest("A time is missing from it or from its history.")
    return moment


def _make_up_history(entry: Entry) -> list[ExportedEvent]:
    """Return the fewest events that lead to an entry's state."""
    proposed: dict[str, Any] = {"status": "pending", "scope": entry.scope, "confidence": "low"}
    if entry.valid_from:
        proposed["valid_from"] = entry.valid_from
    review_fields = {"reviewed_at": entry.reviewed_at, "reviewed_by": entry.reviewed_by}
    # The state after each review.
    reviews: list[dict[str, Any]] = []
    if entry.verified_seq:
        promotion = {"confidence": entry.confidence, "verified_seq": entry.verified_seq}
        reviews.append({"status": "promoted", **promotion, **review_fields})
    if entry.status not in ("pending", "promoted"):
        reviews.append({"status": entry.status, **review_fields})
    last_state = reviews[-1] if reviews else proposed
    if entry.valid_until:
        last_state["valid_until"] = entry.valid_until
    if entry.superseded_by:
        last_state["superseded_by"] = entry.superseded_by

    details = {"after": proposed, "proposed_by": entry.proposed_by}
    history = [
        ExportedEvent(at=entry.recorded_at, actor=entry.author, action="proposed", details=details)
    ]
    at = max(entry.reviewed_at or "", entry.recorded_at)
    reviewer = entry.reviewed_by or entry.author
    for after in reviews:
        history.append(
            ExportedEvent(at=at, actor=reviewer, action=after["status"], details={"after": after})
        )
    return history


def _check_event(event: ExportedEvent) -> ExportedEvent:
    """Check an event, and drop the details that are not known to be safe to keep."""
    if not _ACTION.fullmatch(event.action):
        raise InvalidRequest(
            f"Its history has an unknown action, {text.quote_start(event.action)}."
        )
    details: dict[str, Any] = {}
    for name, value in event.details.items():
        if name in ("before", "after"):
            details[name] = _check_state(value)
        elif name in _DETAIL_CHECKS:
            details[name] = _DETAIL_CHECKS[name](value)
    needed = _REQUIRED_DETAILS.get(event.action)
    if needed and not details.get(needed):
        raise InvalidRequest(f"In its history, `{event.action}` lacks its `{needed}`.")
    return replace(_check_common_fields(event), details=details)


def _check_contradiction_event(event: ExportedEvent, new_status: str) -> ExportedEvent:
    status = text.parse_choice(new_status, "contradiction status", CONTRADICTION_STATUSES)
    details: dict[str, str] = {"status": status}
    if "by" in event.details:
        details["by"] = check_name(event.details["by"])
    return replace(_check_common_fields(event), action=f"contradiction_{status}", details=details)


def _check_common_fields(event: ExportedEvent) -> ExportedEvent:
    return replace(
        event,
        at=check_required_time(event.at),
        actor=check_name(event.actor),
        note=mask_note(event.note),
    )


def _check_state(values: object) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise InvalidRequest("In its history, `before` and `after` must be objects.")
    return {
        name: check_field(name, value) for name, value in values.items() if name in STATE_FIELDS
    }


def _check_time(value: Any) -> str | None:
    if isinstance(value, str) and _TIMESTAMP.fullmatch(value):
        return value
    return times.parse(value, "time")


def _check_id(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**31:
        raise InvalidRequest("A number in it or in its history is not a whole one within range.")
    return value


def _check_fraction(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise InvalidRequest("In its history, a confidence or quality is not from 0 to 1.")
    return float(value)


def _check_list(value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise InvalidRequest("In its history, tags, episodes and parts must be lists.")
    return list(value)


def _check_ids(value: Any) -> list[int]:
    return [_check_id(number) for number in _check_list(value)]


_FIELD_CHECKS: dict[str, Callable[[Any], Any]] = {
    "status": lambda value: text.parse_choice(value, "status", _KEPT_STATUSES),
    "scope": drafts.parse_storable_scope,
    "confidence": lambda value: text.parse_choice(value, "confidence", CONFIDENCE),
    "tier": lambda value: text.parse_choice(value, "tier", TIERS),
    "tags": lambda value: drafts.mask_tags(_check_list(value)),
    "valid_from": _check_time,
    "valid_until": lambda value: _check_time(times.restore_end(value)),
    "overridden": lambda value: value is True,
    "reviewed_at": _check_time,
    "reviewed_by": lambda value: check_name(value) if value else value,
    "superseded_by": lambda value: None if value is None else _check_id(value),
    "verified_seq": _check_id,
    "author": check_name,
    "recorded_at": check_required_time,
}
# Events cannot be erased, so they keep only details that are known to hold no entry's text.
_DETAIL_CHECKS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("by", "proposed_by", "type", "task", "recommendation"), check_name),
    **dict.fromkeys(("successor", "about", "anchors", "original"), _check_id),
    **dict.fromkeys(("confidence", "quality"), _check_fraction),
    "feedback": lambda value: text.parse_choice(value, "feedback", FEEDBACK),
    **dict.fromkeys(("episodes", "parts"), _check_ids),
}
# The detail that an event with each of these actions must have.
_REQUIRED_DETAILS = {
    "feedback": "feedback",
    "edited": "successor",
    "adjudicated": "about",
    "consolidated": "episodes",
    "advised": "recommendation",
}
