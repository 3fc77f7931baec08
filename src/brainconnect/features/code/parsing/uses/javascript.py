"""JavaScript's and TypeScript's calls, bases and variables."""

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import RESULT, UNWRAPPED, Chain, then
from brainconnect.features.code.parsing.nodes import field, first, has, name_of, parts, text
from brainconnect.features.code.parsing.reader import Binding, Scope, names_in
from brainconnect.features.code.parsing.syntax.javascript import FUNCTIONS, uncast
from brainconnect.features.code.parsing.uses.javascript_exports import Exports
from brainconnect.features.code.parsing.uses.javascript_values import (
    THIS,
    instance,
    required,
    value,
)

_BOUND = ("identifier", "shorthand_property_identifier_pattern")
_NOT_BOUND = ("right", "key", "type", "object", "index")


class Uses(Exports):
    BLOCKS = ("statement_block", "for_statement", "switch_body")

    def on_function_declaration(self, node: Node, scope: Scope) -> Scope:
        self._declare(node, scope)
        return self._function(node, node, scope)

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_function_expression(self, node: Node, scope: Scope) -> Scope:
        holder = self.holder_of(node)
        if name := name_of(node):
            scope = Scope(scope)
            scope.fix(name, self.itself(holder))
        return self._function(node, holder, scope)

    on_generator_function = on_arrow_function = on_function_expression

    def on_method_definition(self, node: Node, scope: Scope) -> Scope:
        inner = self._function(node, node, scope)
        if (name := self.named(node)) and (has(node, "get") or has(node, "set")):
            result = instance(field(node, "return_type"))
            self.member(name.rpartition(".")[0], name_of(node), Binding(result, inner, 0, True))
        return inner

    on_method_signature = on_abstract_method_signature = on_method_definition

    def on_class_declaration(self, node: Node, scope: Scope) -> Scope:
        holder = self.holder_of(node) if node.type == "class" else node
        inner = self._generic(node, self.opened(holder, scope))
        (inner if node.type == "class" else scope).fix(name_of(node), self.itself(holder))
        inner.fix(THIS, self.itself(holder))
        if name := self.named(holder):
            for clause in parts(first(node, "class_heritage")):
                if clause.type == "implements_clause":
                    self._bases(chains.IMPLEMENTS, clause, scope, name)
                else:
                    base = field(clause, "value") if clause.type == "extends_clause" else clause
                    self.use(chains.EXTENDS, value(base), clause, scope, name)
            self._bases(chains.EXTENDS, first(node, "extends_type_clause"), scope, name)
        return inner

    on_class = on_abstract_class_declaration = on_class_declaration
    on_interface_declaration = on_class_declaration

    def on_internal_module(self, node: Node, scope: Scope) -> Scope:
        self._declare(node, scope)
        return self.opened(node, scope)

    on_enum_declaration = on_type_alias_declaration = on_internal_module

    def on_field_definition(self, node: Node, scope: Scope) -> None:
        name = field(node, "name") or field(node, "property")
        if (owner := self._owner(scope)) and name and name.type.endswith("property_identifier"):
            self.member(owner, text(name), self._held(node, scope))

    on_public_field_definition = on_field_definition

    def on_property_signature(self, node: Node, scope: Scope) -> None:
        if (body := node.parent) and body.type == "interface_body":
            self.on_field_definition(node, scope)

    def on_variable_declarator(self, node: Node, scope: Scope) -> None:
        is_var = node.parent and node.parent.type == "variable_declaration"
        self._bind(field(node, "name"), scope.home if is_var else scope, self._held(node, scope))

    def on_for_in_statement(self, node: Node, scope: Scope) -> Scope:
        inner, kind = Scope(scope), text(field(node, "kind"))
        unknown = Binding(None, scope, 0)
        if kind:
            self._bind(field(node, "left"), scope.home if kind == "var" else inner, unknown)
        else:
            self._assign(field(node, "left"), scope, unknown)
        return inner

    def on_catch_clause(self, node: Node, scope: Scope) -> Scope:
        self._bind(field(node, "parameter"), inner := Scope(scope), Binding(None, scope, 0))
        return inner

    def on_assignment_expression(self, node: Node, scope: Scope) -> None:
        left, right = field(node, "left"), field(node, "right")
        binding = Binding(self.itself(node) or value(right), scope, 0)
        if not left or left.type != "member_expression":
            self._assign(left, scope, binding)
        elif (target := field(left, "object")) and target.type == "this":
            is_rebound = text(field(right, "function")) == f"{text(left)}.bind"
            if (owner := self._owner(scope)) and not is_rebound:
                self.member(owner, text(field(left, "property")), binding)
        else:
            self.export_assigned(text(left), right, binding)

    on_augmented_assignment_expression = on_assignment_expression

    def on_call_expression(self, node: Node, scope: Scope) -> None:
        callee = field(node, "function") or field(node, "constructor")
        if source := required(node):
            self.use(chains.IMPORT, source, node, scope)
        elif chain := value(callee):
            self.use(chains.CALL, chain, field(callee, "property") or node, scope)

    on_new_expression = on_call_expression

    def on_decorator(self, node: Node, scope: Scope) -> None:
        if (applied := first(node)) and applied.type != "call_expression":
            self.use(chains.CALL, value(applied), node, scope)

    def on_jsx_opening_element(self, node: Node, scope: Scope) -> None:
        if (chain := value(field(node, "name"))) and (len(chain) > 1 or chain[0][:1].isupper()):
            self.use(chains.CALL, chain, node, scope)

    on_jsx_self_closing_element = on_jsx_opening_element

    def _declare(self, node: Node, scope: Scope) -> None:
        scope.fix(name_of(node), self.itself(node))

    def _function(self, node: Node, holder: Node | None, scope: Scope) -> Scope:
        inner = self._generic(node, self.opened(holder, scope))
        symbol = self.symbols.get(holder.id) if holder else None
        owner = symbol.name.rpartition(".")[0] if symbol and symbol.type == "Method" else ""
        if node.type != "arrow_function":
            inner.fix(THIS, (chains.SYMBOL + owner,) if owner else None)
        if symbol:
            returned = field(node, "return_type")
            is_promise = name_of(first(returned)) == "Promise"
            result = instance(field(first(returned), "type_arguments") if is_promise else returned)
            self.member(symbol.name, UNWRAPPED if is_promise else RESULT, Binding(result, inner, 0))
        self._bind(field(node, "parameter"), inner, Binding(None, inner, 0))
        for one in parts(field(node, "parameters")):
            pattern, chain = field(one, "pattern") or one, instance(field(one, "type"))
            if pattern.type == "this" and chain != (THIS, chains.INSTANCE):
                # It is called on something other than its own class.
                inner.fix(THIS, None)
            self._bind(pattern, inner, binding := Binding(chain, inner, 0, bool(chain)))
            if owner and (first(one, "accessibility_modifier") or has(one, "readonly")):
                self.member(owner, text(pattern), binding)
        return inner

    def _generic(self, node: Node, inner: Scope) -> Scope:
        for parameter in parts(field(node, "type_parameters")):
            inner.fix(name_of(parameter), None)
        return inner

    def _bases(self, kind: str, clause: Node | None, scope: Scope, name: str) -> None:
        for base in parts(clause):
            self.use(kind, (instance(base) or ())[:-1] or None, base, scope, name)

    def _held(self, node: Node, scope: Scope) -> Binding:
        """What a variable or a field is declared to hold."""
        given, symbol = field(node, "value"), self.symbols.get(node.id)
        shape = (uncast(given) or node).type
        if symbol and shape in (*FUNCTIONS, "class", "object"):
            return Binding(self.itself(node), scope, 0)
        if declared := field(node, "type"):
            return Binding(instance(declared), scope, 0, True)
        return Binding(value(given) if given else (), scope, 0)

    def _bind(self, pattern: Node | None, scope: Scope, binding: Binding) -> None:
        if pattern and pattern.type == "identifier":
            scope.bind(text(pattern), binding)
            return
        is_object = pattern and pattern.type == "object_pattern"
        for part in parts(pattern) if is_object else [pattern] if pattern else []:
            key, target = field(part, "key") or part, field(part, "value") or part
            is_plain = is_object and target.type in _BOUND and "identifier" in key.type
            chain = then(binding.chain, text(key)) if is_plain else None
            for name in names_in(part, _BOUND, _NOT_BOUND):
                scope.bind(name, Binding(chain, binding.scope, 0))

    def _assign(self, pattern: Node | None, scope: Scope, binding: Binding) -> None:
        is_whole = pattern and pattern.type == "identifier"
        for name in names_in(pattern, _BOUND, _NOT_BOUND):
            self.assign(scope, name, binding if is_whole else Binding(None, scope, 0))

    def _owner(self, scope: Scope) -> str | None:
        """The symbol that `this` is an instance of."""
        while THIS not in scope.names and scope.parent:
            scope = scope.parent
        own: Chain | None = scope.names[THIS][0].chain if THIS in scope.names else None
        return own[0].removeprefix(chains.SYMBOL) if own else None
