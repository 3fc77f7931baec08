"""What the parser finds in one source file. A client sends these to a server in place of code."""

from typing import NamedTuple

from brainconnect.core.model.serialization import record


class Symbol(NamedTuple):
    """Something that a file defines, such as a class or a function."""

    # Its full name, such as `Store.read`, which is unique in its file.
    name: str
    # Class, Interface, Type, Function, Method, Constant, or Module for one inside a file.
    type: str
    line: int
    end_line: int
    doc: str


class Reference(NamedTuple):
    """A use of a name, which may be resolved once all files are known."""

    # `chains.py` lists the kinds, and says what the name and the target are for each.
    kind: str
    # The symbol that holds it, or "" for the file itself.
    within: str
    name: str
    target: str
    line: int


@record
class Outline:
    """One file's symbols and references, without its code."""

    # From the repository's root, with forward slashes.
    path: str
    hash: str
    # Empty for a manifest, such as go.mod, which only helps to resolve imports.
    language: str
    doc: str = ""
    lines: int = 0
    symbols: tuple[Symbol, ...] = ()
    references: tuple[Reference, ...] = ()
    # The line of its first syntax error, or 0.
    error_line: int = 0


class ResolvedEdge(NamedTuple):
    """An edge between two concepts' ids, found at a line of the source's file."""

    source: str
    relation: str
    target: str
    line: int
