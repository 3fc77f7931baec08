"""Finds the symbols that a JavaScript or TypeScript file defines."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from brainconnect.features.code.parsing.languages import detect_language
from brainconnect.features.code.parsing.nodes import (
    Declaration,
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
    read_comment_above,
    read_opening_comment,
)

WRAPPERS = set(
    """export_statement lexical_declaration variable_declaration ambient_declaration
    expression_statement""".split()
)
CONTAINERS = WRAPPERS | set(
    "statement_block if_statement else_clause try_statement catch_clause finally_clause".split()
)
FUNCTION_EXPRESSIONS = ("arrow_function", "function_expression", "generator_function")
CASTS = ("parenthesized_expression", "as_expression", "satisfies_expression")

_SYMBOL_TYPES = {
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
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_FIELDS = ("field_definition", "public_field_definition")
EXPORT_TARGET = re.compile(r"(?:module\.)?exports\.([\w$]+)")
_MEMBER_TARGET = re.compile(r"([\w$]+)(?:\.prototype)?\.([\w$]+)")
_PLAIN_NAME = re.compile(r"#?[\w$.]+")


def load_grammar(path: str) -> object:
    """Return the grammar of JavaScript, TypeScript or TSX.

    TypeScript's lacks `import("x").T<U>`, which generated `.d.ts` files use. Such a file is
    reported as having a syntax error, and the rest of it is read.
    """
    # Only a process that reads the language loads its grammar.
    if detect_language(path) == "javascript":
        import tree_sitter_javascript

        return tree_sitter_javascript.language()
    import tree_sitter_typescript

    if path.lower().endswith(".tsx"):
        return tree_sitter_typescript.language_tsx()
    return tree_sitter_typescript.language_typescript()


def read_file_doc(root: Node) -> str:
    """Return a comment that stands alone at the top, or else one above an opening import."""
    if description := read_opening_comment(root):
        return description
    statement = first_child(root)
    if statement and statement.type in ("import_statement", "expression_statement"):
        return read_comment_above(statement)
    return ""


def read_declarations(node: Node, parent_type: str) -> Iterator[Declaration]:
    """Yield what a node declares, unless its name is computed, quoted or a pattern."""
    declaration = _read_declaration(node, parent_type)
    if declaration and _PLAIN_NAME.fullmatch(declaration.name):
        yield declaration


def strip_casts(node: Node | None) -> Node | None:
    """Return the expression inside any brackets, `as` and `satisfies`."""
    while node and node.type in CASTS:
        node = first_child(node)
    return node


def _read_declaration(node: Node, parent_type: str) -> Declaration | None:
    kind = node.type
    is_top_level = parent_type in ("", "Module")
    if kind in _SYMBOL_TYPES:
        return Declaration(get_name(node), _SYMBOL_TYPES[kind], node, get_field(node, "body"))
    if kind in _METHODS:
        return Declaration(get_name(node), "Method", node, get_field(node, "body"))
    if kind in _FIELDS or kind == "pair":
        name = get_field(node, "name") or get_field(node, "property") or get_field(node, "key")
        value = get_field(node, "value")
        return _declare_value(get_text(name), node, value, "Method", keep_data=kind in _FIELDS)
    if kind == "variable_declarator":
        value = get_field(node, "value")
        return _declare_value(get_name(node), node, value, "Function", keep_data=is_top_level)
    if kind == "assignment_expression" and is_top_level:
        return _read_assignment(node)
    # The expression after `export default`.
    if not parent_type and kind != "identifier" and node == get_field(node.parent, "value"):
        return _declare_value(get_name(node) or "default", node, node, "Function", keep_data=True)
    return None


def _read_assignment(node: Node) -> Declaration | None:
    """Read an assignment to `module.exports`, `exports.name` or `Type.prototype.name`."""
    target = get_text(get_field(node, "left"))
    value = strip_casts(get_field(node, "right"))
    if target == "module.exports":
        return _declare_value(get_name(value) or "default", node, value, "Function", keep_data=True)
    if export := EXPORT_TARGET.fullmatch(target):
        return _declare_value(export[1], node, value, "Function", keep_data=False)
    if member := _MEMBER_TARGET.fullmatch(target):
        return _declare_value(f"{member[1]}.{member[2]}", node, value, "Method", keep_data=False)
    return None


def _declare_value(
    name: str, node: Node, value: Node | None, function_type: str, *, keep_data: bool
) -> Declaration | None:
    """Declare a name by the value that it is given.

    A function gets the type `function_type`. A value that is neither a function nor a class is
    declared only with `keep_data`, and never if it is a `require`, which is an import.
    """
    value = strip_casts(value)
    kind = value.type if value else ""
    if kind in FUNCTION_EXPRESSIONS or kind == "class":
        body = get_field(value, "body")
        if body and body.type not in ("statement_block", "class_body"):
            body = None
        return Declaration(name, "Class" if kind == "class" else function_type, node, body)
    if not keep_data or get_text(get_field(value, "function")) == "require":
        return None
    has_methods = kind == "object" and any(map(_is_method, get_children(value)))
    return Declaration(name, "Constant", node, body=value if has_methods else None)


def _is_method(member: Node) -> bool:
    """Return whether a member of an object is a method, or a property that holds a function."""
    value = get_field(member, "value")
    return member.type in _METHODS or (value is not None and value.type in FUNCTION_EXPRESSIONS)
