"""The base class that walks a syntax tree and collects the file's references.

A language's subclass binds names in lexical scopes, and reports each use as a chain that may start
with a local name, such as `("store", "read")`. A name can be used above its definition, so the
local names are replaced only after the walk, each by the chain that it is bound to. What remains
starts at a symbol, a module or an unbound name, and the resolver can follow it across files.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import MODULE, SYMBOL, UNBOUND, Chain, add_steps
from brainconnect.features.code.parsing.nodes import get_text, start_line
from brainconnect.features.code.parsing.records import Reference, Symbol

# Names in angle brackets are our own, and cannot clash with any in the code.
# A scope binds this one to the place where the names that nothing binds are to be looked for.
FALLBACK = "<elsewhere>"

_MAX_SCOPE_DEPTH = 200
# How many names that stand for other names are followed.
_MAX_ALIAS_DEPTH = 20


class Binding(NamedTuple):
    """What a name stands for, according to one statement."""

    # None is an unknown value, and an empty chain is a null one.
    chain: Chain | None
    # If the chain starts with a local name, that is looked up in this scope, at this byte.
    scope: "LexicalScope"
    position: int = 0
    # It comes from a declared type, which outranks whatever is assigned.
    is_declared: bool = False
    # From this byte on it replaces earlier bindings of the name. With 0 it holds throughout.
    valid_from: int = 0


class LexicalScope:
    """The names that a file, class, function or block binds.

    `within` is the symbol that its references belong to, and is empty for the file. A block gives
    none, and takes its parent's.
    """

    def __init__(self, parent: "LexicalScope | None", within: str | None = None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.bindings: dict[str, list[Binding]] = {}
        self.within: str = within or ""
        # The nearest scope that is not a block: a function's, a class's or the file's.
        self.definition_scope: LexicalScope = self
        if parent and within is None:
            self.within = parent.within
            self.definition_scope = parent.definition_scope

    def bind(self, name: str, binding: Binding) -> None:
        """Add one more binding of a name."""
        self.bindings.setdefault(name, []).append(binding)

    def define(self, name: str, chain: Chain | None) -> None:
        """Bind a name in the whole scope. With None, it only hides the same name further out."""
        self.bind(name, Binding(chain, self))


class _Use(NamedTuple):
    """A reference whose chain may still start with a local name."""

    kind: str
    within: str
    value: Binding
    line: int


class ReferenceCollector:
    """Collects the references of one file.

    A subclass has a method `on_TYPE(node, scope)` for each type of node that matters, where TYPE
    is the grammar's name for it. The method may return a new scope for the node's children.
    """

    # The types of node that open a block scope, and do nothing else.
    BLOCKS: ClassVar[Iterable[str]] = ()
    # The names that are not worth looking for in other files.
    BUILT_INS: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, symbols_by_node: Mapping[int, Symbol]) -> None:
        # Each symbol, by the id of a node that declares it.
        self.symbols_by_node = symbols_by_node
        self.file_scope = LexicalScope(None)
        # For a node that is not in the same scope as its siblings, such as a function's body.
        self.scopes_by_node: dict[int, LexicalScope] = {}
        # What other files can see: the bindings of each symbol's members, and of the file's.
        self.members: dict[str, dict[str, list[Binding]]] = defaultdict(dict)
        self._assignments: list[tuple[LexicalScope, str, Binding]] = []
        self._uses: list[_Use] = []
        self._finished_references: list[Reference] = []
        self._expansion_cache: dict[int, Chain | None] = {}

    def collect(self, root: Node) -> tuple[Reference, ...]:
        """Walk the tree, and return each of its references once."""
        self._walk(root)
        for scope, name, binding in self._assignments:
            self._look_up(scope, name, binding.position).append(binding)
        return (
            *dict.fromkeys(self._finished_references),
            *self._expand_uses(),
            *self._expand_members(),
        )

    def should_keep_member(self, owner: str, name: str, target: str) -> bool:
        """Return whether a member's binding tells the resolver anything new."""
        if target == SYMBOL + chains.qualify_name(owner, name):
            return False
        # A member of unknown value still hides an inherited one. An unknown result hides nothing.
        is_result = name.startswith("(")
        return bool(target) or not is_result

    def add_use(
        self,
        kind: str,
        chain: Chain | None,
        node: Node,
        scope: LexicalScope,
        within: str | None = None,
    ) -> None:
        """Report a reference at a node. It belongs to `within`, or else to the scope's symbol."""
        if kind == chains.IMPORT:
            within = ""
        elif within is None:
            within = scope.within
        value = Binding(chain, scope, node.start_byte)
        self._uses.append(_Use(kind, within, value, start_line(node)))

    def add_reference(
        self, kind: str, within: str, name: str, target: str = "", line: int = 0
    ) -> None:
        """Report a reference that is stored as it is given."""
        self._finished_references.append(Reference(kind, within, name, target, line))

    def add_member(self, owner: str, name: str, binding: Binding) -> None:
        """Report a member of a symbol, or with an empty owner, of the file."""
        self.members[owner].setdefault(name, []).append(binding)

    def add_assignment(self, scope: LexicalScope, name: str, binding: Binding) -> None:
        """Assign to a variable of this scope or an outer one, which may be declared below."""
        self._assignments.append((scope, name, binding))

    def get_symbol_name(self, node: Node | None) -> str | None:
        """Return the full name of the symbol that a node declares, if it declares one."""
        symbol = self.symbols_by_node.get(node.id) if node else None
        return symbol.name if symbol else None

    def get_symbol_chain(self, node: Node | None) -> Chain | None:
        """Return the chain of the symbol that a node declares, if it declares one."""
        return chains.make_symbol_chain(self.get_symbol_name(node))

    def open_scope(self, node: Node | None, parent: LexicalScope) -> LexicalScope:
        """Open a function's or class's scope. If it is no symbol, its calls are the parent's."""
        return LexicalScope(parent, self.get_symbol_name(node) or parent.within)

    def _walk(self, root: Node) -> None:
        """Call the handler of each node, in the file's order."""
        handlers: dict[str, Callable[[Node, LexicalScope], LexicalScope | None]]
        handlers = dict.fromkeys(self.BLOCKS, lambda _, scope: LexicalScope(scope))
        for name in dir(self):
            if name.startswith("on_"):
                handlers[name.removeprefix("on_")] = getattr(self, name)

        scopes_by_node = self.scopes_by_node
        # A stack, since a file may nest deeper than Python can recurse.
        stack = [(root, self.file_scope)]
        while stack:
            node, scope = stack.pop()
            scope = scopes_by_node.get(node.id, scope)
            if handler := handlers.get(node.type):
                scope = handler(node, scope) or scope
            if (children := node.named_children) and scope.depth < _MAX_SCOPE_DEPTH:
                stack += [(child, scope) for child in reversed(children)]

    def _expand_uses(self) -> list[Reference]:
        """Return a reference for each different use, at the first line where it occurs."""
        first_lines: dict[tuple[str, str, str], int] = {}
        for kind, within, value, line in self._uses:
            target = chains.format_chain(self._expand(value, 0))
            # An unknown base class is kept, since it may hide the members of a known one.
            if target or kind == chains.EXTENDS:
                key = kind, within, target
                first_lines[key] = min(line, first_lines.get(key, line))
        return [
            Reference(kind, within, "", target, line)
            for (kind, within, target), line in first_lines.items()
        ]

    def _expand_members(self) -> list[Reference]:
        """Return a reference that says what each member stands for."""
        references = []
        for owner, members in self.members.items():
            for name, bindings in members.items():
                target = chains.format_chain(self._expand_if_agreed(bindings, 0))
                if self.should_keep_member(owner, name, target):
                    references.append(Reference(chains.BIND, owner, name, target, 0))
        return references

    def _look_up(self, scope: LexicalScope | None, name: str, position: int) -> list[Binding]:
        """Return the bindings of a name that are in force at this byte, from the nearest scope."""
        while scope:
            if bindings := scope.bindings.get(name):
                if not bindings[-1].valid_from:
                    return bindings
                for binding in reversed(bindings):
                    if binding.valid_from <= position:
                        return [binding]
            scope = scope.parent
        return []

    def _expand(self, binding: Binding, depth: int) -> Chain | None:
        """Return a binding's chain, with a local name at its start replaced by its meaning."""
        chain = binding.chain
        if not chain or not all(chain) or depth > _MAX_ALIAS_DEPTH:
            return None
        start = chain[0]
        if start[0] in (SYMBOL, MODULE, UNBOUND):
            return chain
        if bindings := self._look_up(binding.scope, start, binding.position):
            return add_steps(self._expand_if_agreed(bindings, depth + 1), *chain[1:])
        if start in self.BUILT_INS or start[0] == "<":
            return None
        fallbacks = self._look_up(binding.scope, FALLBACK, binding.position)
        return add_steps(self._expand_if_agreed(fallbacks, depth + 1), *chain)

    def _expand_if_agreed(self, bindings: list[Binding], depth: int) -> Chain | None:
        """Return what a name stands for, if all of its bindings that are not null agree."""
        if not bindings:
            return None
        # `_look_up` makes a new list each time for a binding with `valid_from`, so use that itself.
        key = id(bindings[0]) if bindings[0].valid_from else id(bindings)
        if key not in self._expansion_cache:
            # A name that leads back to itself finds this, and is unknown.
            self._expansion_cache[key] = None
            deciding = [binding for binding in bindings if binding.is_declared] or bindings
            values = {self._expand(binding, depth) for binding in deciding if binding.chain != ()}
            if len(values) == 1:
                self._expansion_cache[key] = values.pop()
        return self._expansion_cache[key]


def find_bound_names(
    pattern: Node | None, types: Iterable[str], skipped_fields: Iterable[str] = ()
) -> list[str]:
    """Return the names that a pattern binds: its nodes of these types, outside those fields."""
    names = []
    stack = [pattern] if pattern else []
    while stack:
        node = stack.pop()
        if node.type in types:
            names.append(get_text(node))
        elif children := node.named_children:
            skipped = [node.child_by_field_name(name) for name in skipped_fields]
            stack += (child for child in children if child not in skipped)
    return names
