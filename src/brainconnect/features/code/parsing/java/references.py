"""Collects the imports, calls and base types of a Java file."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    INSTANCE,
    RESULT,
    Chain,
    add_steps,
    make_symbol_chain,
)
from brainconnect.features.code.parsing.collector import (
    FALLBACK,
    Binding,
    LexicalScope,
    ReferenceCollector,
    find_bound_names,
)
from brainconnect.features.code.parsing.nodes import (
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
)

_THIS = "<this>"
# Where a method that is called with no receiver is looked for.
_IMPLICIT_RECEIVER = "<methods>"
_TYPE_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")


class JavaCollector(ReferenceCollector):
    """Binds Java's local variables. Fields, methods and types are left to the resolver.

    A type of the same package needs no import, so each mention of a type is reported as one.
    """

    BLOCKS = """block constructor_body for_statement catch_clause try_with_resources_statement
        switch_block switch_rule if_statement while_statement""".split()
    BUILT_INS = frozenset(
        "String Object Integer Long Boolean System Math StringBuilder Override Class var".split()
    )

    def on_program(self, node: Node, scope: LexicalScope) -> None:
        """Leave the file's unbound names to the resolver."""
        scope.define(FALLBACK, (chains.UNBOUND,))

    def on_package_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Report the package's dotted name."""
        names = _read_value(first_child(node, "scoped_identifier", "identifier")) or ()
        self.add_reference(chains.PACKAGE, "", ".".join(names))

    def on_import_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Report an import, and the name or names that it makes visible."""
        names = _read_value(first_child(node)) or ()
        chain = add_steps((chains.MODULE,), *names)
        if not chain:
            return
        self.add_use(chains.IMPORT, chain, node, scope)
        if first_child(node, "asterisk"):
            self.add_use(chains.WILDCARD, chain, node, scope)
        else:
            self.add_reference(chains.ALIAS, "", chain[-1], chains.format_chain(chain[:-1]))

    def on_class_declaration(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Open the scopes of a type's header and body, and report its bases."""
        name = self.get_symbol_name(node)
        header = self._open_generic_scope(node, scope)
        body = self._open_class_body(get_field(node, "body"), header, name)
        if not name:
            # A class inside a method only hides others of its name.
            scope.define(get_name(node), None)
        # A record's parameters are its fields.
        for parameter in get_children(get_field(node, "parameters"), "formal_parameter"):
            self._add_field(get_name(parameter), _read_variable(parameter, parameter, body), body)
        if name:
            clause = first_child(node, "super_interfaces", "extends_interfaces")
            interfaces = get_children(first_child(clause, "type_list"))
            for base in get_children(get_field(node, "superclass")) + interfaces:
                self.add_use(chains.EXTENDS, _read_type(base), base, scope, name)
            if node.type in ("enum_declaration", "record_declaration"):
                # They have methods that nobody wrote, as if from an unknown base.
                self.add_use(chains.EXTENDS, None, node, scope, name)
        return header

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def on_enum_constant(self, node: Node, scope: LexicalScope) -> None:
        """Add a constant as an instance of its enum. It may have an anonymous class's body."""
        self._add_field(get_name(node), Binding((_THIS, INSTANCE), scope), scope)
        self._open_class_body(get_field(node, "body"), scope, None)

    def on_field_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Add each field with its type."""
        for declarator in get_children(node, "variable_declarator"):
            self._add_field(get_name(declarator), _read_variable(node, declarator, scope), scope)

    on_constant_declaration = on_field_declaration

    def on_method_declaration(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Open a method's scope, and report its signature and its result's type."""
        inner = self._open_generic_scope(node, scope)
        parameter_list = get_field(node, "parameters")
        varargs = get_children(parameter_list, "spread_parameter")
        for parameter in varargs:
            inner.define(get_name(first_child(parameter, "variable_declarator")), None)
        name = self.get_symbol_name(node)
        if name and node.type == "method_declaration":
            parameters = get_children(parameter_list, "formal_parameter", "spread_parameter")
            count = "*" if varargs else len(parameters)
            types = ",".join(map(_read_erased_type, parameters))
            self.add_reference(chains.SIGNATURE, scope.within, f"{get_name(node)}({count}", types)
            self.add_member(name, RESULT, _read_variable(node, node, inner))
        return inner

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration

    def on_lambda_expression(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind a lambda's parameters that have no types. Those with types are formal parameters."""
        inner = LexicalScope(scope)
        parameters = get_field(node, "parameters")
        if parameters and parameters.type != "formal_parameters":
            for name in find_bound_names(parameters, ["identifier"]):
                inner.define(name, None)
        return inner

    def on_local_variable_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Bind local variables, a parameter or a resource. The last two have no declarator."""
        for declarator in get_children(node, "variable_declarator") or [node]:
            binding = _read_variable(node, declarator, scope)
            _bind_local(get_field(declarator, "name"), binding, scope)

    on_resource = on_formal_parameter = on_catch_formal_parameter = on_local_variable_declaration

    def on_enhanced_for_statement(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind a loop's variable, from the end of the collection that it goes through."""
        chain = add_steps(_read_type(get_field(node, "type")), INSTANCE)
        collection_end = (get_field(node, "value") or node).end_byte
        inner = LexicalScope(scope)
        inner.bind(
            get_name(node), Binding(chain, scope, node.start_byte, valid_from=collection_end)
        )
        return inner

    def on_instanceof_expression(self, node: Node, scope: LexicalScope) -> None:
        """Bind the variable of a pattern, as in `x instanceof Store store`."""
        if node.type == "instanceof_expression":
            name = get_field(node, "name")
            type_node = get_field(node, "right")
        else:
            name = first_child(node, "identifier")
            type_node = first_child(node)
        chain = add_steps(_read_type(type_node), INSTANCE)
        _bind_local(name, Binding(chain, scope, node.start_byte), scope)
        # Control flow decides whether the variable outlives the statement, so there it is unknown.
        if scope.parent and scope is not scope.definition_scope:
            _bind_local(name, Binding(None, scope), scope.parent)

    on_type_pattern = on_record_pattern_component = on_instanceof_expression

    def on_method_invocation(self, node: Node, scope: LexicalScope) -> None:
        """Report a call, at the line of the method's name."""
        method = _read_method(node, chains.MAX_LENGTH)
        self.add_use(chains.CALL, method, get_field(node, "name") or node, scope)
        self._add_possible_type(get_field(node, "object"), scope)

    def on_field_access(self, node: Node, scope: LexicalScope) -> None:
        """Report the type in `Store.LIMIT` or `Store::read`."""
        self._add_possible_type(get_field(node, "object") or first_child(node), scope)

    on_method_reference = on_field_access

    def on_marker_annotation(self, node: Node, scope: LexicalScope) -> None:
        """Report an annotation's type."""
        self._add_possible_type(get_field(node, "name"), scope)

    on_annotation = on_marker_annotation

    def on_object_creation_expression(self, node: Node, scope: LexicalScope) -> None:
        """Report `new` as a call of the class. It may have an anonymous class's body."""
        self.add_use(chains.CALL, _read_type(get_field(node, "type")), node, scope)
        self._open_class_body(first_child(node, "class_body"), scope, None)

    def on_explicit_constructor_invocation(self, node: Node, scope: LexicalScope) -> None:
        """Report `super(...)` as a call of the base class."""
        if get_text(get_field(node, "constructor")) == "super":
            self.add_use(chains.CALL, (_THIS, chains.SUPER), node, scope)

    def on_type_identifier(self, node: Node, scope: LexicalScope) -> None:
        """Report the mention of a type, unless it is only a part of a longer dotted name."""
        if node.id not in self.scopes_by_node:
            self.add_use(chains.IMPORT, _read_type(node), node, scope)
        # The parts stay in the same scope. Listing them marks them for the test above.
        for part in get_children(node):
            self.scopes_by_node[part.id] = scope

    on_scoped_type_identifier = on_type_identifier

    def _add_possible_type(self, node: Node | None, scope: LexicalScope) -> None:
        """Report a name in an expression as a type, if it starts with a capital."""
        if node and node.type == "identifier":
            name = get_text(node)
            if name[:1].isupper():
                self.add_use(chains.IMPORT, (name,), node, scope)

    def _open_generic_scope(self, node: Node, parent: LexicalScope) -> LexicalScope:
        """Open a scope in which a declaration's type parameters hide the types of their names."""
        scope = self.open_scope(node, parent)
        for parameter in get_children(get_field(node, "type_parameters")):
            scope.define(get_text(first_child(parameter, "type_identifier")), None)
        return scope

    def _open_class_body(
        self, body: Node | None, parent: LexicalScope, class_name: str | None
    ) -> LexicalScope:
        """Open the scope of a class's body. In a class that is no symbol, `this` is unknown."""
        scope = LexicalScope(parent, parent.within)
        scope.define(_THIS, make_symbol_chain(class_name))
        if class_name:
            scope.define(_IMPLICIT_RECEIVER, (chains.UNBOUND + class_name,))
            scope.define(FALLBACK, (chains.UNBOUND + class_name,))
        else:
            scope.define(_IMPLICIT_RECEIVER, None)
        if body:
            self.scopes_by_node[body.id] = scope
        return scope

    def _add_field(self, name: str, binding: Binding, body: LexicalScope) -> None:
        """Add a field to its class, or if the class is no symbol, bind it as a local name."""
        class_is_symbol = FALLBACK in body.bindings
        if class_is_symbol:
            self.add_member(body.within, name, binding)
        else:
            body.bind(name, binding)


def _bind_local(name: Node | None, binding: Binding, scope: LexicalScope) -> None:
    """Bind a local variable from its name onwards. Before that, the name may be a field's."""
    if name:
        scope.bind(get_text(name), binding._replace(valid_from=name.end_byte))


def _read_type(node: Node | None) -> Chain | None:
    """Return the chain of a named type, without its type arguments."""
    if node and node.type == "generic_type":
        node = first_child(node)
    if node and node.type.endswith("type_identifier") and _TYPE_NAME.fullmatch(get_text(node)):
        return tuple(get_text(node).split("."))
    return None


def _read_variable(declaration: Node, declarator: Node, scope: LexicalScope) -> Binding:
    """Return what a variable holds: an instance of its type, or after `var`, its first value."""
    is_array = get_field(declarator, "dimensions") is not None
    declared_type = None if is_array else _read_type(get_field(declaration, "type"))
    if declared_type == ("var",):
        chain = _read_value(get_field(declarator, "value"))
    else:
        chain = add_steps(declared_type, INSTANCE)
    return Binding(chain, scope, declaration.start_byte)


def _read_erased_type(parameter: Node) -> str:
    """Return a parameter's type without its package and type arguments, or `*` if it is odd."""
    written = get_text(get_field(parameter, "type"))
    erased = re.sub(r"<.*>|\s|\w+\.", "", written, flags=re.DOTALL)
    return erased if re.fullmatch(r"[\w$\[\]]+", erased) else "*"


def _read_method(call: Node, max_steps: int) -> Chain | None:
    """Return the chain of the method that is called."""
    receiver = get_field(call, "object")
    # `Name.super.read()` calls Name's own method if that is an interface, and its base's if not.
    if receiver and receiver.type != "super" and first_child(call, "super"):
        return None
    start = _read_value(receiver, max_steps - 1) if receiver else (_IMPLICIT_RECEIVER,)
    argument_count = len(get_children(get_field(call, "arguments")))
    return add_steps(start, f"{get_name(call)}({argument_count}")


def _read_value(node: Node | None, max_steps: int = chains.MAX_LENGTH) -> Chain | None:
    """Return the chain of an expression."""
    if not node or max_steps <= 0:
        return None
    match node.type:
        case "identifier":
            return (get_text(node),)
        case "this":
            return _THIS, INSTANCE
        case "super":
            return _THIS, chains.SUPER
        case "field_access" | "scoped_identifier":
            name = get_text(get_field(node, "field")) or get_name(node)
            # `Outer.this` is an instance of `Outer`.
            step = INSTANCE if name == "this" else name
            return add_steps(_read_value(first_child(node), max_steps - 1), step)
        case "method_invocation":
            return add_steps(_read_method(node, max_steps), RESULT)
        case "object_creation_expression" | "cast_expression" if not first_child(
            node, "class_body"
        ):
            return add_steps(_read_type(get_field(node, "type")), INSTANCE)
        case "parenthesized_expression":
            return _read_value(first_child(node), max_steps - 1)
    return None
