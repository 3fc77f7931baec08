"""Collects the calls, base classes and variables of a JavaScript or TypeScript file."""

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    INSTANCE,
    RESULT,
    UNWRAPPED,
    add_steps,
    make_symbol_chain,
)
from brainconnect.features.code.parsing.collector import Binding, LexicalScope, find_bound_names
from brainconnect.features.code.parsing.javascript.definitions import (
    CASTS,
    FUNCTION_EXPRESSIONS,
    strip_casts,
)
from brainconnect.features.code.parsing.javascript.exports import ImportExportCollector
from brainconnect.features.code.parsing.javascript.expressions import (
    THIS,
    read_instance,
    read_required_module,
    read_value,
)
from brainconnect.features.code.parsing.nodes import (
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
    has_token,
)

# The types of node that a pattern binds, and the fields of a pattern that bind nothing.
_BOUND_TYPES = ("identifier", "shorthand_property_identifier_pattern")
_UNBOUND_FIELDS = ("right", "key", "type", "object", "index")


class JavaScriptCollector(ImportExportCollector):
    """Binds JavaScript's names. A name that nothing binds is a global, and is not looked for."""

    BLOCKS = ("statement_block", "for_statement", "switch_body")

    def on_function_declaration(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind a function's name, and open its scope."""
        scope.define(get_name(node), self.get_symbol_chain(node))
        return self._open_function(node, node, scope)

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_function_expression(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Open the scope of a function expression. Its own name is visible only inside it."""
        declarer = self._find_declarer(node)
        if name := get_name(node):
            scope = LexicalScope(scope)
            scope.define(name, self.get_symbol_chain(declarer))
        return self._open_function(node, declarer, scope)

    on_generator_function = on_arrow_function = on_function_expression

    def on_method_definition(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Open a method's scope. A getter or a setter stands for its value, and not for itself."""
        inner = self._open_function(node, node, scope)
        name = self.get_symbol_name(node)
        if name and (has_token(node, "get") or has_token(node, "set")):
            owner = name.rpartition(".")[0]
            result = read_instance(get_field(node, "return_type"))
            self.add_member(owner, get_name(node), Binding(result, inner, is_declared=True))
        return inner

    on_method_signature = on_abstract_method_signature = on_method_definition

    def on_class_declaration(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind the name of a class or an interface, open its scope, and report its bases."""
        is_expression = node.type == "class"
        declarer = self._find_declarer(node) if is_expression else node
        own_class = self.get_symbol_chain(declarer)
        inner = self.open_scope(declarer, scope)
        _hide_type_parameters(node, inner)
        # A class expression's own name is visible only inside it.
        name_scope = inner if is_expression else scope
        name_scope.define(get_name(node), own_class)
        inner.define(THIS, own_class)

        if name := self.get_symbol_name(declarer):
            for clause in get_children(first_child(node, "class_heritage")):
                if clause.type == "implements_clause":
                    self._add_base_types(chains.IMPLEMENTS, clause, scope, name)
                else:
                    # TypeScript's grammar has a clause around the base, and JavaScript's does not.
                    base = get_field(clause, "value") if clause.type == "extends_clause" else clause
                    self.add_use(chains.EXTENDS, read_value(base), clause, scope, name)
            interface_bases = first_child(node, "extends_type_clause")
            self._add_base_types(chains.EXTENDS, interface_bases, scope, name)
        return inner

    on_class = on_abstract_class_declaration = on_interface_declaration = on_class_declaration

    def on_internal_module(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind the name of a namespace, an enum or a type alias, and open its scope."""
        scope.define(get_name(node), self.get_symbol_chain(node))
        return self.open_scope(node, scope)

    on_enum_declaration = on_type_alias_declaration = on_internal_module

    def on_field_definition(self, node: Node, scope: LexicalScope) -> None:
        """Add a field to its class."""
        name = get_field(node, "name") or get_field(node, "property")
        owner = _find_class_of_this(scope)
        if owner and name and name.type.endswith("property_identifier"):
            self.add_member(owner, get_text(name), self._read_variable(node, scope))

    on_public_field_definition = on_field_definition

    def on_property_signature(self, node: Node, scope: LexicalScope) -> None:
        """Add a property to its interface. One of an object type has no owner."""
        if node.parent and node.parent.type == "interface_body":
            self.on_field_definition(node, scope)

    def on_variable_declarator(self, node: Node, scope: LexicalScope) -> None:
        """Bind a variable: in its block, or after `var`, in its whole function."""
        is_var = node.parent and node.parent.type == "variable_declaration"
        target_scope = scope.definition_scope if is_var else scope
        _bind_pattern(get_field(node, "name"), target_scope, self._read_variable(node, scope))

    def on_for_in_statement(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Make the variables of a `for...in` or `for...of` loop unknown."""
        inner = LexicalScope(scope)
        pattern = get_field(node, "left")
        keyword = get_text(get_field(node, "kind"))
        unknown = Binding(None, scope)
        if keyword == "var":
            _bind_pattern(pattern, scope.definition_scope, unknown)
        elif keyword:
            _bind_pattern(pattern, inner, unknown)
        else:
            self._assign_pattern(pattern, scope, unknown)
        return inner

    def on_catch_clause(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Make the caught error's name unknown."""
        inner = LexicalScope(scope)
        _bind_pattern(get_field(node, "parameter"), inner, Binding(None, scope))
        return inner

    def on_assignment_expression(self, node: Node, scope: LexicalScope) -> None:
        """Report an assignment to a variable, to a member of `this`, or to the module's exports."""
        left = get_field(node, "left")
        right = get_field(node, "right")
        binding = Binding(self.get_symbol_chain(node) or read_value(right), scope)
        if not left or left.type != "member_expression":
            self._assign_pattern(left, scope, binding)
            return
        receiver = get_field(left, "object")
        if not receiver or receiver.type != "this":
            self.add_commonjs_export(get_text(left), right, binding)
            return
        # After `this.read = this.read.bind(this)` it is still the same method.
        is_rebinding = get_text(get_field(right, "function")) == f"{get_text(left)}.bind"
        owner = _find_class_of_this(scope)
        if owner and not is_rebinding:
            self.add_member(owner, get_text(get_field(left, "property")), binding)

    on_augmented_assignment_expression = on_assignment_expression

    def on_call_expression(self, node: Node, scope: LexicalScope) -> None:
        """Report a call or a `new`. A call of `require` or `import` is an import."""
        callee = get_field(node, "function") or get_field(node, "constructor")
        if module := read_required_module(node):
            self.add_use(chains.IMPORT, module, node, scope)
        elif chain := read_value(callee):
            self.add_use(chains.CALL, chain, get_field(callee, "property") or node, scope)

    on_new_expression = on_call_expression

    def on_decorator(self, node: Node, scope: LexicalScope) -> None:
        """Report a decorator as a call. `on_call_expression` reports one that has arguments."""
        expression = first_child(node)
        if expression and expression.type != "call_expression":
            self.add_use(chains.CALL, read_value(expression), node, scope)

    def on_jsx_opening_element(self, node: Node, scope: LexicalScope) -> None:
        """Report a component's element as a call. A single name in lower case is HTML's."""
        chain = read_value(get_field(node, "name"))
        if chain and (len(chain) > 1 or chain[0][:1].isupper()):
            self.add_use(chains.CALL, chain, node, scope)

    on_jsx_self_closing_element = on_jsx_opening_element

    def _find_declarer(self, expression: Node) -> Node | None:
        """Return the node that gives a function or class expression its name, as `f = ...` does."""
        node: Node | None = expression
        while node and node.id not in self.symbols_by_node:
            if node != expression and node.type not in CASTS:
                break
            node = node.parent
        value = get_field(node, "value") or get_field(node, "right") or node
        return node if strip_casts(value) == expression else None

    def _open_function(
        self, node: Node, declarer: Node | None, parent: LexicalScope
    ) -> LexicalScope:
        """Open a function's scope, bind `this` and the parameters, and report the result's type."""
        scope = self.open_scope(declarer, parent)
        _hide_type_parameters(node, scope)
        symbol = self.symbols_by_node.get(declarer.id) if declarer else None
        owner = symbol.name.rpartition(".")[0] if symbol and symbol.type == "Method" else ""
        # An arrow function keeps the `this` of the scope around it.
        if node.type != "arrow_function":
            scope.define(THIS, make_symbol_chain(owner))
        if symbol:
            self._add_result(symbol.name, get_field(node, "return_type"), scope)
        self._bind_parameters(node, scope, owner)
        return scope

    def _add_result(self, function: str, annotation: Node | None, scope: LexicalScope) -> None:
        """Report what a function returns, or for a promise, what awaiting that gives."""
        result_type = first_child(annotation)
        if get_name(result_type) == "Promise":
            awaited = read_instance(get_field(result_type, "type_arguments"))
            self.add_member(function, UNWRAPPED, Binding(awaited, scope))
        else:
            self.add_member(function, RESULT, Binding(read_instance(annotation), scope))

    def _bind_parameters(self, function: Node, scope: LexicalScope, owner: str) -> None:
        """Bind a function's parameters. `owner` is the class of a method, and otherwise empty."""
        # The one parameter of `x => ...`.
        _bind_pattern(get_field(function, "parameter"), scope, Binding(None, scope))
        for parameter in get_children(get_field(function, "parameters")):
            pattern = get_field(parameter, "pattern") or parameter
            chain = read_instance(get_field(parameter, "type"))
            if pattern.type == "this" and chain != (THIS, INSTANCE):
                # It is called on something other than its own class.
                scope.define(THIS, None)
            binding = Binding(chain, scope, is_declared=bool(chain))
            _bind_pattern(pattern, scope, binding)
            # `constructor(private store: Store)` also declares a field.
            if owner and _declares_field(parameter):
                self.add_member(owner, get_text(pattern), binding)

    def _add_base_types(
        self, kind: str, clause: Node | None, scope: LexicalScope, class_name: str
    ) -> None:
        """Report each type in an `implements` clause, or in an interface's `extends` clause."""
        for base in get_children(clause):
            instance = read_instance(base)
            base_type = instance[:-1] if instance else None
            self.add_use(kind, base_type, base, scope, class_name)

    def _read_variable(self, node: Node, scope: LexicalScope) -> Binding:
        """Return what a variable or a field holds: a symbol, its declared type, or its value."""
        value = get_field(node, "value")
        value_kind = (strip_casts(value) or node).type
        is_definition = value_kind in (*FUNCTION_EXPRESSIONS, "class", "object")
        if is_definition and node.id in self.symbols_by_node:
            return Binding(self.get_symbol_chain(node), scope)
        if annotation := get_field(node, "type"):
            return Binding(read_instance(annotation), scope, is_declared=True)
        # With no value it is null, until something is assigned.
        return Binding(read_value(value) if value else (), scope)

    def _assign_pattern(self, pattern: Node | None, scope: LexicalScope, binding: Binding) -> None:
        """Assign to the variables in a pattern. A destructured value's parts are unknown."""
        if not pattern or pattern.type != "identifier":
            binding = Binding(None, scope)
        for name in find_bound_names(pattern, _BOUND_TYPES, _UNBOUND_FIELDS):
            self.add_assignment(scope, name, binding)


def _bind_pattern(pattern: Node | None, scope: LexicalScope, binding: Binding) -> None:
    """Bind the names in a pattern. Of a destructured value, only a plain property is followed."""
    if pattern is None:
        return
    if pattern.type == "identifier":
        scope.bind(get_text(pattern), binding)
        return
    is_object = pattern.type == "object_pattern"
    parts = get_children(pattern) if is_object else [pattern]
    for part in parts:
        key = get_field(part, "key") or part
        variable = get_field(part, "value") or part
        is_plain = is_object and variable.type in _BOUND_TYPES and "identifier" in key.type
        chain = add_steps(binding.chain, get_text(key)) if is_plain else None
        for name in find_bound_names(part, _BOUND_TYPES, _UNBOUND_FIELDS):
            scope.bind(name, Binding(chain, binding.scope))


def _hide_type_parameters(node: Node, scope: LexicalScope) -> None:
    for parameter in get_children(get_field(node, "type_parameters")):
        scope.define(get_name(parameter), None)


def _declares_field(parameter: Node) -> bool:
    return bool(first_child(parameter, "accessibility_modifier")) or has_token(
        parameter, "readonly"
    )


def _find_class_of_this(scope: LexicalScope | None) -> str | None:
    """Return the name of the symbol that `this` is an instance of, if it is known."""
    while scope and THIS not in scope.bindings:
        scope = scope.parent
    chain = scope.bindings[THIS][0].chain if scope else None
    return chain[0].removeprefix(chains.SYMBOL) if chain else None
