"""From a path as a person types it, to an anchor."""

import difflib
import os
from pathlib import Path

from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.code.anchors.checkout import Absent, Checkout


def split(typed: object) -> tuple[str, str]:
    """A path with forward slashes, and the symbol or nothing."""
    if not isinstance(typed, str | os.PathLike):
        raise InvalidRequest("A file or an anchor is given as text: PATH or PATH::SYMBOL.")
    whole = text.require_text(os.fspath(typed), "path", limits.LABEL_BYTES)
    path, colons, symbol = (part.strip() for part in whole.partition("::"))
    if not path or (colons and not symbol):
        raise InvalidRequest(f"{text.quote_start(whole)} lacks a part; write PATH or PATH::SYMBOL.")
    return path.replace("\\", "/"), symbol


def inner_path(root: Path, folder: Path, path: str) -> str | None:
    """From the root, or None outside it. It is read from the working folder, or else the root."""
    path = os.path.expanduser(path)  # noqa: PTH111
    readings = [Path(os.path.realpath(base / path)) for base in (folder, root)]
    inside = [one for one in readings if one.is_relative_to(root)]
    chosen = next(filter(os.path.exists, inside), None) or readings[0]
    return chosen.relative_to(root).as_posix() if chosen in inside else None


def make(checkout: Checkout, folder: Path, typed: object) -> Anchor:
    from brainconnect.features.code.anchors.file_version import FileVersion

    given, symbol = split(typed)
    path, content = located(checkout, folder, given)
    checkout.require_shareable(path)
    version = FileVersion(checkout, path, content)
    anchor = version.anchor(symbol and version.meant(symbol))
    assert anchor is not None
    return anchor


def located(checkout: Checkout, folder: Path, given: str) -> tuple[str, bytes]:
    """A file's path from the root and its content, or an error that says what to name instead."""
    if (path := inner_path(checkout.root, folder, given)) is None:
        raise InvalidRequest(
            f"{text.quote_start(given)} leads outside {checkout.root}; name one of its files."
        )
    if os.path.isdir(checkout.root / path):  # noqa: PTH112
        raise InvalidRequest(f"{text.quote_start(given)} is a folder; name a file in it.")
    try:
        return path, checkout.read(path)
    except Absent as refusal:
        raise InvalidRequest(f"{refusal}{_nearest(checkout, path)}") from None


def _nearest(checkout: Checkout, path: str) -> str:
    paths, name = checkout.paths(), path.rpartition("/")[2]
    near = [one for one in paths if f"/{one}".endswith(f"/{name}") and one != path][:3]
    near = near or [one for one in difflib.get_close_matches(path, paths) if one != path]
    return f" The nearest: {', '.join(near)}." if near else ""
