"""Reads one folder of Chrome's or Firefox's bookmarks, without changing the browser's files."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import read_text
from brainconnect.features.sources.readers import disk, urls
from brainconnect.features.sources.readers.plain_text import collapse_whitespace

# As in Chrome's file: a folder has a name and children, and a bookmark a name and a url.
Node = dict[str, Any]

_FIREFOX_QUERY = """
    SELECT mark.id, mark.parent, mark.guid, mark.type, mark.title, place.url
    FROM moz_bookmarks AS mark LEFT JOIN moz_places AS place ON place.id = mark.fk
    ORDER BY mark.position
"""
_FIREFOX_FOLDER_TYPE = 2
# Firefox stores each tag as a folder under this one.
_FIREFOX_TAGS_GUID = "tags________"
# The names under which Firefox shows its built-in folders, by their GUIDs.
_FIREFOX_NAMES = {
    "menu________": "Bookmarks Menu",
    "toolbar_____": "Bookmarks Toolbar",
    "unfiled_____": "Other Bookmarks",
    "mobile______": "Mobile Bookmarks",
}


class BrowserBookmark(NamedTuple):
    """A bookmarked web page."""

    url: str
    title: str


def read_bookmarks(file: Path, folder: str) -> list[BrowserBookmark]:
    """Return each web page once, from every folder of this name and the folders under it."""
    try:
        folders = [
            node
            for root in _read_roots(file)
            for node in _walk(root)
            if "children" in node and _fold_name(node.get("name")) == _fold_name(folder)
        ]
        titles: dict[str, str] = {}
        for matching_folder in folders:
            for node in _walk(matching_folder):
                if urls.is_web_url(node.get("url") or ""):
                    titles.setdefault(node["url"], collapse_whitespace(node.get("name") or ""))
    except InvalidRequest as error:
        raise InvalidRequest(f"{file}: {error}") from None
    except (apsw.Error, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InvalidRequest(
            f"{file} is damaged, or is neither Chrome's Bookmarks nor Firefox's places.sqlite; "
            "give one of those, from the browser's profile folder."
        ) from None
    if not folders:
        raise InvalidRequest(
            f"{file} has no bookmark folder named {folder!r}; "
            "make one in the browser, or set bookmark_folder under [paths]."
        )
    return [BrowserBookmark(url, title) for url, title in titles.items()]


def _fold_name(name: str | None) -> str:
    return collapse_whitespace(name or "").casefold()


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("children", ()):
        yield from _walk(child)


def _read_roots(file: Path) -> list[Node]:
    disk.require_regular_file(file)
    if disk.is_sqlite(file):
        with disk.explain_os_errors():
            return _read_firefox_roots(file.resolve())
    roots = json.loads(read_text(file))["roots"]
    return [root for root in roots.values() if isinstance(root, dict)]


def _read_firefox_roots(file: Path) -> list[Node]:
    """Build a tree like Chrome's from the rows of Firefox's database."""
    rows = _read_firefox_rows(file)
    nodes: dict[int, Node] = {}
    for row_id, _, guid, row_type, title, url in rows:
        content = {"children": []} if row_type == _FIREFOX_FOLDER_TYPE else {"url": url}
        nodes[row_id] = {"name": _FIREFOX_NAMES.get(guid, title), **content}
    roots: list[Node] = []
    for row_id, parent_id, guid, *_ in rows:
        if guid == _FIREFOX_TAGS_GUID:
            continue
        siblings = nodes[parent_id]["children"] if parent_id in nodes else roots
        siblings.append(nodes[row_id])
    return roots


def _read_firefox_rows(file: Path) -> list[tuple[Any, ...]]:
    """Read the bookmarks from a copy of the database and of its write-ahead log.

    A running Firefox locks the database, and has its latest changes only in the log.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copyfile(file, Path(scratch, "places.sqlite"))
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{file}-wal", f"{copy}-wal")
        with closing(apsw.Connection(str(copy))) as connection:
            return list(connection.execute(_FIREFOX_QUERY))
