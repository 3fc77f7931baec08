"""JavaScript's and TypeScript's definitions."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from brainconnect.features.code.parsing.languages import detect_language
from brainconnect.features.code.parsing.nodes import (
    Declared,
    comment_text,
    comments_above,
    field,
    first,
    name_of,
    opening_comments,
    parts,
    text,
)

WRAPPERS = set(
    """export_statement lexical_declaration variable_declaration ambient_declaration
    expression_statement""".split()
)
CONTAINERS = WRAPPERS | set(
    "statement_block if_statement else_clause try_statement catch_clause finally_clause".split()
)
FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
DECLARATIONS = {
    "class_declaration": "Class",
    "abstract_class_declaration": "Class",
    "enum_declaration": "Class",
    "interface_declaration": "Interface",
    "type_alias_declaration": "Type",
    "function_declaration": "Function",
    "generator_function_declaration": "Function",
    "function_signature": "Function",
    "internal_module": "Module",
}
METHODS = ("method_definition", "method_signature", "abstract_method_signature")
FIELDS = ("field_definition", "public_field_definition")
CASTS = ("parenthesized_expression", "as_expression", "satisfies_expression")
_ASSIGNED = re.compile(r"(?:module\.)?exports\.([\w$]+)|([\w$]+)(?:\.prototype)?(\.[\w$]+)")
_NAME = re.compile(r"#?[\w$.]+")


def grammar(path: str) -> object:
    if detect_language(path) == "javascript":
        import tree_sitter_javascript

        return tree_sitter_javascript.language()
    import tree_sitter_typescript as typescript

    return typescript.language_tsx() if path[-1] in "xX" else typescript.language_typescript()


def file_doc(root: Node) -> str:
    start = first(root)
    is_import = start and start.type in ("import_statement", "expression_statement")
    return opening_comments(root) or (
        comment_text(comments_above(start)) if start and is_import else ""
    )


def declared(node: Node, around: str) -> Iterator[Declared]:
    return (one for one in _declared(node, around) if _NAME.fullmatch(one.name))


def uncast(node: Node | None) -> Node | None:
    while node and node.type in CASTS:
        node = first(node)
    return node


def _declared(node: Node, around: str) -> Iterator[Declared]:
    kind, is_top = node.type, around in ("", "Module")
    if kind in DECLARATIONS:
        yield Declared(name_of(node), DECLARATIONS[kind], node, field(node, "body"))
    elif kind in METHODS:
        yield Declared(name_of(node), "Method", node, field(node, "body"))
    elif kind in FIELDS or kind == "pair":
        name = text(field(node, "name") or field(node, "property") or field(node, "key"))
        yield from _valued(name, "Method", node, field(node, "value"), kind != "pair")
    elif kind == "variable_declarator":
        yield from _valued(name_of(node), "Function", node, field(node, "value"), is_top)
    elif kind == "assignment_expression" and is_top:
        left, right = text(field(node, "left")), uncast(field(node, "right"))
        if left == "module.exports":
            yield from _valued(name_of(right) or "default", "Function", node, right, True)
        elif match := _ASSIGNED.fullmatch(left):
            name, role = (match[1], "Function") if match[1] else (match[2] + match[3], "Method")
            yield from _valued(name, role, node, right, False)
    elif not around and kind != "identifier" and node == field(node.parent, "value"):
        yield from _valued(name_of(node) or "default", "Function", node, node, True)


def _valued(
    name: str, role: str, node: Node, value: Node | None, any_value: bool
) -> list[Declared]:
    value = uncast(value)
    kind = value.type if value else ""
    if kind in FUNCTIONS or kind == "class":
        body = field(value, "body")
        body = body if body and body.type in ("statement_block", "class_body") else None
        return [Declared(name, "Class" if kind == "class" else role, node, body)]
    if not any_value or text(field(value, "function")) == "require":
        return []
    has_methods = kind == "object" and any(
        one.type in METHODS or ((inner := field(one, "value")) and inner.type in FUNCTIONS)
        for one in parts(value)
    )
    return [Declared(name, "Constant", node, value if has_methods else None)]
