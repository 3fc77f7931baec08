"""Records the signs that a proposal is needed, and orders the review queue by them.

A caller leaves at most one sign of each cause on a proposal in a day, so an agent that asks in a
loop counts once. That a proposal corrects a fact is not stored: it follows from the two entries.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.store.transaction import Transaction

# It would have answered a recall or a prompt, it was proposed again, or a person asked for it.
Cause = Literal["recall", "prompt", "repeat", "said"]

# What these count for, where every other sign counts one. Until they are decided, agents are given
# a fact that may be wrong, or a person's own words as unreviewed.
_WEIGHTS = {"correction": 3, "suspicion": 2, "said": 4}


class Need(NamedTuple):
    """Why a proposal, or a document, should be decided before the others."""

    # The number of signs of each cause.
    counts: Mapping[str, int]
    # A trusted fact that it challenges or would replace.
    fact_id: int | None = None

    @property
    def weight(self) -> int:
        """How much it is needed. The queue has the heaviest first."""
        return sum(_WEIGHTS.get(cause, count) for cause, count in self.counts.items())

    @property
    def reason(self) -> str:
        """Its causes in a few words, such as "corrects claim_3; was proposed again"."""
        verb = "corrects" if "correction" in self.counts else "may correct"
        phrases = [f"{verb} claim_{self.fact_id}"] if self.fact_id else []
        if "said" in self.counts:
            # The prompt that held it matches it, and an agent repeats it, so those say nothing.
            return "; ".join(["a person asked to have it remembered", *phrases])
        asked = [
            f"a {cause}" if count == 1 else f"{count:,} or more {cause}s"
            for cause in ("recall", "prompt")
            if (count := self.counts.get(cause))
        ]
        if asked:
            phrases.append(f"would have answered {' and '.join(asked)}")
        if "repeat" in self.counts:
            phrases.append("was proposed again")
        return "; ".join(phrases)


def record_need(journal: Journal, entry: Entry, cause: Cause) -> None:
    """Record a sign that an entry is needed, if it is pending. A read uses `AuditLog` instead."""
    if entry.status == "pending":
        day = journal.now[:10]
        journal.tx.run(
            "add_need", entry_id=entry.id, cause=cause, actor=journal.actor.name, day=day
        )


def inherit_needs(tx: Transaction, original: Entry, successor: Entry) -> None:
    """Give a proposal's signs to one that a reviewer has made out of it."""
    tx.run("inherit_needs", entry_id=successor.id, original_id=original.id)


def read_needs(tx: Transaction, actor: Actor, ids: Sequence[int] | None = None) -> dict[int, Need]:
    """Return the need of each of these proposals that has one, or of all that the caller sees."""
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    fact_ids = {}
    for entry_id, cause, count, fact_id in tx.rows(
        "all_needs" if ids is None else "needs_of",
        ids=ids,
        kinds=STATEMENT_KINDS,
        **scope_parameters(actor.visible_scopes),
    ):
        counts[entry_id][cause] = count
        # A fact that it corrects for certain goes before one that the judge suspects.
        if fact_id and (cause == "correction" or entry_id not in fact_ids):
            fact_ids[entry_id] = fact_id
    return {entry_id: Need(counts[entry_id], fact_ids.get(entry_id)) for entry_id in counts}


def combine_needs(needs: Sequence[Need]) -> Need:
    """Return the need of a whole document. One recall may have matched several of its passages."""
    causes = {cause for need in needs for cause in need.counts}
    counts = {cause: max(need.counts.get(cause, 0) for need in needs) for cause in causes}
    certain = [need for need in needs if "correction" in need.counts]
    fact_ids = (need.fact_id for need in certain or needs if need.fact_id)
    return Need(counts, min(fact_ids, default=None))


def sort_by_need(ids: Iterable[int], needs: Mapping[int, Need]) -> list[int]:
    """Return proposals with the most needed first, and otherwise the oldest."""
    return sorted(ids, key=lambda each: (-needs[each].weight if each in needs else 0, each))
