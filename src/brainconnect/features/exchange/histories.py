"""Checks the history that comes with a dossier. What passes is kept for good."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import masked_label, masked_note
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
from brainconnect.features.exchange.records import Dispute, Happening

_WORD = re.compile(r"[a-z_]{1,40}")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_KEPT_STATUSES = tuple(status for status in STATUSES if status != "erased")


def checked_history(given: Iterable[Happening], entry: Entry) -> tuple[Happening, ...]:
    """It starts with one proposal, which is made up from the entry if none came."""
    history = [_happening(one) for one in given]
    proposals = [one for one in history if one.action == "proposed"]
    later = [one for one in history if one.action != "proposed"]
    return (*(proposals[:1] or _told_by(entry)), *later)


def _told_by(entry: Entry) -> list[Happening]:
    """The least history that leads to an entry's state."""
    start: dict[str, Any] = {"status": "pending", "scope": entry.scope, "confidence": "low"}
    start |= {"valid_from": entry.valid_from} if entry.valid_from else {}
    details = {"after": start, "proposed_by": entry.proposed_by}
    told = [Happening(at=entry.recorded_at, actor=entry.author, action="proposed", details=details)]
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
        Happening(at=at, actor=reviewer, action=after["status"], details={"after": after})
        for after in steps
    ]


def _happening(given: Happening) -> Happening:
    if not _WORD.fullmatch(given.action):
        raise InvalidRequest(
            f"Its history has an unknown action, {text.quote_start(given.action)}."
        )
    details: dict[str, Any] = {}
    for name, value in given.details.items():
        if name in ("before", "after"):
            details[name] = checked_state(value)
        elif name in _DETAILS:
            details[name] = _DETAILS[name](value)
    if (needed := _NEEDED.get(given.action)) and not details.get(needed):
        raise InvalidRequest(f"In its history, `{given.action}` lacks its `{needed}`.")
    return replace(_signed(given), details=details)


def checked_contradiction(given: Dispute, entry: Entry) -> Dispute:
    status = text.parse_choice(given.status, "contradiction status", CONTRADICTION_STATUSES)
    if entry.id not in (given.claim_a, given.claim_b) or given.claim_a == given.claim_b:
        raise InvalidRequest(f"Contradiction {given.id} is not between it and another entry.")
    told = given.history or [Happening(at=entry.recorded_at, actor=entry.author, action="")]
    history = [_settling(one, one.action.removeprefix("contradiction_") or status) for one in told]
    if history[-1].details["status"] != status:
        history.append(_settling(replace(told[-1], undoes=None, seq=0), status))
    return replace(given, status=status, history=tuple(history))


def _settling(given: Happening, became: str) -> Happening:
    status = text.parse_choice(became, "contradiction status", CONTRADICTION_STATUSES)
    credited = {"by": checked_name(given.details["by"])} if "by" in given.details else {}
    details = {"status": status, **credited}
    return replace(_signed(given), action=f"contradiction_{status}", details=details)


def _signed(given: Happening) -> Happening:
    return replace(
        given,
        at=checked_moment(given.at),
        actor=checked_name(given.actor),
        note=masked_note(given.note),
    )


def checked_state(values: object) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise InvalidRequest("In its history, `before` and `after` must be objects.")
    return {
        name: check_field(name, value) for name, value in values.items() if name in STATE_FIELDS
    }


def check_field(name: str, value: Any) -> Any:
    """Return the value of an incoming entry's field, fit to store, or raise InvalidRequest."""
    return _FIELD_CHECKS[name](value)


def checked_name(value: Any) -> str:
    return masked_label(value, "name") or "unknown"


def checked_moment(value: Any) -> str:
    if not (moment := _time(value)):
        raise InvalidRequest("A time is missing from it or from its history.")
    return moment


def _time(value: Any) -> str | None:
    return (
        value if isinstance(value, str) and _STAMP.fullmatch(value) else times.parse(value, "time")
    )


def _number(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**31:
        raise InvalidRequest("A number in it or in its history is not a whole one within range.")
    return value


def _share(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise InvalidRequest("In its history, a confidence or quality is not from 0 to 1.")
    return float(value)


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise InvalidRequest("In its history, tags and episodes must be lists.")
    return list(value)


_FIELD_CHECKS: dict[str, Callable[[Any], Any]] = {
    "status": lambda value: text.parse_choice(value, "status", _KEPT_STATUSES),
    "scope": drafts.storable_scope,
    "confidence": lambda value: text.parse_choice(value, "confidence", CONFIDENCE),
    "tier": lambda value: text.parse_choice(value, "tier", TIERS),
    "tags": lambda value: drafts.masked_tags(_listed(value)),
    "valid_from": _time,
    "valid_until": lambda value: _time(times.restore_end(value)),
    "overridden": lambda value: value is True,
    "reviewed_at": _time,
    "reviewed_by": lambda value: value and checked_name(value),
    "superseded_by": lambda value: None if value is None else _number(value),
    "verified_seq": _number,
    "author": checked_name,
    "recorded_at": checked_moment,
}
# Events are kept for good, so they take only what is known to hold no entry's text.
_DETAILS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("by", "proposed_by", "type", "task", "recommendation"), checked_name),
    **dict.fromkeys(("successor", "about", "anchors"), _number),
    **dict.fromkeys(("confidence", "quality"), _share),
    "feedback": lambda value: text.parse_choice(value, "feedback", FEEDBACK),
    "episodes": lambda value: [_number(one) for one in _listed(value)],
}
_NEEDED = {
    "feedback": "feedback",
    "edited": "successor",
    "adjudicated": "about",
    "consolidated": "episodes",
    "advised": "recommendation",
}
