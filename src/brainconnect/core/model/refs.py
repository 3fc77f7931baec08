"""Parses references. `7`, `#7`, `candidate_7` and `claim_7` all name entry 7."""

import re

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start

Ref = int | str

_REF = re.compile(r"(?:([a-z]+)_|#)?([0-9]{1,15})")
_MENTION = re.compile(r"(?:claim|candidate)_(\d{1,15})")


def parse_entry_id(ref: Ref) -> int:
    """Return the id in a reference to an entry, or raise `InvalidRequest`."""
    return _parse_id(ref, "an entry", ("claim", "candidate"))


def parse_source_id(ref: Ref) -> int:
    """Return the id in a reference to a source, or raise `InvalidRequest`."""
    return _parse_id(ref, "a source", ("source",))


def parse_contradiction_id(ref: Ref) -> int:
    """Return the id in a reference to a contradiction, or raise `InvalidRequest`."""
    return _parse_id(ref, "a contradiction", ("contradiction",))


def parse_full_ref(text: str) -> int | None:
    """Return the id if a text is just `claim_N` or `candidate_N`, and otherwise None."""
    match = _MENTION.fullmatch(text)
    return int(match[1]) if match else None


def find_mentioned_ids(note: str) -> list[int]:
    """Return the ids of the entries that a note mentions as `claim_N` or `candidate_N`."""
    return [int(number) for number in _MENTION.findall(note)]


def parse_prefix(ref: Ref) -> str | None:
    """Return the word before a reference's number, such as "source", or None."""
    match = _REF.fullmatch(str(ref).strip().lower())
    return match[1] if match else None


def _parse_id(ref: Ref, what: str, prefixes: tuple[str, ...]) -> int:
    match = _REF.fullmatch(str(ref).strip().lower())
    if not match or match[1] not in (None, *prefixes):
        raise InvalidRequest(
            f"{quote_start(str(ref))} does not name {what}; write it as 7 or {prefixes[0]}_7."
        )
    return int(match[2])
