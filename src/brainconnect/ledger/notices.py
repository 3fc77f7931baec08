"""What a person is told about an entry that has expired, or that replaces one of another scope."""

from brainconnect.domain import times
from brainconnect.domain.entry import Entry
from brainconnect.domain.scope import GLOBAL


def is_expired(entry: Entry) -> bool:
    """Return whether a pending or promoted entry's validity has ended."""
    return entry.status in ("pending", "promoted") and entry.ended_by(times.now())


def describe_expiry(entry: Entry) -> list[str]:
    """Return a sentence that calls the entry expired, or none if it is not."""
    if not (entry.valid_until and is_expired(entry)):
        return []
    end = times.format_moment(entry.valid_until)
    return [f"{entry.ref} has expired (valid until {end}), so only --as-of recalls it."]


def describe_scope_change(old: Entry, new_scope: str) -> str | None:
    """Return what replacing `old` with an entry of another scope would do, or None."""
    if old.scope == new_scope:
        return None
    if old.scope == GLOBAL:
        return (
            f"{old.ref} is global: replacing it removes it from every scope, and the new fact "
            f"holds only in {new_scope}."
        )
    if new_scope == GLOBAL:
        return f"Replacing {old.ref} removes it from {old.scope}; the new fact holds everywhere."
    return (
        f"Replacing {old.ref} removes it from {old.scope}; the new fact holds only in {new_scope}."
    )
