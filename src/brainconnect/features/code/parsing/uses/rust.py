"""Rust's references.

A step that ends in `:` is a module or a type, which no variable or function hides. One that
starts with `.` is a field.
"""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import INSTANCE, RESULT, UNWRAPPED, Chain, then
from brainconnect.features.code.parsing.nodes import field, first, line_of, name_of, parts, text
from brainconnect.features.code.parsing.reader import ELSEWHERE, Binding, Reader, Scope, names_in

_SEGMENTS = ("identifier", "type_identifier", "crate", "super", "self")
_AROUND_A_PATH = {
    "reference_type": "type",
    "generic_type": "type",
    "generic_type_with_turbofish": "type",
    "generic_function": "function",
    "dynamic_type": "trait",
    "abstract_type": "trait",
}
_BOUND = ("identifier", "shorthand_field_identifier")
_NOT_BOUND = ("type", "condition", "path")
_PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"([^"]*)"\]')
_STANDARD = "std core alloc Some None Ok Err Option Vec String Box Default self".split()


class Uses(Reader):
    BLOCKS = ("block", "if_expression", "while_expression")
    BUILT_IN = frozenset(_STANDARD + [f"{name}:" for name in _STANDARD[:-1]])

    def is_worth_keeping(self, owner: str, name: str, target: str) -> bool:
        return bool(target) or name[:1] not in ".("

    def on_source_file(self, node: Node, scope: Scope) -> None:
        scope.fix(ELSEWHERE, (chains.OPEN,))

    def on_mod_item(self, node: Node, scope: Scope) -> Scope | None:
        if not (body := field(node, "body")):
            self._note_module(name_of(node), node, scope)
            return None
        self._declare(name_of(node), self.itself(node), scope)
        inner = self.placed[body.id] = Scope(None, self.named(node) or scope.within)
        inner.fix(ELSEWHERE, (chains.OPEN + inner.within,) if self.named(node) else None)
        return None

    def on_token_tree(self, node: Node, scope: Scope) -> None:
        """Macros that choose by feature often hold a crate's `mod` lines."""
        tokens = node.children if _is_module(scope) else []
        for keyword, name, end in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if keyword.type == "mod" and end.type == ";" and name.type == "identifier":
                self._note_module(text(name), keyword, scope)

    def on_use_declaration(self, node: Node, scope: Scope) -> None:
        stack: list[tuple[Chain, Node | None]] = [((), field(node, "argument"))]
        while stack:
            prefix, part = stack.pop()
            kind = part.type if part else ""
            if kind in ("use_list", "scoped_use_list"):
                prefix += _as_type(_path(field(part, "path"))) or ()
                stack += ((prefix, one) for one in parts(field(part, "list") or part))
                continue
            written = first(part) if kind in ("use_wildcard", "use_as_clause") else part
            last = _path(written) or ()
            path = prefix if prefix and last == ("self",) else prefix + last
            if not path or not part:
                continue
            path = _as_type(path) or path if kind == "use_wildcard" or len(path) == 1 else path
            self.use(chains.IMPORT, path, part, scope)
            name = text(field(part, "alias")) or path[-1].rstrip(":")
            if kind == "use_wildcard":
                if _is_module(scope):
                    self.use(chains.STAR, path, part, scope)
            elif _is_module(scope):
                self.member(scope.within, name, Binding(path, scope, 0))
            else:
                self._declare(name, path, scope)

    def on_struct_item(self, node: Node, scope: Scope) -> Scope:
        self._declare(name_of(node), self.itself(node), scope)
        inner = self._generic(node, scope)
        inner.fix("Self:", self.itself(node))
        if name := self.named(node):
            for one in parts(field(node, "body"), "field_declaration"):
                self.member(name, f".{name_of(one)}", _typed(one, inner))
            for bound in parts(field(node, "bounds")):
                self._base(bound, inner, name)
        return inner

    on_trait_item = on_enum_item = on_union_item = on_type_item = on_struct_item

    def on_const_item(self, node: Node, scope: Scope) -> None:
        self._declare(name_of(node), None, scope)

    on_static_item = on_const_item

    def on_impl_item(self, node: Node, scope: Scope) -> Scope:
        inner, own = self._generic(node, scope), _as_type(_path(field(node, "type")))
        inner.fix("Self:", own)
        inner.fix("Self", own)
        if name := self.named(node):
            inner.within = scope.within
            self.use(chains.ATTACH, own, node, inner, name)
            self._base(field(node, "trait"), inner, name)
        return inner

    def on_function_item(self, node: Node, scope: Scope) -> Scope:
        if node.parent and node.parent.type == "block":
            scope.fix(name_of(node), self.itself(node))
        inner, listed = self._generic(node, scope), field(node, "parameters")
        for one in parts(listed):
            if one.type == "self_parameter":
                inner.fix("self", ("Self:", INSTANCE))
            else:
                self._bind(field(one, "pattern") or one, inner, _typed(one, inner), listed or node)
        result = field(node, "return_type")
        if (name := self.named(node)) and "async" not in text(first(node, "function_modifiers")):
            is_wrapped = (_path(result) or [""])[-1] in ("Result", "Option")
            held = _instance(first(field(result, "type_arguments")) if is_wrapped else result)
            self.member(name, UNWRAPPED if is_wrapped else RESULT, Binding(held, inner, 0))
        return inner

    on_function_signature_item = on_closure_expression = on_function_item

    def on_let_declaration(self, node: Node, scope: Scope) -> None:
        given = _value(field(node, "value"))
        # A variable that holds a function may be given another.
        is_value = given and (given[-1][0] in "!(." or given == ("self",))
        binding = Binding(given if is_value else None, scope, node.start_byte)
        binding = _typed(node, scope) if field(node, "type") else binding
        self._bind(field(node, "pattern"), scope, binding, node)

    def on_let_condition(self, node: Node, scope: Scope) -> None:
        self._bind(field(node, "pattern"), scope, Binding(None, scope, 0), node)

    def on_match_arm(self, node: Node, scope: Scope) -> Scope:
        pattern, inner = field(node, "pattern"), Scope(scope)
        after = field(node, "value") if node.type == "for_expression" else first(pattern)
        self._bind(pattern, inner, Binding(None, scope, 0), after or node)
        return inner

    on_for_expression = on_match_arm

    def on_call_expression(self, node: Node, scope: Scope) -> None:
        callee = field(node, "function")
        self.use(chains.CALL, _callee(callee), field(callee, "field") or node, scope)

    def on_scoped_identifier(self, node: Node, scope: Scope) -> None:
        """A path is an import without `use`."""
        is_part = node.parent and node.parent.type.startswith(("scoped_", "use_", "visibility"))
        if not is_part and (path := _path(node)) and path[0][:1].islower():
            self.use(chains.IMPORT, path, node, scope)

    on_scoped_type_identifier = on_scoped_identifier

    def _note_module(self, name: str, node: Node, scope: Scope) -> None:
        path, above = "", node.prev_named_sibling
        while above and above.type == "attribute_item":
            match = _PATH_ATTRIBUTE.fullmatch(text(above))
            path = match[1] if match and chains.is_module_path(match[1]) else path
            above = above.prev_named_sibling
        self.note(chains.ALIAS, scope.within, name, path)
        self.note(chains.IMPORT, "", "", f"{chains.OPEN}{scope.within}|{name}:", line_of(node))

    def _declare(self, name: str, chain: Chain | None, scope: Scope) -> None:
        """A module's own items are found later, with those that other files add."""
        if not _is_module(scope):
            scope.fix(name, chain)
            scope.fix(f"{name}:", chain)

    def _generic(self, node: Node, scope: Scope) -> Scope:
        inner = self.opened(node, scope)
        for one in parts(field(node, "type_parameters")):
            inner.fix(f"{name_of(one)}:", None)
        return inner

    def _base(self, trait: Node | None, scope: Scope, name: str) -> None:
        if trait and (path := _as_type(_path(trait))):
            self.use(chains.EXTENDS, path, trait, scope, name)

    def _bind(self, pattern: Node | None, scope: Scope, binding: Binding, after: Node) -> None:
        chain = binding.chain if pattern and pattern.type == "identifier" else None
        for name in names_in(pattern, _BOUND, _NOT_BOUND):
            scope.bind(name, binding._replace(chain=chain, since=after.end_byte))


