"""Reads a stored conversation: as one line, as the turns around one, or as what followed an error.

Only the turns that are shown are read whole, and each of those passes the safety scan.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model.display import escape_for_reading, to_one_line, truncate
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.terms import index_terms, query_words
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.history.records import (
    EarlierError,
    HistoryItem,
    HistoryTurn,
    HistoryTurns,
)
from brainconnect.features.history.turn_format import EDITED, FAILED, strip_speaker

_USER = "User: "
_ASSISTANT = "Assistant: "
_EDIT = f"Tool: {EDITED}"
_FAILURE = f"Tool: {FAILED}"

_ASKED_CHARACTERS = 110
_ENDED_CHARACTERS = 140
_REPLY_CHARACTERS = 400
_TURN_CHARACTERS = 600
_OPENED_CHARACTERS = 3_000
_MOST_FILES = 50
# How many turns are tried for a part of the line, if the scan withholds the first.
_TRIES = 3
# How much of a long turn is searched for the sentence to show.
_SEARCHED_CHARACTERS = 20_000
_PLEASANTRY = re.compile(
    r"(?i)User: (?:(?:hi|hello|hey|thanks|thank you|thx|cheers|bye|great|perfect|nice|cool"
    r"|that's all|that worked|it works)\b\W*)+"
    # What version 0.1 took for the user's words.
    r"|User: <recommended_plugins>[\s\S]*"
)
_MARKUP = re.compile(r"(?m)^(?:#{1,6} |```.*|> )|\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


class StoredConversation:
    """The selected turns of one thread. A position is an index into them."""

    def __init__(self, tx: Transaction, selection: Selection, thread: str) -> None:
        self._tx = tx
        self._selection = selection
        self._harness = thread.partition(":")[0]
        rows = tx.rows("outline_of_conversation", selection, thread=thread)
        self._ids: list[int] = [entry_id for entry_id, _ in rows]
        self._openings: list[str] = [opening for _, opening in rows]

    def summarize(self, match: Entry | None = None, query: str = "") -> HistoryItem | None:
        """Return the conversation's line, or None if all of it is withheld."""
        everything = range(len(self._ids))
        last = self._read_first(everything[::-1])
        if last is None:
            return None
        # A slash command leaves no prompt, and then the first reply says what was asked.
        asked = self._read_first(
            self._find(_USER, everything) or self._find(_ASSISTANT, everything)
        )
        ending = self._read_ending()
        asked_line = _make_line(asked, _ASKED_CHARACTERS)
        ended_line = _make_line(ending, _ENDED_CHARACTERS) if ending != asked else ""
        shown = (asked_line, ended_line)
        return HistoryItem(
            kind="conversation",
            id=(match or ending or last).ref,
            at=_time_of(last),
            text=asked_line,
            by=self._harness,
            files=self._list_files(everything),
            ended=ended_line,
            match=self._describe_match(match, query, shown) if match else "",
        )

    def open_at(self, entry: Entry, around: int, *, whole: bool) -> HistoryTurns:
        """Return a turn with some on each side. The one that was asked for is cut the least."""
        position = self._ids.index(entry.id)
        start, end = max(0, position - around), min(len(self._ids), position + around + 1)
        turns = tuple(
            make_turn(
                turn, _OPENED_CHARACTERS if turn.id == entry.id else _TURN_CHARACTERS, whole=whole
            )
            for turn in self._read(range(start, end))
        )
        return HistoryTurns(turns=turns, earlier=start, later=len(self._ids) - end)

    def describe_outcome(self, failure: Entry, error: str) -> EarlierError | None:
        """Return what came of an error, or None if the assistant said nothing after it."""
        after = self._span_after(failure)
        reply = self._read_first(self._find(_ASSISTANT, after)[::-1])
        ending = self._read_ending(after.start)
        if ending is None:
            return None
        return EarlierError(
            id=failure.ref,
            at=_time_of(failure),
            error=to_one_line(error, _ENDED_CHARACTERS),
            reply=_make_line(reply or ending, _REPLY_CHARACTERS),
            files=self._list_files(after),
            ended=_make_line(ending, _REPLY_CHARACTERS) if reply not in (None, ending) else "",
        )

    def _describe_match(self, match: Entry, query: str, shown: Collection[str]) -> str:
        """Return what explains a match: an edit's prompt, an error's reply, or its own words."""
        if match.text.startswith(_EDIT):
            prompts = self._find(_USER, range(self._ids.index(match.id)))
            line = _make_line(self._read_first(prompts[::-1]), _ASKED_CHARACTERS)
            return f"{strip_speaker(match.text)} for: {line}" if line and line not in shown else ""
        excerpt = make_excerpt(strip_speaker(match.text), query, _ENDED_CHARACTERS)
        if match.text.startswith(_FAILURE):
            replies = self._find(_ASSISTANT, self._span_after(match))
            line = _make_line(self._read_first(replies[::-1]), _ENDED_CHARACTERS)
            return f"{excerpt} Then: {line}" if line and line not in shown else excerpt
        is_shown = any(excerpt[:_ASKED_CHARACTERS].strip("…") in line for line in shown)
        return "" if is_shown else f"{match.text.partition(':')[0]}: {excerpt}"

    def _span_after(self, entry: Entry) -> range:
        """Return the positions after a turn, up to the next prompt."""
        rest = range(self._ids.index(entry.id) + 1, len(self._ids))
        prompts = (position for position in rest if self._openings[position].startswith(_USER))
        return range(rest.start, next(prompts, rest.stop))

    def _read_ending(self, start: int = 0) -> Entry | None:
        """Return the last reply from a position on, other than one to a thank-you."""
        replies = self._find(_ASSISTANT, range(start, len(self._ids)))
        telling = [reply for reply in replies if not (reply and self._is_pleasantry(reply - 1))]
        return self._read_first((telling or replies)[::-1])

    def _list_files(self, positions: range) -> tuple[str, ...]:
        edits = self._read(self._find(_EDIT, positions)[: 4 * _MOST_FILES])
        paths = dict.fromkeys(to_one_line(edit.text.removeprefix(_EDIT), 200) for edit in edits)
        return tuple(paths)[:_MOST_FILES]

    def _find(self, opening: str, positions: range) -> list[int]:
        return [
            position
            for position in positions
            if self._openings[position].startswith(opening) and not self._is_pleasantry(position)
        ]

    def _is_pleasantry(self, position: int) -> bool:
        return bool(_PLEASANTRY.fullmatch(self._openings[position]))

    def _read_first(self, positions: Sequence[int]) -> Entry | None:
        turns = (turn for position in positions[:_TRIES] for turn in self._read([position]))
        return next(turns, None)

    def _read(self, positions: Iterable[int]) -> list[Entry]:
        ids = [self._ids[position] for position in positions]
        return [visible.entry for visible in read_visible(self._tx, ids, self._selection)]


def make_turn(entry: Entry, characters: int = _OPENED_CHARACTERS, *, whole: bool) -> HistoryTurn:
    """Return an entry as a turn, cut to size unless it is wanted `whole`."""
    text = escape_for_reading(strip_private(entry.text))
    return HistoryTurn(
        id=entry.ref, at=_time_of(entry), text=text if whole else truncate(text, characters)
    )


def make_excerpt(text: str, query: str, width: int) -> str:
    """Return a text as one line. A long one starts at the sentence with most of the query."""
    sentences = _SENTENCE_END.split(_MARKUP.sub("", strip_private(text[:_SEARCHED_CHARACTERS])))
    start = 0
    if query and len(text) > width:
        wanted = {term for word in query_words(query) for term in word.terms}
        hits = [len(wanted.intersection(index_terms(sentence))) for sentence in sentences]
        start = hits.index(max(hits))
    return ("…" if start else "") + to_one_line(" ".join(sentences[start:])[: 4 * width], width)


def _make_line(turn: Entry | None, width: int) -> str:
    return make_excerpt(strip_speaker(turn.text), "", width) if turn else ""


def _time_of(entry: Entry) -> str:
    return entry.occurred_at or entry.recorded_at
