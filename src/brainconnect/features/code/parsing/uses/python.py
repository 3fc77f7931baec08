"""Python's references."""

import builtins
import re
from collections.abc import Mapping

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import INSTANCE, RESULT, UNWRAPPED, Chain, then
from brainconnect.features.code.parsing.nodes import (
    field,
    first,
    has,
    line_of,
    name_of,
    parts,
    text,
)
from brainconnect.features.code.parsing.reader import (
    ELSEWHERE,
    Binding,
    Reader,
    Scope,
    module,
    names_in,
)
from brainconnect.features.code.parsing.records import Symbol

_CLASS = "<class>"
_OPTIONAL = re.compile(r"(?:\w+\.)?(?:Optional|Final|ClassVar)\[(.*)\]|(.*)\|None|None\|(.*)")
_TYPE = re.compile(r"([^\W\d][\w.]*)(?:\[[^|]*\])?")
_EMPTY_BASES = ("object", "Generic", "Protocol", "ABC")
_PROPERTIES = {"property", "cached_property", "setter", "deleter"}
_SAME_RESULT = {"staticmethod", "classmethod", "abstractmethod", "overload", "override", "cache"}
_PATTERNS = """pattern_list tuple_pattern list_pattern list_splat_pattern tuple list list_splat
    parenthesized_expression as_pattern_target""".split()


class Uses(Reader):
    BUILT_IN = frozenset(dir(builtins))

    def __init__(self, symbols: Mapping[int, Symbol]) -> None:
        super().__init__(symbols)
        self.members[""] = self.top.names
        self._classes: set[Scope] = set()
        # For each method, the name of its `self` and of its class.
        self._selves: dict[Scope, tuple[str, str]] = {}
        self._outer_names: dict[tuple[Scope, str], Scope] = {}

    def is_worth_keeping(self, owner: str, name: str, target: str) -> bool:
        return name[0] != "<" and super().is_worth_keeping(owner, name, target)

    def on_import_statement(self, node: Node, scope: Scope) -> None:
        for path, alias in _imported(node):
            self.use(chains.IMPORT, module(path), node, scope)
            top = path.partition(".")[0]
            self._bind(scope, alias or top, Binding(module(path if alias else top), scope, 0))

    def on_import_from_statement(self, node: Node, scope: Scope) -> None:
        source = module(_dotted(field(node, "module_name")))
        if first(node, "wildcard_import"):
            self.use(chains.IMPORT, source, node, scope)
            self.use(chains.STAR, source, node, self.top)
            self.top.fix(ELSEWHERE, (chains.OPEN,))
        for name, alias in _imported(node):
            self.use(chains.IMPORT, then(source, name), node, scope)
            self._bind(scope, alias or name, Binding(then(source, name), scope, 0))

    def on_decorated_definition(self, node: Node, scope: Scope) -> None:
        around = self.opened(field(node, "definition"), scope)
        for decorator in parts(node, "decorator"):
            self.placed[decorator.id] = around
            if (applied := first(decorator)) and applied.type != "call":
                self.use(chains.CALL, _value(applied), decorator, around)

    def on_class_definition(self, node: Node, scope: Scope) -> Scope:
        self._bind(scope, name_of(node), Binding(self.itself(node), scope, 0))
        body = self._body(node, scope)
        self._classes.add(body)
        if name := self.named(node):
            body.names = self.members[name]
            for base in parts(field(node, "superclasses")):
                chain = _value(field(base, "value") if base.type == "subscript" else base)
                if base.type != "keyword_argument" and (chain or [""])[-1] not in _EMPTY_BASES:
                    self.use(chains.EXTENDS, chain, base, scope, name)
        return self.opened(node, scope)

    def on_function_definition(self, node: Node, scope: Scope) -> Scope:
        name, body = self.named(node), self._body(node, scope)
        marks = {
            text(one).rpartition(".")[2].lstrip("@") for one in parts(node.parent, "decorator")
        }
        owner = scope.within if name and scope in self._classes else ""
        own_class = (chains.SYMBOL + owner,) if owner else None
        result = _instance(field(node, "return_type"))
        result = then(own_class, INSTANCE) if result == ("Self", INSTANCE) else result
        if marks & _PROPERTIES:
            self._bind(scope, name_of(node), Binding(result, scope, 0, bool(result)))
        else:
            self._bind(scope, name_of(node), Binding(self.itself(node), scope, 0))
        if name and marks <= _SAME_RESULT:
            self.member(
                name, UNWRAPPED if has(node, "async") else RESULT, Binding(result, scope, 0)
            )
        parameters = parts(field(node, "parameters"))
        if scope in self._classes:
            body.fix(_CLASS, own_class)
        is_bound = owner and parameters and "staticmethod" not in marks
        if is_bound and parameters[0].type == "identifier":
            own = text(parameters.pop(0))
            is_class = "classmethod" in marks or own == "cls"
            body.fix(own, own_class if is_class else then(own_class, INSTANCE))
            self._selves[body] = own, owner
        self._parameters(parameters, body, scope)
        return self.opened(node, scope)

    def on_lambda(self, node: Node, scope: Scope) -> None:
        self._parameters(parts(field(node, "parameters")), self._body(node, scope), scope)

    def on_list_comprehension(self, node: Node, scope: Scope) -> Scope:
        return Scope(scope)

    on_set_comprehension = on_dictionary_comprehension = on_list_comprehension
    on_generator_expression = on_list_comprehension

    def on_assignment(self, node: Node, scope: Scope) -> None:
        left, right, declared = field(node, "left"), field(node, "right"), field(node, "type")
        if declared and (chain := _instance(declared)) not in (("Final", INSTANCE), None):
            self._store(left, scope, Binding(chain, scope, 0, True))
        elif not right or right.type != "none":
            self._store(left, scope, Binding(_value(right), scope, 0))
        elif left and left.type == "identifier":
            # None cannot be called, so it only matters in that the name is no longer an outer one.
            self._bind(scope, text(left), Binding((), scope, 0))
        if scope is self.top and text(left) == "__all__":
            self._note_public(node, right)

    def on_augmented_assignment(self, node: Node, scope: Scope) -> None:
        self.on_for_statement(node, scope)
        if text(field(node, "left")) == "__all__":
            self._note_public(node, field(node, "right"))

    def on_for_statement(self, node: Node, scope: Scope) -> None:
        self._store(field(node, "left") or field(node, "alias"), scope, Binding(None, scope, 0))

    on_for_in_clause = on_as_pattern = on_for_statement

    def on_named_expression(self, node: Node, scope: Scope) -> None:
        self._bind(scope.home, name_of(node), Binding(_value(field(node, "value")), scope, 0))

    def on_case_clause(self, node: Node, scope: Scope) -> None:
        for pattern in parts(node, "case_pattern"):
            classes = re.findall(r"(\w+)\s*[.(]", text(pattern))
            for name in names_in(pattern, ["identifier"]):
                if name not in classes:
                    self._bind(scope, name, Binding(None, scope, 0))

    def on_global_statement(self, node: Node, scope: Scope) -> None:
        outer = self.top if node.type == "global_statement" else scope.parent
        if outer and scope is not self.top:
            self._outer_names |= {(scope, text(name)): outer for name in parts(node)}

    on_nonlocal_statement = on_global_statement

    def on_call(self, node: Node, scope: Scope) -> None:
        callee = field(node, "function")
        self.use(chains.CALL, _value(callee), field(callee, "attribute") or node, scope)

    def _body(self, node: Node, scope: Scope) -> Scope:
        """A class's names are not visible in the functions and classes inside it."""
        outer = scope.home.parent if scope.home in self._classes else scope
        inner = Scope(outer, self.named(node) or scope.within)
        if body := field(node, "body"):
            self.placed[body.id] = inner
        return inner

    def _parameters(self, parameters: list[Node], body: Scope, outer: Scope) -> None:
        for one in parameters:
            name = field(one, "name") or first(one) or one
            chain = _instance(field(one, "type")) if name.type == "identifier" else None
            body.bind(text(name).lstrip("*"), Binding(chain, outer, 0, bool(chain)))

    def _store(self, target: Node | None, scope: Scope, binding: Binding) -> None:
        stack = [target] if target else []
        while stack:
            node = stack.pop()
            if node.type == "identifier":
                self._bind(scope, text(node), binding)
            elif node.type in _PATTERNS:
                binding = Binding(None, scope, 0)
                stack += parts(node)
            elif (own := self._selves.get(scope.home)) and text(field(node, "object")) == own[0]:
                self.member(own[1], text(field(node, "attribute")), binding)

    def _bind(self, scope: Scope, name: str, binding: Binding) -> None:
        if outer := self._outer_names.get((scope, name)):
            self.assign(outer, name, binding)
        elif name:
            scope.bind(name, binding)

    def _note_public(self, node: Node, listed: Node | None) -> None:
        if listed and listed.type in ("list", "tuple"):
            names = (text(one)[1:-1] for one in parts(listed, "string"))
            public = chains.format_chain(tuple(filter(str.isidentifier, names)))
            self.note(chains.PUBLIC, "", "", public, line_of(node))


