"""Collects the imports, calls and embedded types of a Go file."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    INSTANCE,
    RESULT,
    Chain,
    add_steps,
    make_module_chain,
)
from brainconnect.features.code.parsing.collector import (
    FALLBACK,
    Binding,
    LexicalScope,
    ReferenceCollector,
)
from brainconnect.features.code.parsing.nodes import (
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
    has_token,
)

_TYPE_WRAPPERS = ("pointer_type", "parenthesized_type", "generic_type", "type_elem")
_PARAMETERS = ("parameter_declaration", "variadic_parameter_declaration")


class GoCollector(ReferenceCollector):
    """Binds Go's local names. A top-level name is left unbound, since any file may define it."""

    BLOCKS = """block if_statement for_statement expression_switch_statement expression_case
        type_case default_case communication_case""".split()
    BUILT_INS = frozenset(
        """append cap close copy delete len make new panic recover any bool byte error rune string
        float32 float64 int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr
        nil true false""".split()
    )

    def on_package_clause(self, node: Node, scope: LexicalScope) -> None:
        """Report the package's name, and leave unbound names to be found in that package."""
        self.add_reference(chains.PACKAGE, "", get_text(first_child(node)))
        self.file_scope.define(FALLBACK, (chains.UNBOUND,))

    def on_import_spec(self, node: Node, scope: LexicalScope) -> None:
        """Report an import, and bind its alias or its folder's name."""
        path = get_text(get_field(node, "path"))[1:-1]
        module = make_module_chain(path)
        self.add_use(chains.IMPORT, module, node, scope)
        alias = get_name(node)
        if alias == ".":
            self.add_use(chains.WILDCARD, module, node, scope)
        else:
            # The resolver finds a package that is not named after its folder.
            folder_name = re.sub(r"/v\d+$", "", path).rpartition("/")[2]
            scope.define(alias or folder_name, module)

    def on_function_declaration(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind the parameters, attach a method to its type, and report the first result's type."""
        inner = self.open_scope(node, scope)
        _hide_type_parameters(node, inner)
        receiver = get_field(node, "receiver")
        result = get_field(node, "result")
        # A parameter may have the name of a package that the signature uses.
        signature_end = _find_end_of_field(node, "result")
        for parameter_list in (receiver, get_field(node, "parameters"), result):
            for parameter in get_children(parameter_list, *_PARAMETERS):
                chain = None
                if parameter.type == "parameter_declaration":
                    chain = _read_instance(get_field(parameter, "type"))
                for name_node in parameter.children_by_field_name("name"):
                    inner.bind(get_text(name_node), Binding(chain, inner, valid_from=signature_end))

        name = self.get_symbol_name(node)
        if name and receiver:
            owner = name.rpartition(".")[0]
            self.add_use(chains.ATTACH, (chains.UNBOUND, owner), node, scope, owner)
            receiver_type = get_text(get_field(first_child(receiver), "type"))
            for type_parameter in receiver_type.partition("[")[2].split(","):
                inner.define(type_parameter.strip("] "), None)
        if name and result:
            if result.type == "parameter_list":
                result = get_field(first_child(result), "type")
            self.add_member(name, RESULT, Binding(_read_instance(result), inner))
        return inner

    on_method_declaration = on_func_literal = on_method_elem = on_function_declaration

    def on_type_spec(self, node: Node, scope: LexicalScope) -> None:
        """Report a type's fields, and the types that it embeds."""
        name = self.get_symbol_name(node)
        if not name:
            # A type inside a function only hides others of its name.
            scope.bind(get_name(node), Binding(None, scope, valid_from=node.start_byte))
            return
        inner = LexicalScope(scope)
        _hide_type_parameters(node, inner)
        underlying = get_field(node, "type")
        if node.type == "type_alias":
            self.add_use(chains.EMBEDS, _read_type(underlying), node, inner, name)
        for element in get_children(underlying, "type_elem"):
            # An element with several types is a union, and not an embedded interface.
            if len(get_children(element)) == 1:
                self.add_use(chains.EXTENDS, _read_type(element), element, inner, name)
        field_list = first_child(underlying, "field_declaration_list")
        for field in get_children(field_list, "field_declaration"):
            field_type = _read_type(get_field(field, "type"))
            field_names = list(map(get_text, field.children_by_field_name("name")))
            if field_type and not field_names:
                # An embedded type is also a field, with that type's name.
                self.add_use(chains.EMBEDS, field_type, field, inner, name)
                field_names = [field_type[-1]]
            for field_name in field_names:
                self.add_member(name, field_name, Binding(add_steps(field_type, INSTANCE), inner))

    on_type_alias = on_type_spec

    def on_var_spec(self, node: Node, scope: LexicalScope) -> None:
        """Bind the names of a `var` or a `const`."""
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        self._declare_variables(node, names, get_children(get_field(node, "value")), scope)

    on_const_spec = on_var_spec

    def on_short_var_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Bind the names on the left of `:=`."""
        names = get_children(get_field(node, "left"))
        self._declare_variables(node, names, get_children(get_field(node, "right")), scope)

    def on_range_clause(self, node: Node, scope: LexicalScope) -> None:
        """Bind the variables of a `range` or of a channel's `case`, whose values are unknown."""
        if has_token(node, ":="):
            self._declare_variables(node, get_children(get_field(node, "left")), [], scope)

    on_receive_statement = on_range_clause

    def on_type_switch_statement(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind the variable of a type switch as unknown, since it differs in each case."""
        inner = LexicalScope(scope)
        for alias in get_children(get_field(node, "alias")):
            value_end = _find_end_of_field(node, "value")
            inner.bind(get_text(alias), Binding(None, scope, valid_from=value_end))
        return inner

    def on_call_expression(self, node: Node, scope: LexicalScope) -> None:
        """Report a call, at the line of the method's name if it has one."""
        callee = get_field(node, "function")
        self.add_use(chains.CALL, _read_value(callee), get_field(callee, "field") or node, scope)

    def _declare_variables(
        self, node: Node, names: list[Node], values: list[Node], scope: LexicalScope
    ) -> None:
        """Bind each name to its value. Of a call's several results, only the first is known."""
        declared_type = get_field(node, "type")
        for index, name in enumerate(map(get_text, names)):
            chain = None
            if declared_type:
                chain = _read_instance(declared_type)
            elif index < len(values):
                value = _read_value(values[index])
                # Anything else may be a function, and the variable may later be given another.
                if value and value[-1] in (INSTANCE, RESULT):
                    chain = value
            binding = Binding(chain, scope, node.start_byte, valid_from=node.end_byte)
            if scope is self.file_scope:
                if chain:
                    self.add_member("", name, binding)
            # `:=` only assigns to a name that this scope has already, and its type stays.
            elif node.type != "short_var_declaration" or name not in scope.bindings:
                scope.bind(name, binding)


def _hide_type_parameters(node: Node, scope: LexicalScope) -> None:
    for parameter in get_children(get_field(node, "type_parameters")):
        for name in parameter.children_by_field_name("name"):
            scope.define(get_text(name), None)


def _find_end_of_field(node: Node, field_name: str) -> int:
    """Return the byte after a field, or else after the parameters, or else after the node."""
    return (get_field(node, field_name) or get_field(node, "parameters") or node).end_byte


def _read_type(node: Node | None) -> Chain | None:
    """Return the chain of a named type, such as `*db.Store[T]`."""
    while node and node.type in _TYPE_WRAPPERS:
        node = first_child(node)
    if node and node.type == "qualified_type":
        return get_text(get_field(node, "package")), get_name(node)
    if node and node.type == "type_identifier":
        return (get_text(node),)
    return None


def _read_instance(type_node: Node | None) -> Chain | None:
    """Return the chain of a value of this type."""
    return add_steps(_read_type(type_node), INSTANCE)


def _read_value(node: Node | None) -> Chain | None:
    """Return the chain of an expression. The tree has its last step outermost."""
    steps: list[str] = []
    while node and len(steps) < chains.MAX_LENGTH:
        kind = node.type
        if kind == "identifier":
            return (get_text(node), *reversed(steps))
        if kind in ("composite_literal", "type_assertion_expression"):
            return add_steps(_read_instance(get_field(node, "type")), *reversed(steps))
        if kind == "selector_expression":
            steps.append(get_text(get_field(node, "field")))
            node = get_field(node, "operand")
        elif kind == "call_expression":
            callee = get_field(node, "function")
            if callee and callee.type == "identifier" and get_text(callee) == "new":
                new_type = first_child(get_field(node, "arguments"))
                return add_steps(_read_instance(new_type), *reversed(steps))
            steps.append(RESULT)
            node = callee
        elif kind == "unary_expression" and get_text(get_field(node, "operator")) in ("&", "*"):
            node = get_field(node, "operand")
        elif kind == "parenthesized_expression":
            node = first_child(node)
        else:
            return None
    return None
