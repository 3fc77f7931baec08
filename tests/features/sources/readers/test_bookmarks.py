"""Reading browsers' bookmarks."""

import json
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from support import write

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.bookmarks import BrowserBookmark, read_bookmarks

ONE, TWO = (
    BrowserBookmark("https://a.example/", "Één"),
    BrowserBookmark("http://b.example/?p=2", ""),
)
ELSEWHERE = BrowserBookmark("https://c.example/", "wiki")
SCRIPT = BrowserBookmark("javascript:void(0)", "Tool")


def folder(name, *children):
    nodes = [
        {"name": c.title, "url": c.url} if isinstance(c, BrowserBookmark) else c for c in children
    ]
    return {"type": "folder", "name": name, "children": nodes}


@pytest.fixture
def chrome():
    bar = folder("Bar", ELSEWHERE, folder("Wiki", ONE, SCRIPT, folder("Deep", TWO)))
    roots = {"bookmark_bar": bar, "other": folder("Other", folder("wiki", ONE), folder("Empty"))}
    return write("Bookmarks", json.dumps({"roots": roots}))


@pytest.fixture
def running_firefox():
    """Holds the lock, and has written the bookmarks only to its log."""
    path = write("profile/places.sqlite", "")
    with closing(apsw.Connection(str(path))) as connection:
        connection.pragma("locking_mode", "exclusive")
        connection.pragma("journal_mode", "wal")
        connection.execute("""
            CREATE TABLE moz_places (id INTEGER PRIMARY KEY, url);
            CREATE TABLE moz_bookmarks (id, type, fk, parent, position, title, guid);
            INSERT INTO moz_bookmarks VALUES
                (1, 2, NULL, 0, 0, '', 'root________'),
                (2, 2, NULL, 1, 0, 'toolbar', 'toolbar_____'),
                (3, 2, NULL, 1, 1, 'tags', 'tags________'),
                (4, 2, NULL, 2, 0, 'Wiki', 'a'), (5, 2, NULL, 4, 3, 'Deep', 'b'),
                (6, 1, 1, 4, 0, 'Één', 'c'), (7, 1, 2, 5, 0, NULL, 'd'),
                (8, 1, 3, 4, 1, 'Tool', 'e'), (9, 3, NULL, 4, 2, NULL, 'f'),
                (10, 2, NULL, 3, 0, 'wiki', 'g'), (11, 1, 4, 10, 0, NULL, 'h'),
                (12, 1, 4, 2, 1, 'wiki', 'i');
        """)
        urls = [(mark.url,) for mark in (ONE, TWO, SCRIPT, ELSEWHERE)]
        connection.executemany("INSERT INTO moz_places (url) VALUES (?)", urls)
        yield path


def test_chrome_gives_each_web_page_under_the_folder_once(chrome):
    assert read_bookmarks(chrome, "WIKI") == [ONE, TWO]
    assert read_bookmarks(chrome, "empty") == []


def test_a_running_firefox_is_read_and_left_untouched(running_firefox):
    before = {path: path.read_bytes() for path in running_firefox.parent.iterdir()}
    assert b"a.example" not in before[running_firefox]
    assert read_bookmarks(running_firefox, "WIKI") == [ONE, TWO]
    assert read_bookmarks(running_firefox, "bookmarks toolbar") == [ONE, TWO, ELSEWHERE]
    assert {path: path.read_bytes() for path in running_firefox.parent.iterdir()} == before


def test_a_missing_folder_or_file_is_refused(chrome):
    with pytest.raises(InvalidRequest, match="no bookmark folder named 'Reading'"):
        read_bookmarks(chrome, "Reading")
    with pytest.raises(InvalidRequest, match="gone: There is no such file"):
        read_bookmarks(Path("gone"), "wiki")


@pytest.mark.parametrize("content", ["<html>", "[]", '{"roots": 1}', "SQLite format 3\0 cut"])
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(InvalidRequest, match="neither Chrome's"):
        read_bookmarks(write("Bookmarks", content), "wiki")
