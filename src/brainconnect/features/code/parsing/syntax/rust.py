"""Rust's definitions."""

from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    COMMENTS,
    Declared,
    comment_text,
    field,
    name_of,
    parts,
    text,
)

WRAPPERS: set[str] = set()
CONTAINERS = {"foreign_mod_item", "declaration_list"}
_ITEMS = {
    "struct_item": "Class",
    "enum_item": "Class",
    "union_item": "Class",
    "trait_item": "Interface",
    "type_item": "Type",
    "const_item": "Constant",
    "static_item": "Constant",
    "mod_item": "Module",
    "function_item": "Function",
    "function_signature_item": "Function",
    "macro_definition": "Function",
}


def grammar(path: str) -> object:
    return tree_sitter_rust.language()


def file_doc(root: Node) -> str:
    return comment_text(one for one in parts(root, *COMMENTS) if field(one, "inner"))


def declared(node: Node, around: str) -> Iterator[Declared]:
    body, in_type = field(node, "body"), around in ("Class", "Interface")
    if node.type == "impl_item":
        yield Declared(_type_name(field(node, "type")), "", node, body)
    elif (kind := _ITEMS.get(node.type)) and (body or kind != "Module"):
        # A macro may share its name with a function.
        name = name_of(node) + "!" * (node.type == "macro_definition")
        if name != "_" and not (in_type and kind == "Type"):
            yield Declared(name, "Method" if in_type and kind == "Function" else kind, node, body)


def _type_name(node: Node | None) -> str:
    """`Store` for `&'a db::Store<T>`, and `_` for a type with no name, such as a tuple."""
    while inner := field(node, "type") or field(node, "trait") or field(node, "name"):
        node = inner
    return text(node) if text(node).isidentifier() else "_"
