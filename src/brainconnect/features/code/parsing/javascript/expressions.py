"""Turns JavaScript's expressions and TypeScript's types into chains."""

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    INSTANCE,
    MODULE_EXPORTS,
    RESULT,
    UNWRAPPED,
    Chain,
    add_steps,
    make_module_chain,
)
from brainconnect.features.code.parsing.nodes import first_child, get_children, get_field, get_text

# The class that `this` is an instance of.
THIS = "<this>"
_TRANSPARENT = ("parenthesized_expression", "non_null_expression", "satisfies_expression")
_TYPE_WRAPPERS = ("type_annotation", "type_arguments", "parenthesized_type", "union_type")
_NULLS = ("null", "undefined")


def read_module(literal: Node | None) -> Chain | None:
    """Return the chain of the module that a string literal names."""
    if literal and literal.type == "string":
        return make_module_chain(get_text(literal)[1:-1])
    return None


def read_required_module(call: Node | None) -> Chain | None:
    """Return the module of `require("x")` or `import("x")`, or None for any other call."""
    callee = get_field(call, "function")
    if not callee or callee.type not in ("identifier", "import"):
        return None
    if get_text(callee) not in ("require", "import"):
        return None
    return read_module(first_child(get_field(call, "arguments")))


def read_value(node: Node | None) -> Chain | None:
    """Return the chain of an expression. The tree has its last step outermost."""
    if node and node.type in _NULLS:
        return ()
    steps: list[str] = []
    while node and len(steps) < chains.MAX_LENGTH:
        kind = node.type
        if kind == "identifier":
            return (get_text(node), *reversed(steps))
        if kind == "this":
            return (THIS, INSTANCE, *reversed(steps))
        if kind == "super":
            return (THIS, chains.SUPER, *reversed(steps))
        if kind == "as_expression":
            return add_steps(read_instance(get_children(node)[-1]), *reversed(steps))
        if kind == "member_expression":
            steps.append(get_text(get_field(node, "property")))
            node = get_field(node, "object")
        elif kind == "new_expression":
            steps.append(INSTANCE)
            node = get_field(node, "constructor")
        elif kind in ("call_expression", "await_expression"):
            is_awaited = kind == "await_expression"
            call = first_child(node) if is_awaited else node
            node = get_field(call, "function")
            if module := read_required_module(call):
                if get_text(node) == "require":
                    return (*module, MODULE_EXPORTS, *reversed(steps))
                # Until it is awaited, `import("x")` is only a promise.
                return (*module, *reversed(steps)) if is_awaited else None
            steps.append(UNWRAPPED if is_awaited else RESULT)
        elif kind in _TRANSPARENT:
            node = first_child(node)
        else:
            return None
    return None


def read_instance(type_node: Node | None) -> Chain | None:
    """Return the chain of a value of this type, if the type is one name, or one name or null."""
    node = type_node
    while node and node.type in _TYPE_WRAPPERS:
        members = [member for member in get_children(node) if not _is_null_type(member)]
        node = members[0] if len(members) == 1 else None
    if node and node.type == "generic_type":
        node = get_field(node, "name")
    if node and node.type == "this_type":
        return THIS, INSTANCE
    if node and node.type in ("type_identifier", "nested_type_identifier"):
        names = tuple(get_text(node).split("."))
        if all(name.isidentifier() for name in names):
            return add_steps(names, INSTANCE)
    return None


def _is_null_type(node: Node) -> bool:
    return node.type == "literal_type" and get_text(node) in _NULLS
