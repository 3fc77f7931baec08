"""Tells which of a call's messages are stored already, and which are edits of stored ones.

A stored message is known by a key and a number. For one with an id, the number is its version. For
any other the key is its speaker, words and time, and the number counts their repeats.
"""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from brainconnect.core.ledger import feedback
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.text import sha256
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.transcripts.episodes import make_mark


class Said(NamedTuple):
    """All that tells one message from another."""

    role: str
    content: str
    id: str | None
    at: str | None


class Edit(NamedTuple):
    """A message that came again under its id, with other words."""

    earlier_turn_id: str
    content: str


class Conversation:
    """Gives the messages of one caller's conversation their turn ids."""

    def __init__(self, actor: Actor, scope: str, name: str) -> None:
        self.actor = actor
        self.scope = scope
        self.name = name
        self.edits: list[Edit] = []

    def identify(self, tx: Transaction, messages: Sequence[Said]) -> list[list[str]]:
        """Return each message's turn ids, which for one that is sent again are those it had."""
        keys = _make_keys(messages)
        stored = self._find_stored(tx, keys)
        resent = find_resent(self._read_order(tx, stored), keys)
        in_call: Counter[str] = Counter()
        added: Counter[str] = Counter()
        all_ids = []
        for position, (message, key) in enumerate(zip(messages, keys, strict=True)):
            in_call[key] += 1
            count = len(stored[key])
            if message.id:
                all_ids.append(self._identify_version(tx, key, count, message.content))
            elif message.at:
                all_ids.append([self._make_id(key, in_call[key])])
            elif position in resent:
                all_ids.append([self._make_id(key, count)])
            else:
                added[key] += 1
                all_ids.append([self._make_id(key, count + added[key])])
        return all_ids

    def retract_edited(self, journal: Journal) -> None:
        """Take back the earlier words of edited messages, and what only those had proposed."""
        tx = journal.tx
        for earlier_id, content in self.edits:
            ids: list[int] = []
            while entry_id := self._find_entry(tx, earlier_id, part=len(ids) + 1):
                ids.append(entry_id)
            episodes = list(tx.entries_by_id(ids).values())
            proposals = tx.entries(
                "proposals_from_messages",
                author=self.actor.name,
                kinds=STATEMENT_KINDS,
                refs=[f"candidate_{entry_id}" for entry_id in ids],
            )
            gone = [each for each in proposals if each.text.casefold() not in content.casefold()]
            for entry in (*episodes, *gone):
                if entry.status == "pending" and not entry.withheld:
                    feedback.retract(journal, entry, "Its message was edited.")

    def _identify_version(self, tx: Transaction, key: str, latest: int, content: str) -> list[str]:
        version = latest
        if not self._find_entry(tx, self._make_id(key, latest, content)):
            version += 1
            if latest:
                self.edits.append(Edit(self._make_id(key, latest), content))
        return [self._make_id(key, version, content), self._make_id(key, version)]

    def _find_stored(self, tx: Transaction, keys: Iterable[str]) -> dict[str, list[int]]:
        """Return the ids of each key's entries, asking for twice as many numbers each round."""
        stored: dict[str, list[int]] = {key: [] for key in keys}
        unfinished, numbers = list(stored), range(1, 3)
        while unfinished:
            keys_by_mark = {
                make_mark(self._make_id(key, number), 1, self.actor): key
                for key in unfinished
                for number in numbers
            }
            for mark, entry_id in tx.rows("known_turns", marks=list(keys_by_mark)):
                stored[keys_by_mark[mark]].append(entry_id)
            unfinished = [key for key in unfinished if len(stored[key]) == numbers[-1]]
            numbers = range(numbers.stop, 2 * numbers.stop)
        return stored

    def _read_order(self, tx: Transaction, stored: dict[str, list[int]]) -> list[Hashable]:
        """Return the stored messages in order: the keys of the call's, and the ids of others."""
        keys_by_id = {entry_id: key for key, ids in stored.items() for entry_id in ids}
        if not keys_by_id:
            return []
        rows = tx.rows(
            "latest_of_same_conversation",
            id=max(keys_by_id),
            scope=self.scope,
            author=self.actor.name,
            limit=2 * limits.RESULTS,
        )
        ids = {entry_id for entry_id, data in rows if json.loads(data).get("part", 1) == 1}
        return [keys_by_id.get(entry_id, entry_id) for entry_id in sorted(ids | keys_by_id.keys())]

    def _find_entry(self, tx: Transaction, turn_id: str, part: int = 1) -> int | None:
        rows = tx.rows("known_turns", marks=[make_mark(turn_id, part, self.actor)])
        return rows[0][1] if rows else None

    def _make_id(self, key: str, number: int, content: str = "") -> str:
        return sha256(json.dumps([self.actor.name, self.scope, self.name, key, number, content]))


def find_resent(stored: list[Hashable], given: Sequence[Hashable]) -> set[int]:
    """Return the positions of the given messages that are stored ones, sent again.

    Usually the call starts with what the stored conversation ends with. If it does not, as after a
    regenerated reply, a message counts if it has the same neighbour as before. Equal words alone
    never count, since people say "Yes." more than once.
    """
    sizes = range(min(len(stored), len(given)), 0, -1)
    overlap = next((size for size in sizes if stored[-size:] == list(given[:size])), 0)
    unmatched = Counter(pairwise(stored))
    paired: set[int] = set()
    for position, pair in enumerate(pairwise(given)):
        if unmatched[pair]:
            unmatched[pair] -= 1
            paired |= {position, position + 1}
    if len(paired) <= overlap + 1:
        return set(range(overlap))
    after = max(paired) + 1
    if after < len(given) and given[after] == stored[-1] != given[after - 1]:
        paired.add(after)
    return paired


def _make_keys(messages: Sequence[Said]) -> list[str]:
    """Return each message's key. Different words under one id in one call are all kept."""
    wordings: dict[tuple[str, str], dict[str, int]] = {}
    keys = []
    for role, content, message_id, at in messages:
        if message_id:
            known = wordings.setdefault((role, message_id), {})
            identity = [role, message_id, known.setdefault(content, len(known))]
        else:
            identity = [role, content, at or ""]
        keys.append(sha256(json.dumps(identity)))
    return keys
