"""Which nodes reach themselves, in time linear in the graph, and by what way."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

# Stands for the middle of a cycle that is too long to show.
GAP = "…"
_SEARCHED_EDGES = 1_000
_STEPS_EACH_WAY = 10


class Cycles:
    def __init__(self, edges: Iterable[tuple[str, str]]) -> None:
        after: dict[str, list[str]] = defaultdict(list)
        before: dict[str, list[str]] = defaultdict(list)
        for source, target in edges:
            after[source].append(target)
            before[target].append(source)
        # Kosaraju's second pass, which also leaves each node its next step towards its root.
        roots: dict[str, str] = {}
        self._roots = roots
        self._onward: dict[str, str] = {}
        for root in reversed(_finishing_order(after)):
            if root not in roots:
                tree = _tree(root, before, roots)
                roots |= dict.fromkeys(tree, root)
                self._onward |= tree
        self._after = {
            node: inner
            for node, targets in after.items()
            if (inner := [target for target in targets if roots[target] == roots[node]])
        }
        self._back: dict[str, str] = {}
        for root in (node for node in self._after if roots[node] == node):
            self._back |= _tree(root, self._after, {})
            self._onward[root] = self._after[root][0]

    def members(self) -> list[str]:
        return sorted(self._after)

    def are_joined(self, first: str, second: str) -> bool:
        """Whether each of two nodes reaches the other."""
        return first in self._after and self._roots[first] == self._roots.get(second)

    def example(self, start: str, via: str | None = None) -> list[str]:
        """From `start` back to it: the shortest way if that is near, else one past its root.

        With `via`, which must be in a cycle with it, the way goes there first.
        """
        if via is None or via == start:
            return self._shortest(start, start) or self._past_root(start)
        return self._shortest(start, via) or [start, via, GAP, start]

    def _shortest(self, start: str, first: str) -> list[str] | None:
        came_from = {start: start, first: start}
        queue, allowance = deque([first]), _SEARCHED_EDGES
        while queue and allowance > 0:
            node = queue.popleft()
            for target in self._after[node][:allowance]:
                if target == start:
                    way = _walk(node, came_from, 2 * _STEPS_EACH_WAY)[::-1]
                    return [*way, start] if way[0] == start else None
                if target not in came_from:
                    came_from[target] = node
                    queue.append(target)
            allowance -= len(self._after[node])
        return None

    def _past_root(self, start: str) -> list[str]:
        out = _walk(start, self._onward, _STEPS_EACH_WAY)
        home = _walk(start, self._back, _STEPS_EACH_WAY)[::-1]
        for steps, node in enumerate(out[1:], 1):
            if node in home:
                return out[:steps] + home[home.index(node) :]
        return [*out, GAP, *home]


def _finishing_order(after: Mapping[str, list[str]]) -> list[str]:
    order, seen = [], set()
    stack = [("", iter(list(after)))]
    while stack:
        for node in stack[-1][1]:
            if node not in seen:
                seen.add(node)
                stack.append((node, iter(after.get(node, ()))))
                break
        else:
            order.append(stack.pop()[0])
    return order[:-1]


def _tree(root: str, links: Mapping[str, list[str]], taken: Mapping[str, str]) -> dict[str, str]:
    """Each node that the root leads to, with the one that it was first reached from."""
    parents, queue = {root: root}, deque([root])
    while queue:
        for other in links.get(node := queue.popleft(), ()):
            if other not in parents and other not in taken:
                parents[other] = node
                queue.append(other)
    return parents


def _walk(start: str, steps: Mapping[str, str], most: int) -> list[str]:
    way = [start]
    while len(way) <= most and steps[way[-1]] != way[-1]:
        way.append(steps[way[-1]])
    return way
