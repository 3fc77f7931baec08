"""One file's outline."""

from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from brainconnect.codegraph.parsing.languages import language_of
from brainconnect.domain.outline import Outline, Symbol


class Definition(NamedTuple):
    symbol: Symbol
    # All of its code, with decorators. Overloads of one name are one symbol with several nodes.
    nodes: tuple[Node, ...]


def syntax_tree(path: str, content: bytes) -> Node:
    return Parser(Language(tree_sitter_python.language())).parse(content).root_node


def definitions(path: str, root: Node) -> list[Definition]:
    def under(node: Node, prefix: str) -> Iterator[Definition]:
        for child in node.children:
            inner = prefix
            if child.type in ("class_definition", "function_definition"):
                name = prefix + (child.children[1].text or b"").decode()
                kind = "Class" if child.type[0] == "c" else "Method" if prefix else "Function"
                lines = child.start_point[0] + 1, child.end_point[0] + 1
                yield Definition(Symbol(name, kind, *lines, ""), (child,))
                inner = f"{name}."
            yield from under(child, inner)

    return list(under(root, ""))


def outline(path: str, content: bytes, digest: str) -> Outline:
    symbols = tuple(one.symbol for one in definitions(path, syntax_tree(path, content)))
    language = language_of(path) or ""
    return Outline(path=path, hash=digest, language=language, symbols=symbols)
