"""Finds the symbols that a Rust file defines."""

from collections.abc import Iterator

from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    COMMENTS,
    Declaration,
    get_children,
    get_field,
    get_name,
    get_text,
    read_comments,
)

WRAPPERS: set[str] = set()
CONTAINERS = {"foreign_mod_item", "declaration_list"}
_SYMBOL_TYPES = {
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


def load_grammar(path: str) -> object:
    """Return Rust's grammar."""
    import tree_sitter_rust  # Only a process that reads Rust loads it.

    return tree_sitter_rust.language()


def read_file_doc(root: Node) -> str:
    """Return the file's `//!` comments."""
    comments = get_children(root, *COMMENTS)
    return read_comments(comment for comment in comments if get_field(comment, "inner"))


def read_declarations(node: Node, parent_type: str) -> Iterator[Declaration]:
    """Yield the item that a node declares, or an `impl` block under the name of its type."""
    body = get_field(node, "body")
    if node.type == "impl_item":
        yield Declaration(_read_type_name(get_field(node, "type")), "", node, body)
        return
    symbol_type = _SYMBOL_TYPES.get(node.type)
    # `mod name;` only points at another file.
    if not symbol_type or (symbol_type == "Module" and not body):
        return
    if parent_type in ("Class", "Interface"):
        if symbol_type == "Type":
            return
        if symbol_type == "Function":
            symbol_type = "Method"
    name = get_name(node)
    if node.type == "macro_definition":
        # A macro may share its name with a function.
        name += "!"
    if name != "_":
        yield Declaration(name, symbol_type, node, body)


def _read_type_name(node: Node | None) -> str:
    """Return `Store` for `&'a db::Store<T>`, and `_` for a type with no name, such as a tuple."""
    while inner := get_field(node, "type") or get_field(node, "trait") or get_field(node, "name"):
        node = inner
    name = get_text(node)
    return name if name.isidentifier() else "_"
