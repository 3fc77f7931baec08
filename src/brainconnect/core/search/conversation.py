"""What a turn gains from the conversation around it."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats
from brainconnect.core.search.cache import EntryFeatures

# Each is the share of a gap that is closed, so context never lifts a turn above its cause.
_FROM_NEIGHBOURS = 0.6
_FROM_QUESTION = 0.5
_FROM_THREAD = 0.3

_FIRST_PERSON = re.compile(r"(?i)\b(?:i|my|we|our)\b")
_SECOND_PERSON = re.compile(r"(?i)\byour?\b")


class Conversations:
    def __init__(self, ids: Sequence[int], turns: Sequence[EntryFeatures]) -> None:
        row = {entry_id: number for number, entry_id in enumerate(ids)}
        # A turn whose neighbour is not on the shortlist is its own, which changes nothing.
        self._previous = np.array([row.get(t.previous or 0, n) for n, t in enumerate(turns)])
        self._next = np.array([row.get(t.next or 0, n) for n, t in enumerate(turns)])
        self._answers = np.array([turn.asks for turn in turns])[self._previous]
        first: dict[str | int, int] = {}
        self._thread = np.array([first.setdefault(t.thread or n, n) for n, t in enumerate(turns)])

    def borrowed(self, matches: Floats) -> Floats:
        """For each query token, what a turn gets from a neighbour that names what it leaves out."""
        around = np.maximum(matches[self._previous], matches[self._next])
        gained: Floats = _FROM_NEIGHBOURS * np.maximum(around - matches, 0)
        return gained

    def lift(self, scores: NDArray[np.floating]) -> NDArray[np.floating]:
        """A reply to a matching question is likely the answer, as is much of a matching thread."""
        top = scores.copy()
        np.maximum.at(top, self._thread, scores)
        as_reply = self._answers * np.maximum(scores[self._previous] - scores, 0)
        lifted: NDArray[np.floating] = _FROM_QUESTION * as_reply + _FROM_THREAD * (
            top[self._thread] - scores
        )
        return lifted


def spoken_by_subject(query: str, turns: Sequence[EntryFeatures]) -> NDArray[np.bool_]:
    """Whether each turn's "Name:" is someone whom the query is about."""
    named = set(re.findall(r"\w+", query.casefold()))
    if _SECOND_PERSON.search(query):
        named.add("assistant")
    elif _FIRST_PERSON.search(query):
        named |= {"user", "human"}
    return np.array([bool(t.speaker and t.speaker.split()[0] in named) for t in turns])
