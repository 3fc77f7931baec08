"""Parses a source file, and finds the symbols that it defines.

Each language's own `definitions.py` says which nodes declare a name. This module walks the tree,
gives each declaration its full name, and merges those that have the same name into one symbol.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from tree_sitter import Language, Node, Parser

from brainconnect.core.model import limits
from brainconnect.features.code.parsing.go import definitions as go
from brainconnect.features.code.parsing.java import definitions as java
from brainconnect.features.code.parsing.javascript import definitions as javascript
from brainconnect.features.code.parsing.languages import detect_language, language_family
from brainconnect.features.code.parsing.nodes import (
    Declaration,
    end_line,
    get_children,
    read_comment_above,
    start_line,
    take_first_paragraph,
)
from brainconnect.features.code.parsing.python import definitions as python
from brainconnect.features.code.parsing.records import Symbol
from brainconnect.features.code.parsing.rust import definitions as rust

_ATTRIBUTES = ("attribute_item", "decorator")


class _Syntax(Protocol):
    """What each language's `definitions.py` provides."""

    # The types of node that are searched for declarations, and declare nothing themselves.
    CONTAINERS: set[str]
    # The types of node that are part of the one declaration inside them, as `export` is.
    WRAPPERS: set[str]

    def load_grammar(self, path: str) -> object:
        """Import and return the grammar, so that a process loads only those that it uses."""

    def read_file_doc(self, root: Node) -> str:
        """Return the description of the whole file."""

    def read_declarations(self, node: Node, parent_type: str) -> Iterable[Declaration]:
        """Yield what a node declares. `parent_type` is that of the symbol around it, if any."""


_SYNTAX_BY_FAMILY: dict[str, _Syntax] = {
    "go": go,
    "java": java,
    "javascript": javascript,
    "python": python,
    "rust": rust,
}


class Definition(NamedTuple):
    """A symbol with all of its code. The overloads of one name are one symbol."""

    symbol: Symbol
    # Each of its declarations, with their decorators.
    nodes: tuple[Node, ...]


def parse_syntax_tree(path: str, content: bytes) -> Node:
    """Parse a source file, and return the root of its tree."""
    parser = Parser(Language(_get_syntax(path).load_grammar(path)))
    return parser.parse(decode_source(content).encode()).root_node


def decode_source(content: bytes) -> str:
    """Decode a file as UTF-8, without a byte order mark and with plain line ends."""
    source = content.decode("utf-8-sig", errors="replace")
    return source.replace("\r\n", "\n").replace("\r", "\n")


def read_file_doc(path: str, root: Node) -> str:
    """Return the first paragraph of a file's own docstring or comment."""
    return take_first_paragraph(_get_syntax(path).read_file_doc(root))


def find_definitions(path: str, root: Node) -> list[Definition]:
    """Return every symbol that can be anchored to, in the file's order."""
    return merge_declarations(path, find_declarations(path, root))


def find_declarations(path: str, root: Node) -> Iterator[Declaration]:
    """Yield a file's declarations in order, each with its full name, such as `Store.read`."""
    syntax = _get_syntax(path)
    # A stack, since a file may nest deeper than Python can recurse.
    stack = [(child, "", "") for child in reversed(root.named_children)]
    while stack:
        node, prefix, parent_type = stack.pop()
        if node.type in syntax.CONTAINERS or node.is_error:
            stack += ((child, prefix, parent_type) for child in reversed(node.named_children))
            continue
        for declaration in syntax.read_declarations(node, parent_type):
            name = prefix + declaration.name
            if _is_valid_name(name):
                yield declaration._replace(name=name)
                # A block with no type of its own, such as Rust's `impl`, holds a class's members.
                own_type = declaration.type or "Class"
                members = reversed(get_children(declaration.body))
                stack += ((member, f"{name}.", own_type) for member in members)


def merge_declarations(path: str, declarations: Iterable[Declaration]) -> list[Definition]:
    """Make one definition of all the declarations that have the same name."""
    syntax = _get_syntax(path)
    by_name: dict[str, list[Declaration]] = {}
    for declaration in declarations:
        by_name.setdefault(declaration.name, []).append(declaration)

    definitions = []
    for name, namesakes in by_name.items():
        # `f = wrap(f)` and `impl F` are part of a symbol's code, but not where it is defined.
        defining = [namesake for namesake in namesakes if namesake.type not in ("Constant", "")]
        if not defining:
            defining = [namesake for namesake in namesakes if namesake.type]
        if not defining:
            continue
        code = {namesake.node.id: _find_whole_code(syntax, namesake.node) for namesake in namesakes}
        doc = ""
        for declaration in defining:
            first_node = code[declaration.node.id][0]
            doc = take_first_paragraph(declaration.docstring) or read_comment_above(first_node)
            if doc:
                break
        symbol = Symbol(
            name=name,
            type=defining[0].type,
            line=start_line(code[defining[0].node.id][0]),
            end_line=end_line(code[defining[-1].node.id][-1]),
            doc=doc,
        )
        nodes = tuple(node for namesake in namesakes for node in code[namesake.node.id])
        definitions.append(Definition(symbol, nodes))
    return definitions


def _get_syntax(path: str) -> _Syntax:
    return _SYNTAX_BY_FAMILY[language_family(detect_language(path) or "")]


def _is_valid_name(name: str) -> bool:
    """Return whether a full name can be stored. A syntax error can make a name of anything."""
    has_every_part = all(name.split("."))
    is_one_word = name.isprintable() and " " not in name
    return has_every_part and is_one_word and len(name) <= limits.LABEL_BYTES


def _find_whole_code(syntax: _Syntax, node: Node) -> list[Node]:
    """Return a declaration with its keywords, after any attributes that stand before it."""
    while (parent := node.parent) and parent.type in syntax.WRAPPERS:
        if _shares_its_wrapper(node, parent):
            break
        node = parent
    nodes = [node]
    while (above := node.prev_named_sibling) and (above.type in _ATTRIBUTES or above.is_extra):
        if above.type in _ATTRIBUTES:
            nodes.append(above)
        node = above
    return nodes[::-1]


def _shares_its_wrapper(node: Node, wrapper: Node) -> bool:
    """Return whether the wrapper is for a group, as in `let a, b` or Go's `const (...)`."""
    for sibling in (node.prev_named_sibling, node.next_named_sibling):
        if sibling and sibling.type == node.type:
            return True
    return node.type.endswith("_spec") and wrapper.child_count > 2
