"""Which files of a folder are read."""

import os
from pathlib import Path

import pytest
from support import write

from brainconnect.core.config.settings import SourceFolder
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.folders import list_files, move_to_processed

DROP = Path("drop")


def walked(names, **options):
    for name in names.split():
        write(DROP / name, "text")
    files, remarks = list_files(SourceFolder(path=DROP, **options))
    assert files == sorted(files)
    taken = [file.relative_to(DROP).as_posix() for file in files]
    return taken, {remark.file: remark.message for remark in remarks}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".env", "hidden"),
        (".~lock.a.odt#", "hidden"),
        ("b.pdf.crdownload", "unfinished download"),
        ("~$plan.docx", "lock"),
        ("a.md~", "backup"),
        ("sub/b.md", "not read recursively"),
        ("node_modules/b.md", "packages"),
    ],
)
def test_what_is_skipped_is_named_with_the_reason(name, reason):
    taken, skipped = walked(f"a.md .processed/old.md {name}")
    assert taken == ["a.md"]
    assert list(skipped) == [name.partition("/")[0]]
    assert reason in skipped.popitem()[1]


def test_a_download_that_firefox_has_not_finished_waits():
    assert walked("a.pdf a.pdf.part b.pdf")[0] == ["b.pdf"]


def test_include_leaves_other_files_out_silently():
    names = "z.PDF a.md .env sub/b.pdf notes/c.txt d.txt"
    found = walked(names, recursive=True, include=("*.pdf", "notes/*.txt"))
    assert found == (["notes/c.txt", "sub/b.pdf", "z.PDF"], {})


def test_the_nearest_gitignore_decides():
    write(DROP / ".gitignore", "\ufeff*.log\r\n!\r\nbuild/\r\n/top.md\r\n")
    write(DROP / "sub/.gitignore", "!keep.log\n/own.md\n")
    names = "a.log build/b.md own.md top.md sub/build sub/keep.log sub/own.md sub/top.md sub/x.log"
    taken, skipped = walked(names, recursive=True)
    assert taken == ["own.md", "sub/build", "sub/keep.log", "sub/top.md"]
    ignored = [name for name, message in skipped.items() if "ignored by" in message]
    assert ignored == ["a.log", "build", "sub/own.md", "sub/x.log", "top.md"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_links_and_pipes_are_not_followed():
    DROP.mkdir()
    (DROP / "file.md").symlink_to(write("outside/a.md", "text").resolve())
    (DROP / "folder").symlink_to(Path("outside").resolve())
    os.mkfifo(DROP / "pipe.md")
    taken, skipped = walked("", recursive=True)
    assert taken == []
    assert [message.split()[2] for message in skipped.values()] == ["link,", "link,", "pipe,"]


def test_a_missing_folder_is_refused():
    with pytest.raises(InvalidRequest, match="There is no folder drop"):
        list_files(SourceFolder(path=DROP))


def test_moving_aside_never_overwrites():
    moved = [
        move_to_processed(write(DROP / "sub/a.md", text), SourceFolder(path=DROP)) for text in "xyz"
    ]
    assert {path.parent for path in moved} == {DROP / ".processed/sub"}
    assert {p.name: p.read_text() for p in moved} == {"a.md": "x", "a-2.md": "y", "a-3.md": "z"}
    assert walked("", recursive=True) == ([], {})


def test_a_move_that_fails_leaves_nothing_behind():
    with pytest.raises(InvalidRequest, match="could not be moved"):
        move_to_processed(DROP / "gone.md", SourceFolder(path=DROP))
    assert list((DROP / ".processed").iterdir()) == []
