"""The syntax of a source file, as anchors use it. Importing this loads the parser."""

import textwrap
from collections.abc import Callable
from functools import cached_property

from tree_sitter import Node

from brainconnect.core.model.default_anchors import WORD
from brainconnect.features.code.anchors.normal_form import find_preceding_constants, normalize_code
from brainconnect.features.code.parsing import definitions


class ParsedSource:
    """The syntax tree of one source file."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._root = definitions.parse_syntax_tree(path, text.encode())
        self.has_error = self._root.has_error

    @cached_property
    def symbols(self) -> dict[str, tuple[Node, ...]]:
        """The syntax nodes of each symbol, by its full name."""
        found = definitions.find_definitions(self._path, self._root)
        return {symbol.name: nodes for symbol, nodes in found}

    def extract_code(self, symbol: str) -> str:
        """Return the code of a symbol that a reviewer is shown in a diff."""
        pieces = []
        for definition in self.symbols[symbol]:
            for node in (*find_preceding_constants(definition), definition):
                # A node's text lacks the indentation of its first line.
                indentation = " " * node.start_point[1]
                pieces.append(textwrap.dedent(indentation + (node.text or b"").decode()))
        return "\n".join(pieces)

    def find_words(self, symbol: str, is_wanted: Callable[[str], bool]) -> set[str]:
        """Return the wanted words of a symbol or the file, apart from comments and docstrings."""
        found: set[str] = set()
        for node in self.symbols[symbol] if symbol else (self._root,):
            text = (node.text or b"").decode()
            position, offset = 0, node.start_byte
            for match in WORD.finditer(text):
                word = match[0].lower()
                if word in found or not is_wanted(word):
                    continue
                # The tree counts bytes, and the match characters.
                offset += len(text[position : match.start()].encode())
                position = match.start()
                if not _is_prose(node.descendant_for_byte_range(offset, offset + 1)):
                    found.add(word)
        return found

    def normalize(self, symbol: str, language: str) -> str:
        """Return the normal form of a symbol, or with no symbol, of the whole file."""
        nodes = self.symbols[symbol] if symbol else (self._root,)
        return normalize_code(nodes, language)


def _is_prose(node: Node | None) -> bool:
    """Return whether a node is in a comment, or in a string that is a statement of its own."""
    while node and "comment" not in node.type:
        if node.type == "string" and node.parent:
            return node.parent.type == "expression_statement"
        node = node.parent
    return node is not None
