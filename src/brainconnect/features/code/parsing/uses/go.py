"""Go's references."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import INSTANCE, RESULT, Chain, then
from brainconnect.features.code.parsing.nodes import field, first, has, name_of, parts, text
from brainconnect.features.code.parsing.reader import ELSEWHERE, Binding, Reader, Scope, module

_AROUND_A_TYPE = ("pointer_type", "parenthesized_type", "generic_type", "type_elem")


class Uses(Reader):
    BLOCKS = """block if_statement for_statement expression_switch_statement expression_case
        type_case default_case communication_case""".split()
    BUILT_IN = frozenset(
        """append cap close copy delete len make new panic recover any bool byte error rune string
        float32 float64 int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr
        nil true false""".split()
    )

    def on_package_clause(self, node: Node, scope: Scope) -> None:
        self.note(chains.PACKAGE, "", text(first(node)))
        self.top.fix(ELSEWHERE, (chains.OPEN,))

    def on_import_spec(self, node: Node, scope: Scope) -> None:
        source = module(path := text(field(node, "path"))[1:-1])
        self.use(chains.IMPORT, source, node, scope)
        if (alias := name_of(node)) == ".":
            self.use(chains.STAR, source, node, scope)
        else:
            # A package that is not named after its folder is found later, by its name.
            scope.fix(alias or re.sub(r"/v\d+$", "", path).rpartition("/")[2], source)

    def on_function_declaration(self, node: Node, scope: Scope) -> Scope:
        inner, name = self.opened(node, scope), self.named(node)
        self._generic(node, inner)
        receiver, result = field(node, "receiver"), field(node, "result")
        for listed in (receiver, field(node, "parameters"), result):
            for one in parts(listed, "parameter_declaration", "variadic_parameter_declaration"):
                chain = _instance(field(one, "type")) if one.type[0] == "p" else None
                for bound in one.children_by_field_name("name"):
                    inner.bind(text(bound), Binding(chain, inner, 0, since=_end(node, "result")))
        if name and receiver:
            owner = name.rpartition(".")[0]
            self.use(chains.ATTACH, (chains.OPEN, owner), node, scope, owner)
            for parameter in text(field(first(receiver), "type")).partition("[")[2].split(","):
                inner.fix(parameter.strip("] "), None)
        if name and result:
            returned = field(first(result), "type") if result.type == "parameter_list" else result
            self.member(name, RESULT, Binding(_instance(returned), inner, 0))
        return inner

    on_method_declaration = on_func_literal = on_method_elem = on_function_declaration

    def on_type_spec(self, node: Node, scope: Scope) -> None:
        shape, inner = field(node, "type"), Scope(scope)
        if not (name := self.named(node)):
            scope.bind(name_of(node), Binding(None, scope, 0, since=node.start_byte))
            return
        self._generic(node, inner)
        if node.type == "type_alias":
            self.use(chains.EMBEDS, _type(shape), node, inner, name)
        for embedded in parts(shape, "type_elem"):
            if len(parts(embedded)) == 1:
                self.use(chains.EXTENDS, _type(embedded), embedded, inner, name)
        for one in parts(first(shape, "field_declaration_list"), "field_declaration"):
            chain = _type(field(one, "type"))
            if not (names := list(map(text, one.children_by_field_name("name")))) and chain:
                self.use(chains.EMBEDS, chain, one, inner, name)
                names = [chain[-1]]
            for member in names:
                self.member(name, member, Binding(then(chain, INSTANCE), inner, 0))

    on_type_alias = on_type_spec

    def on_var_spec(self, node: Node, scope: Scope) -> None:
        names = [one for one in node.children_by_field_name("name") if one.is_named]
        self._declare(node, names, parts(field(node, "value")), scope)

    on_const_spec = on_var_spec

    def on_short_var_declaration(self, node: Node, scope: Scope) -> None:
        self._declare(node, parts(field(node, "left")), parts(field(node, "right")), scope)

    def on_range_clause(self, node: Node, scope: Scope) -> None:
        if has(node, ":="):
            self._declare(node, parts(field(node, "left")), [], scope)

    on_receive_statement = on_range_clause

    def on_type_switch_statement(self, node: Node, scope: Scope) -> Scope:
        inner = Scope(scope)
        for alias in parts(field(node, "alias")):
            inner.bind(text(alias), Binding(None, scope, 0, since=_end(node, "value")))
        return inner

    def on_call_expression(self, node: Node, scope: Scope) -> None:
        callee = field(node, "function")
        self.use(chains.CALL, _value(callee), field(callee, "field") or node, scope)

    def _generic(self, node: Node, inner: Scope) -> None:
        for parameter in parts(field(node, "type_parameters")):
            for name in parameter.children_by_field_name("name"):
                inner.fix(text(name), None)

    def _declare(self, node: Node, names: list[Node], values: list[Node], scope: Scope) -> None:
        """Of a call's several results, only the first one's type is kept."""
        declared = field(node, "type")
        for name, given in zip(names, [*values, *[None] * len(names)], strict=False):
            chain = _instance(declared) if declared else _value(given)
            # A variable that holds a function may be given another.
            chain = chain if declared or (chain and chain[-1] in (INSTANCE, RESULT)) else None
            binding = Binding(chain, scope, node.start_byte, since=node.end_byte)
            if scope is not self.top:
                is_new = node.type != "short_var_declaration" or text(name) not in scope.names
                if is_new:
                    scope.bind(text(name), binding)
            elif chain:
                self.member("", text(name), binding)


def _end(node: Node, name: str) -> int:
    return (field(node, name) or field(node, "parameters") or node).end_byte


def _type(node: Node | None) -> Chain | None:
    while node and node.type in _AROUND_A_TYPE:
        node = first(node)
    if node and node.type == "qualified_type":
        return text(field(node, "package")), name_of(node)
    return (text(node),) if node and node.type == "type_identifier" else None


def _instance(node: Node | None) -> Chain | None:
    return then(_type(node), INSTANCE)


def _value(node: Node | None) -> Chain | None:
    steps: list[str] = []
    while node and len(steps) < chains.LONGEST:
        kind = node.type
        if kind == "identifier":
            return (text(node), *reversed(steps))
        if kind in ("composite_literal", "type_assertion_expression"):
            return then(_instance(field(node, "type")), *reversed(steps))
        if kind == "selector_expression":
            steps.append(text(field(node, "field")))
            node = field(node, "operand")
        elif kind == "call_expression":
            node, arguments = field(node, "function"), field(node, "arguments")
            if node and node.type == "identifier" and text(node) == "new":
                return then(_instance(first(arguments)), *reversed(steps))
            steps.append(RESULT)
        elif kind == "unary_expression" and text(field(node, "operator")) in ("&", "*"):
            node = field(node, "operand")
        else:
            node = first(node) if kind == "parenthesized_expression" else None
    return None
