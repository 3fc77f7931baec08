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
_FEWEST_WORDS = 3
# It has to fit in a citation's pointer in any script.
_KEPT_CHARACTERS = 240
_SHARED_WORDS = 0.6
_WORD = re.compile(r"[^\W_]+")
# Between two words, a quote may differ in spacing, punctuation and markup.
_GAP = r"(?:\]\([^()\s]{1,300}\)|[\W_]){1,40}"
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|none|nobody|cannot|without)\b|n['’]t\b")
_RESERVATION = re.compile(
    r"[?…]|\b(?:if|unless|only|except|until|whether|may|might|could|would|maybe|perhaps|false"
    r"|untrue|wrong|myth|rumou?r|claims?|claimed|formerly|previously|used to|proposed|plans?)\b"
)
# A wrapped line goes on, unless the next starts a list item, a heading or a table's row.
_SENTENCE_END = re.compile(
    r"[.!?][\"'”’)*]*(?=\s|$)|[。！？]|\n\s*\n|\n(?=\s*(?:[-*+#|>]|\d+[.)]))"
)


class QuoteMatch(NamedTuple):
    line: int
    # In the source's own spelling.
    text: str


class QuoteFinder:
    """The passages that may be quoted. A quote can run on from one into the next."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        runs: list[list[Passage]] = []
        for passage in (one for one in passages if not one.withheld):
            if not runs or runs[-1][-1].id != passage.id - 1:
                runs.append([])
            runs[-1].append(passage)
        self._runs = [(run[0].line, "".join(one.text for one in run)) for run in runs]

    def find(self, quote: str) -> QuoteMatch | None:
        quote = normalize_unicode("NFC", quote)
        words = _WORD.findall(quote)
        if not words or len(terms.split_words(quote)) < _FEWEST_WORDS:
            return None
        # Scripts without spaces have no word's edge to keep to.
        body = _GAP.join(map(re.escape, words))
        pattern = re.compile(rf"(?<![A-Za-z0-9]){body}(?![A-Za-z0-9])", re.IGNORECASE)
        for line, text in self._runs:
            if match := pattern.search(text):
                return QuoteMatch(
                    line + text.count("\n", 0, match.start()), _in_context(text, match)
                )
        return None


def quote_supports_fact(quote: str, fact: str, title: str) -> bool:
    """A real quote can stand beside an invented fact. This looks at words, not at meaning."""
    known = set(terms.index_terms(f"{quote} {title}"))
    words = [word.whole for word in terms.split_words(fact) if not word.stop]
    unknown = [word for word in words if word not in known]
    return (
        len(unknown) <= (1 - _SHARED_WORDS) * len(words)
        and not any(char.isdigit() for word in unknown for char in word)
        and bool(_NEGATION.search(quote)) == bool(_NEGATION.search(fact))
        and set(_RESERVATION.findall(quote.lower())) <= set(_RESERVATION.findall(fact.lower()))
        and compare(quote, fact).verdict != "conflict"
    )


def _in_context(text: str, match: re.Match[str]) -> str:
    """The whole sentence, whose other words may deny the quoted ones. An ellipsis marks a cut."""
    reach = max(0, match.start() - _KEPT_CHARACTERS)
    starts = [end.end() for end in _SENTENCE_END.finditer(text, reach, match.start() + 1)]
    start = min(starts[-1], match.start()) if starts else reach
    end = _SENTENCE_END.search(text, match.end())
    stop = min(end.end() if end else len(text), match.end() + 2 * _KEPT_CHARACTERS)
    sentence = " ".join(text[start:stop].split())
    if (start > 0 and not starts) or len(sentence) > _KEPT_CHARACTERS:
        return "…" + truncate_after(" ".join(text[match.start() : stop].split()), _KEPT_CHARACTERS)
    return sentence
