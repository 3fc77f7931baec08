"""Ranks concepts for a question.

A concept's score is the sum of three: for its name, for the words in its name and doc, and for its
meaning. Tests and constants then count for a little less.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from brainconnect.core.search import terms
from brainconnect.core.search.names import find_names, fold_name
from brainconnect.core.store.index import SearchWord
from brainconnect.features.code.graph.code_index import ConceptRow, file_stem, is_test_path
from brainconnect.features.code.graph.concept_graph import ConceptGraph
from brainconnect.features.code.graph.records import Relevance

_SHORTLIST_SIZE = 200
_MAX_QUESTION_WORDS = 32

# The score for a name that is the whole question, or only a part of it.
_WHOLE_QUESTION_SCORE = 5.0
_PART_OF_QUESTION_SCORE = 1.0
# That score is multiplied by how well the name fits.
_EXACT_NAME = 1.2
_NAME_IN_OTHER_CASE = 1.0
_FOLDED_NAME = 0.9
_MISSPELT_NAME = 0.7
# A name may have one typing mistake in every ten characters, up to three.
_CHARACTERS_PER_EDIT = 10
_MAX_EDITS = 3

# What a word of the question counts for, by where the concept has it.
_WORD_IN_NAME = 1.0
_WORD_IN_DOC = 0.9
_WORD_IN_CLASS_OR_PATH = 0.5
# The bonus for a name that has no words besides the question's.
_NAME_COVERED_BONUS = 0.05

_COSINE_WEIGHT = 3.0
# Below this cosine, a concept that shares no word with the question is no answer to it.
_MIN_COSINE = 0.3

_TEST_FACTOR = 0.7
_CONSTANT_FACTOR = 0.9
_ASKS_FOR_TESTS = re.compile(r"(?i)\btest")


class RankedConcept(NamedTuple):
    """A concept's id, its score, and whether its words or its meaning matched."""

    id: str
    score: float
    relevance: Relevance


