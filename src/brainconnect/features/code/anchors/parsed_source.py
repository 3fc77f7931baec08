"""The syntax of a source file, as anchors use it. Importing this loads the parser."""

import textwrap
from functools import cached_property

from tree_sitter import Node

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

    def normalize(self, symbol: str, language: str) -> str:
        """Return the normal form of a symbol, or with no symbol, of the whole file."""
        nodes = self.symbols[symbol] if symbol else (self._root,)
        return normalize_code(nodes, language)
