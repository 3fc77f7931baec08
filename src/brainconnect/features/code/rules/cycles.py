"""Finds the nodes of a directed graph that lie on a cycle, and an example cycle for each.

Kosaraju's algorithm finds the strongly connected components in linear time. Each component has one
node as its root. A breadth-first tree to the root and another from it give every node a way round,
for when a search for its shortest cycle would take too long.
"""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Mapping

# Stands for the middle of a cycle that is too long to show.
GAP = "…"
# How many edges the search for one shortest cycle may look at.
_SEARCHED_EDGES = 1_000
# How many steps of a cycle are shown before the gap, and again after it.
_STEPS_EACH_WAY = 10


class Cycles:
    """The cycles of one graph, given as (source, target) pairs."""

    def __init__(self, edges: Iterable[tuple[str, str]]) -> None:
        successors: dict[str, list[str]] = defaultdict(list)
        predecessors: dict[str, list[str]] = defaultdict(list)
        for source, target in edges:
            successors[source].append(target)
            predecessors[target].append(source)

        # Kosaraju's second pass. It searches backwards, so each parent is a step towards the root.
        self._root_of: dict[str, str] = {}
        self._step_to_root: dict[str, str] = {}
        for root in reversed(_finishing_order(successors)):
            if root not in self._root_of:
                parents = _breadth_first_tree(root, predecessors, excluded=self._root_of)
                self._root_of |= dict.fromkeys(parents, root)
                self._step_to_root |= parents

        # Only the edges inside a component are on a cycle.
        self._successors: dict[str, list[str]] = {}
        for node, targets in successors.items():
            root = self._root_of[node]
            if inside := [target for target in targets if self._root_of[target] == root]:
                self._successors[node] = inside

        # Each node's predecessor on a way from its root.
        self._step_from_root: dict[str, str] = {}
        for node, targets in self._successors.items():
            if self._root_of[node] == node:
                self._step_from_root |= _breadth_first_tree(node, self._successors, excluded=())
                # A cycle that starts at the root has to leave it first.
                self._step_to_root[node] = targets[0]

    def members(self) -> list[str]:
        """Return, in order, the nodes that are on a cycle."""
        return sorted(self._successors)

    def share_a_cycle(self, first: str, second: str) -> bool:
        """Return whether each of two nodes reaches the other."""
        return first in self._successors and self._root_of[first] == self._root_of.get(second)

    def example(self, start: str, via: str | None = None) -> list[str]:
        """Return a way from `start` back to it: the shortest, if that can be found quickly.

        With `via`, a successor that shares a cycle with `start`, the way goes there first.
        """
        if via is None or via == start:
            return self._find_shortest(start, start) or self._find_through_root(start)
        return self._find_shortest(start, via) or [start, via, GAP, start]

    def _find_shortest(self, start: str, search_from: str) -> list[str] | None:
        """Search breadth first for a way back to `start`. Give up on one that is far or long."""
        came_from = {start: start, search_from: start}
        queue = deque([search_from])
        edges_left = _SEARCHED_EDGES
        while queue and edges_left > 0:
            node = queue.popleft()
            for target in self._successors[node][:edges_left]:
                if target == start:
                    way = _follow(node, came_from, 2 * _STEPS_EACH_WAY)[::-1]
                    return [*way, start] if way[0] == start else None
                if target not in came_from:
                    came_from[target] = node
                    queue.append(target)
            edges_left -= len(self._successors[node])
        return None

    def _find_through_root(self, start: str) -> list[str]:
        """Join the way to the root with the way back from it, where they first meet."""
        way_out = _follow(start, self._step_to_root, _STEPS_EACH_WAY)
        way_back = _follow(start, self._step_from_root, _STEPS_EACH_WAY)[::-1]
        for steps, node in enumerate(way_out[1:], 1):
            if node in way_back:
                return way_out[:steps] + way_back[way_back.index(node) :]
        return [*way_out, GAP, *way_back]


def _finishing_order(successors: Mapping[str, list[str]]) -> list[str]:
    """Return the nodes in the order that a depth-first search finishes them, without recursion."""
    order = []
    seen = set()
    # The search starts at a dummy node that leads to all the others, and so finishes last.
    stack = [("", iter(list(successors)))]
    while stack:
        node, children = stack[-1]
        for child in children:
            if child not in seen:
                seen.add(child)
                stack.append((child, iter(successors.get(child, ()))))
                break
        else:
            stack.pop()
            order.append(node)
    return order[:-1]


def _breadth_first_tree(
    root: str, neighbours: Mapping[str, list[str]], *, excluded: Container[str]
) -> dict[str, str]:
    """Return the parent of each node that the root leads to. The root is its own parent."""
    parents = {root: root}
    queue = deque([root])
    while queue:
        node = queue.popleft()
        for neighbour in neighbours.get(node, ()):
            if neighbour not in parents and neighbour not in excluded:
                parents[neighbour] = node
                queue.append(neighbour)
    return parents


def _follow(start: str, next_step: Mapping[str, str], max_steps: int) -> list[str]:
    """Return the way from `start`, up to a node that is its own next step."""
    way = [start]
    while len(way) <= max_steps and next_step[way[-1]] != way[-1]:
        way.append(next_step[way[-1]])
    return way
