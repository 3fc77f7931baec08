"""Ranks concepts for a question: by name, by the words of name and doc, and by meaning."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from brainconnect.core.search import terms
from brainconnect.core.search.names import find_names, fold_name
from brainconnect.features.code.graph.code_index import ConceptRow, is_test_path
from brainconnect.features.code.graph.concept_graph import ConceptGraph
from brainconnect.features.code.graph.records import Relevance

_SHORTLISTED = 200
_MOST_WORDS = 32
# What a word counts for in a concept's own name, in its doc, and in its class or path.
_IN_NAME, _IN_DOC, _IN_PLACE = 1.0, 0.9, 0.5
_NAME_COVERED = 0.05
_MEANING = 3.0
# Below this cosine, a concept that shares no word with the question is no answer to it.
_LEAST_COSINE = 0.3
_WHOLE_QUESTION, _PART_OF_QUESTION = 5.0, 1.0
_TESTS_SHARE, _CONSTANTS_SHARE = 0.7, 0.9
_ASKS_FOR_TESTS = re.compile(r"(?i)\btest")
_CHARACTERS_AN_EDIT, _MOST_EDITS = 10, 3


class Found(NamedTuple):
    id: str
    score: float
    relevance: Relevance


def rank(
    atlas: ConceptGraph,
    question: str,
    cosines: Mapping[str, float],
    limit: int,
    *,
    by_words: bool = True,
) -> list[Found]:
    rows: dict[str, ConceptRow] = {}
    for code in atlas.code:
        rows |= code.rows
    for concept in atlas.declared.values():
        about = f"{concept.doc} {' '.join(atlas.vouched_types(concept.id))}"
        rows[concept.id] = (concept.name, "", concept.path or "", None, None, about)
    named = _by_name(atlas, question) if by_words else {}
    close = heapq.nlargest(_SHORTLISTED, cosines, key=cosines.__getitem__)
    close = [one for one in close if cosines[one] >= _LEAST_COSINE]
    worded = _by_words(rows, question, [*named, *close]) if by_words else {}
    # One that is not embedded yet is taken to be as close as a fair match.
    usual = cosines[close[len(close) // 10]] if close else 0.0
    wants_tests, near = bool(_ASKS_FOR_TESTS.search(question)), set(close[: 4 * limit])
    found = []
    for one in {*named, *worded, *close}:
        literal = named.get(one, 0) + worded.get(one, 0)
        score = literal + _MEANING * max(0.0, cosines.get(one, usual))
        score *= _TESTS_SHARE if is_test_path(rows[one][2]) and not wants_tests else 1
        score *= _CONSTANTS_SHARE if rows[one][1] == "Constant" else 1
        relevance: Relevance = "semantic" if not literal else "both" if one in near else "exact"
        found.append(Found(one, score, relevance))
    return sorted(found, key=lambda one: (-one.score, one.id))[:limit]


def _by_name(atlas: ConceptGraph, question: str) -> dict[str, float]:
    """The whole question may be a name, and so may what in it looks like an identifier."""
    # An acronym, such as JSON, is more often a topic than the name of a definition.
    names = [
        name
        for name, is_sure in find_names(question)
        if is_sure and not (name.isupper() and name.isalpha())
    ]
    wanted = dict.fromkeys(names[:_MOST_WORDS], _PART_OF_QUESTION)
    wanted[question.strip("`?() ")] = _WHOLE_QUESTION
    indexes = [code.by_folded_name for code in atlas.code]
    asserted: dict[str, list[str]] = {}
    for concept in atlas.declared.values():
        asserted.setdefault(fold_name(concept.name), []).append(concept.id)
    scores: dict[str, float] = {}
    for name, worth in wanted.items():
        alike = dict(_alike(fold_name(name), [*indexes, asserted]))
        alike |= {one.id: 1.0 for one in atlas.named(name) if one.id not in alike}
        alike |= {one.id: 1.2 for one in atlas.named(name) if name in (one.id, one.name)}
        for one, share in alike.items():
            scores[one] = max(scores.get(one, 0), worth * share)
    return scores


def _alike(key: str, indexes: list[dict[str, list[str]]]) -> Iterator[tuple[str, float]]:
    if same := [one for index in indexes for one in index.get(key, ())]:
        yield from ((one, 0.9) for one in same)
    elif edits := min(_MOST_EDITS, len(key) // _CHARACTERS_AN_EDIT):
        # A swap of two letters can touch two pieces, so at least one of these is whole.
        size = len(key) // (2 * edits + 1)
        pieces = [key[size * number :][:size] for number in range(2 * edits + 1)]
        for index in indexes:
            for name, ids in index.items():
                may_be = abs(len(name) - len(key)) <= edits and any(p in name for p in pieces)
                if may_be and _is_within(key, name, edits):
                    yield from ((one, 0.7) for one in ids)


def _is_within(one: str, other: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two."""
    same = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return abs(len(one) - len(other)) <= edits
    one, other = one[same:], other[same:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    rests += [(one[2:], other[2:])] * (one[:2] == other[1::-1])
    return edits > 0 and any(_is_within(a, b, edits - 1) for a, b in rests)


def _by_words(rows: dict[str, ConceptRow], question: str, also: list[str]) -> dict[str, float]:
    """The share of the question's words that a concept has, rare ones counting most.

    Stemming every doc would take seconds, so a search for substrings picks those to read.
    """
    words = terms.query_words(question)
    stems = list(dict.fromkeys(part for word in words for part in word.parts or [word.whole]))
    texts = [(one, f"{row[0]} {row[2]} {row[5]}".casefold()) for one, row in rows.items()]
    weights: dict[str, float] = {}
    rough: Counter[str] = Counter()
    for stem in stems[:_MOST_WORDS]:
        # A stem may end in a letter that its word lacks: `retri`, `cache`.
        start = stem[:-1] if len(stem) > 3 and stem[-1] in "ie" else stem
        having = [one for one, text in texts if start in text]
        weights[stem] = math.log(1 + len(rows) / (len(having) or len(rows) or 1))
        for one in having:
            in_name = start in rows[one][0].casefold()
            rough[one] += round(weights[stem] * (150 if in_name else 100))
    shortlist = {*also, *(one for one, _ in rough.most_common(_SHORTLISTED))}
    scores = {one: _share(rows[one], weights) for one in shortlist} if weights else {}
    return {one: score for one, score in scores.items() if score}


def _share(row: ConceptRow, weights: dict[str, float]) -> float:
    name, kind, path, _, _, doc = row
    is_place = kind in ("File", "Folder") or name == path
    last = path.rstrip("/").rpartition("/")[2].rsplit(".", 1)[0]
    own = terms.split_words(last if is_place else name.rpartition(".")[2])
    fields = (
        (_IN_NAME, {term for word in own for term in word.terms}),
        (_IN_DOC, set(terms.index_terms(doc))),
        (_IN_PLACE, set(terms.index_terms(f"{name} {path}"))),
    )
    total = sum(
        weight * next((worth for worth, held in fields if stem in held), 0)
        for stem, weight in weights.items()
    )
    parts = [part for word in own for part in word.parts or [word.whole]]
    covered = sum(part in weights for part in parts) / max(1, len(parts))
    return total / sum(weights.values()) * (1 + _NAME_COVERED * covered)
