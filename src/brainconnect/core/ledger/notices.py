"""What a person is told about an entry that has expired."""

from brainconnect.core.model import times
from brainconnect.core.model.entry import Entry


def is_expired(entry: Entry) -> bool:
    """Return whether a pending or promoted entry's validity has ended."""
    return entry.status in ("pending", "promoted") and entry.ended_by(times.now())


def describe_expiry(entry: Entry) -> list[str]:
    """Return a sentence that calls the entry expired, or none if it is not."""
    if not (entry.valid_until and is_expired(entry)):
        return []
    end = times.format_moment(entry.valid_until)
    return [f"{entry.ref} has expired (valid until {end}), so recall leaves it out."]
