"""Chooses the edges and neighbours that tell most about a concept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from brainconnect.features.code.graph.code_index import is_test_path
from brainconnect.features.code.graph.concept_graph import ConceptGraph
from brainconnect.features.code.graph.records import Edge

_MOST_TELLING_FIRST = {"IMPLEMENTS": 1, "CALLS": 2, "DEPENDS_ON": 3, "CONTAINS": 4, "DEFINED_IN": 5}


class Walk(NamedTuple):
    ids: list[str]
    edges: list[Edge]
    truncated: bool


def rank_edges(atlas: ConceptGraph, concept_id: str) -> list[Edge]:
    """Its edges: those from entries, then each relation and direction in turn, tests last."""
    asserted, groups = [], defaultdict(list)
    for edge in atlas.edges_at(concept_id):
        if edge.origin == "asserted":
            asserted.append(edge)
        else:
            groups[_MOST_TELLING_FIRST.get(edge.relation, 0), edge.target == concept_id].append(
                edge
            )
    ordered = (sorted(groups[key], key=_is_minor) for key in sorted(groups))
    in_turns = (edge for turn in zip_longest(*ordered) for edge in turn if edge)
    return [*sorted(asserted, key=lambda edge: (not edge.trusted, -edge.weight)), *in_turns]


def walk_from(atlas: ConceptGraph, starts: Sequence[str], depth: int, limit: int) -> Walk:
    """At most `limit` concepts, the starts included, within `depth` steps of one of them."""
    reached, frontier = dict.fromkeys(starts[:limit]), list(starts)
    for _ in range(depth):
        turns = zip_longest(*(rank_edges(atlas, one) for one in frontier))
        ends = (end for turn in turns for e in turn if e for end in (e.source, e.target))
        frontier = [end for end in dict.fromkeys(ends) if end not in reached]
        room = limit - len(reached)
        reached |= dict.fromkeys(frontier[:room])
        if len(frontier) > room:
            return Walk(list(reached), find_edges_between(atlas, reached), True)
    return Walk(list(reached), find_edges_between(atlas, reached), len(starts) > limit)


def pick_best_connected(atlas: ConceptGraph, limit: int) -> Walk:
    """The ends of asserted edges, then the files that most others depend on, then the rest."""
    degree: Counter[str] = Counter()
    for code in atlas.code:
        for source, relation, target, path, _ in code.ties:
            if relation == "DEPENDS_ON" and not is_test_path(path):
                degree.update((source, target))
    ends = [end for edge in atlas.asserted_edges for end in (edge.source, edge.target)]
    ordered = dict.fromkeys(one for one, _ in Counter(ends).most_common())
    ordered |= dict.fromkeys((*atlas.declared, *(one for one, _ in degree.most_common())))
    for code in atlas.code:
        ordered |= dict.fromkeys(code.rows)
    return walk_from(atlas, list(ordered), 0, limit)


def find_edges_between(atlas: ConceptGraph, ids: Iterable[str]) -> list[Edge]:
    """The edges that join these concepts, those of the first ones first."""
    order = {one: number for number, one in enumerate(ids)}
    return [
        edge
        for one, number in order.items()
        for edge in atlas.edges_at(one)
        if min(order.get(edge.source, -1), order.get(edge.target, -1)) == number
    ]


def _is_minor(edge: Edge) -> tuple[bool, bool]:
    return is_test_path(edge.path or ""), any(
        mark in edge.source + edge.target for mark in ("._", "::_")
    )
