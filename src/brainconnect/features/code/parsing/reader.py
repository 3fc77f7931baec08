"""The walk that collects a file's references, and settles what its own scopes can settle."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import MODULE, OPEN, SYMBOL, Chain, then
from brainconnect.features.code.parsing.nodes import line_of, text
from brainconnect.features.code.parsing.records import Reference, Symbol

# A scope that binds this name says where to look for the names that nothing binds.
ELSEWHERE = "<elsewhere>"
_DEEPEST_SCOPE = 200
_LONGEST_ALIASING = 20


class Binding(NamedTuple):
    # It may start with a name in `scope`. None for an unknown value, and empty for a null one.
    chain: Chain | None
    scope: "Scope"
    at: int
    # A declared type outranks what is assigned.
    is_declared: bool = False
    # From this byte on it replaces earlier bindings. Without one it holds in the whole scope.
    since: int = 0


class Scope:
    def __init__(self, parent: "Scope | None", within: str | None = None) -> None:
        self.parent = parent
        self.within: str = parent.within if parent and within is None else within or ""
        self.depth: int = parent.depth + 1 if parent else 0
        # The nearest that is a function's, a class's or the file's.
        self.home: Scope = parent.home if parent and within is None else self
        self.names: dict[str, list[Binding]] = {}

    def bind(self, name: str, binding: Binding) -> None:
        self.names.setdefault(name, []).append(binding)

    def fix(self, name: str, chain: Chain | None) -> None:
        self.bind(name, Binding(chain, self, 0))


class Reader:
    """A method `on_TYPE` sees each node of that type, and may return a scope for its children."""

    # Nodes that only open a scope.
    BLOCKS: ClassVar[Iterable[str]] = ()
    # Names that are not worth looking for in other files.
    BUILT_IN: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, symbols: Mapping[int, Symbol]) -> None:
        # By the id of the node that declares each.
        self.symbols = symbols
        self.top = Scope(None)
        # Scopes for single nodes, by their ids.
        self.placed: dict[int, Scope] = {}
        # What other files can see: for each symbol, and for the file, its members' bindings.
        self.members: dict[str, dict[str, list[Binding]]] = defaultdict(dict)
        self._assigned: list[tuple[Scope, str, Binding]] = []
        self._uses: list[tuple[str, str, str, Binding, int]] = []
        self._facts: list[Reference] = []
        self._meanings: dict[int, Chain | None] = {}

    def references(self, root: Node) -> tuple[Reference, ...]:
        self._walk(root)
        for scope, name, binding in self._assigned:
            self._visible(scope, name, binding.at).append(binding)
        lines: dict[tuple[str, str, str, str], int] = {}
        for kind, within, name, use, line in self._uses:
            target = chains.format_chain(self._expanded(use, 0))
            # An unknown base may hide a known one's members.
            if target or kind == chains.EXTENDS:
                key = kind, within, name, target
                lines[key] = min(line, lines.get(key, line))
        found = [Reference(*key, line) for key, line in lines.items()]
        for owner, members in self.members.items():
            for name, bindings in members.items():
                target = chains.format_chain(self._agreed(bindings, 0))
                if self.is_worth_keeping(owner, name, target):
                    found.append(Reference(chains.BIND, owner, name, target, 0))
        return (*dict.fromkeys(self._facts), *found)

    def is_worth_keeping(self, owner: str, name: str, target: str) -> bool:
        """A member of which nothing is known still hides an inherited one."""
        return target != SYMBOL + chains.inside(owner, name) and bool(target or name[:1] != "(")

    def use(
        self, kind: str, chain: Chain | None, node: Node, scope: Scope, within: str | None = None
    ) -> None:
        holder = "" if kind == chains.IMPORT else scope.within if within is None else within
        self._uses.append((kind, holder, "", Binding(chain, scope, node.start_byte), line_of(node)))

    def note(self, kind: str, within: str, name: str, target: str = "", line: int = 0) -> None:
        self._facts.append(Reference(kind, within, name, target, line))

    def member(self, owner: str, name: str, binding: Binding) -> None:
        self.members[owner].setdefault(name, []).append(binding)

    def assign(self, scope: Scope, name: str, binding: Binding) -> None:
        """To a variable of this scope or an outer one, which may be declared further down."""
        self._assigned.append((scope, name, binding))

    def named(self, node: Node | None) -> str | None:
        """The name of the symbol that this node declares."""
        return symbol.name if node and (symbol := self.symbols.get(node.id)) else None

    def itself(self, node: Node | None) -> Chain | None:
        return (SYMBOL + name,) if (name := self.named(node)) else None

    def opened(self, node: Node | None, scope: Scope) -> Scope:
        """A scope for a function or a class. Without a symbol, its calls are its holder's."""
        return Scope(scope, self.named(node) or scope.within)

    def _walk(self, root: Node) -> None:
        handlers: dict[str, Callable[[Node, Scope], Scope | None]]
        handlers = dict.fromkeys(self.BLOCKS, lambda _, scope: Scope(scope))
        handlers |= {name[3:]: getattr(self, name) for name in dir(self) if name[:3] == "on_"}
        stack, placed = [(root, self.top)], self.placed
        while stack:
            node, scope = stack.pop()
            scope = placed.get(node.id, scope)
            if handler := handlers.get(node.type):
                scope = handler(node, scope) or scope
            if (children := node.named_children) and scope.depth < _DEEPEST_SCOPE:
                stack += [(child, scope) for child in reversed(children)]

    def _visible(self, scope: Scope | None, name: str, at: int) -> list[Binding]:
        while scope:
            if found := scope.names.get(name):
                if not found[-1].since:
                    return found
                if latest := next((one for one in reversed(found) if one.since <= at), None):
                    return [latest]
            scope = scope.parent
        return []

    def _expanded(self, binding: Binding, depth: int) -> Chain | None:
        chain, scope, at = binding[:3]
        if not chain or not all(chain) or depth > _LONGEST_ALIASING:
            return None
        if chain[0][0] in (SYMBOL, MODULE, OPEN):
            return chain
        if found := self._visible(scope, chain[0], at):
            return then(self._agreed(found, depth + 1), *chain[1:])
        if chain[0] in self.BUILT_IN or chain[0][0] == "<":
            return None
        return then(self._agreed(self._visible(scope, ELSEWHERE, at), depth + 1), *chain)

    def _agreed(self, bindings: list[Binding], depth: int) -> Chain | None:
        """What a name stands for, if all that bind it say the same."""
        if not bindings:
            return None
        # The list of an ordered binding is made anew for each use.
        if (key := id(bindings[0] if bindings[0].since else bindings)) not in self._meanings:
            self._meanings[key] = None
            deciding = [one for one in bindings if one.is_declared] or bindings
            meanings = {self._expanded(one, depth) for one in deciding if one.chain != ()}
            self._meanings[key] = meanings.pop() if len(meanings) == 1 else None
        return self._meanings[key]


def module(path: str) -> Chain | None:
    return (MODULE + path,) if chains.is_module_path(path) else None


def names_in(pattern: Node | None, kinds: Iterable[str], skipped: Iterable[str] = ()) -> list[str]:
    """The names that a pattern binds: its nodes of these kinds, outside the skipped fields."""
    found, stack = [], [pattern] if pattern else []
    while stack:
        node = stack.pop()
        if node.type in kinds:
            found.append(text(node))
        elif children := node.named_children:
            passed = [node.child_by_field_name(name) for name in skipped]
            stack += (child for child in children if child not in passed)
    return found
