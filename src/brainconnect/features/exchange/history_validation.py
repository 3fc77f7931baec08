"""Checks the history that comes with a dossier. What passes is kept for good."""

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


def check_history(given: Iterable[ExportedEvent], entry: Entry) -> tuple[ExportedEvent, ...]:
    """It starts with one proposal, which is made up from the entry if none came."""
    history = [_check_event(one) for one in given]
    proposals = [one for one in history if one.action == "proposed"]
    later = [one for one in history if one.action != "proposed"]
    return (*(proposals[:1] or _make_up_history(entry)), *later)


def _make_up_history(entry: Entry) -> list[ExportedEvent]:
    """The least history that leads to an entry's state."""
    start: dict[str, Any] = {"status": "pending", "scope": entry.scope, "confidence": "low"}
    start |= {"valid_from": entry.valid_from} if entry.valid_from else {}
    details = {"after": start, "proposed_by": entry.proposed_by}
    told = [
        ExportedEvent(at=entry.recorded_at, actor=entry.author, action="proposed", details=details)
    ]
    at = max(entry.reviewed_at or "", entry.recorded_at)
    reviewer = entry.reviewed_by or entry.author
    signed = {"reviewed_at": entry.reviewed_at, "reviewed_by": entry.reviewed_by}
    steps: list[dict[str, Any]] = []
    if entry.verified_seq:
        vouched = {"confidence": entry.confidence, "verified_seq": entry.verified_seq}
        steps.append({"status": "promoted", **vouched, **signed})
    if entry.status not in ("pending", "promoted"):
        steps.append({"status": entry.status, **signed})
    ending = {"valid_until": entry.valid_until, "superseded_by": entry.superseded_by}
    (steps[-1] if steps else start).update({name: v for name, v in ending.items() if v})
    return told + [
        ExportedEvent(at=at, actor=reviewer, action=after["status"], details={"after": after})
        for after in steps
    ]


def _check_event(given: ExportedEvent) -> ExportedEvent:
    if not _ACTION.fullmatch(given.action):
        raise InvalidRequest(
            f"Its history has an unknown action, {text.quote_start(given.action)}."
        )
    details: dict[str, Any] = {}
    for name, value in given.details.items():
        if name in ("before", "after"):
            details[name] = _check_state(value)
        elif name in _DETAIL_CHECKS:
            details[name] = _DETAIL_CHECKS[name](value)
    if (needed := _REQUIRED_DETAILS.get(given.action)) and not details.get(needed):
        raise InvalidRequest(f"In its history, `{given.action}` lacks its `{needed}`.")
    return replace(_check_common_fields(given), details=details)


def check_contradiction(given: ExportedContradiction, entry: Entry) -> ExportedContradiction:
    status = text.parse_choice(given.status, "contradiction status", CONTRADICTION_STATUSES)
    if entry.id not in (given.claim_a, given.claim_b) or given.claim_a == given.claim_b:
        raise InvalidRequest(f"Contradiction {given.id} is not between it and another entry.")
    told = given.history or [ExportedEvent(at=entry.recorded_at, actor=entry.author, action="")]
    history = [
        _check_contradiction_event(one, one.action.removeprefix("contradiction_") or status)
        for one in told
    ]
    if history[-1].details["status"] != status:
        history.append(_check_contradiction_event(replace(told[-1], undoes=None, seq=0), status))
    return replace(given, status=status, history=tuple(history))


def _check_contradiction_event(given: ExportedEvent, became: str) -> ExportedEvent:
    status = text.parse_choice(became, "contradiction status", CONTRADICTION_STATUSES)
    credited = {"by": check_name(given.details["by"])} if "by" in given.details else {}
    details = {"status": status, **credited}
    return replace(_check_common_fields(given), action=f"contradiction_{status}", details=details)


def _check_common_fields(given: ExportedEvent) -> ExportedEvent:
    return replace(
        given,
        at=check_required_time(given.at),
        actor=check_name(given.actor),
        note=mask_note(given.note),
    )


def _check_state(values: object) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise InvalidRequest("In its history, `before` and `after` must be objects.")
    return {
        name: check_field(name, value) for name, value in values.items() if name in STATE_FIELDS
    }


def check_field(name: str, value: Any) -> Any:
    """Return the value of an incoming entry's field, fit to store, or raise InvalidRequest."""
    return _FIELD_CHECKS[name](value)


def check_name(value: Any) -> str:
    return mask_label(value, "name") or "unknown"


def check_required_time(value: Any) -> str:
    if not (moment := _check_time(value)):
        raise InvalidRequest("A time is missing from it or from its history.")
    return moment


def _check_time(value: Any) -> str | None:
    return (
        value
        if isinstance(value, str) and _TIMESTAMP.fullmatch(value)
        else times.parse(value, "time")
    )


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
        raise InvalidRequest("In its history, tags and episodes must be lists.")
    return list(value)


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
    "reviewed_by": lambda value: value and check_name(value),
    "superseded_by": lambda value: None if value is None else _check_id(value),
    "verified_seq": _check_id,
    "author": check_name,
    "recorded_at": check_required_time,
}
# Events are kept for good, so they take only what is known to hold no entry's text.
_DETAIL_CHECKS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("by", "proposed_by", "type", "task", "recommendation"), check_name),
    **dict.fromkeys(("successor", "about", "anchors"), _check_id),
    **dict.fromkeys(("confidence", "quality"), _check_fraction),
    "feedback": lambda value: text.parse_choice(value, "feedback", FEEDBACK),
    "episodes": lambda value: [_check_id(one) for one in _check_list(value)],
}
_REQUIRED_DETAILS = {
    "feedback": "feedback",
    "edited": "successor",
    "adjudicated": "about",
    "consolidated": "episodes",
    "advised": "recommendation",
}
