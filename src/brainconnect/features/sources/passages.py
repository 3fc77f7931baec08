"""Splits a document into passages, which are the units that are searched, withheld and read."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brainconnect.core.ledger import access
from brainconnect.core.ledger.indexes import hash_passage_terms
from brainconnect.core.model.document import Passage, PassageHit
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search import terms
from brainconnect.core.store.index import hash_to_int
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

_PASSAGE_CHARACTERS = 1_000
# The best place to cut comes first.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"[.!?]\s|。", r"\s")))
# The parameters that make a statement about a span of passages cover all of them.
WHOLE_DOCUMENT = {"first": 0, "last": NO_LIMIT}


class NewPassage(NamedTuple):
    """A passage that is ready to store: its first line's number, its text and its hashed terms."""

    line: int
    withheld: bool
    text: str
    terms: set[int]


def split_passages(text: str, withheld_spans: Sequence[tuple[int, int]]) -> list[NewPassage]:
    """Split a text into passages. Each span to withhold takes its paragraph with it, no more."""
    passages = []
    line = 1
    for start, end, withheld in _split_at_withheld(text, withheld_spans):
        while start < end:
            passage = text[start : _find_break(text, start, end)]
            passages.append(NewPassage(line, withheld, passage, hash_passage_terms(passage)))
            start += len(passage)
            line += passage.count("\n")
    return passages


def store_passages(
    tx: Transaction, source_id: int, passages: list[NewPassage], already_read: set[str]
) -> None:
    """Store and index a document's passages. Blank ones and those `already_read` count as read."""
    numbered = list(enumerate(passages, start=tx.value("next_passage_id")))
    tx.run_many(
        "add_passage",
        (
            {
                "id": passage_id,
                "source_id": source_id,
                "line": passage.line,
                "withheld": int(passage.withheld),
                "done": int(passage.text in already_read or not passage.text.strip()),
                "text": passage.text,
            }
            for passage_id, passage in numbered
        ),
    )
    postings = sorted(
        (term, passage_id) for passage_id, passage in numbered for term in passage.terms
    )
    tx.run_many(
        "add_passage_term", ({"term": term, "id": passage_id} for term, passage_id in postings)
    )


def read_passages(tx: Transaction, statement: str, **values: object) -> list[Passage]:
    """Run an SQL statement whose rows are passages, and return them."""
    return [Passage._make(row) for row in tx.rows(statement, **values)]


def read_next_unread(
    tx: Transaction, source_id: int, most_characters: int, after: int = 0
) -> list[Passage]:
    """Return the next unread passage, with as many adjoining ones as fit in `most_characters`."""
    passages: list[Passage] = []
    most_rows = 2 + most_characters // 100
    for passage in read_passages(tx, "unread_passages", id=source_id, after=after, limit=most_rows):
        most_characters -= len(passage.text)
        if passages and (most_characters < 0 or passage.id != passages[-1].id + 1):
            break
        passages.append(passage)
    return passages


def search_passages(
    tx: Transaction, query: str, scopes: tuple[str, ...] | None, limit: int
) -> list[PassageHit]:
    """Return the passages that hold every word of the query, the densest in those words first."""
    query_words = terms.query_words(query)
    terms_by_hash = {hash_to_int(term): term for word in query_words for term in word.terms}
    whole_words = {word.whole for word in query_words}
    terms_by_passage: dict[int, set[str]] = defaultdict(set)
    for row_id, term in tx.rows(
        "passages_with_terms", terms=[*terms_by_hash], **access.scope_parameters(scopes)
    ):
        terms_by_passage[row_id].add(terms_by_hash[term])
    matching = [
        passage_id
        for passage_id, present in terms_by_passage.items()
        if all(word.is_among(present) for word in query_words)
    ]
    shortlist = sorted(
        matching,
        key=lambda passage_id: (whole_words <= terms_by_passage[passage_id], passage_id),
        reverse=True,
    )[: 50 * limit]
    scored = []
    for passage in read_passages(tx, "passages_by_id", ids=shortlist):
        counts = Counter(terms.index_terms(passage.text))
        if all(word.is_among(counts) for word in query_words):
            # A word that is there only in parts counts for less than one whole occurrence.
            weights = [1 + math.log(counts[term] or 0.5) for term in whole_words]
            density = sum(weights) / len(weights)
            scored.append((density / math.log(20 + counts.total()), passage))
    hits: list[PassageHit] = []
    for score, passage in sorted(scored, reverse=True):
        screen = Screen("memory_recall")
        text = screen.text(passage.text).strip()
        if not screen.is_unsafe and len(hits) < limit:
            document = tx.documents("documents_by_id", ids=[passage.source_id])[0]
            hits.append(
                PassageHit(
                    source_id=document.id,
                    source_title=document.title,
                    scope=document.scope,
                    line=passage.line,
                    text=text,
                    score=round(score, 4),
                )
            )
    return hits


def _split_at_withheld(
    text: str, spans: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int, bool]]:
    """Yield the start and end of each stretch of the text, and whether it is withheld.

    A span grows to its paragraph's ends, but by at most one passage's length each way.
    """
    done = 0
    for start, end in sorted(spans):
        gap_before = text.rfind("\n\n", done, start)
        gap_after = text.find("\n\n", end)
        paragraph_start = done if gap_before < 0 else gap_before + 2
        paragraph_end = len(text) if gap_after < 0 else gap_after + 2
        start = max(paragraph_start, start - _PASSAGE_CHARACTERS, done)
        end = max(min(paragraph_end, end + _PASSAGE_CHARACTERS), done)
        yield done, start, False
        yield start, end, True
        done = end
    yield done, len(text), False


def _find_break(text: str, start: int, end: int) -> int:
    """Return where a passage that begins at `start` should end."""
    if end - start <= _PASSAGE_CHARACTERS:
        return end
    earliest = start + _PASSAGE_CHARACTERS // 4
    latest = start + _PASSAGE_CHARACTERS
    for pattern in _BREAKS:
        if breaks := list(pattern.finditer(text, earliest, latest)):
            return breaks[-1].end()
    return latest
