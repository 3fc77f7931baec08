"""Writes source code in a normal form, which changes only when the code's meaning may have.

The form is the tokens and their nesting, without what a formatter is free to add or drop: comments,
spaces, optional brackets and separators, and the style of quotes and numbers. The grammar's names
for nodes are not part of it. Code that the parser misreads is compared token by token, so
reformatting that may count as a change.

Anchors store a hash of this form. If it changes for any code, raise `file_version.HASH_VERSION`.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal

from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import get_text

# A node that is still to be normalized, or a finished token.
_Part = Node | str

_CLOSING_TOKENS = (")", "]", "}", ">", "|")
# In these Python nodes, round brackets only group, and the nesting says that already.
_PYTHON_GROUPS = ("tuple", "tuple_pattern", "with_clause", "import_from_statement")
_LAMBDAS = ("arrow_function", "lambda_expression")
# In these, every comma is optional, and not only the last.
_MEMBER_LISTS = ("object_type", "interface_body", "match_arm")
_JUMPS = ("return", "break", "continue")
_LOGICAL_OPERATORS = ("&&", "||", "??")
_IOTA = re.compile(r"\biota\b")
_NUMBER_START = re.compile(r"\.?\d")
_FLOAT = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d{1,4})?")
_ESCAPE = re.compile(r"\\(x..|u.{4}|U.{8}|.)", re.DOTALL)


def normalize_code(nodes: Sequence[Node], language: str) -> str:
    """Return the normal form of a symbol's nodes, or of a file's root."""
    if language == "go":
        parts = [part for node in nodes for part in (node, *_find_implied_value(node))]
        return _serialize(parts, language)
    if language not in ("java", "rust"):
        return _serialize(nodes, language)
    # Overloads and `impl` blocks mean the same in any order. An attribute goes with what follows.
    items: list[list[Node]] = [[]]
    for node in nodes:
        items[-1].append(node)
        if node.type != "attribute_item":
            items.append([])
    return " ".join(sorted(_serialize(item, language) for item in items if item))


def find_preceding_constants(node: Node) -> list[Node]:
    """Return the Go constants above this one in its group, if its value depends on them.

    It does if it has no value of its own, and so repeats theirs, or if it counts with `iota`.
    """
    if node.type != "const_spec" or not node.parent:
        return []
    value = node.child_by_field_name("value")
    if value and not _IOTA.search(get_text(value)):
        return []
    group = [sibling for sibling in node.parent.named_children if sibling.type == "const_spec"]
    return group[: group.index(node)]


def _find_implied_value(node: Node) -> list[_Part]:
    """Return what a Go constant leaves unwritten: the expression that it repeats, and `iota`."""
    preceding = find_preceding_constants(node)
    if not preceding:
        return []
    for constant in (node, *reversed(preceding)):
        if value := constant.child_by_field_name("value"):
            iota = str(len(preceding)) if _IOTA.search(get_text(value)) else ""
            declared_type = constant.child_by_field_name("type")
            return [declared_type, value, iota] if declared_type else [value, iota]
    return []


def _serialize(parts: Sequence[_Part], language: str) -> str:
    """Return the tokens in quotes, with brackets around each node that has more than one part."""
    # A stack, and not recursion: a long chain of operators is as deep as it is long. Each level
    # has the parts that are still to come, and the texts of those that are finished.
    stack: list[tuple[Iterator[_Part], list[str]]] = [(iter(parts), [])]
    while True:
        remaining, finished = stack[-1]
        part = next(remaining, None)
        if isinstance(part, str):
            finished.append(json.dumps(part))
        elif part is not None:
            stack.append((iter(_split_node(part, language)), []))
        else:
            stack.pop()
            text = f"({' '.join(finished)})" if len(finished) > 1 else "".join(finished)
            if not stack:
                return text
            if text:
                _, parent_finished = stack[-1]
                parent_finished.append(text)


def _split_node(node: Node, language: str) -> Sequence[_Part]:
    """Return the parts of a node that have meaning."""
    kind = node.type
    if node.is_named and kind in ("string", "concatenated_string") and node.child_count > 1:
        if language == "python":
            return _normalize_python_string(node)
        return [_normalize_javascript_string(node)]
    if kind.endswith(("string_literal", "char_literal", "character_literal")):
        if language == "java":
            # The indentation of a text block is not part of its value.
            first_line, _, rest = get_text(node).partition("\n")
            return [f"{first_line}\n{textwrap.dedent(rest)}"]
        return [get_text(node)]
    # A formatter adds this to keep a space where it breaks a line of JSX.
    if kind == "jsx_expression" and get_text(node) in ('{" "}', "{' '}"):
        return []
    if kind == "format_specifier":
        return [get_text(node)]
    if not node.child_count:
        return [_normalize_token(node)] if get_text(node) else []

    children = _get_meaningful_children(node, language)
    if language == "python":
        children = list(_flatten_python_types(children))
    elif kind == "binary_expression" and _is_operation(children, _LOGICAL_OPERATORS):
        children = list(_flatten_logical_chain(children, language))
    parts: list[_Part] = []
    for child in children:
        if child.type == "jsx_text":
            parts += get_text(child).split()
        else:
            parts.append(child)
    return parts


def _get_meaningful_children(node: Node, language: str) -> list[Node]:
    """Return a node's children, without comments and optional separators and brackets."""
    # To tree-sitter, both a comment and a piece of code that it cannot parse are "extra".
    children = [child for child in node.children if child.is_error or not child.is_extra]
    children = _drop_optional_separators(node, children, language)
    return _drop_optional_brackets(node, children, language)


