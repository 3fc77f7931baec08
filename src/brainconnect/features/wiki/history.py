"""What the vault tells of entries that are not facts: their numbers and dates, never their text."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.scope import is_app_user_scope
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.wiki.cache import WikiCache
from brainconnect.features.wiki.markdown import escape_actor

# The events that the log lists.
_DECISIONS = (
    "promoted",
    "rejected",
    "superseded",
    "archived",
    "unarchived",
    "edited",
    "split",
    "confirmed",
    "rescoped",
    "retagged",
    "rated",
    "safety_overridden",
    "undone",
    "erased",
    "contradiction_open",
    "contradiction_resolved",
    "contradiction_false_positive",
    "contradiction_withdrawn",
)
_MAX_LISTED = 20


class HistorySections:
    """Markdown about the ledger's decisions, and about what is superseded, pending or disputed."""

    def __init__(self, tx: Transaction, cache: WikiCache) -> None:
        """Read the lists, and add the events after `cache.seq` to the cache's log."""
        self._superseded = tx.rows("wiki_superseded")
        self._pending = tx.rows("wiki_pending", kinds=STATEMENT_KINDS)
        self._disputes = [
            dispute
            for dispute in tx.contradictions("contradictions_by_status", statuses=["open"])
            if not is_app_user_scope(tx.entry(dispute.claim_b).scope)
        ]
        _extend_log(tx, cache)
        self._additions = cache.additions
        # The log's lines for each day, oldest first.
        self.log_by_day = _format_log(cache)

    def describe_superseded(self) -> str:
        """Return a count of the superseded facts, and a list of the newest."""
        if not self._superseded:
            return "None."
        intro = (
            f"No longer true: {len(self._superseded):,}. "
            "`brainconnect claims show REF` has their text."
        )
        if len(self._superseded) > _MAX_LISTED:
            intro += f" The newest {_MAX_LISTED}:"
        lines = [intro, ""]
        for old_id, new_id, valid_until in self._superseded[-_MAX_LISTED:]:
            line = f"- claim_{old_id} ended"
            if valid_until:
                line += f" on {valid_until[:10]}"
            if new_id:
                line += f", replaced by claim_{new_id}"
            lines.append(line)
        return "\n".join(lines)

    def describe_pending(self) -> str:
        """Return the refs of the proposals that wait, and a count of those in quarantine."""
        waiting = [f"candidate_{number}" for number, withheld in self._pending if not withheld]
        sentences = []
        if waiting:
            sentences.append(f"Waiting for review, and not trusted: {_join_first_few(waiting)}.")
        if quarantined := len(self._pending) - len(waiting):
            sentences.append(f"In quarantine: {quarantined:,}.")
        return " ".join([*sentences, "See `brainconnect review`."]) if sentences else "None."

    def describe_disputes(self) -> str:
        """Return a callout that names the open contradictions, or nothing if there are none."""
        if not self._disputes:
            return ""
        pairs = [f"claim_{pair.claim_a} against claim_{pair.claim_b}" for pair in self._disputes]
        return (
            "> [!warning] Left out until a person settles them\n"
            f"> {_join_first_few(pairs)}. See `brainconnect contradiction list`."
        )

    def describe_additions(self, day: str) -> str:
        """Return how many entries were proposed, and how many sources added, on a day."""
        proposed = self._additions.get((day, "proposed"), 0)
        added = self._additions.get((day, "source_added"), 0)
        return f"Entries proposed: {proposed:,}. Sources added: {added:,}."


def _extend_log(tx: Transaction, cache: WikiCache) -> None:
    for day, action, count in tx.rows("wiki_additions", seq=cache.seq):
        cache.additions[day, action] = cache.additions.get((day, action), 0) + count
    decisions = tx.rows("wiki_decisions", actions=_DECISIONS, seq=cache.seq)
    for day, action, actor, detail, number in decisions:
        credited = str(json.loads(detail).get("by", actor))
        by = escape_actor(actor)
        if credited != actor:
            by = f"{escape_actor(credited)} (as {by})"
        cache.decisions.setdefault((day, action, by), []).append(number)


def _format_log(cache: WikiCache) -> dict[str, list[str]]:
    """Return the log's lines for each day. A line has one actor's decisions of one kind."""
    log: dict[str, list[str]] = {}
    for (day, action, by), ids in cache.decisions.items():
        log.setdefault(day, []).append(_format_log_line(day, action, by, sorted(set(ids))))
    return dict(sorted(log.items()))


def _format_log_line(day: str, action: str, by: str, ids: list[int]) -> str:
    if action.startswith("contradiction"):
        noun = "contradictions" if len(ids) > 1 else "contradiction"
    else:
        noun = "entries" if len(ids) > 1 else "entry"
    runs = list(_group_runs(ids))
    listed = ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MAX_LISTED]
    )
    if unlisted := sum(len(run) for run in runs[_MAX_LISTED:]):
        listed += f" and {unlisted:,} more"
    return f"- {day} [{action}] {noun} {listed}, by {by}"


def _group_runs(numbers: list[int]) -> Iterator[list[int]]:
    """Yield three or more consecutive numbers as one list, and any other number as its own."""
    # Along a run, each number is the same distance from its index.
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        if len(run) >= 3:
            yield run
        else:
            yield from ([number] for number in run)


def _join_first_few(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED:,} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more
