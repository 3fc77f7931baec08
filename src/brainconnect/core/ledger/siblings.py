"""Passages of one file, which import made alike by putting the same words in front of each."""

from brainconnect.core.ledger.compare import compare
from brainconnect.core.model.entry import LONGEST_HEADING, Entry
from brainconnect.core.store.transaction import Transaction


def only_share_a_frame(tx: Transaction, one: Entry, other: Entry) -> bool:
    """Whether two that seem to conflict no longer do without their headings and lead-in.

    The items of a list under "Related links" are not rival values of one thing.
    """
    if one.id == other.replaces or other.id == one.replaces:
        return False
    citations = tx.citations([one.id, other.id])
    bodies, other_bodies = (
        {
            # A long heading is cut in the citation, so the text says where it ends.
            cited.location: entry.text.removeprefix(cited.heading).partition(": ")[2]
            for cited in citations[entry.id]
            if cited.heading and entry.text.startswith(f"{cited.heading}: "[:LONGEST_HEADING])
        }
        for entry in (one, other)
    )
    return any(
        compare(*_without_lead_in(bodies[location], other_bodies[location])).verdict != "conflict"
        for location in bodies.keys() & other_bodies.keys()
    )


def _without_lead_in(one: str, other: str) -> tuple[str, str]:
    (lead, _, rest), (other_lead, _, other_rest) = one.partition("\n"), other.partition("\n")
    return (rest, other_rest) if lead == other_lead and rest and other_rest else (one, other)