def _is_operation(children: list[Node], operators: Sequence[str]) -> bool:
    """Return whether these are two operands with one of the operators between them."""
    return len(children) == 3 and children[1].type in operators


def _flatten_python_types(children: list[Node]) -> Iterator[Node]:
    """Flatten unions and type arguments.

    The grammar nests `a[b] | c | d` in one way as a type, and in another inside brackets.
    """
    is_union = _is_operation(children, ("|",))
    stack = children[::-1]
    while stack:
        child = stack.pop()
        if child.type == "type_parameter":
            stack += reversed(_get_meaningful_children(child, "python"))
            continue
        inner = _get_meaningful_children(child, "python") if is_union else []
        is_wrapper = len(inner) == 1 and child.type in ("type", "parenthesized_expression")
        if is_wrapper or _is_operation(inner, ("|",)):
            stack += reversed(inner)
        else:
            yield child


def _flatten_logical_chain(children: list[Node], language: str) -> Iterator[Node]:
    """Flatten `a && (b && c)` to `a && b && c`, since formatters drop those brackets."""
    operator = children[1].type
    stack = children[::-1]
    while stack:
        child = stack.pop()
        inner = []
        if child.type in ("parenthesized_expression", "binary_expression"):
            inner = _get_meaningful_children(child, language)
        if len(inner) == 1 or _is_operation(inner, (operator,)):
            stack += reversed(inner)
        else:
            yield child


def _drop_optional_separators(node: Node, children: list[Node], language: str) -> list[Node]:
    """Drop trailing commas, most semicolons, and the `|` or `&` that may lead a type."""
    kinds = [child.type for child in children]
    if {",", ";", "|", "&"}.isdisjoint(kinds):
        return children
    makes_tuple_of_one = kinds.count(",") == 1 and _can_be_tuple(node, language)

    def is_optional(index: int) -> bool:
        kind = kinds[index]
        if kind == ";":
            return _is_optional_semicolon(node, language)
        if kind in ("|", "&"):
            return index == 0 and node.type.startswith(("union", "intersection"))
        if kind != ",":
            return False
        if node.type in _MEMBER_LISTS:
            return True
        is_last = index + 1 == len(kinds) or kinds[index + 1] in _CLOSING_TOKENS
        # As in JavaScript's `[a, , ]`.
        makes_hole = kinds[index - 1] in (",", "[")
        return is_last and not makes_hole and not makes_tuple_of_one

    return [child for index, child in enumerate(children) if not is_optional(index)]


def _can_be_tuple(node: Node, language: str) -> bool:
    """Return whether a comma after this node's only item is what makes it a tuple."""
    if language == "python" and node.type.endswith(
        ("subscript", "expression_list", "pattern_list")
    ):
        return True
    return language != "typescript" and node.type.startswith("tuple")


def _is_optional_semicolon(node: Node, language: str) -> bool:
    if language == "rust":
        # Except after a jump, it decides whether a block has a value.
        return node.children[0].type.startswith(_JUMPS)
    # In a loop's header, or as the whole body of a loop or an `if`, it has meaning.
    statement = node.parent if node.type == "empty_statement" and node.parent else node
    return not statement.type.startswith(("for", "if", "while"))


