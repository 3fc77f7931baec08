"""Finds the caller's own conversations and hand-offs in the ledger: by time, words or error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice

from brainconnect.core.ledger.visibility import VisibleEntry, read_visible
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.terms import index_terms, query_words
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.history.conversations import StoredConversation, make_excerpt
from brainconnect.features.history.error_lines import list_telling_words, mentions_error
from brainconnect.features.history.outcomes import pick_outcome
from brainconnect.features.history.question import Question
from brainconnect.features.history.records import EarlierError, History, HistoryItem, HistoryKind
from brainconnect.features.history.time_range import TimeRange
from brainconnect.features.history.turn_format import EDITED, is_conversation
from brainconnect.features.lanes.records import PART_TAGS

# How many of the index's best matches are considered, for each item that is wanted.
_MATCHES_PER_ITEM = 30
# How many turns with some of an error's words, or a query's, are read to check them.
_CHECKED_TURNS = 60
_COMPARED_OUTCOMES = 20
# Fewer are sorted whole. That is quicker than the index of times, which holds everybody's turns.
_MANY_TURNS = 2_000
_HAND_OFF_CHARACTERS = 280
_LAST_MOMENT = "9999-12-31T23:59:59Z"


def select_own(actor: Actor, scopes: tuple[str, ...] | None, period: TimeRange) -> Selection:
    """Select the caller's own conversations and hand-offs. Even an admin gets nobody else's."""
    end = None
    if period.until and period.until < _LAST_MOMENT:
        end = times.to_timestamp(datetime.fromisoformat(period.until) + timedelta(seconds=1))
    return Selection(
        # Decay archives an old episode, which is still what was said.
        statuses=("pending", "promoted", "archived"),
        scopes=scopes,
        kinds=("episode", "session"),
        authors=(actor.name, *actor.aliases),
        without_tags=PART_TAGS,
        dated_from=period.since,
        dated_until=end,
    )


def add_scopes(tx: Transaction, actor: Actor, found: History) -> History:
    """Return a history with the scope of each item, and all those in which the caller has any."""
    entries = tx.entries_by_id(parse_entry_id(item.id) for item in found.items)
    items = (replace(item, scope=entries[parse_entry_id(item.id)].scope) for item in found.items)
    counts = tx.rows("count_by_scope", select_own(actor, actor.visible_scopes, TimeRange()))
    return replace(found, items=tuple(items), scopes=tuple(sorted(scope for scope, _ in counts)))


class Lookup:
    """Searches the selected entries. Its iterators are lazy, so only what is taken is read."""

    def __init__(self, tx: Transaction, index: SearchIndex, selection: Selection) -> None:
        self._tx = tx
        self._index = index
        self._selection = selection
        self._turns = replace(selection, kinds=("episode",))

    def list_newest(self, kinds: Sequence[HistoryKind], limit: int) -> list[HistoryItem]:
        """Return up to `limit` items of each kind, newest first."""
        items: list[HistoryItem] = []
        if "conversation" in kinds:
            items += islice(self._walk_back(), limit)
        if "hand-off" in kinds:
            rows = self._tx.rows("newest_session_notes", self._selection, limit=limit)
            notes = self._read(entry_id for (entry_id,) in rows)
            items += [_describe_hand_off(note.entry, "") for note in notes]
        return sorted(items, key=lambda item: item.at, reverse=True)

    def search(
        self, question: Question, files: Sequence[str], kinds: Sequence[HistoryKind], limit: int
    ) -> list[HistoryItem]:
        """Return the best items that have the error or every word, or that edited a file."""
        most = limit * _MATCHES_PER_ITEM
        query = " ".join(question.errors or question.words)
        if question.errors:
            ids = [found.entry.id for found, _ in self._find_errors(question.errors)]
        else:
            ids = self._match(query, self._selection, most)
        edits = [entry_id for path in files for entry_id in self._find_edits(path, most)]
        if files and set(question.words) <= set(question.paths):
            # One mention of a file is as good as another, so the latest are the best.
            ids, edits = [], ids + edits
        ids += [entry_id for (entry_id,) in self._tx.rows("latest_entries_first", ids=edits)]
        return list(islice(self._describe(ids, query, kinds), limit))

    def search_loosely(
        self, question: Question, kinds: Sequence[HistoryKind], limit: int
    ) -> list[HistoryItem]:
        """Return the best items that have at least half of the words."""
        query = " ".join(question.words)
        words = query_words(query)
        ids = []
        for found in self._read(self._match(query, self._selection, _CHECKED_TURNS, every=False)):
            terms = set(index_terms(found.entry.text))
            if 2 * sum(word.is_among(terms) for word in words) >= len(words):
                ids.append(found.entry.id)
        return list(islice(self._describe(ids, query, kinds), limit))

    def find_outcome(self, errors: Sequence[str], besides: str) -> EarlierError | None:
        """Return what came of one of these errors in another conversation.

        Only the latest few are compared, by `pick_outcome`.
        """
        return pick_outcome(islice(self._list_outcomes(errors, besides), _COMPARED_OUTCOMES))

    def _list_outcomes(self, errors: Sequence[str], besides: str) -> Iterator[EarlierError]:
        for found, error in self._find_errors(errors):
            thread = found.entry.thread or ""
            # A turn that came in an imported file is not the caller's own.
            is_logged = any(cited.origin.startswith("session/") for cited in found.citations)
            if is_logged and is_conversation(thread) and thread.partition(":")[2] != besides:
                conversation = StoredConversation(self._tx, self._turns, thread)
                if outcome := conversation.describe_outcome(found.entry, error):
                    yield outcome

    def _walk_back(self) -> Iterator[HistoryItem]:
        """Yield each conversation, by the time of its last turn."""
        if len(self._tx.rows("some_entries", self._turns, limit=_MANY_TURNS)) < _MANY_TURNS:
            for (thread,) in self._tx.rows("threads_newest_first", self._turns):
                yield from self._summarize(thread, None, "")
            return
        start = self._selection.dated_from or ""
        end = self._selection.dated_until or _LAST_MOMENT
        seen = [""]
        while rows := self._tx.rows("newest_turn", self._turns, start=start, end=end, besides=seen):
            [(_, thread, end)] = rows
            seen.append(thread)
            yield from self._summarize(thread, None, "")

    def _describe(
        self, ids: list[int], query: str, kinds: Sequence[HistoryKind]
    ) -> Iterator[HistoryItem]:
        """Yield each hand-off among these entries, and each conversation at its first."""
        threads = {row[0]: row[1] for row in self._tx.rows("threads_of_entries", ids=ids)}
        described = set()
        for entry_id in dict.fromkeys(ids):
            thread = threads[entry_id]
            if thread in described:
                continue
            for found in self._read([entry_id]):
                if found.entry.kind == "session" and "hand-off" in kinds:
                    yield _describe_hand_off(found.entry, query)
                elif found.entry.kind == "episode" and "conversation" in kinds:
                    for item in self._summarize(thread, found.entry, query):
                        described.add(thread)
                        yield item

    def _summarize(self, thread: str, match: Entry | None, query: str) -> list[HistoryItem]:
        """Return a thread's line, or none if it is no conversation or is withheld."""
        if not is_conversation(thread):
            return []
        item = StoredConversation(self._tx, self._turns, thread).summarize(match, query)
        return [item] if item else []

    def _find_errors(self, errors: Sequence[str]) -> list[tuple[VisibleEntry, str]]:
        """Return the entries that have one of these errors, each with it, newest first."""
        found = []
        for error in errors:
            # The index splits `ImportError` at its capital, so it needs the words as written.
            telling = set(list_telling_words(error))
            query = " ".join(word for word in re.findall(r"\w+", error) if word.lower() in telling)
            for visible in self._read(self._match(query, self._selection, _CHECKED_TURNS)):
                if mentions_error(visible.entry.text, error):
                    found.append((visible, error))
        return sorted(found, key=lambda pair: _order_in_time(pair[0].entry), reverse=True)

    def _find_edits(self, path: str, most: int) -> list[int]:
        """Return the edits of a file, or of a folder's files."""
        edits = replace(self._turns, holding=(f"Tool: {EDITED}{path}",))
        return self._match(path, edits, most)

    def _match(
        self, query: str, selection: Selection, most: int, *, every: bool = True
    ) -> list[int]:
        if not (words := query_words(query)):
            return []
        matches = self._index.matches(self._tx, words, selection, most, every=every)
        return [entry_id for entry_id, _ in matches]

    def _read(self, ids: Iterable[int]) -> list[VisibleEntry]:
        return read_visible(self._tx, ids, self._selection)


def _describe_hand_off(entry: Entry, query: str) -> HistoryItem:
    text = make_excerpt(entry.text, "", _HAND_OFF_CHARACTERS)
    excerpt = make_excerpt(entry.text, query, _HAND_OFF_CHARACTERS)
    return HistoryItem(
        kind="hand-off",
        id=entry.ref,
        at=entry.occurred_at or entry.recorded_at,
        text=text,
        by=entry.proposed_by,
        match=excerpt if excerpt != text else "",
    )


def _order_in_time(entry: Entry) -> tuple[str, int]:
    return entry.occurred_at or entry.recorded_at, entry.id
