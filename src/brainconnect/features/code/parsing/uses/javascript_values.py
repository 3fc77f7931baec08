"""JavaScript's expressions and TypeScript's types, as chains."""

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    INSTANCE,
    RESULT,
    UNWRAPPED,
    WHOLE,
    Chain,
    then,
)
from brainconnect.features.code.parsing.nodes import field, first, parts, text
from brainconnect.features.code.parsing.reader import module

THIS = "<this>"
_TRANSPARENT = ("parenthesized_expression", "non_null_expression", "satisfies_expression")
_AROUND_A_TYPE = ("type_annotation", "type_arguments", "parenthesized_type", "union_type")
_NULLS = ("null", "undefined")


def source_of(literal: Node | None) -> Chain | None:
    return module(text(literal)[1:-1]) if literal and literal.type == "string" else None


def required(call: Node | None) -> Chain | None:
    """The module of `require("x")` or `import("x")`."""
    callee = field(call, "function")
    if callee and callee.type in ("identifier", "import") and text(callee) in ("require", "import"):
        return source_of(first(field(call, "arguments")))
    return None


def value(node: Node | None) -> Chain | None:
    if node and node.type in _NULLS:
        return ()
    steps: list[str] = []
    while node and len(steps) < chains.LONGEST:
        kind = node.type
        start: Chain | None = None
        if kind == "identifier":
            start = (text(node),)
        elif kind in ("this", "super"):
            start = THIS, INSTANCE if kind == "this" else chains.SUPER
        elif kind == "as_expression":
            return then(instance(parts(node)[-1]), *reversed(steps))
        elif kind == "member_expression":
            steps.append(text(field(node, "property")))
            node = field(node, "object")
        elif kind == "new_expression":
            steps.append(INSTANCE)
            node = field(node, "constructor")
        elif kind in ("call_expression", "await_expression"):
            call = node if kind == "call_expression" else first(node)
            node = field(call, "function")
            if not (source := required(call)):
                steps.append(RESULT if kind == "call_expression" else UNWRAPPED)
            elif text(node) == "require" or kind == "await_expression":
                start = then(source, WHOLE) if text(node) == "require" else source
        else:
            node = first(node) if kind in _TRANSPARENT else None
        if start:
            return (*start, *reversed(steps))
    return None


def instance(node: Node | None) -> Chain | None:
    """A value of this type, if the type is one name, or one name or null."""
    while node and node.type in _AROUND_A_TYPE:
        members = [one for one in parts(node) if one.type != "literal_type" or not _is_null(one)]
        node = members[0] if len(members) == 1 else None
    if node and node.type == "generic_type":
        node = field(node, "name")
    if node and node.type == "this_type":
        return THIS, INSTANCE
    if node and node.type in ("type_identifier", "nested_type_identifier"):
        names = tuple(text(node).split("."))
        return then(names, INSTANCE) if all(map(str.isidentifier, names)) else None
    return None


def _is_null(literal: Node) -> bool:
    return text(literal) in _NULLS
