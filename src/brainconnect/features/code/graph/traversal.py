"""Walks the graph, taking the most informative edges first so that a limit cuts the least."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from brainconnect.features.code.graph.code_index import is_test_path
from brainconnect.features.code.graph.concept_graph import ConceptGraph
from brainconnect.features.code.graph.records import Edge

# Lower comes first. A relation that is not listed has 0.
_RELATION_ORDER = {"IMPLEMENTS": 1, "CALLS": 2, "DEPENDS_ON": 3, "CONTAINS": 4, "DEFINED_IN": 5}


class Walk(NamedTuple):
    """The concepts that a walk reached, the edges between them, and whether its limit cut it."""

    ids: list[str]
    edges: list[Edge]
    truncated: bool


def rank_edges(graph: ConceptGraph, concept_id: str) -> list[Edge]:
    """Return a concept's edges, the most informative first.

    Those from entries lead. The parsed ones then take turns, one of each relation and direction,
    so that the first few are varied.
    """
    asserted = []
    groups = defaultdict(list)
    for edge in graph.edges_at(concept_id):
        if edge.origin == "asserted":
            asserted.append(edge)
        else:
            is_incoming = edge.target == concept_id
            groups[_RELATION_ORDER.get(edge.relation, 0), is_incoming].append(edge)
    asserted.sort(key=lambda edge: (not edge.trusted, -edge.weight))
    parsed = [sorted(groups[key], key=_tests_and_private_last) for key in sorted(groups)]
    return [*asserted, *_interleave(parsed)]


def walk_from(graph: ConceptGraph, starts: Sequence[str], depth: int, limit: int) -> Walk:
    """Walk up to `depth` steps from the starts, reaching at most `limit` concepts with them."""
    reached = dict.fromkeys(starts[:limit])
    frontier = list(starts)
    for _ in range(depth):
        edges = _interleave([rank_edges(graph, concept_id) for concept_id in frontier])
        ends = dict.fromkeys(end for edge in edges for end in (edge.source, edge.target))
        frontier = [end for end in ends if end not in reached]
        room = limit - len(reached)
        reached |= dict.fromkeys(frontier[:room])
        if len(frontier) > room:
            return Walk(list(reached), find_edges_between(graph, reached), truncated=True)
    return Walk(list(reached), find_edges_between(graph, reached), truncated=len(starts) > limit)


def pick_best_connected(graph: ConceptGraph, limit: int) -> Walk:
    """Choose concepts for an overview: those in entries, then the files with most dependencies."""
    asserted_degree = Counter(
        end for edge in graph.asserted_edges for end in (edge.source, edge.target)
    )
    dependency_degree: Counter[str] = Counter()
    for index in graph.indexes:
        for source, relation, target, path, _ in index.edges:
            if relation == "DEPENDS_ON" and not is_test_path(path):
                dependency_degree.update((source, target))
    ids = [concept_id for concept_id, _ in asserted_degree.most_common()]
    ids += graph.declared
    ids += (concept_id for concept_id, _ in dependency_degree.most_common())
    for index in graph.indexes:
        ids += index.concepts
    return walk_from(graph, list(dict.fromkeys(ids)), 0, limit)


def find_edges_between(graph: ConceptGraph, ids: Iterable[str]) -> list[Edge]:
    """Return each edge that has both ends among these concepts, in the order of its earlier end."""
    positions = {concept_id: position for position, concept_id in enumerate(ids)}
    edges = []
    for concept_id, position in positions.items():
        for edge in graph.edges_at(concept_id):
            other_end = edge.target if edge.source == concept_id else edge.source
            if positions.get(other_end, -1) >= position:
                edges.append(edge)
    return edges


def _interleave(lists: list[list[Edge]]) -> Iterator[Edge]:
    """Yield the first of each list, then the second of each, and so on."""
    return (edge for turn in zip_longest(*lists) for edge in turn if edge)


def _tests_and_private_last(edge: Edge) -> tuple[bool, bool]:
    ends = edge.source + edge.target
    return is_test_path(edge.path or ""), "._" in ends or "::_" in ends