def _is_module(scope: Scope) -> bool:
    return scope.parent is None


def _path(node: Node | None) -> Chain | None:
    names: list[str] = []
    while node and len(names) < chains.LONGEST:
        if node.type in _SEGMENTS:
            *outer, last = text(node), *reversed(names)
            return (*(f"{name}:" for name in outer), last)
        if node.type in ("scoped_identifier", "scoped_type_identifier"):
            if field(node, "path"):
                names.append(name_of(node))
            node = field(node, "path") or field(node, "name")
        else:
            node = field(node, _AROUND_A_PATH[node.type]) if node.type in _AROUND_A_PATH else None
    return None


def _as_type(path: Chain | None) -> Chain | None:
    return (*path[:-1], f"{path[-1].rstrip(':')}:") if path else None


def _instance(node: Node | None) -> Chain | None:
    return then(_as_type(_path(node)), INSTANCE)


def _typed(node: Node, scope: Scope) -> Binding:
    return Binding(_instance(field(node, "type")), scope, node.start_byte)


def _callee(node: Node | None, room: int = chains.LONGEST) -> Chain | None:
    if node and node.type == "generic_function":
        node = field(node, "function")
    if node and node.type == "field_expression":
        return then(_value(field(node, "value"), room - 1), text(field(node, "field")))
    return _path(node)


def _value(node: Node | None, room: int = chains.LONGEST) -> Chain | None:
    if not node or room <= 0:
        return None
    match node.type:
        case "call_expression":
            return then(_callee(field(node, "function"), room - 1), RESULT)
        case "try_expression":
            return then(_callee(field(first(node), "function"), room - 1), UNWRAPPED)
        case "field_expression":
            return then(_value(field(node, "value"), room - 1), f".{text(field(node, 'field'))}")
        case "struct_expression":
            return _instance(field(node, "name"))
        case "reference_expression" | "parenthesized_expression":
            return _value(field(node, "value") or first(node), room - 1)
    return _path(node)