def _dotted(node: Node | None) -> str:
    return re.sub(r"[\s\\]", "", text(node))


def _imported(statement: Node) -> list[tuple[str, str]]:
    names = statement.children_by_field_name("name")
    return [(_dotted(field(one, "name") or one), text(field(one, "alias"))) for one in names]


def _value(node: Node | None) -> Chain | None:
    steps: list[str] = []
    while node and len(steps) < chains.LONGEST:
        kind = node.type
        if kind == "identifier":
            return (text(node), *reversed(steps))
        if kind == "attribute":
            steps.append(text(field(node, "attribute")))
            node = field(node, "object")
        elif kind == "call":
            node, arguments = field(node, "function"), field(node, "arguments")
            if node and node.type == "identifier" and text(node) == "super":
                start = _value(named) if (named := first(arguments, "identifier")) else (_CLASS,)
                return then(start, chains.SUPER, *reversed(steps))
            steps.append(RESULT)
        elif kind == "await" and (node := field(first(node), "function")):
            steps.append(UNWRAPPED)
        else:
            node = first(node) if kind == "parenthesized_expression" else None
    return None


def _instance(annotation: Node | None) -> Chain | None:
    written = re.sub(r"[\s'\"]", "", text(annotation)[:200])
    while match := _OPTIONAL.fullmatch(written):
        written = match[match.lastindex or 0]
    match = _TYPE.fullmatch(written)
    return then(tuple(match[1].split(".")), INSTANCE) if match else None