def _drop_optional_brackets(node: Node, children: list[Node], language: str) -> list[Node]:
    """Drop the brackets that only group, and Rust's braces around a single expression."""
    kinds = [child.type for child in children]
    if "(" not in kinds and node.type != "block":
        return children
    # Finding a parent walks down from the root, so it is left until here.
    parent_kind = node.parent.type if node.parent else ""
    if kinds == ["(", ")"]:
        # As in `class Store():` and `new Store()`.
        return [] if parent_kind in ("class_definition", "new_expression") else children

    holds_one_item = len(kinds) == 3 and kinds[0] == "("
    if (
        (node.type.startswith("parenthesized") and not _ends_optional_chain(node))
        or (language == "python" and node.type in _PYTHON_GROUPS)
        or (holds_one_item and parent_kind in _LAMBDAS and node.type.endswith("parameters"))
        or (holds_one_item and kinds[1] == "generator_expression")
    ):
        return [child for child in children if child.type not in ("(", ")")]

    is_rust_body = node.type == "block" and parent_kind in ("match_arm", "closure_expression")
    if is_rust_body and len(kinds) == 3:
        content = get_text(children[1])
        if not content.endswith(";") or content.startswith(_JUMPS):
            return [children[1]]
    return children


def _ends_optional_chain(node: Node) -> bool:
    """Return whether these are the brackets of `(a?.b).c`, which throws where `a?.b.c` does not."""
    following = node.next_sibling
    if following is None or following.type not in (".", "[", "arguments"):
        return False
    return any(part.type == "optional_chain" for child in node.children for part in child.children)


def _normalize_token(node: Node) -> str:
    """Return a token's text. A number is in lower case, and `1.50`, `15e-1` and `1.5` are equal."""
    text = get_text(node)
    is_inside_string = node.type.endswith(("fragment", "content", "pattern"))
    if is_inside_string or not _NUMBER_START.match(text):
        return text
    text = text.lower()
    if not _FLOAT.fullmatch(text):
        return text
    digits = format(Decimal(text), "f")
    digits = digits.rstrip("0") if "." in digits else f"{digits}."
    # Only in JavaScript, whose grammar calls it a `number`, is `1.0` the same as `1`.
    return digits.removesuffix(".") if node.type == "number" else digits


def _normalize_javascript_string(node: Node) -> str:
    """Return a string's content after one `"`. A property's key is the same with no quotes."""
    content = _normalize_escapes(get_text(node)[1:-1])
    is_first_of_several = node.next_sibling is not None and node.prev_sibling is None
    if is_first_of_several and node.parent and node.parent.type.startswith(("pair", "property")):
        return content
    return f'"{content}'


def _normalize_python_string(node: Node) -> list[_Part]:
    """Return a string's texts, each after one `"`, and the interpolations between them.

    Neighbouring strings are one, whatever their quotes and prefixes.
    """
    parts: list[_Part] = ['"']
    strings = [node] if node.type == "string" else node.children
    for string in strings:
        if string.type != "string":
            continue
        prefix = get_text(string.children[0]).lower()
        if "b" in prefix and parts == ['"']:
            parts = ['b"']
        for piece in string.children[1:-1]:
            if piece.type == "interpolation":
                parts += [piece, '"']
                continue
            text = get_text(piece)
            text = text.replace("\\", "\\\\") if "r" in prefix else _normalize_escapes(text)
            if "f" in prefix:
                text = text.replace("{{", "{").replace("}}", "}")
            parts[-1] = f"{parts[-1]}{text}"
    if node.parent and node.parent.type in ("expression_statement", "block", "module"):
        # It is a docstring, which formatters indent and trim.
        return [" ".join(part[1:].split()) if isinstance(part, str) else part for part in parts]
    return parts


def _normalize_escapes(text: str) -> str:
    """Unescape quotes, drop escaped line breaks, and put hexadecimal digits in lower case."""

    def normalize(escape: re.Match[str]) -> str:
        escaped = escape[1]
        if escaped in ("'", '"'):
            return escaped
        if escaped == "\n":
            return ""
        return "\\" + escaped[0] + escaped[1:].lower()

    return _ESCAPE.sub(normalize, text)
