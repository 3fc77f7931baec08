"""Python's definitions."""

from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import Declared, field, first, name_of, parts, text

WRAPPERS = {"decorated_definition", "expression_statement"}
CONTAINERS = WRAPPERS | set(
    """block if_statement elif_clause else_clause try_statement except_clause finally_clause
    with_statement for_statement while_statement match_statement case_clause""".split()
)


def grammar(path: str) -> object:
    return tree_sitter_python.language()


def file_doc(root: Node) -> str:
    statement = first(root)
    if not statement or statement.type != "expression_statement":
        return ""
    return "".join(map(text, parts(first(statement, "string"), "string_content")))


def declared(node: Node, around: str) -> Iterator[Declared]:
    in_class = around in ("Class", "Interface")
    if node.type in ("class_definition", "function_definition"):
        kind = "Method" if in_class else "Function"
        if node.type == "class_definition":
            bases = map(_last_name, parts(field(node, "superclasses")))
            kind = "Interface" if "Protocol" in bases else "Class"
        body = field(node, "body")
        yield Declared(name_of(node), kind, node, body, file_doc(body) if body else "")
    elif node.type == "type_alias_statement":
        yield Declared(text(field(node, "left")).partition("[")[0], "Type", node)
    elif node.type in ("assignment", "augmented_assignment") and (in_class or not around):
        left = field(node, "left")
        is_type = _last_name(field(node, "type")) == "TypeAlias"
        is_type |= _last_name(field(field(node, "right"), "function")) == "NewType"
        for name in parts(left) if left and left.type.endswith("pattern_list") else [left]:
            if name and name.type == "identifier":
                yield Declared(text(name), "Type" if is_type else "Constant", node)


def _last_name(node: Node | None) -> str:
    """`Protocol` for `typing.Protocol[T]`."""
    return text(node).partition("[")[0].rpartition(".")[2]
