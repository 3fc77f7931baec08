"""The pages in one folder of a browser's bookmarks. The browser's files are only read."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import read_text
from brainconnect.features.sources.readers import addresses, disk
from brainconnect.features.sources.readers.plain_text import collapse_whitespace

# As in Chrome's file: a folder has a name and children, and a bookmark a name and a url.
Node = dict[str, Any]

_FIREFOX_ROWS = """
    SELECT mark.id, mark.parent, mark.guid, mark.type, mark.title, place.url
    FROM moz_bookmarks AS mark LEFT JOIN moz_places AS place ON place.id = mark.fk
    ORDER BY mark.position
"""
_FIREFOX_FOLDER = 2
# Firefox stores each tag as a folder under this one.
_FIREFOX_TAGS = "tags________"
# It shows its built-in folders under other names than it stores.
_FIREFOX_NAMES = {
    "menu________": "Bookmarks Menu",
    "toolbar_____": "Bookmarks Toolbar",
    "unfiled_____": "Other Bookmarks",
    "mobile______": "Mobile Bookmarks",
}


class Bookmark(NamedTuple):
    url: str
    title: str


def read_bookmarks(file: Path, folder: str) -> list[Bookmark]:
    """Each web page once, from every folder of this name and the folders under it."""
    import apsw

    try:
        nodes = [node for root in _roots(file) for node in _descend(root)]
        folders = [n for n in nodes if "children" in n and _key(n.get("name")) == _key(folder)]
        titles: dict[str, str] = {}
        for node in (node for match in folders for node in _descend(match)):
            if addresses.is_web_url(node.get("url") or ""):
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
    return [Bookmark(url, title) for url, title in titles.items()]


def _key(name: str | None) -> str:
    return collapse_whitespace(name or "").casefold()


def _descend(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("children", ()):
        yield from _descend(child)


def _roots(file: Path) -> list[Node]:
    disk.require_regular_file(file)
    if disk.is_sqlite(file):
        with disk.explain_os_errors():
            return _firefox_roots(file.resolve())
    roots = json.loads(read_text(file))["roots"]
    return [root for root in roots.values() if isinstance(root, dict)]


def _firefox_roots(file: Path) -> list[Node]:
    rows = _rows_of_a_copy(file)
    nodes: dict[int, Node] = {}
    for number, _, guid, kind, title, url in rows:
        content = {"children": []} if kind == _FIREFOX_FOLDER else {"url": url}
        nodes[number] = {"name": _FIREFOX_NAMES.get(guid, title), **content}
    roots: list[Node] = []
    for number, parent, guid, *_ in rows:
        if guid != _FIREFOX_TAGS:
            (nodes[parent]["children"] if parent in nodes else roots).append(nodes[number])
    return roots


def _rows_of_a_copy(file: Path) -> list[tuple[Any, ...]]:
    """A running Firefox locks the database, and has its latest changes only in the log."""
    import apsw

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copyfile(file, Path(scratch, "places.sqlite"))
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{file}-wal", f"{copy}-wal")
        with closing(apsw.Connection(str(copy))) as connection:
            return list(connection.execute(_FIREFOX_ROWS))
