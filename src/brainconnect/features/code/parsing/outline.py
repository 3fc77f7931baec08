"""Builds the outline of one file: its symbols, and its references to names."""

import codecs

from tree_sitter import Node

from brainconnect.features.code.parsing import definitions
from brainconnect.features.code.parsing.collector import ReferenceCollector
from brainconnect.features.code.parsing.go.references import GoCollector
from brainconnect.features.code.parsing.java.references import JavaCollector
from brainconnect.features.code.parsing.javascript.references import JavaScriptCollector
from brainconnect.features.code.parsing.languages import detect_language, language_family
from brainconnect.features.code.parsing.manifests import read_manifest
from brainconnect.features.code.parsing.nodes import Declaration, start_line
from brainconnect.features.code.parsing.python.references import PythonCollector
from brainconnect.features.code.parsing.records import Outline, Symbol
from brainconnect.features.code.parsing.rust.references import RustCollector

_COLLECTOR_BY_FAMILY: dict[str, type[ReferenceCollector]] = {
    "go": GoCollector,
    "java": JavaCollector,
    "javascript": JavaScriptCollector,
    "python": PythonCollector,
    "rust": RustCollector,
}


def build_outline(path: str, content: bytes, digest: str) -> Outline:
    """Return the outline of a source file or a manifest. `digest` becomes its hash.

    A syntax error is noted, and the rest of a source file is still read.
    """
    language = detect_language(path)
    if not language:
        file_name = path.rpartition("/")[2]
        references, error_line = read_manifest(file_name, definitions.decode_source(content))
        return Outline(
            path=path, hash=digest, language="", references=references, error_line=error_line
        )

    root = definitions.parse_syntax_tree(path, content)
    declarations = list(definitions.find_declarations(path, root))
    symbols = _choose_symbols(path, declarations)
    symbols_by_node = {}
    for declaration in declarations:
        if declaration.name in symbols:
            symbols_by_node[declaration.node.id] = symbols[declaration.name]
        elif not declaration.type:
            # An `impl` block for another file's type is no symbol, but its members need its name.
            symbols_by_node[declaration.node.id] = Symbol(declaration.name, "", 0, 0, "")
    collector = _COLLECTOR_BY_FAMILY[language_family(language)](symbols_by_node)
    return Outline(
        path=path,
        hash=digest,
        language=language,
        doc=definitions.read_file_doc(path, root),
        lines=len(content.removeprefix(codecs.BOM_UTF8).splitlines()),
        symbols=tuple(symbols.values()),
        references=collector.collect(root),
        error_line=_find_error_line(root),
    )


def _choose_symbols(path: str, declarations: list[Declaration]) -> dict[str, Symbol]:
    """Return the symbols that belong in the code graph, by name.

    Any variable of a module can be anchored to, but most would only crowd the graph. So a variable
    is kept only if it is written in capitals, or has members of its own.
    """
    owners = {declaration.name.rpartition(".")[0] for declaration in declarations}
    symbols = {}
    for symbol, _ in definitions.merge_declarations(path, declarations):
        is_in_capitals = symbol.name.rpartition(".")[2].isupper()
        if symbol.type != "Constant" or is_in_capitals or symbol.name in owners:
            symbols[symbol.name] = symbol
    return symbols


def _find_error_line(node: Node) -> int:
    """Return the line of the first syntax error, or 0 if there is none."""
    if not node.has_error:
        return 0
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return start_line(node)
