"""Reads one folder of bookmarks, from Chrome's or Firefox's own files or from an HTML export.

The browser's files are never changed.
"""

import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import read_text
from brainconnect.features.sources.readers import disk, urls
from brainconnect.features.sources.readers.plain_text import collapse_whitespace

# As in Chrome's file: a folder has a name and children, and a bookmark a name and a url.
Node = dict[str, Any]

# Chrome keeps the bookmarks of this device in the first, and a signed-in account's in the second.
_CHROME_FILES = ("Bookmarks", "AccountBookmarks")
_EXPORT_DOCTYPE = re.compile(r"<!DOCTYPE\s+NETSCAPE-Bookmark-file", re.IGNORECASE)
# Chrome and Firefox leave these in an address, where `&copy=1` would be read as `©=1`.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_BUILT_IN_MARKS = {"personal_toolbar_folder", "unfiled_bookmarks_folder"}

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
    """Return each web page once, from every folder of this name and the folders under it.

    Either of Chrome's two files stands for both.
    """
    folders = [pages for each in _list_files(file) for pages in _read_folders(each, folder)]
    if not folders:
        raise InvalidRequest(
            f"{file} has no bookmark folder named {folder!r}; "
            "make one in the browser, or set bookmark_folder under [paths]."
        )
    by_url: dict[str, BrowserBookmark] = {}
    for pages in folders:
        for page in pages:
            by_url.setdefault(page.url, page)
    return list(by_url.values())


def _list_files(file: Path) -> list[Path]:
    """Return the file, or if it is one of Chrome's, whichever of the two exist."""
    if file.name not in _CHROME_FILES:
        return [file]
    return list(filter(os.path.exists, map(file.with_name, _CHROME_FILES))) or [file]


def _read_folders(file: Path, name: str) -> list[list[BrowserBookmark]]:
    """Return the web pages under each of a file's folders that has this name."""
    try:
        return [
            _list_pages(node)
            for root in _read_roots(file)
            for node in _walk(root)
            if "children" in node and _fold_name(node.get("name")) == _fold_name(name)
        ]
    except InvalidRequest as error:
        raise InvalidRequest(f"{file}: {error}") from None
    except (apsw.Error, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InvalidRequest(
            f"{file} is damaged, or is neither Chrome's Bookmarks, Firefox's places.sqlite nor "
            "bookmarks exported as HTML; give one of those."
        ) from None


def _list_pages(folder: Node) -> list[BrowserBookmark]:
    return [
        BrowserBookmark(node["url"], collapse_whitespace(node.get("name") or ""))
        for node in _walk(folder)
        if urls.is_web_url(node.get("url") or "")
    ]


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
    if zipfile.is_zipfile(file):
        # This is what Safari exports.
        raise InvalidRequest("It is a ZIP archive; unpack it, and give the HTML file in it.")
    text = read_text(file)
    if text.lstrip().startswith("<") and _EXPORT_DOCTYPE.search(text):
        parser = _ExportParser()
        parser.feed(_BARE_AMPERSAND.sub("&amp;", text))
        parser.close()
        return parser.roots
    return [root for root in json.loads(text)["roots"].values() if isinstance(root, dict)]


class _ExportParser(HTMLParser):
    """Builds a tree like Chrome's from the Netscape format, which every browser exports.

    A heading names the list after it. Most tags are never closed, so only the lists give the
    nesting. The title names the root, which in Firefox is the Bookmarks Menu.
    """

    def __init__(self) -> None:
        super().__init__()
        self.roots: list[Node] = [{"name": "", "children": []}]
        self._open_folders = [self.roots[0]]
        # The folder whose list comes next, and the node whose name is being read.
        self._announced: Node | None = None
        self._named: Node | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        parent = self._open_folders[-1]
        attributes = dict(attrs)
        if tag == "h1":
            self._named = self.roots[0]
        elif tag == "h3":
            self._named = self._announced = {"name": "", "children": []}
            # Firefox writes its other built-in folders inside the menu, where they do not belong.
            is_built_in = not _BUILT_IN_MARKS.isdisjoint(attributes)
            (self.roots if is_built_in else parent["children"]).append(self._named)
        elif tag == "a":
            self._named = {"name": "", "url": (attributes.get("href") or "").strip()}
            self._announced = None
            parent["children"].append(self._named)
        elif tag == "dl":
            self._open_folders.append(self._announced or parent)
            self._named = self._announced = None
        elif tag in ("dt", "dd"):
            self._named = None

    def handle_endtag(self, tag: str) -> None:
        if tag in ("a", "h1", "h3", "dl"):
            self._named = None
        if tag == "dl" and len(self._open_folders) > 1:
            self._open_folders.pop()

    def handle_data(self, data: str) -> None:
        if self._named:
            self._named["name"] += data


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
