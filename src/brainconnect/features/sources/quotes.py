"""Checks that a quote is in its source, and that a fact keeps to its quote."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from brainconnect.core.ledger.compare import compare
from brainconnect.core.model.display import truncate_after
from brainconnect.core.model.document import Passage
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.search import terms

# A word or two can be found in any text.
_MIN_QUOTE_WORDS = 3
# A stored quote has to fit in a citation's pointer, even at four bytes a character.
_MAX_QUOTE_CHARACTERS = 240
# The share of a fact's words that must be in its quote or in the source's title.
_MIN_SHARED_WORDS = 0.6
_WORD = re.compile(r"[^\W_]+")
# Between two words, a quote may differ in spacing, punctuation and markup.
_WORD_GAP = r"(?:\]\([^()\s]{1,300}\)|[\W_]){1,40}"
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|none|nobody|cannot|without)\b|n['’]t\b")
# What makes a sentence less than a plain statement. A fact must keep each one that its quote has.
_HEDGE = re.compile(
    r"[?…]|\b(?:if|unless|only|except|until|whether|may|might|could|would|maybe|perhaps|false"
    r"|untrue|wrong|myth|rumou?r|claims?|claimed|formerly|previously|used to|proposed|plans?)\b"
)
# A wrapped line goes on, unless the next starts a list item, a heading or a table's row.
_SENTENCE_END = re.compile(
    r"[.!?][\"'”’)*]*(?=\s|$)|[。！？]|\n\s*\n|\n(?=\s*(?:[-*+#|>]|\d+[.)]))"
)


class QuoteMatch(NamedTuple):
    """Where a quote was found, and the sentence that holds it."""

    line: int
    # In the source's own spelling.
    text: str


class QuoteFinder:
    """Finds quotes in a source's passages, apart from those that the safety scan withholds."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        # A quote can go on from one passage into the next, so consecutive ones are joined.
        runs: list[list[Passage]] = []
        for passage in passages:
            if passage.withheld:
                continue
            if not runs or runs[-1][-1].id != passage.id - 1:
                runs.append([])
            runs[-1].append(passage)
        self._runs = [(run[0].line, "".join(passage.text for passage in run)) for run in runs]

    def find(self, quote: str) -> QuoteMatch | None:
        """Return the first place that has a quote's words in order, in any case and punctuation."""
        quote = normalize_unicode("NFC", quote)
        words = _WORD.findall(quote)
        if not words or len(terms.split_words(quote)) < _MIN_QUOTE_WORDS:
            return None
        body = _WORD_GAP.join(map(re.escape, words))
        # Only ASCII words must match whole, since some scripts put no spaces between words.
        pattern = re.compile(rf"(?<![A-Za-z0-9]){body}(?![A-Za-z0-9])", re.IGNORECASE)
        for first_line, text in self._runs:
            if match := pattern.search(text):
                line = first_line + text.count("\n", 0, match.start())
                return QuoteMatch(line, _expand_to_sentence(text, match))
        return None


def quote_supports_fact(quote: str, fact: str, title: str) -> bool:
    """Return whether a fact keeps to its quote's words, numbers, negation and hedges.

    A model can put a real quote beside an invented fact. This looks at words, not at meaning.
    """
    known = set(terms.index_terms(f"{quote} {title}"))
    words = [word.whole for word in terms.split_words(fact) if not word.stop]
    unknown = [word for word in words if word not in known]
    return (
        len(unknown) <= (1 - _MIN_SHARED_WORDS) * len(words)
        and not any(char.isdigit() for word in unknown for char in word)
        and bool(_NEGATION.search(quote)) == bool(_NEGATION.search(fact))
        and set(_HEDGE.findall(quote.lower())) <= set(_HEDGE.findall(fact.lower()))
        and not compare(quote, fact).is_rival
    )


def _expand_to_sentence(text: str, match: re.Match[str]) -> str:
    """Return the whole sentence around a match, since its other words may deny the quoted ones.

    If it is too long, return an ellipsis and the text from the match on.
    """
    earliest = max(0, match.start() - _MAX_QUOTE_CHARACTERS)
    starts = [end.end() for end in _SENTENCE_END.finditer(text, earliest, match.start() + 1)]
    start = min(starts[-1], match.start()) if starts else earliest
    end = _SENTENCE_END.search(text, match.end())
    stop = min(end.end() if end else len(text), match.end() + 2 * _MAX_QUOTE_CHARACTERS)
    sentence = " ".join(text[start:stop].split())
    lacks_opening = start > 0 and not starts
    if lacks_opening or len(sentence) > _MAX_QUOTE_CHARACTERS:
        from_match = " ".join(text[match.start() : stop].split())
        return "…" + truncate_after(from_match, _MAX_QUOTE_CHARACTERS)
    return sentence
