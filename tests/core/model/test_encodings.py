"""Files as Windows saves them are read by every reader, and UTF-8 is never taken for another."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import HERE_AND_REMOTE, SQLITE, write
from support.session_logs import stored_episodes, user_turn

from brainconnect import Brain
from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.system.files import NotText, decode_text
from brainconnect.features.sources.readers.bookmarks import read_bookmarks
from brainconnect.features.sources.readers.dispatch import read_file

SAID = "Zoë’s café in Zürich charges 3 € for a “crème brûlée”."
NAMES = {"cp1252": "Windows-1252", "utf-16": "UTF-16", "utf-32": "UTF-32"}
WINDOWS = pytest.mark.parametrize("codec", ["cp1252", "utf-16"])


@pytest.mark.parametrize("codec", NAMES)
@pytest.mark.parametrize(
    "text",
    [
        SAID,
        "café",
        "text\n€5",
        "text\n“é” – ü €",
        "Größe: 5 µm ± 2 °C",
        "Perché è già lunedì?",
        "A reunião é às três, não às dez.",
        "¿Cuándo es la reunión, señor Muñoz?",
        "Søren bor på Ærø, Åsa i Växjö.",
        "Päätös tehtiin äänestämällä.",
        "plain " * 5_000 + "naïve",
    ],
    ids=range(11),
)
def test_short_western_text_is_read_letter_for_letter(text, codec):
    assert decode_text(text.encode(codec)) == (text, NAMES[codec])


@given(st.text().filter(lambda text: not text.startswith("\ufeff")), st.booleans())
@example("Ã© is how é looks when it is misread; charset=windows-1252", False)
@example("+/v8 ½¼¾ ░▒▓ \x1b[0m", False)
@example("", True)
def test_valid_utf8_is_always_read_as_that(text, has_mark):
    decoded = decode_text(text.encode("utf-8-sig" if has_mark else "utf-8"))
    assert (decoded.text, decoded.note) == (text, None)


@pytest.mark.parametrize(
    "data",
    [random.Random(1).randbytes(2_000), "Резервные копии хранятся месяц.".encode("cp1251")],
    ids=["binary", "cyrillic"],
)
def test_other_bytes_are_refused_and_not_garbled(data):
    with pytest.raises(NotText, match="save it as UTF-8"):
        decode_text(data)


@WINDOWS
@HERE_AND_REMOTE
def test_import_reads_each_format_and_names_the_encoding(brain, codec):
    write("in/a.csv", f"text;tags\r\nA: {SAID};thé\r\n".encode(codec))
    write("in/b.jsonl", f'{{"text": "B: {SAID}"}}\r\n'.encode(codec))
    write("in/c.md", f"# C\r\n\r\n{SAID}\r\n".encode(codec))
    write("in/d.md", f"# D\n\n{SAID}\n")
    report = brain.import_path("in")
    assert [one.text for one in brain.pending()] == [f"{name}: {SAID}" for name in "ABCD"]
    assert [(one.file, NAMES[codec] in one.message) for one in report.notes] == [
        (name, True) for name in ("in/a.csv", "in/b.jsonl", "in/c.md")
    ]


@SQLITE
def test_a_product_is_recognised_in_utf16(brain):
    write("bundle/index.md", "---\r\nokf_version: '0.2'\r\n---\r\n".encode("utf-16"))
    write("bundle/a.md", f"---\r\ntype: fact\r\nstatus: draft\r\n---\r\n{SAID}".encode("utf-16"))
    report = brain.import_path("bundle", promote=True)
    assert (report.added, report.promoted, report.took[0].product) == (1, 0, "OKF")


@SQLITE
def test_an_export_that_powershell_redirected_comes_back(brain, cli, tmp_path):
    brain.promote(brain.capture(SAID).candidate_id)
    write("memory.jsonl", cli("export").replace("\n", "\r\n").encode("utf-16"))
    with Brain(tmp_path / "other") as other:
        report = other.import_path("memory.jsonl", promote=True)
        assert [claim.text for claim in other.claims()] == [SAID]
    assert "UTF-16" in report.notes[0].message


@WINDOWS
@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.txt", SAID, SAID),
        ("NOTES", SAID, SAID),
        ("a.html", f"<p>{SAID}</p>", SAID),
        ("a.srt", f"1\r\n00:00:01,000 --> 00:00:02,000\r\n{SAID}\r\n", f"[0:00:01] {SAID}"),
    ],
    ids=["text", "unlabelled", "html", "subtitles"],
)
def test_a_source_is_read_and_its_encoding_named(name, content, text, codec):
    material = read_file(write(name, content.encode(codec)), SourceSettings())
    assert material.text == text
    assert NAMES[codec] in material.warning


@WINDOWS
def test_bookmarks_are_read(codec):
    folder = {"name": "Café", "children": [{"name": SAID, "url": "https://example.org/"}]}
    content = json.dumps({"roots": {"other": folder}}, ensure_ascii=False)
    [mark] = read_bookmarks(write("Bookmarks", content.encode(codec)), "café")
    assert mark.title == SAID


@SQLITE
def test_a_log_in_utf16_is_read(brain):
    line = json.dumps(user_turn(SAID), ensure_ascii=False) + "\r\n"
    read = brain.ingest_sessions(write("log.jsonl", line.encode("utf-16")))
    assert stored_episodes() == [f"User: {SAID}"]
    assert "UTF-16" in read.warnings[0]


@WINDOWS
@SQLITE
def test_standard_input_is_read_like_a_file(brain, cli, codec):
    with Path(write("note.txt", SAID.encode(codec))).open("rb") as note:
        result = cli.run("capture", "-", input=None, stdin=note)
    assert NAMES[codec] in result.stderr
    assert [one.text for one in brain.pending()] == [SAID]


def test_utf8_with_a_stray_byte_is_refused_and_not_garbled():
    with pytest.raises(NotText, match="UTF-8 with some bytes"):
        decode_text("The café in Zürich. ".encode() + b"It\x92s open late.")
    assert decode_text("„Spaß“ muss sein.".encode("cp1252")).text == "„Spaß“ muss sein."
