"""Spells code so that only a change of meaning alters the spelling.

The spelling is the tokens and their nesting. No node's name is part of it; names only pick out
what formatters are free to add or drop.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal

from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import text as text_of

# A node that is still to be spelled, or a token.
Part = Node | str

_CLOSERS = (")", "]", "}", ">", "|")
# Their round brackets only group, and the nesting says that already.
_GROUPS = ("tuple", "tuple_pattern", "with_clause", "import_from_statement")
_LAMBDAS = ("arrow_function", "lambda_expression")
_MEMBER_LISTS = ("object_type", "interface_body", "match_arm")
_JUMPS = ("return", "break", "continue")
_LOGICAL = ("&&", "||", "??")
_IOTA = re.compile(r"\biota\b")
_DECIMAL = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d{1,4})?")
_ESCAPE = re.compile(r"\\(x..|u.{4}|U.{8}|.)", re.DOTALL)


def spelled(nodes: Sequence[Node], language: str) -> str:
    if language == "go":
        return _nested([part for node in nodes for part in (node, *_implied(node))], language)
    if language not in ("java", "rust"):
        return _nested(nodes, language)
    # Overloads and `impl` blocks mean the same in any order. An attribute goes with what follows.
    items: list[list[Node]] = [[]]
    for node in nodes:
        items[-1].append(node)
        if node.type != "attribute_item":
            items.append([])
    return " ".join(sorted(_nested(item, language) for item in items if item))


def counted_from(node: Node) -> list[Node]:
    """The Go constants above this one, if it takes its value from them or from its place."""
    if node.type != "const_spec" or not node.parent:
        return []
    if (value := node.child_by_field_name("value")) and not _IOTA.search(text_of(value)):
        return []
    group = [one for one in node.parent.named_children if one.type == "const_spec"]
    return group[: group.index(node)]


def _implied(node: Node) -> list[Part]:
    """What a Go constant leaves unwritten: the expression that it repeats, and `iota`."""
    above = counted_from(node)
    for one in (node, *reversed(above)) if above else ():
        if value := one.child_by_field_name("value"):
            repeated = filter(None, (one.child_by_field_name("type"), value))
            return [*repeated, str(len(above)) if _IOTA.search(text_of(value)) else ""]
    return []


def _nested(nodes: Sequence[Part], language: str) -> str:
    # No recursion: a long chain of operators is as deep as it is long.
    stack: list[tuple[Iterator[Part], list[str]]] = [(iter(nodes), [])]
    while True:
        parts, done = stack[-1]
        part = next(parts, None)
        if isinstance(part, str):
            done.append(json.dumps(part))
        elif part is not None:
            stack.append((iter(_parts(part, language)), []))
        else:
            stack.pop()
            whole = f"({' '.join(done)})" if len(done) > 1 else "".join(done)
            if not stack:
                return whole
            stack[-1][1].extend(filter(None, [whole]))


def _parts(node: Node, language: str) -> Sequence[Part]:
    kind = node.type
    if node.is_named and kind in ("string", "concatenated_string") and node.child_count > 1:
        return _python_string(node) if language == "python" else [_script_string(node)]
    if kind.endswith(("string_literal", "char_literal", "character_literal")):
        first, _, rest = text_of(node).partition("\n")
        return [f"{first}\n{textwrap.dedent(rest)}" if language == "java" else text_of(node)]
    if kind == "jsx_expression" and text_of(node) in ('{" "}', "{' '}"):
        return []
    if kind == "format_specifier":
        return [text_of(node)]
    if not node.child_count:
        return [_token(node)] if text_of(node) else []
    children = _kept(node, language)
    if language == "python":
        children = list(_levelled(children))
    elif kind == "binary_expression" and len(children) == 3 and children[1].type in _LOGICAL:
        children = list(_chained(children, language))
    return [
        part
        for child in children
        for part in (text_of(child).split() if child.type == "jsx_text" else [child])
    ]


def _kept(node: Node, language: str) -> list[Node]:
    children = [child for child in node.children if not _is_remark(child)]
    return _without_brackets(node, _without_separators(node, children, language), language)


def _levelled(children: list[Node]) -> Iterator[Node]:
    """The grammar nests `a[b] | c | d` in one way as a type, and in another inside brackets."""
    is_union, waiting = _is_union(children), children[::-1]
    while waiting:
        child = waiting.pop()
        inner = _kept(child, "python") if is_union or child.type == "type_parameter" else []
        is_wrapper = len(inner) == 1 and child.type in ("type", "parenthesized_expression")
        if child.type == "type_parameter" or (is_union and (is_wrapper or _is_union(inner))):
            waiting += inner[::-1]
        else:
            yield child


def _chained(children: list[Node], language: str) -> Iterator[Node]:
    """`a && (b && c)` is `a && b && c`, so formatters drop those brackets."""
    operator, waiting = children[1].type, children[::-1]
    while waiting:
        child = waiting.pop()
        is_group = child.type == "parenthesized_expression"
        inner = _kept(child, language) if is_group or child.type == "binary_expression" else []
        if len(inner) == 1 or (len(inner) == 3 and inner[1].type == operator):
            waiting += inner[::-1]
        else:
            yield child


def _is_union(children: list[Node]) -> bool:
    return len(children) == 3 and children[1].type == "|"


def _is_remark(node: Node) -> bool:
    return node.is_extra and not node.is_error


def _without_separators(node: Node, children: list[Node], language: str) -> list[Node]:
    kinds = [child.type for child in children]
    if {",", ";", "|", "&"}.isdisjoint(kinds):
        return children
    # One comma makes a tuple of one.
    is_single = kinds.count(",") == 1 and (
        (language != "typescript" and node.type.startswith("tuple"))
        or (language == "python" and node.type.endswith(("subscript", "ion_list", "pattern_list")))
    )

    def is_optional(at: int) -> bool:
        if kinds[at] == ";":
            return _is_optional_semicolon(node, language)
        if kinds[at] != ",":
            return at == 0 and kinds[0] in ("|", "&") and node.type.startswith(("union", "inters"))
        is_last = at + 1 == len(kinds) or kinds[at + 1] in _CLOSERS
        is_hole = kinds[at - 1] in (",", "[")
        return node.type in _MEMBER_LISTS or (is_last and not is_hole and not is_single)

    return [child for at, child in enumerate(children) if not is_optional(at)]


def _is_optional_semicolon(node: Node, language: str) -> bool:
    if language == "rust":
        # Elsewhere it decides whether a block has a value.
        return node.children[0].type.startswith(_JUMPS)
    around = node.parent if node.type == "empty_statement" and node.parent else node
    return not around.type.startswith(("for", "if", "while"))


def _without_brackets(node: Node, children: list[Node], language: str) -> list[Node]:
    kinds = [child.type for child in children]
    if "(" not in kinds and node.type != "block":
        return children
    # Finding a parent walks down from the root, so it is left until here.
    outer = node.parent.type if node.parent else ""
    is_pair = len(kinds) == 3 and kinds[0] == "("
    if kinds == ["(", ")"]:
        return [] if outer in ("class_definition", "new_expression") else children
    if (
        (node.type.startswith("parenthesized") and not _ends_optional_chain(node))
        or (language == "python" and node.type in _GROUPS)
        or (is_pair and (outer in _LAMBDAS and node.type.endswith("parameters")))
        or (is_pair and kinds[1] == "generator_expression")
    ):
        return [child for child in children if child.type not in ("(", ")")]
    if node.type == "block" and outer in ("match_arm", "closure_expression") and len(kinds) == 3:
        is_value = not text_of(children[1]).endswith(";") or text_of(children[1]).startswith(_JUMPS)
        return children[1:2] if is_value else children
    return children


def _ends_optional_chain(node: Node) -> bool:
    """`(a?.b).c` throws where `a?.b.c` does not."""
    inner = (part for child in node.children for part in child.children)
    goes_on = node.next_sibling is not None and node.next_sibling.type in (".", "[", "arguments")
    return goes_on and any(part.type == "optional_chain" for part in inner)


def _token(node: Node) -> str:
    text = text_of(node)
    if not re.match(r"\.?\d", text) or node.type.endswith(("fragment", "content", "pattern")):
        return text
    if not _DECIMAL.fullmatch(text := text.lower()):
        return text
    digits = format(Decimal(text), "f")
    digits = digits.rstrip("0") if "." in digits else f"{digits}."
    return digits.removesuffix(".") if node.type == "number" else digits


def _script_string(node: Node) -> str:
    content = _unescaped(text_of(node)[1:-1])
    is_key = node.next_sibling is not None and node.prev_sibling is None
    is_key = is_key and node.parent is not None and node.parent.type.startswith(("pair", "propert"))
    return content if is_key else f'"{content}'


def _python_string(node: Node) -> list[Part]:
    """Neighbouring strings are one, whatever their quotes and prefixes."""
    parts: list[Part] = ['"']
    for string in [node] if node.type == "string" else node.children:
        if string.type != "string":
            continue
        prefix = text_of(string.children[0]).lower()
        if "b" in prefix and parts == ['"']:
            parts = ['b"']
        for piece in string.children[1:-1]:
            if piece.type == "interpolation":
                parts += [piece, '"']
                continue
            text = (
                text_of(piece).replace("\\", "\\\\")
                if "r" in prefix
                else _unescaped(text_of(piece))
            )
            if "f" in prefix:
                text = text.replace("{{", "{").replace("}}", "}")
            parts[-1] = f"{parts[-1]}{text}"
    if node.parent and node.parent.type in ("expression_statement", "block", "module"):
        # A docstring, which formatters indent and trim.
        return [" ".join(one[1:].split()) if isinstance(one, str) else one for one in parts]
    return parts


def _unescaped(text: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        if escape[1] in "'\"\n":
            return escape[1].strip()
        return "\\" + escape[1][0] + escape[1][1:].lower()

    return _ESCAPE.sub(plain, text)
