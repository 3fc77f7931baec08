"""Quotes what an entry's sources say at the place that it cites, for its review card."""

import re
from collections.abc import Sequence

from brainconnect.core.ledger import access
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import truncate_after
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.inbox import Quote
from brainconnect.core.model.repeats import make_fingerprint
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction

_MOST_QUOTED_SOURCES = 3
# A source is read whole to find a line, which must not hold up a page of cards.
_MOST_SOURCE_BYTES = 2_000_000
_QUOTE_CHARACTERS = 800
_CONTEXT_CHARACTERS = 160
_LINE_NUMBER = re.compile(r":(\d{1,9})$")
_WORD = re.compile(r"\w+")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")
_CONTEXT_LINES = 3
# A further line belongs to the quote if the entry has this share of its words.
_SHARE_OF_A_LINE = 0.8


class SourceQuoter:
    """Quotes sources for one reader. It reads each once, however many entries cite it."""

    def __init__(self, tx: Transaction, actor: Actor) -> None:
        self._tx = tx
        self._actor = actor
        self._texts: dict[int, str] = {}

    def quote_sources(self, entry: Entry, citations: Sequence[Citation]) -> tuple[Quote, ...]:
        """Return a masked quote, with some context, from each of an entry's first few sources."""
        quotes = (self._quote(entry, citation) for citation in citations[:_MOST_QUOTED_SOURCES])
        return tuple(quote for quote in quotes if quote)

    def _quote(self, entry: Entry, citation: Citation) -> Quote | None:
        if citation.source_id not in self._texts:
            self._texts[citation.source_id] = self._read(citation)
        text = self._texts[citation.source_id]
        if not text:
            return None
        # A capture is its own source, and no evidence for itself.
        if not citation.location and make_fingerprint(text) == make_fingerprint(entry.text):
            return None
        lines = text.split("\n")
        words = _split_words(entry.text)
        start = _find_first_line(lines, words, citation)
        words |= _split_words(citation.pointer or "")
        end = _find_end_line(lines, words, start, len(entry.text))
        # Masked before it is cut, since half a secret matches no rule.
        before = _join_and_mask(lines[max(0, start - _CONTEXT_LINES) : start])
        quoted = _join_and_mask(lines[start:end])
        after = _join_and_mask(lines[end : end + _CONTEXT_LINES])
        return Quote(
            source=f"source_{citation.source_id}",
            # Reversed, so that it is cut at its start.
            before=truncate_after(before[::-1], _CONTEXT_CHARACTERS)[::-1],
            text=truncate_after(quoted, _QUOTE_CHARACTERS),
            after=truncate_after(after, _CONTEXT_CHARACTERS),
        )

    def _read(self, citation: Citation) -> str:
        """Return a source's text, or "" if it is too large or the reader may not see all of it."""
        # The lines around a quote may be another scope's entry.
        if not self._actor.sees_everyone and self._tx.value(
            "source_cited_elsewhere",
            id=citation.source_id,
            location=citation.location,
            **access.scope_parameters(self._actor.visible_scopes),
        ):
            return ""
        rows = self._tx.rows(
            "quotable_sources", ids=[citation.source_id], most_bytes=_MOST_SOURCE_BYTES
        )
        return str(rows[0][1]) if rows else ""


def _join_and_mask(lines: list[str]) -> str:
    return mask_secrets("\n".join(lines)).strip()


def _find_first_line(lines: list[str], words: set[str], citation: Citation) -> int:
    """Return the index of the cited line, or else of the line that has most of these words."""
    # Only for these two types was the line number written by the ledger, and not by a proposer.
    place = None
    if citation.evidence_type == "quoted":
        place = citation.pointer
    elif citation.evidence_type == "extracted":
        place = citation.heading
    match = _LINE_NUMBER.search(place or "")
    if match and 0 < int(match[1]) <= len(lines):
        return int(match[1]) - 1
    shared_counts = [len(words & _split_words(line)) for line in lines]
    return shared_counts.index(max(shared_counts))


def _find_end_line(lines: list[str], words: set[str], start: int, length: int) -> int:
    """Return the index after the last line of the passage that an entry of this length came from.

    The entry has its passage's words without the markup, and may span blank lines.
    """
    end = start + 1
    for index in range(end, len(lines)):
        length -= len(lines[index - 1])
        line_words = _split_words(lines[index])
        if length <= 0 or len(line_words & words) < _SHARE_OF_A_LINE * len(line_words):
            break
        if line_words:
            end = index + 1
    return end


def _split_words(text: str) -> set[str]:
    return set(_WORD.findall(_LINK_TARGET.sub("", text).casefold()))
