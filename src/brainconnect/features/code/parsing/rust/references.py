"""Collects the imports, calls and trait implementations of a Rust file."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import INSTANCE, RESULT, UNWRAPPED, Chain, add_steps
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
    start_line,
)

_PATH_SEGMENTS = ("identifier", "type_identifier", "crate", "super", "self")
# The types of node that wrap a path, each with the field that holds it.
_PATH_WRAPPERS = {
    "reference_type": "type",
    "generic_type": "type",
    "generic_type_with_turbofish": "type",
    "generic_function": "function",
    "dynamic_type": "trait",
    "abstract_type": "trait",
}
# The types of node that a pattern binds, and the fields of a pattern that bind nothing.
_BOUND_TYPES = ("identifier", "shorthand_field_identifier")
_UNBOUND_FIELDS = ("type", "condition", "path")
_PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"([^"]*)"\]')
_STANDARD_NAMES = "std core alloc Some None Ok Err Option Vec String Box Default".split()


class RustCollector(ReferenceCollector):
    """Binds Rust's local names. A module's own items are left to the resolver.

    A module does not see the names around it, so a scope with no parent is a module's.
    """

    BLOCKS = ("block", "if_expression", "while_expression")
    BUILT_INS = frozenset(["self", *_STANDARD_NAMES, *(f"{name}:" for name in _STANDARD_NAMES)])

    def should_keep_member(self, owner: str, name: str, target: str) -> bool:
        """Leave out a field or a result of unknown type, since it hides nothing inherited."""
        is_item = bool(name) and not name.startswith((".", "("))
        return bool(target) or is_item

    def on_source_file(self, node: Node, scope: LexicalScope) -> None:
        """Leave the file's unbound names to the resolver."""
        scope.define(FALLBACK, (chains.UNBOUND,))

    def on_mod_item(self, node: Node, scope: LexicalScope) -> None:
        """Report a module that is in another file, or open the scope of one that is inline."""
        body = get_field(node, "body")
        if not body:
            self._add_file_module(get_name(node), node, scope)
            return
        _define_local_item(get_name(node), self.get_symbol_chain(node), scope)
        name = self.get_symbol_name(node)
        module_scope = LexicalScope(None, name or scope.within)
        module_scope.define(FALLBACK, (chains.UNBOUND + name,) if name else None)
        self.scopes_by_node[body.id] = module_scope

    def on_token_tree(self, node: Node, scope: LexicalScope) -> None:
        """Report each `mod name;` in a macro. Those that choose by feature often hold some."""
        if not _is_module(scope):
            return
        tokens = node.children
        for keyword, name, end in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if keyword.type == "mod" and name.type == "identifier" and end.type == ";":
                self._add_file_module(get_text(name), keyword, scope)

    def on_use_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Report each path in a `use`, which may have lists inside lists."""
        stack: list[tuple[Chain, Node]] = []
        if argument := get_field(node, "argument"):
            stack.append(((), argument))
        while stack:
            prefix, item = stack.pop()
            if item.type in ("use_list", "scoped_use_list"):
                prefix += _mark_as_type(_read_path(get_field(item, "path"))) or ()
                items = get_children(get_field(item, "list") or item)
                stack += ((prefix, inner_item) for inner_item in items)
            else:
                self._add_use_item(prefix, item, scope)

    def on_struct_item(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Open a type's scope, and report a struct's fields or a trait's supertraits."""
        _define_local_item(get_name(node), self.get_symbol_chain(node), scope)
        inner = self._open_generic_scope(node, scope)
        inner.define("Self:", self.get_symbol_chain(node))
        if name := self.get_symbol_name(node):
            for field in get_children(get_field(node, "body"), "field_declaration"):
                self.add_member(name, f".{get_name(field)}", _read_declared_type(field, inner))
            for supertrait in get_children(get_field(node, "bounds")):
                self._add_trait(supertrait, inner, name)
        return inner

    on_trait_item = on_enum_item = on_union_item = on_type_item = on_struct_item

    def on_const_item(self, node: Node, scope: LexicalScope) -> None:
        """Let a constant inside a function hide other items of its name."""
        _define_local_item(get_name(node), None, scope)

    on_static_item = on_const_item

    def on_impl_item(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Attach an `impl` block's members to its type, and report the trait that it implements."""
        inner = self._open_generic_scope(node, scope)
        own_type = _mark_as_type(_read_path(get_field(node, "type")))
        inner.define("Self:", own_type)
        inner.define("Self", own_type)
        if name := self.get_symbol_name(node):
            # The block is not a symbol itself, so a call directly inside it is the module's.
            inner.within = scope.within
            self.add_use(chains.ATTACH, own_type, node, inner, name)
            self._add_trait(get_field(node, "trait"), inner, name)
        return inner

    def on_function_item(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind a function's or a closure's parameters, and report its result's type."""
        if node.parent and node.parent.type == "block":
            scope.define(get_name(node), self.get_symbol_chain(node))
        inner = self._open_generic_scope(node, scope)
        parameter_list = get_field(node, "parameters")
        for parameter in get_children(parameter_list):
            if parameter.type == "self_parameter":
                inner.define("self", ("Self:", INSTANCE))
            else:
                pattern = get_field(parameter, "pattern") or parameter
                binding = _read_declared_type(parameter, inner)
                _bind_pattern(pattern, inner, binding, after=parameter_list or node)

        name = self.get_symbol_name(node)
        if name and "async" not in get_text(first_child(node, "function_modifiers")):
            result = get_field(node, "return_type")
            result_path = _read_path(result)
            if result_path and result_path[-1] in ("Result", "Option"):
                wrapped = first_child(get_field(result, "type_arguments"))
                self.add_member(name, UNWRAPPED, Binding(_read_instance(wrapped), inner))
            else:
                self.add_member(name, RESULT, Binding(_read_instance(result), inner))
        return inner

    on_function_signature_item = on_closure_expression = on_function_item

    def on_let_declaration(self, node: Node, scope: LexicalScope) -> None:
        """Bind a variable to its declared type, or else to its value."""
        if get_field(node, "type"):
            binding = _read_declared_type(node, scope)
        else:
            value = _read_value(get_field(node, "value"))
            # A bare path may be a function, and the variable may later be given another.
            is_data = value and (value == ("self",) or value[-1].startswith((INSTANCE, "(", ".")))
            binding = Binding(value if is_data else None, scope, node.start_byte)
        _bind_pattern(get_field(node, "pattern"), scope, binding, after=node)

    def on_let_condition(self, node: Node, scope: LexicalScope) -> None:
        """Make the variables of an `if let` or a `while let` unknown."""
        _bind_pattern(get_field(node, "pattern"), scope, Binding(None, scope), after=node)

    def on_match_arm(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Make the variables of a match arm or a `for` loop unknown inside it."""
        pattern = get_field(node, "pattern")
        # They are visible after a loop's collection, or after an arm's pattern, in its guard.
        before = get_field(node, "value") if node.type == "for_expression" else first_child(pattern)
        inner = LexicalScope(scope)
        _bind_pattern(pattern, inner, Binding(None, scope), after=before or node)
        return inner

    on_for_expression = on_match_arm

    def on_call_expression(self, node: Node, scope: LexicalScope) -> None:
        """Report a call, at the line of the method's name if it has one."""
        callee = get_field(node, "function")
        self.add_use(chains.CALL, _read_callee(callee), get_field(callee, "field") or node, scope)

    def on_scoped_identifier(self, node: Node, scope: LexicalScope) -> None:
        """Report a path that starts with a module, such as `db::open`, as an import."""
        if node.parent and node.parent.type.startswith(("scoped_", "use_", "visibility")):
            return
        path = _read_path(node)
        if path and path[0][:1].islower():
            self.add_use(chains.IMPORT, path, node, scope)

    on_scoped_type_identifier = on_scoped_identifier

    def _add_use_item(self, prefix: Chain, item: Node, scope: LexicalScope) -> None:
        """Report one path of a `use`, and bind the name that it brings in."""
        is_wildcard = item.type == "use_wildcard"
        path_node = first_child(item) if is_wildcard or item.type == "use_as_clause" else item
        suffix = _read_path(path_node) or ()
        # `use db::{self}` brings in `db`.
        path = prefix if prefix and suffix == ("self",) else prefix + suffix
        if not path:
            return
        if is_wildcard or len(path) == 1:
            path = _mark_as_type(path) or path
        self.add_use(chains.IMPORT, path, item, scope)

        name = get_text(get_field(item, "alias")) or path[-1].rstrip(":")
        if is_wildcard:
            if _is_module(scope):
                self.add_use(chains.WILDCARD, path, item, scope)
        elif _is_module(scope):
            self.add_member(scope.within, name, Binding(path, scope))
        else:
            _define_local_item(name, path, scope)

    def _add_file_module(self, name: str, node: Node, scope: LexicalScope) -> None:
        """Report `mod name;` as an import, with the path in any `#[path = "..."]` above it."""
        path = ""
        above = node.prev_named_sibling
        while above and above.type == "attribute_item":
            attribute = _PATH_ATTRIBUTE.fullmatch(get_text(above))
            if attribute and chains.is_module_path(attribute[1]):
                path = attribute[1]
            above = above.prev_named_sibling
        self.add_reference(chains.ALIAS, scope.within, name, path)
        target = chains.format_chain((chains.UNBOUND + scope.within, f"{name}:"))
        self.add_reference(chains.IMPORT, "", "", target, start_line(node))

    def _open_generic_scope(self, node: Node, parent: LexicalScope) -> LexicalScope:
        """Open a scope in which an item's type parameters hide the types of their names."""
        scope = self.open_scope(node, parent)
        for parameter in get_children(get_field(node, "type_parameters")):
            scope.define(f"{get_name(parameter)}:", None)
        return scope

    def _add_trait(self, trait: Node | None, scope: LexicalScope, type_name: str) -> None:
        path = _mark_as_type(_read_path(trait))
        if trait and path:
            self.add_use(chains.EXTENDS, path, trait, scope, type_name)


def _is_module(scope: LexicalScope) -> bool:
    return scope.parent is None


def _define_local_item(name: str, chain: Chain | None, scope: LexicalScope) -> None:
    """Bind an item that is inside a function, both as a value and as a type."""
    if not _is_module(scope):
        scope.define(name, chain)
        scope.define(f"{name}:", chain)


def _bind_pattern(pattern: Node | None, scope: LexicalScope, binding: Binding, after: Node) -> None:
    """Bind a pattern's names, from the end of `after` onwards. A value's parts are unknown."""
    chain = binding.chain if pattern and pattern.type == "identifier" else None
    for name in find_bound_names(pattern, _BOUND_TYPES, _UNBOUND_FIELDS):
        scope.bind(name, binding._replace(chain=chain, valid_from=after.end_byte))


def _read_path(node: Node | None) -> Chain | None:
    """Return the chain of a path: `("db:", "Store:", "new")` for `db::Store::new`."""
    names: list[str] = []
    while node and len(names) < chains.MAX_LENGTH:
        if node.type in _PATH_SEGMENTS:
            *outer, last = get_text(node), *reversed(names)
            return (*(f"{name}:" for name in outer), last)
        if node.type in ("scoped_identifier", "scoped_type_identifier"):
            if outer_path := get_field(node, "path"):
                names.append(get_name(node))
            node = outer_path or get_field(node, "name")
        elif node.type in _PATH_WRAPPERS:
            node = get_field(node, _PATH_WRAPPERS[node.type])
        else:
            return None
    return None


def _mark_as_type(path: Chain | None) -> Chain | None:
    """Mark a path's last step as a type or a module."""
    return (*path[:-1], f"{path[-1].rstrip(':')}:") if path else None


def _read_instance(type_node: Node | None) -> Chain | None:
    """Return the chain of a value of this type."""
    return add_steps(_mark_as_type(_read_path(type_node)), INSTANCE)


def _read_declared_type(node: Node, scope: LexicalScope) -> Binding:
    """Return what a field, parameter or variable holds, according to its type."""
    return Binding(_read_instance(get_field(node, "type")), scope, node.start_byte)


def _read_callee(node: Node | None, max_steps: int = chains.MAX_LENGTH) -> Chain | None:
    """Return the chain of what is called. There, `value.name` is a method and not a field."""
    if node and node.type == "generic_function":
        node = get_field(node, "function")
    if node and node.type == "field_expression":
        receiver = _read_value(get_field(node, "value"), max_steps - 1)
        return add_steps(receiver, get_text(get_field(node, "field")))
    return _read_path(node)


def _read_value(node: Node | None, max_steps: int = chains.MAX_LENGTH) -> Chain | None:
    """Return the chain of an expression."""
    if not node or max_steps <= 0:
        return None
    match node.type:
        case "call_expression":
            return add_steps(_read_callee(get_field(node, "function"), max_steps - 1), RESULT)
        case "try_expression":
            callee = get_field(first_child(node), "function")
            return add_steps(_read_callee(callee, max_steps - 1), UNWRAPPED)
        case "field_expression":
            owner = _read_value(get_field(node, "value"), max_steps - 1)
            return add_steps(owner, "." + get_text(get_field(node, "field")))
        case "struct_expression":
            return _read_instance(get_field(node, "name"))
        case "reference_expression" | "parenthesized_expression":
            return _read_value(get_field(node, "value") or first_child(node), max_steps - 1)
    return _read_path(node)
