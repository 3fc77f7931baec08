"""A document's text in passages, which are what is searched, withheld and marked as read."""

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

_CHARACTERS = 1_000
# The best place to cut comes first.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"[.!?]\s|。", r"\s")))
WHOLE_DOCUMENT = {"first": 0, "last": NO_LIMIT}


class NewPassage(NamedTuple):
    line: int
    withheld: bool
    text: str
    terms: set[int]


def split_passages(text: str, orders: Sequence[tuple[int, int]]) -> list[NewPassage]:
    """`orders` are the spans to withhold. Each takes its paragraph with it, and no more."""
    cuts, line = [], 1
    for start, end, withheld in _stretches(text, orders):
        while start < end:
            passage = text[start : _next_break(text, start, end)]
            cuts.append(NewPassage(line, withheld, passage, hash_passage_terms(passage)))
            start, line = start + len(passage), line + passage.count("\n")
    return cuts


def store_passages(
    tx: Transaction, source_id: int, cuts: list[NewPassage], already_read: set[str]
) -> None:
    numbered = list(enumerate(cuts, start=tx.value("next_passage_id")))
    tx.run_many(
        "add_passage",
        (
            {
                "id": number,
                "source_id": source_id,
                "line": one.line,
                "withheld": int(one.withheld),
                "done": int(one.text in already_read or not one.text.strip()),
                "text": one.text,
            }
            for number, one in numbered
        ),
    )
    postings = sorted((term, number) for number, one in numbered for term in one.terms)
    tx.run_many("add_passage_term", ({"term": term, "id": number} for term, number in postings))


def read_passages(tx: Transaction, statement: str, **values: object) -> list[Passage]:
    return [Passage._make(row) for row in tx.rows(statement, **values)]


def read_next_unread(
    tx: Transaction, source_id: int, most_characters: int, after: int = 0
) -> list[Passage]:
    """At least one passage if any is unread, and then as many of its followers as fit."""
    piece: list[Passage] = []
    enough = 2 + most_characters // 100
    for passage in read_passages(tx, "unread_passages", id=source_id, after=after, limit=enough):
        most_characters -= len(passage.text)
        if piece and (most_characters < 0 or passage.id != piece[-1].id + 1):
            break
        piece.append(passage)
    return piece


def search_passages(
    tx: Transaction, query: str, scopes: tuple[str, ...] | None, limit: int
) -> list[PassageHit]:
    """Passages that hold every word, those in which the words are densest first."""
    wanted = terms.query_words(query)
    term_of = {hash_to_int(term): term for word in wanted for term in word.terms}
    wholes = {word.whole for word in wanted}
    found: dict[int, set[str]] = defaultdict(set)
    for number, term in tx.rows(
        "passages_with_terms", terms=[*term_of], **access.scope_parameters(scopes)
    ):
        found[number].add(term_of[term])
    matching = [i for i, has in found.items() if all(word.is_among(has) for word in wanted)]
    newest = sorted(matching, key=lambda i: (wholes <= found[i], i), reverse=True)[: 50 * limit]
    scored = []
    for passage in read_passages(tx, "passages_by_id", ids=newest):
        counts = Counter(terms.index_terms(passage.text))
        if all(word.is_among(counts) for word in wanted):
            # A word that is there only in parts counts for less than one whole occurrence.
            density = sum(1 + math.log(counts[term] or 0.5) for term in wholes) / len(wholes)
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


def _stretches(text: str, orders: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, bool]]:
    done = 0
    for start, end in sorted(orders):
        before, after = text.rfind("\n\n", done, start), text.find("\n\n", end)
        start = max(done if before < 0 else before + 2, start - _CHARACTERS, done)
        end = max(min(len(text) if after < 0 else after + 2, end + _CHARACTERS), done)
        yield from ((done, start, False), (start, end, True))
        done = end
    yield done, len(text), False


def _next_break(text: str, start: int, end: int) -> int:
    if end - start <= _CHARACTERS:
        return end
    for pattern in _BREAKS:
        if breaks := list(pattern.finditer(text, start + _CHARACTERS // 4, start + _CHARACTERS)):
            return breaks[-1].end()
    return start + _CHARACTERS
