"""Finds the symbols that a Python file defines."""

from collections.abc import Iterator

from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    Declaration,
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
)

WRAPPERS = {"decorated_definition", "expression_statement"}
CONTAINERS = WRAPPERS | set(
    """block if_statement elif_clause else_clause try_statement except_clause finally_clause
    with_statement for_statement while_statement match_statement case_clause""".split()
)


def load_grammar(path: str) -> object:
    """Return Python's grammar."""
    import tree_sitter_python  # Only a process that reads Python loads it.

    return tree_sitter_python.language()


def read_file_doc(root: Node) -> str:
    """Return the module's docstring."""
    return _read_docstring(root)


def read_declarations(node: Node, parent_type: str) -> Iterator[Declaration]:
    """Yield the class, function, type alias or variables that a node declares."""
    is_in_class = parent_type in ("Class", "Interface")
    if node.type == "class_definition":
        bases = map(_read_last_name, get_children(get_field(node, "superclasses")))
        yield _declare_with_body(node, "Interface" if "Protocol" in bases else "Class")
    elif node.type == "function_definition":
        yield _declare_with_body(node, "Method" if is_in_class else "Function")
    elif node.type == "type_alias_statement":
        yield Declaration(get_text(get_field(node, "left")).partition("[")[0], "Type", node)
    elif node.type in ("assignment", "augmented_assignment") and (is_in_class or not parent_type):
        yield from _read_variables(node)


def _declare_with_body(node: Node, symbol_type: str) -> Declaration:
    body = get_field(node, "body")
    return Declaration(get_name(node), symbol_type, node, body, _read_docstring(body))


def _read_variables(assignment: Node) -> Iterator[Declaration]:
    """Yield each name on the left of an assignment."""
    annotation = _read_last_name(get_field(assignment, "type"))
    callee = _read_last_name(get_field(get_field(assignment, "right"), "function"))
    symbol_type = "Type" if annotation == "TypeAlias" or callee == "NewType" else "Constant"
    left = get_field(assignment, "left")
    if left is None:
        return
    targets = get_children(left) if left.type.endswith("pattern_list") else [left]
    for target in targets:
        if target.type == "identifier":
            yield Declaration(get_text(target), symbol_type, assignment)


def _read_docstring(body: Node | None) -> str:
    statement = first_child(body)
    if not statement or statement.type != "expression_statement":
        return ""
    return "".join(map(get_text, get_children(first_child(statement, "string"), "string_content")))


def _read_last_name(node: Node | None) -> str:
    """Return `Protocol` for `typing.Protocol[T]`."""
    return get_text(node).partition("[")[0].rpartition(".")[2]
