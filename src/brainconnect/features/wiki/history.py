"""What the vault tells of entries that are not facts: their numbers and dates, never their text."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.wiki.facts import who

_DECISIONS = (
    *"promoted rejected superseded archived edited confirmed rescoped retagged rated".split(),
    *"safety_overridden undone erased contradiction_open contradiction_resolved".split(),
    *"contradiction_false_positive contradiction_withdrawn".split(),
)
_LISTED = 20


class History:
    def __init__(self, tx: Transaction) -> None:
        self._superseded = tx.rows("wiki_superseded")
        self._pending = tx.rows("wiki_pending", kinds=STATEMENT_KINDS)
        self._disputes = tx.contradictions("contradictions_by_status", statuses=["open"])
        self._arrivals = Counter({(day, what): n for day, what, n in tx.rows("wiki_arrivals")})
        # The log's lines for each day, oldest first.
        self.days: dict[str, list[str]] = {}
        decided: dict[tuple[str, str, str], list[int]] = {}
        for day, action, actor, detail, number in tx.rows("wiki_decisions", actions=_DECISIONS):
            credited = str(json.loads(detail).get("by", actor))
            by = who(actor) if credited == actor else f"{who(credited)} (as {who(actor)})"
            decided.setdefault((day, action, by), []).append(number)
        for (day, action, by), numbers in sorted(decided.items(), key=lambda item: item[0][0]):
            self.days.setdefault(day, []).append(_line(day, action, by, numbers))

    def superseded(self) -> str:
        if not self._superseded:
            return "None."
        lines = [
            f"- claim_{old} ended"
            + (f" on {until[:10]}" if until else "")
            + (f", replaced by claim_{new}" if new else "")
            for old, new, until in self._superseded[-_LISTED:]
        ]
        which = f" The newest {_LISTED}:" if len(self._superseded) > _LISTED else ""
        return "\n".join(
            [
                f"No longer true: {len(self._superseded):,}. "
                f"`brainconnect claims show REF` has their text.{which}\n",
                *lines,
            ]
        )

    def pending(self) -> str:
        waiting = [f"candidate_{number}" for number, withheld in self._pending if not withheld]
        sentences = []
        if waiting:
            sentences.append(f"Waiting for review, and not trusted: {_some(waiting)}.")
        if quarantined := len(self._pending) - len(waiting):
            sentences.append(f"In quarantine: {quarantined:,}.")
        return " ".join([*sentences, "See `brainconnect review`."]) if sentences else "None."

    def disputes(self) -> Iterator[str]:
        if self._disputes:
            pairs = [f"claim_{one.claim_a} against claim_{one.claim_b}" for one in self._disputes]
            yield (
                "> [!warning] Left out until a person settles them\n"
                f"> {_some(pairs)}. See `brainconnect contradiction list`."
            )

    def arrivals(self, day: str) -> str:
        proposed, added = (self._arrivals[day, what] for what in ("proposed", "source_added"))
        return f"Entries proposed: {proposed:,}. Sources added: {added:,}."


def _line(day: str, action: str, by: str, numbers: list[int]) -> str:
    numbers = sorted(set(numbers))
    nouns = ("contradiction", "contradictions") if "contra" in action else ("entry", "entries")
    runs = list(_runs(numbers))
    listed = ", ".join(
        f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs[:_LISTED]
    )
    more = f" and {sum(map(len, runs[_LISTED:])):,} more" if runs[_LISTED:] else ""
    return f"- {day} [{action}] {nouns[len(numbers) > 1]} {listed}{more}, by {by}"


def _runs(numbers: list[int]) -> Iterator[list[int]]:
    """Three or more in a row are one run; any other number is its own."""
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        yield from [run] if run[2:] else ([number] for number in run)


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more
