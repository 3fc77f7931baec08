"""Java's references. A method's step has its number of arguments: `read(2`."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import INSTANCE, RESULT, Chain, then
from brainconnect.features.code.parsing.nodes import field, first, name_of, parts, text
from brainconnect.features.code.parsing.reader import ELSEWHERE, Binding, Reader, Scope, names_in

_THIS = "<this>"
# Where a method that is called with no receiver is looked for.
_METHODS = "<methods>"
_TYPE_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")


class Uses(Reader):
    BLOCKS = """block constructor_body for_statement catch_clause try_with_resources_statement
        switch_block switch_rule if_statement while_statement""".split()
    BUILT_IN = frozenset(
        "String Object Integer Long Boolean System Math StringBuilder Override Class var".split()
    )

    def on_program(self, node: Node, scope: Scope) -> None:
        scope.fix(ELSEWHERE, (chains.OPEN,))

    def on_package_declaration(self, node: Node, scope: Scope) -> None:
        path = _value(first(node, "scoped_identifier", "identifier")) or ()
        self.note(chains.PACKAGE, "", ".".join(path))

    def on_import_declaration(self, node: Node, scope: Scope) -> None:
        if not (path := then((chains.MODULE,), *_value(first(node)) or ())):
            return
        self.use(chains.IMPORT, path, node, scope)
        if first(node, "asterisk"):
            self.use(chains.STAR, path, node, scope)
        else:
            self.note(chains.ALIAS, "", path[-1], chains.format_chain(path[:-1]))

    def on_class_declaration(self, node: Node, scope: Scope) -> Scope:
        name, head = self.named(node), self._generic(node, scope)
        inner = self._class_body(field(node, "body"), head, name)
        if not name:
            scope.fix(name_of(node), None)
        for one in parts(field(node, "parameters"), "formal_parameter"):
            self._field(name_of(one), _typed(one, one, inner), inner)
        listed = first(first(node, "super_interfaces", "extends_interfaces"), "type_list")
        for base in parts(field(node, "superclass")) + parts(listed) if name else []:
            self.use(chains.EXTENDS, _type(base), base, scope, name)
        if name and node.type in ("enum_declaration", "record_declaration"):
            # They have methods that nobody wrote, as if from an unknown base.
            self.use(chains.EXTENDS, None, node, scope, name)
        return head

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def on_enum_constant(self, node: Node, scope: Scope) -> None:
        self._field(name_of(node), Binding((_THIS, INSTANCE), scope, 0), scope)
        self._class_body(field(node, "body"), scope, None)

    def on_field_declaration(self, node: Node, scope: Scope) -> None:
        for one in parts(node, "variable_declarator"):
            self._field(name_of(one), _typed(node, one, scope), scope)

    on_constant_declaration = on_field_declaration

    def on_method_declaration(self, node: Node, scope: Scope) -> Scope:
        inner, listed = self._generic(node, scope), field(node, "parameters")
        parameters = parts(listed, "formal_parameter", "spread_parameter")
        for one in parts(listed, "spread_parameter"):
            inner.fix(name_of(first(one, "variable_declarator")), None)
        if (name := self.named(node)) and node.type == "method_declaration":
            count = "*" if first(listed, "spread_parameter") else len(parameters)
            types = ",".join(map(_erased, parameters))
            self.note(chains.TAKES, scope.within, f"{name_of(node)}({count}", types)
            self.member(name, RESULT, _typed(node, node, inner))
        return inner

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration

    def on_lambda_expression(self, node: Node, scope: Scope) -> Scope:
        inner, listed = Scope(scope), field(node, "parameters")
        if listed and listed.type != "formal_parameters":
            for name in names_in(listed, ["identifier"]):
                inner.fix(name, None)
        return inner

    def on_local_variable_declaration(self, node: Node, scope: Scope) -> None:
        for one in parts(node, "variable_declarator") or [node]:
            self._local(field(one, "name"), _typed(node, one, scope), scope)

    on_resource = on_local_variable_declaration

    def on_formal_parameter(self, node: Node, scope: Scope) -> None:
        self.on_local_variable_declaration(node, scope)

    on_catch_formal_parameter = on_formal_parameter

    def on_enhanced_for_statement(self, node: Node, scope: Scope) -> Scope:
        inner, declared = Scope(scope), _type(field(node, "type"))
        binding = Binding(then(declared, INSTANCE), scope, node.start_byte)
        inner.bind(name_of(node), binding._replace(since=(field(node, "value") or node).end_byte))
        return inner

    def on_instanceof_expression(self, node: Node, scope: Scope) -> None:
        """The flow decides whether its variable outlives the statement, so there it is unknown."""
        is_test = node.type == "instanceof_expression"
        name = field(node, "name") if is_test else first(node, "identifier")
        declared = _type(field(node, "right") if is_test else first(node))
        self._local(name, Binding(then(declared, INSTANCE), scope, node.start_byte), scope)
        if scope.parent and scope is not scope.home:
            self._local(name, Binding(None, scope, 0), scope.parent)

    on_type_pattern = on_record_pattern_component = on_instanceof_expression

    def on_method_invocation(self, node: Node, scope: Scope) -> None:
        self.use(chains.CALL, _method(node, chains.LONGEST), field(node, "name") or node, scope)
        self._mention(field(node, "object"), scope)

    def on_field_access(self, node: Node, scope: Scope) -> None:
        self._mention(field(node, "object") or first(node), scope)

    on_method_reference = on_field_access

    def on_marker_annotation(self, node: Node, scope: Scope) -> None:
        self._mention(field(node, "name"), scope)

    on_annotation = on_marker_annotation

    def on_object_creation_expression(self, node: Node, scope: Scope) -> None:
        self.use(chains.CALL, _type(field(node, "type")), node, scope)
        self._class_body(first(node, "class_body"), scope, None)

    def on_explicit_constructor_invocation(self, node: Node, scope: Scope) -> None:
        if text(field(node, "constructor")) == "super":
            self.use(chains.CALL, (_THIS, chains.SUPER), node, scope)

    def on_type_identifier(self, node: Node, scope: Scope) -> None:
        if node.id not in self.placed:
            self.use(chains.IMPORT, _type(node), node, scope)
        self.placed |= {part.id: scope for part in parts(node)}

    on_scoped_type_identifier = on_type_identifier

    def _mention(self, node: Node | None, scope: Scope) -> None:
        """A type of the same package is used with no import."""
        if node and node.type == "identifier" and (name := text(node))[:1].isupper():
            self.use(chains.IMPORT, (name,), node, scope)

    def _generic(self, node: Node, scope: Scope) -> Scope:
        inner = self.opened(node, scope)
        for one in parts(field(node, "type_parameters")):
            inner.fix(text(first(one, "type_identifier")), None)
        return inner

    def _class_body(self, body: Node | None, scope: Scope, name: str | None) -> Scope:
        inner = Scope(scope, scope.within)
        inner.fix(_THIS, (chains.SYMBOL + name,) if name else None)
        inner.fix(_METHODS, (chains.OPEN + name,) if name else None)
        if name:
            inner.fix(ELSEWHERE, (chains.OPEN + name,))
        if body:
            self.placed[body.id] = inner
        return inner

    def _field(self, name: str, binding: Binding, scope: Scope) -> None:
        if ELSEWHERE in scope.names:
            self.member(scope.within, name, binding)
        else:
            scope.bind(name, binding)

    def _local(self, name: Node | None, binding: Binding, scope: Scope) -> None:
        if name:
            scope.bind(text(name), binding._replace(since=name.end_byte))


def _type(node: Node | None) -> Chain | None:
    if node and node.type == "generic_type":
        node = first(node)
    is_named = node and node.type.endswith("type_identifier") and _TYPE_NAME.fullmatch(text(node))
    return tuple(text(node).split(".")) if is_named else None


def _typed(declaration: Node, declarator: Node, scope: Scope) -> Binding:
    declared = None if field(declarator, "dimensions") else _type(field(declaration, "type"))
    chain = _value(field(declarator, "value")) if declared == ("var",) else then(declared, INSTANCE)
    return Binding(chain, scope, declaration.start_byte)


def _erased(parameter: Node) -> str:
    written = re.sub(r"<.*>|\s|\w+\.", "", text(field(parameter, "type")), flags=re.DOTALL)
    return written if re.fullmatch(r"[\w$\[\]]+", written) else "*"


def _method(call: Node, room: int) -> Chain | None:
    receiver = field(call, "object")
    start = _value(receiver, room - 1) if receiver else (_METHODS,)
    # `Face.super.read()` calls the interface's own method, and `Outer.super.read()` does not.
    if receiver and receiver.type != "super" and first(call, "super"):
        return None
    return then(start, f"{name_of(call)}({len(parts(field(call, 'arguments')))}")


def _value(node: Node | None, room: int = chains.LONGEST) -> Chain | None:
    if not node or room <= 0:
        return None
    match node.type:
        case "identifier":
            return (text(node),)
        case "this" | "super":
            return _THIS, INSTANCE if node.type == "this" else chains.SUPER
        case "field_access" | "scoped_identifier":
            name = text(field(node, "field")) or name_of(node)
            return then(_value(first(node), room - 1), INSTANCE if name == "this" else name)
        case "method_invocation":
            return then(_method(node, room), RESULT)
        case "object_creation_expression" | "cast_expression" if not first(node, "class_body"):
            return then(_type(field(node, "type")), INSTANCE)
        case "parenthesized_expression":
            return _value(first(node), room - 1)
    return None