def rank_concepts(
    graph: ConceptGraph,
    question: str,
    cosines: Mapping[str, float],
    limit: int,
    *,
    by_words: bool = True,
) -> list[RankedConcept]:
    """Return the best concepts for a question, given the cosine of each embedded one."""
    rows = _collect_rows(graph)
    closest = heapq.nlargest(_SHORTLIST_SIZE, cosines, key=cosines.__getitem__)
    closest = [concept_id for concept_id in closest if cosines[concept_id] >= _MIN_COSINE]
    name_scores = _score_names(graph, question) if by_words else {}
    word_scores = _score_words(rows, question, [*name_scores, *closest]) if by_words else {}
    # A concept that is not embedded yet is taken to be as close as a fair match.
    default_cosine = cosines[closest[len(closest) // 10]] if closest else 0.0
    very_close = set(closest[: 4 * limit])
    wants_tests = bool(_ASKS_FOR_TESTS.search(question))

    ranked = []
    for concept_id in {*name_scores, *word_scores, *closest}:
        _, kind, path, _, _, _ = rows[concept_id]
        literal_score = name_scores.get(concept_id, 0) + word_scores.get(concept_id, 0)
        score = literal_score + _COSINE_WEIGHT * max(0.0, cosines.get(concept_id, default_cosine))
        if is_test_path(path) and not wants_tests:
            score *= _TEST_FACTOR
        if kind == "Constant":
            score *= _CONSTANT_FACTOR
        relevance: Relevance = "semantic"
        if literal_score:
            relevance = "both" if concept_id in very_close else "exact"
        ranked.append(RankedConcept(concept_id, score, relevance))
    return sorted(ranked, key=lambda concept: (-concept.score, concept.id))[:limit]


def _collect_rows(graph: ConceptGraph) -> dict[str, ConceptRow]:
    """Return a row for every concept. A declared one has its trusted types added to its doc."""
    rows: dict[str, ConceptRow] = {}
    for index in graph.indexes:
        rows |= index.concepts
    for concept in graph.declared.values():
        doc = f"{concept.doc} {' '.join(graph.trusted_types(concept.id))}"
        rows[concept.id] = (concept.name, "", concept.path or "", None, None, doc)
    return rows


def _score_names(graph: ConceptGraph, question: str) -> dict[str, float]:
    """Score the concepts whose name is the whole question, or an identifier in it."""
    # An acronym, such as JSON, is more often a topic than the name of a definition.
    identifiers = [
        name
        for name, is_sure in find_names(question)
        if is_sure and not (name.isupper() and name.isalpha())
    ]
    wanted = dict.fromkeys(identifiers[:_MAX_QUESTION_WORDS], _PART_OF_QUESTION_SCORE)
    wanted[question.strip("`?() ")] = _WHOLE_QUESTION_SCORE
    declared: dict[str, list[str]] = {}
    for concept in graph.declared.values():
        declared.setdefault(fold_name(concept.name), []).append(concept.id)
    lookups = [*(index.ids_by_folded_name for index in graph.indexes), declared]

    scores: dict[str, float] = {}
    for name, full_score in wanted.items():
        fits = _find_similar_names(fold_name(name), lookups)
        for concept in graph.find_by_name(name):
            if name in (concept.id, concept.name):
                fits[concept.id] = _EXACT_NAME
            else:
                fits.setdefault(concept.id, _NAME_IN_OTHER_CASE)
        for concept_id, fit in fits.items():
            scores[concept_id] = max(scores.get(concept_id, 0), full_score * fit)
    return scores


def _find_similar_names(wanted: str, lookups: list[dict[str, list[str]]]) -> dict[str, float]:
    """Return the concepts with this folded name, or else a misspelling of it, with their fit."""
    same = [concept_id for lookup in lookups for concept_id in lookup.get(wanted, ())]
    edits = min(_MAX_EDITS, len(wanted) // _CHARACTERS_PER_EDIT)
    if same or not edits:
        return dict.fromkeys(same, _FOLDED_NAME)
    # A quick filter: an edit spoils at most two pieces, so a near name has one of them whole.
    piece_count = 2 * edits + 1
    size = len(wanted) // piece_count
    pieces = [wanted[size * number : size * (number + 1)] for number in range(piece_count)]
    misspelt = []
    for lookup in lookups:
        for name, ids in lookup.items():
            if (
                abs(len(name) - len(wanted)) <= edits
                and any(piece in name for piece in pieces)
                and _is_within_edits(wanted, name, edits)
            ):
                misspelt += ids
    return dict.fromkeys(misspelt, _MISSPELT_NAME)


def _is_within_edits(left: str, right: str, edits: int) -> bool:
    """Return whether so many edits make two texts equal. One adds, drops, changes or swaps."""
    differences = (i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    first = next(differences, None)
    if first is None:
        return abs(len(left) - len(right)) <= edits
    if edits == 0:
        return False
    left, right = left[first:], right[first:]
    remainders = [(left[1:], right), (left, right[1:]), (left[1:], right[1:])]
    if left[:2] == right[:2][::-1]:
        remainders.append((left[2:], right[2:]))
    return any(_is_within_edits(a, b, edits - 1) for a, b in remainders)


def _score_words(
    rows: dict[str, ConceptRow], question: str, also_score: list[str]
) -> dict[str, float]:
    """Score concepts by the share of the question's words that they have, rare ones counting most.

    Stemming every doc would take seconds, so a search for substrings first makes a shortlist.
    """
    stems = list(dict.fromkeys(_word_parts(terms.query_words(question))))
    texts = [
        (concept_id, name, f"{name} {path} {doc}".casefold())
        for concept_id, (name, _, path, _, _, doc) in rows.items()
    ]
    weights: dict[str, float] = {}
    rough_scores: Counter[str] = Counter()
    for stem in stems[:_MAX_QUESTION_WORDS]:
        # A stem may end in a letter that its word lacks, as `retri` does for "retry".
        substring = stem[:-1] if len(stem) > 3 and stem[-1] in "ie" else stem
        matches = [(concept_id, name) for concept_id, name, text in texts if substring in text]
        weights[stem] = math.log(1 + len(rows) / (len(matches) or len(rows) or 1))
        for concept_id, name in matches:
            percent = 150 if substring in name.casefold() else 100
            rough_scores[concept_id] += round(weights[stem] * percent)
    if not weights:
        return {}
    shortlist = {*also_score, *dict(rough_scores.most_common(_SHORTLIST_SIZE))}
    scores = {concept_id: _score_row(rows[concept_id], weights) for concept_id in shortlist}
    return {concept_id: score for concept_id, score in scores.items() if score}


def _score_row(row: ConceptRow, weights: dict[str, float]) -> float:
    """Return the weighted share of the question's stems that one concept has."""
    name, kind, path, _, _, doc = row
    is_file_or_folder = kind in ("File", "Folder") or name == path
    short_name = file_stem(path) if is_file_or_folder else name.rpartition(".")[2]
    name_words = terms.split_words(short_name)
    name_terms = {term for word in name_words for term in word.terms}
    doc_terms = set(terms.index_terms(doc))
    context_terms = set(terms.index_terms(f"{name} {path}"))
    total = 0.0
    for stem, weight in weights.items():
        if stem in name_terms:
            total += weight * _WORD_IN_NAME
        elif stem in doc_terms:
            total += weight * _WORD_IN_DOC
        elif stem in context_terms:
            total += weight * _WORD_IN_CLASS_OR_PATH
    name_parts = _word_parts(name_words)
    name_covered = sum(part in weights for part in name_parts) / max(1, len(name_parts))
    return total / sum(weights.values()) * (1 + _NAME_COVERED_BONUS * name_covered)


def _word_parts(words: Iterable[SearchWord]) -> list[str]:
    """Return the stems of the words, with each identifier split into its parts."""
    return [part for word in words for part in word.parts or [word.whole]]
