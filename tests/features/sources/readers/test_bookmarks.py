"""Reading browsers' bookmarks."""

import json
import zipfile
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


@pytest.mark.parametrize("named", ["Bookmarks", "AccountBookmarks"])
def test_either_of_chromes_files_stands_for_both(named):
    def save(name, *children):
        return write(f"Default/{name}", json.dumps({"roots": {"other": folder("", *children)}}))

    file = save("AccountBookmarks", folder("Wiki", TWO)).with_name(named)
    assert read_bookmarks(file, "wiki") == [TWO]
    save("Bookmarks")
    assert read_bookmarks(file, "wiki") == [TWO]
    save("Bookmarks", folder("Wiki", ONE, TWO))
    assert read_bookmarks(file, "wiki") == [ONE, TWO]
    write("Default/AccountBookmarks", "{")
    with pytest.raises(InvalidRequest, match="AccountBookmarks is damaged"):
        read_bookmarks(file, "wiki")


EXPORTS = {
    "Chrome": """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<!-- A comment. -->
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
<DL><p>
    <DT><H3 ADD_DATE="1" LAST_MODIFIED="0" PERSONAL_TOOLBAR_FOLDER="true">Bookmarks bar</H3>
    <DL><p>
        <DT><H3 ADD_DATE="1">R&amp;D</H3>
        <DL><p>
            <DT><H3 ADD_DATE="1">Deep</H3>
            <DL><p>
                <DT><A HREF="https://a.example/" ICON="data:image/png;base64,AA==">Één</A>
            </DL><p>
            <DT><A HREF="javascript:if(a>b)go(&quot;</DL>&quot;)">Tool</A>
            <DT><A HREF="https://b.example/?a=1&copy=2&region=3&timestamp=4">Q&amp;A &lt;1&gt;</A>
        </DL><p>
        <DT><A HREF="https://c.example/">R&amp;D</A>
    </DL><p>
</DL><p>
""",
    "Firefox": """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'self'; script-src 'none'"></meta>
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks Menu</H1>

<DL><p>
    <DT><H3 ADD_DATE="1">R&amp;D</H3>
    <DD>What the folder is for
    <DL><p>
        <DT><A HREF="place:sort=8&maxResults=10">Most Visited</A>
        <HR>        <DT><A HREF="https://a.example/" TAGS="x,y">Één</A>
        <DD>What the page is for
        <DT><A HREF="https://b.example/?a=1&copy=2&region=3&timestamp=4">Q&amp;A &lt;1&gt;</A>
    </DL><p>
    <DT><H3 ADD_DATE="1" UNFILED_BOOKMARKS_FOLDER="true">Other Bookmarks</H3>
    <DL><p>
        <DT><A HREF="https://c.example/">R&amp;D</A>
    </DL><p>
</DL>
""",
    "Safari": """<!DOCTYPE NETSCAPE-Bookmark-file-1>
\t<HTML>
\t<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
\t<Title>Bookmarks</Title>
\t<H1>Bookmarks</H1>
\t<DT><H3 FOLDED>Bookmarks Menu</H3>
\t<DL><p>
\t</DL><p>
\t<DT><H3 FOLDED>R&amp;D</H3>
\t<DL><p>
\t\t<DT><A HREF="https://a.example/">Één</A>
\t\t<DT><A HREF="https://b.example/?a=1&amp;copy=2&amp;region=3&amp;timestamp=4">Q&amp;A &lt;1></A>
\t</DL><p>
\t<DT><A HREF="https://c.example/">R&amp;D</A>
</HTML>
""",
}
WITH_QUERY = BrowserBookmark("https://b.example/?a=1&copy=2&region=3&timestamp=4", "Q&A <1>")


@pytest.mark.parametrize("browser", EXPORTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_an_html_export_is_read_as_each_browser_writes_it(browser, encoding, newline):
    file = Path("bookmarks.html")
    file.write_text(EXPORTS[browser], encoding=encoding, newline=newline)
    assert read_bookmarks(file, "r&d") == [ONE, WITH_QUERY]


def test_firefoxs_exported_menu_does_not_hold_its_other_folders():
    file = write("bookmarks.html", EXPORTS["Firefox"])
    assert read_bookmarks(file, "Bookmarks Menu") == [ONE, WITH_QUERY]
    assert read_bookmarks(file, "Other Bookmarks") == [("https://c.example/", "R&D")]


def test_safaris_archive_is_to_be_unpacked():
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("Bookmarks.html", EXPORTS["Safari"])
    with pytest.raises(InvalidRequest, match="unpack it"):
        read_bookmarks(Path("export.zip"), "R&D")
