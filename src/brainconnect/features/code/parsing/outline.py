"""One file's outline."""

import codecs
from collections.abc import Callable, Container, Iterable, Iterator
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from tree_sitter import Language, Node, Parser

from brainconnect.core.model import limits
from brainconnect.features.code.parsing.languages import detect_language, language_family
from brainconnect.features.code.parsing.manifests import read_manifest
from brainconnect.features.code.parsing.nodes import (
    Declared,
    comment_text,
    comments_above,
    first_paragraph,
    last_line_of,
    line_of,
    parts,
)
from brainconnect.features.code.parsing.reader import Reader
from brainconnect.features.code.parsing.records import Outline, Symbol

_ATTRIBUTES = ("attribute_item", "decorator")
_VALUES = ("Constant", "")


class Definition(NamedTuple):
    symbol: Symbol
    # All of its code, with decorators. Overloads of one name are one symbol with several nodes.
    nodes: tuple[Node, ...]


class _Syntax(Protocol):
    """A module of the `syntax` package."""

    # Nodes that may hold definitions, and those that belong to the only one that they hold.
    CONTAINERS: Container[str]
    WRAPPERS: Container[str]
    grammar: Callable[[str], object]
    # Given a node and the type of the definition around it.
    declared: Callable[[Node, str], Iterable[Declared]]
    file_doc: Callable[[Node], str]


def parse_syntax_tree(path: str, content: bytes) -> Node:
    """The tree of the content as UTF-8, with no BOM and with plain line ends."""
    return Parser(Language(_syntax(path).grammar(path))).parse(_plain(content)).root_node


def find_definitions(path: str, root: Node) -> list[Definition]:
    """Every symbol that can be anchored to, in the file's order."""
    syntax = _syntax(path)
    return _merged(syntax, _declarations(syntax, root))


def build_outline(path: str, content: bytes, digest: str) -> Outline:
    if not (language := detect_language(path)):
        facts, line = read_manifest(path.rpartition("/")[2], _plain(content).decode())
        return Outline(path=path, hash=digest, language="", references=facts, error_line=line)
    syntax, root = _syntax(path), parse_syntax_tree(path, content)
    found = list(_declarations(syntax, root))
    owners = {one.name.rpartition(".")[0] for one in found}
    merged = (one.symbol for one in _merged(syntax, found))
    symbols = {one.name: one for one in merged if _is_concept(one) or one.name in owners}
    by_node = {
        one.node.id: symbols.get(one.name) or Symbol(one.name, "", 0, 0, "")
        for one in found
        if one.name in symbols or not one.type
    }
    reader: Reader = import_module(f"{__package__}.uses.{language_family(language)}").Uses(by_node)
    return Outline(
        path=path,
        hash=digest,
        language=language,
        doc=first_paragraph(syntax.file_doc(root)),
        lines=len(content.removeprefix(codecs.BOM_UTF8).splitlines()),
        symbols=tuple(symbols.values()),
        references=reader.references(root),
        error_line=_error_line(root),
    )


def _syntax(path: str) -> _Syntax:
    return cast(
        _Syntax,
        import_module(f"{__package__}.syntax.{language_family(detect_language(path) or '')}"),
    )


def _plain(content: bytes) -> bytes:
    source = content.decode("utf-8-sig", errors="replace")
    return source.replace("\r\n", "\n").replace("\r", "\n").encode()


def _declarations(syntax: _Syntax, root: Node) -> Iterator[Declared]:
    """With their full names. A stack, since a file may nest deeper than Python recurses."""
    stack = [(child, "", "") for child in reversed(root.named_children)]
    while stack:
        node, prefix, around = stack.pop()
        if node.type in syntax.CONTAINERS or node.is_error:
            stack += ((child, prefix, around) for child in reversed(node.named_children))
            continue
        for one in syntax.declared(node, around):
            name = prefix + one.name
            is_plain = name.isprintable() and " " not in name and all(name.split("."))
            if is_plain and len(name) <= limits.LABEL_BYTES:
                yield one._replace(name=name)
                inside = reversed(parts(one.body))
                stack += ((child, f"{name}.", one.type or "Class") for child in inside)


def _merged(syntax: _Syntax, found: Iterable[Declared]) -> list[Definition]:
    by_name: dict[str, list[tuple[Declared, list[Node]]]] = {}
    for one in found:
        by_name.setdefault(one.name, []).append((one, _whole(syntax, one.node)))
    merged = []
    for name, twins in by_name.items():
        # `f = wrap(f)` and `impl F` are part of its code, but are not where it is defined.
        chief = [pair for pair in twins if pair[0].type not in _VALUES]
        if not (chief := chief or [pair for pair in twins if pair[0].type]):
            continue
        docs = (
            first_paragraph(one.docstring) or comment_text(comments_above(whole[0]))
            for one, whole in chief
        )
        lines = line_of(chief[0][1][0]), last_line_of(chief[-1][1][-1])
        symbol = Symbol(name, chief[0][0].type, *lines, next(filter(None, docs), ""))
        merged.append(Definition(symbol, tuple(node for _, whole in twins for node in whole)))
    return merged


def _whole(syntax: _Syntax, node: Node) -> list[Node]:
    """With its keywords, and the attributes that the grammar puts beside it."""
    while (parent := node.parent) and parent.type in syntax.WRAPPERS:
        if (before := node.prev_named_sibling) and before.type == node.type:
            break
        if (after := node.next_named_sibling) and after.type == node.type:
            break
        if node.type.endswith("_spec") and parent.child_count > 2:
            break
        node = parent
    whole = [node]
    while (above := node.prev_named_sibling) and (above.type in _ATTRIBUTES or above.is_extra):
        whole += [above] * (above.type in _ATTRIBUTES)
        node = above
    return whole[::-1]


def _is_concept(symbol: Symbol) -> bool:
    """Any variable of a module can be anchored to, but most would only crowd the graph."""
    return symbol.type != "Constant" or symbol.name.rpartition(".")[2].isupper()


def _error_line(node: Node) -> int:
    if not node.has_error:
        return 0
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return line_of(node)
