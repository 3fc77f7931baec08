"""Parses the files that a change touches, as they were and as they are. It loads the parser."""

import codecs
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from brainconnect.core.model import limits
from brainconnect.features.code.parsing import source_files
from brainconnect.features.code.parsing.languages import detect_language, is_manifest
from brainconnect.features.code.parsing.outline import build_outline
from brainconnect.features.code.parsing.records import Outline
from brainconnect.features.code.rules.records import Changes
from brainconnect.features.code.rules.working_tree import WorkingTree


def find_changed_symbols(tree: WorkingTree, changes: Changes) -> list[str]:
    """Return the names of the definitions that were added, removed or edited."""
    path_pairs = [(path, path) for path in (*changes.deleted, *changes.modified)]
    path_pairs += [(move.old, move.new) for move in changes.renamed]
    path_pairs += [("", path) for path in changes.new]
    old_contents = {}
    if changes.merge_base:
        old_paths = [old for old, _ in path_pairs if _is_source_file(old)]
        old_contents = dict(tree.read_committed(changes.merge_base, old_paths))
    names = []
    for old, new in path_pairs:
        before = _parse_definitions(old, old_contents.get(old))
        after = _parse_definitions(new, _read_working_file(tree.root, new))
        names += sorted(name for name, _ in before.symmetric_difference(after))
    return list(dict.fromkeys(names))[: limits.CHANGED_NAMES]


def outline_base_files(
    tree: WorkingTree, changes: Changes, learned_paths: Collection[str]
) -> Iterator[Outline]:
    """Parse the changed files as the merge base has them, without their docstrings.

    A file that `learn` would pass over is left out here too.
    """
    removed = (*changes.deleted, *(move.old for move in changes.renamed))
    paths = [path for path in changes.modified if path in learned_paths]
    paths += (path for path in removed if _would_be_learned(tree.root, path))
    for path, content in tree.read_committed(changes.merge_base or "", paths):
        outline = build_outline(path, content, "")
        symbols = tuple(symbol._replace(doc="") for symbol in outline.symbols)
        yield replace(outline, doc="", symbols=symbols)


def _would_be_learned(root: Path, path: str) -> bool:
    return (
        source_files.is_valid_source_path(path)
        and bool(detect_language(path) or is_manifest(path))
        and source_files.find_inherited_ignores(root, root / path) is not None
    )


def _is_source_file(path: str) -> bool:
    return source_files.is_valid_source_path(path) and bool(detect_language(path))


def _read_working_file(root: Path, path: str) -> bytes | None:
    """Return a source file's content, unless it is gone, behind a link, or not fit to parse."""
    if not _is_source_file(path):
        return None
    absolute = root / path
    if absolute != absolute.resolve() or not absolute.is_file():
        return None
    for item in source_files.walk_source_files(root, absolute, []):
        if isinstance(item, source_files.SourceFile):
            return item.content
    return None


def _parse_definitions(path: str, content: bytes | None) -> set[tuple[str, bytes]]:
    """Return the name and the source text of each symbol in a file."""
    if content is None:
        return set()
    lines = content.removeprefix(codecs.BOM_UTF8).splitlines()
    symbols = build_outline(path, content, "").symbols
    return {
        (symbol.name, b"\n".join(lines[symbol.line - 1 : symbol.end_line])) for symbol in symbols
    }
