"""Finds the symbols that a Go file defines."""

from collections.abc import Iterator

from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    Declaration,
    first_child,
    get_field,
    get_name,
    get_text,
    read_comment_above,
)

WRAPPERS = {"type_declaration", "const_declaration", "var_declaration"}
CONTAINERS = WRAPPERS | {"var_spec_list"}


def load_grammar(path: str) -> object:
    """Return Go's grammar."""
    import tree_sitter_go  # Only a process that reads Go loads it.

    return tree_sitter_go.language()


def read_file_doc(root: Node) -> str:
    """Return the comment above the `package` clause."""
    return read_comment_above(first_child(root, "package_clause"))


def read_declarations(node: Node, parent_type: str) -> Iterator[Declaration]:
    """Yield the functions, methods, types, constants and variables that a node declares."""
    if node.type == "function_declaration":
        yield Declaration(get_name(node), "Function", node)
    elif node.type == "method_declaration":
        yield Declaration(f"{_read_receiver_type(node)}.{get_name(node)}", "Method", node)
    elif node.type == "method_elem":
        yield Declaration(get_name(node), "Method", node)
    elif node.type in ("type_spec", "type_alias"):
        underlying = get_field(node, "type")
        if underlying and underlying.type == "interface_type":
            yield Declaration(get_name(node), "Interface", node, body=underlying)
        elif underlying and underlying.type == "struct_type":
            yield Declaration(get_name(node), "Class", node)
        else:
            yield Declaration(get_name(node), "Type", node)
    elif node.type in ("const_spec", "var_spec"):
        # The grammar counts the commas between the names as names.
        for name in map(get_text, node.children_by_field_name("name")):
            if name not in ("_", ","):
                yield Declaration(name, "Constant", node)


def _read_receiver_type(method: Node) -> str:
    """Return `Store` for the receiver `(s *Store[T])`."""
    receiver = first_child(get_field(method, "receiver"))
    return get_text(get_field(receiver, "type")).partition("[")[0].strip("(*) \t")
