"""Tells a match that answers a query from one that is only the best of a poor lot."""

import math
from collections.abc import Callable

from brainconnect.core.search import readability, terms
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.search.searcher import SearchQuery

# The scores that make a strong match, by meaning and by keyword alone. They were chosen on the
# prompts of the `developer` benchmark suite.
_MIN_SCORE = 0.375
_MIN_SHARE_OF_WORDS = 0.5
# Among a few entries a chance match is rarer, and a true one scores less, since every word seems
# rare. So the threshold starts lower, and reaches `_MIN_SCORE` once there are `MANY_ENTRIES`.
_MIN_SCORE_FOR_ONE_ENTRY = 0.28
MANY_ENTRIES = 64
# A match must also score this much of the best one's score.
MIN_SHARE_OF_BEST = 0.85
# A long text has a short query's words by chance, so it must get this much of its score from its
# meaning as a whole. That is measured against the average entry, which says little among a few.
_MIN_MEANING_OF_LONG_TEXT = 0.08
_LONG_TEXT_CHARACTERS = 200
_ENTRIES_FOR_AN_AVERAGE = 32
# If the model cannot read most of a query, its words alone must give this much of the score. That
# takes about half of them.
_MOSTLY = 0.5
_MIN_KEYWORDS_IF_UNREADABLE = 0.27


def make_strength_test(query: SearchQuery, entry_count: int) -> Callable[[Ranked, str], bool]:
    """Return a test of whether a result, with its entry's text, surely bears on a query.

    `entry_count` is how many entries were searched, counted up to `MANY_ENTRIES`.
    """
    if not query.meaning:
        # The score is then the share of the words that match. At least two must, if there are two.
        words = len(terms.query_words(query.text))
        least_share = max(_MIN_SHARE_OF_WORDS, (min(words, 2) - 0.1) / words)
        return lambda ranked, _: ranked.score >= least_share
    encoder, _ = query.meaning
    if readability.measure_unreadable_share(query.text, encoder) > _MOSTLY:
        return lambda ranked, _: ranked.parts.get("keywords", 0.0) >= _MIN_KEYWORDS_IF_UNREADABLE
    growth = math.log(entry_count, MANY_ENTRIES)
    least = _MIN_SCORE_FOR_ONE_ENTRY + (_MIN_SCORE - _MIN_SCORE_FOR_ONE_ENTRY) * growth

    def is_strong(ranked: Ranked, text: str) -> bool:
        is_long = len(text) > _LONG_TEXT_CHARACTERS and entry_count >= _ENTRIES_FOR_AN_AVERAGE
        if is_long and ranked.parts.get("meaning", 0.0) < _MIN_MEANING_OF_LONG_TEXT:
            return False
        return ranked.score >= least

    return is_strong
