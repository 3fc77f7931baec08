"""Finds the symbols that a Java file defines."""

from collections.abc import Iterator

from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    Declaration,
    first_child,
    get_field,
    get_name,
    read_comment_above,
)

WRAPPERS = {"field_declaration", "constant_declaration"}
CONTAINERS = WRAPPERS | {"enum_body_declarations"}
_SYMBOL_TYPES = {
    "class_declaration": "Class",
    "enum_declaration": "Class",
    "record_declaration": "Class",
    "interface_declaration": "Interface",
    "annotation_type_declaration": "Interface",
}
_METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")


def load_grammar(path: str) -> object:
    """Return Java's grammar."""
    import tree_sitter_java  # Only a process that reads Java loads it.

    return tree_sitter_java.language()


def read_file_doc(root: Node) -> str:
    """Return the comment above the `package` declaration."""
    return read_comment_above(first_child(root, "package_declaration"))


def read_declarations(node: Node, parent_type: str) -> Iterator[Declaration]:
    """Yield the type, method or field that a node declares."""
    if node.type in _SYMBOL_TYPES:
        yield Declaration(get_name(node), _SYMBOL_TYPES[node.type], node, get_field(node, "body"))
    elif node.type in _METHODS:
        yield Declaration(get_name(node), "Method", node)
    elif node.type in ("variable_declarator", "enum_constant"):
        yield Declaration(get_name(node), "Constant", node)
