"""Finds and releases the open contradictions that are not certain.

Looser rules may have opened them, in an earlier version or in another product. Each keeps two facts
out of recall that a person promoted, and that may both be true.
"""

from brainconnect.core.ledger import access, conflicts, state, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Contradiction
from brainconnect.core.store.transaction import Transaction

ADVICE = "Both may be true. `brainconnect lint --release` returns all such pairs to recall."


def is_uncertain(tx: Transaction, contradiction: Contradiction) -> bool:
    """Return whether a contradiction is open, though nothing shows that one side must be false."""
    if contradiction.status != "open":
        return False
    first, second = tx.entry(contradiction.claim_a), tx.entry(contradiction.claim_b)
    if conflicts.compare_entries(first, second).verdict == "conflict":
        return False
    # Two people's edits of one fact are rivals, whatever they say.
    return all(version.id != second.id for version in versions.find_other_versions(tx, first))


def list_uncertain(tx: Transaction, actor: Actor) -> list[Contradiction]:
    """Return the uncertain contradictions of which the caller may see both sides."""
    visible = access.list_contradictions(tx, actor, ["open"])
    return [contradiction for contradiction in visible if is_uncertain(tx, contradiction)]


def release_uncertain(journal: Journal) -> int:
    """Close those that the caller may settle, as one decision, and return how many.

    They become `resolved` and not `false_positive`, since nobody has said that both sides hold.
    """
    released = 0
    for contradiction in list_uncertain(journal.tx, journal.actor):
        sides = journal.tx.entries_by_id([contradiction.claim_a, contradiction.claim_b])
        if any(journal.actor.may_change(side.scope) for side in sides.values()):
            with journal.deciding(contradiction.claim_b):
                state.change_contradiction(
                    journal, contradiction, "resolved", note="released, since it is not certain"
                )
            released += 1
    return released
