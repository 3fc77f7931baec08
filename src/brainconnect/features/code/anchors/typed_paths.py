"""Turns `PATH` or `PATH::SYMBOL`, as a person types it, into a checkout's file or an anchor."""

import difflib
import os
from pathlib import Path

from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.code.anchors.checkout import Checkout, FileNotInCheckout


def split_typed_anchor(typed: object) -> tuple[str, str]:
    """Return the path, with forward slashes, and the symbol, which may be empty."""
    if not isinstance(typed, str | os.PathLike):
        raise InvalidRequest("A file or an anchor is given as text: PATH or PATH::SYMBOL.")
    name = text.require_text(os.fspath(typed), "path", limits.LABEL_BYTES)
    path, separator, symbol = (part.strip() for part in name.partition("::"))
    if not path or (separator and not symbol):
        raise InvalidRequest(f"{text.quote_start(name)} lacks a part; write PATH or PATH::SYMBOL.")
    return path.replace("\\", "/"), symbol


def make_typed_anchor(checkout: Checkout, working_folder: Path, typed: object) -> Anchor:
    """Return the anchor of the file or the symbol that a person typed."""
    # A recall only checks anchors, and need not load the code that makes them.
    from brainconnect.features.code.anchors.file_version import FileVersion

    typed_path, symbol = split_typed_anchor(typed)
    path, content = read_typed_path(checkout, working_folder, typed_path)
    checkout.require_shareable(path)
    version = FileVersion(checkout, path, content)
    if symbol:
        symbol = version.resolve_symbol(symbol)
    anchor = version.make_anchor(symbol)
    assert anchor is not None
    return anchor


def read_typed_path(checkout: Checkout, working_folder: Path, typed_path: str) -> tuple[str, bytes]:
    """Return a file's path from the root and its content, or say what to name instead."""
    path = find_path_from_root(checkout.root, working_folder, typed_path)
    if path is None:
        raise InvalidRequest(
            f"{text.quote_start(typed_path)} leads outside {checkout.root}; name one of its files."
        )
    if os.path.isdir(checkout.root / path):  # noqa: PTH112
        raise InvalidRequest(f"{text.quote_start(typed_path)} is a folder; name a file in it.")
    try:
        return path, checkout.read(path)
    except FileNotInCheckout as error:
        raise InvalidRequest(f"{error}{_suggest_similar_paths(checkout, path)}") from None


def find_path_from_root(root: Path, working_folder: Path, typed_path: str) -> str | None:
    """Return a path as it is from the repository's root, or None if it leads outside.

    A relative path starts at the working folder, or at the root if it exists only there.
    """
    # Unlike those of `Path`, these functions raise nothing for an unknown user or a bad name.
    expanded = os.path.expanduser(typed_path)  # noqa: PTH111
    from_folder = Path(os.path.realpath(working_folder / expanded))
    from_root = Path(os.path.realpath(root / expanded))
    for path in (from_folder, from_root):
        if path.is_relative_to(root) and os.path.exists(path):  # noqa: PTH110
            return path.relative_to(root).as_posix()
    if from_folder.is_relative_to(root):
        return from_folder.relative_to(root).as_posix()
    return None


def _suggest_similar_paths(checkout: Checkout, missing: str) -> str:
    """Return a sentence that lists the files of the same name, or else of a similar path."""
    paths = checkout.list_paths()
    file_name = missing.rpartition("/")[2]
    similar = [path for path in paths if path.rpartition("/")[2] == file_name and path != missing]
    if not similar:
        similar = [path for path in difflib.get_close_matches(missing, paths) if path != missing]
    return f" The nearest: {', '.join(similar[:3])}." if similar else ""
