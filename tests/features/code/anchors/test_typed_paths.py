"""The paths that people type to anchor a fact, or to recall by file."""

from pathlib import Path

import pytest
from support import DIRECTLY, SQLITE, store, write
from support.anchors import FACT, SEND

from brainconnect import InvalidRequest

pytestmark = pytest.mark.usefixtures("checkout")


@SQLITE
def test_paths_are_taken_as_people_type_them(brain, checkout, monkeypatch):
    monkeypatch.chdir("src")
    ways = [
        "client.py",
        "./client.py",
        "..\\src\\client.py",
        "src/client.py",
        checkout / "src/client.py",
    ]
    for n, path in enumerate(ways):
        assert brain.capture(f"Note {n}.", anchors=[f"{path}::send()", path]).anchors == (
            SEND,
            "src/client.py",
        )


@SQLITE
def test_what_cannot_be_anchored_is_refused_with_the_way_out(brain, checkout):
    write(".env", "A=1")
    write(".npmrc", "A=1")
    write("../outside.py", "A=1")
    write("logo.png", b"\0\1")
    Path("link.py").symlink_to("../outside.py")
    Path("env.py").symlink_to(".env")
    for typed, told in {
        "src/client.py::close": "Client.close, src/client.py::Pool.close",
        "src/client.py::sned": "the nearest are Client.send",
        "client.py": "The nearest: src/client.py",
        "src/client.py::": "lacks a part",
        "src": "is a folder",
        ".gitignore::a": "anchor to the whole",
        "logo.png": "is not text",
        ".env": "Git ignores",
        "env.py": "Git ignores",
        ".npmrc": "hidden and untracked",
        ".git/config": "not one of the repository's files",
        "../outside.py": "leads outside",
        "link.py": "leads outside",
    }.items():
        with pytest.raises(InvalidRequest, match=told):
            brain.capture(FACT, anchors=typed)
    assert brain.pending() == []


@DIRECTLY
@SQLITE
def test_recall_by_file_tells_a_wrong_path_from_a_file_of_which_nothing_is_known(brain):
    assert "The nearest: src/client.py" in brain.recall(file="client.py").warnings[-1]
    assert "is a folder" in brain.recall(file="src").warnings[-1]
    assert not any("client.py" in one for one in brain.recall(file="src/client.py").warnings)


def test_recall_by_file_gives_what_is_anchored_and_then_what_names_it(brain):
    named = [f"Keep {name} free of globals." for name in ("src/client.py::Client", "client.py")]
    for text in (*named, "Delete lib/client.py soon.", "The client.pyi is old.", "A py client."):
        store(brain, text, auto_anchor=False)
    store(brain, FACT, anchors=SEND)
    store(brain, "It is another team's.", anchors=SEND, scopes="repo:acme/web")
    brain.capture("It is unreviewed.", anchors=SEND)
    assert [item.text for item in brain.recall(file="./src/client.py").items] == [FACT, *named]
    assert brain.recall("free of globals", file="src/client.py", limit=1).items[0].text in named
