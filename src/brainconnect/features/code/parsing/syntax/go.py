"""Go's definitions."""

from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    Declared,
    comment_text,
    comments_above,
    field,
    first,
    name_of,
    text,
)

WRAPPERS = {"type_declaration", "const_declaration", "var_declaration"}
CONTAINERS = WRAPPERS | {"var_spec_list"}
_TYPES = {"struct_type": "Class", "interface_type": "Interface"}


def grammar(path: str) -> object:
    return tree_sitter_go.language()


def file_doc(root: Node) -> str:
    clause = first(root, "package_clause")
    return comment_text(comments_above(clause)) if clause else ""


def declared(node: Node, around: str) -> Iterator[Declared]:
    if node.type == "function_declaration":
        yield Declared(name_of(node), "Function", node)
    elif node.type == "method_declaration":
        yield Declared(f"{_receiver(node)}.{name_of(node)}", "Method", node)
    elif node.type == "method_elem":
        yield Declared(name_of(node), "Method", node)
    elif node.type in ("type_spec", "type_alias"):
        shape = field(node, "type")
        kind = _TYPES.get(shape.type if shape else "", "Type")
        yield Declared(name_of(node), kind, node, shape if kind == "Interface" else None)
    elif node.type in ("const_spec", "var_spec"):
        names = map(text, node.children_by_field_name("name"))
        yield from (Declared(name, "Constant", node) for name in names if name not in ("_", ","))


def _receiver(method: Node) -> str:
    written = text(field(first(field(method, "receiver")), "type"))
    return written.partition("[")[0].strip("(*) \t")
