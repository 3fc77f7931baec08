"""A reviewer who knows what is true, and takes the cards in the order in which they come."""

from benchmarks.fortnight.score import Score
from brainconnect import Brain, SealedDocument


class Person:
    def __init__(self, brain: Brain, score: Score) -> None:
        self._brain = brain
        self._score = score

    def review(self, most: int) -> int:
        """Make up to this many decisions, and return how many that was."""
        for made in range(most):
            if not self._decide_one():
                return made
        return most

    def _decide_one(self) -> bool:
        brain = self._brain
        if documents := brain.waiting_documents():
            sealed = SealedDocument(id=documents[0].id, seal=documents[0].seal)
            brain.decide_documents(sealed, "promote")
            return True
        if pairs := brain.rivals(limit=1).pairs:
            older, newer = pairs[0].older, pairs[0].newer
            if self._score.find_outdated(older.text):
                brain.settle(older.id, newer.id, keep=newer.id)
            else:
                brain.settle(older.id, newer.id, keep_both=True)
            return True
        queue = brain.queue()
        if not queue:
            return False
        card = brain.candidate(queue[0])
        is_outdated = self._score.find_outdated(card.text)
        if card.status == "promoted":
            (brain.archive if is_outdated else brain.confirm)(card.id)
        elif is_outdated or card.duplicates:
            brain.reject(card.id)
        else:
            # The person replaces only what the card offers to.
            offered = [*card.conflicts, *(each for each in card.related if each.is_rival)]
            replaced = [each.id for each in offered if self._score.find_outdated(each.text)]
            brain.promote(card.id, supersedes=replaced or None, keep_both=True)
        return True
