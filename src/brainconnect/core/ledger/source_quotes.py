"""Quotes what an entry's sources say at the place that it cites."""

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

_QUOTED_SOURCES = 3
# A source is read whole to find a line, which must not hold up a page of cards.
_SOURCE_BYTES = 2_000_000
_QUOTE_CHARACTERS = 800
_CONTEXT_CHARACTERS = 160
_LINE = re.compile(r":(\d{1,9})$")
_WORD = re.compile(r"\w+")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")
_SHARE_OF_A_LINE = 0.8


class Quoter:
    """Reads each source once, however many entries cite it."""

    def __init__(self, tx: Transaction, actor: Actor) -> None:
        self._tx = tx
        self._actor = actor
        self._texts: dict[int, str] = {}

    def quotes(self, entry: Entry, citations: Sequence[Citation]) -> tuple[Quote, ...]:
        quotes = (self._quote(entry, citation) for citation in citations[:_QUOTED_SOURCES])
        return tuple(quote for quote in quotes if quote)

    def _quote(self, entry: Entry, citation: Citation) -> Quote | None:
        if citation.source_id not in self._texts:
            self._texts[citation.source_id] = self._read(citation)
        text = self._texts[citation.source_id]
        # A capture is its own source, and no evidence for itself.
        if not text or (
            not citation.location and make_fingerprint(text) == make_fingerprint(entry.text)
        ):
            return None
        lines = text.split("\n")
        words = _words(entry.text)
        start = _first_line(lines, words, citation)
        words |= _words(citation.pointer or "")
        end = _end_of_passage(lines, words, start, len(entry.text))
        # Masked before it is cut, since half a secret matches no rule.
        before, quoted, after = (
            mask_secrets("\n".join(part)).strip()
            for part in (lines[max(0, start - 3) : start], lines[start:end], lines[end : end + 3])
        )
        return Quote(
            source=f"source_{citation.source_id}",
            before=truncate_after(before[::-1], _CONTEXT_CHARACTERS)[::-1],
            text=truncate_after(quoted, _QUOTE_CHARACTERS),
            after=truncate_after(after, _CONTEXT_CHARACTERS),
        )

    def _read(self, citation: Citation) -> str:
        # The lines around a quote may be another scope's entry.
        if not self._actor.sees_everyone and self._tx.value(
            "source_cited_elsewhere",
            id=citation.source_id,
            location=citation.location,
            **access.scope_parameters(self._actor.visible_scopes),
        ):
            return ""
        rows = self._tx.rows("quotable_sources", ids=[citation.source_id], most_bytes=_SOURCE_BYTES)
        return str(rows[0][1]) if rows else ""


def _first_line(lines: list[str], words: set[str], citation: Citation) -> int:
    # Only for these two is the line the ledger's own word.
    place = {"quoted": citation.pointer, "extracted": citation.heading}.get(citation.evidence_type)
    pointed = _LINE.search(place or "")
    if pointed and 0 < int(pointed[1]) <= len(lines):
        return int(pointed[1]) - 1
    shared = [len(words & _words(line)) for line in lines]
    return shared.index(max(shared))


def _end_of_passage(lines: list[str], words: set[str], start: int, length: int) -> int:
    """An entry has its passage's words without the markup, and may span blank lines."""
    end = start + 1
    for number in range(end, len(lines)):
        length -= len(lines[number - 1])
        own = _words(lines[number])
        if length <= 0 or len(own & words) < _SHARE_OF_A_LINE * len(own):
            break
        end = number + 1 if own else end
    return end


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_LINK_TARGET.sub("", text).casefold()))
