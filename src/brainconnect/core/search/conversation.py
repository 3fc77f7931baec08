"""Scores that a turn of a conversation gains from the turns around it, and from its speaker."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats
from brainconnect.core.search.feature_cache import EntryFeatures

# Each weight is the share that is closed of the gap between a turn and a better one, so that
# context never lifts a turn above the one that it gains from.
_FROM_NEIGHBOURS = 0.6
_FROM_QUESTION = 0.5
_FROM_THREAD = 0.3

_FIRST_PERSON = re.compile(r"(?i)\b(?:i|my|we|our)\b")
_SECOND_PERSON = re.compile(r"(?i)\byour?\b")


class ThreadContext:
    """How the shortlisted entries follow each other in threads, as positions in the shortlist."""

    def __init__(self, ids: Sequence[int], turns: Sequence[EntryFeatures]) -> None:
        positions = {entry_id: position for position, entry_id in enumerate(ids)}
        thread_starts: dict[str | int, int] = {}
        previous, following, threads = [], [], []
        for position, turn in enumerate(turns):
            # If a neighbour is not on the shortlist, the turn stands in for it and gains nothing.
            previous.append(positions.get(turn.previous or 0, position))
            following.append(positions.get(turn.next or 0, position))
            # A thread is known by the position of its first turn. A lone entry is its own thread.
            threads.append(thread_starts.setdefault(turn.thread or position, position))
        self._previous = np.array(previous)
        self._next = np.array(following)
        self._thread = np.array(threads)
        self._is_reply = np.array([turn.is_question for turn in turns])[self._previous]

    def gain_from_neighbours(self, matches: Floats) -> Floats:
        """Return what each turn gains, for each query token, if a neighbour matches it better."""
        around = np.maximum(matches[self._previous], matches[self._next])
        gain: Floats = _FROM_NEIGHBOURS * np.maximum(around - matches, 0)
        return gain

    def gain_from_thread(self, scores: NDArray[np.floating]) -> NDArray[np.floating]:
        """Return what each turn gains from the question before it, and from its thread's best turn.

        The reply to a matching question is likely the answer, as is much of a matching thread.
        """
        best_in_thread = scores.copy()
        np.maximum.at(best_in_thread, self._thread, scores)
        question_gap = self._is_reply * np.maximum(scores[self._previous] - scores, 0)
        thread_gap = best_in_thread[self._thread] - scores
        gain: NDArray[np.floating] = _FROM_QUESTION * question_gap + _FROM_THREAD * thread_gap
        return gain


def is_spoken_by_subject(query: str, turns: Sequence[EntryFeatures]) -> NDArray[np.bool_]:
    """Return, for each turn, whether its speaker is someone whom the query is about."""
    subjects = set(re.findall(r"\w+", query.casefold()))
    if _SECOND_PERSON.search(query):
        subjects.add("assistant")
    elif _FIRST_PERSON.search(query):
        subjects |= {"user", "human"}
    return np.array([bool(turn.speaker and turn.speaker.split()[0] in subjects) for turn in turns])
