"""Turning each kind of file into text."""

import os
import shutil
from pathlib import Path

import pytest
from support import SIXTY, THIRTY, require, write
from support.samples import docx, pdf, png, zipped

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.dispatch import read_file
from brainconnect.features.sources.readers.plain_text import UnsupportedFile

LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"


def read(name, content, **settings):
    return read_file(write(name, content), SourceSettings(**settings))


def test_markdown_comes_in_one_form_whatever_saved_it():
    material = read("NOTE.MD", "\ufeff# Cafe\u0301\r\n\r\nOne\rTwo\r\n")
    assert (material.text, material.title) == ("# Café\n\nOne\nTwo", "Café")
    assert (material.mime_type, material.original) == ("text/markdown", None)


@pytest.mark.parametrize("name", ["Makefile", "run.py", "notes.txt"])
def test_any_text_is_read_as_written(name):
    material = read(name, "  # comment\n\tx = a<b\n")
    assert (material.text, material.title) == ("  # comment\n\tx = a<b", None)


def test_an_embedded_image_is_dropped_and_its_description_kept():
    text = read("a.md", f"See ![the plan](data:image/png;base64,{'QUJD' * 999}==) here.").text
    assert text == "See ![the plan](embedded-image) here."


def test_a_short_page_keeps_its_content_and_loses_its_furniture():
    material = read(
        "a.html",
        "<title> Limits\n&amp; more</title><nav>Home</nav><script>track()</script><!-- hint -->"
        "<h1>API</h1><p>Set <a href='/x'>max_age</a>.<img src='data:image/png;base64,QUJD'>"
        "<ul><li>One<li>Two</ul><footer>Imprint</footer>",
    )
    assert material.text == "# API\n\nSet max_age.\n\n- One\n- Two"
    assert (material.title, material.original) == ("Limits & more", None)


@pytest.mark.parametrize("html", ["Hi", "<p>Hi</p>", "<nav>Hi</nav>", "<head><meta><p>Hi"])
def test_the_shortest_page_is_not_empty(html):
    assert read("a.html", html).text == "Hi"


def test_a_long_page_gives_its_article():
    lines = [f"Service {n} sets max_age_{n} and retries a failed call twice." for n in range(40)]
    article = "".join(f"<p>{line}</p>" for line in lines)
    html = f"<div class='sidebar'><a href='/'>Buy now</a></div><article>{article}</article>"
    assert read("a.html", html).text == "\n\n".join(lines)


def test_a_long_page_keeps_what_the_search_for_an_article_would_drop():
    prose = "".join(f"<p>Service {n} retries a failed call twice.</p>" for n in range(40))
    warning = "Never restart the primary while a backup runs, or the archive will be incomplete."
    html = f"<main>{prose}<div class='sidebar'><p>{warning}</p></div></main>"
    assert warning in read("a.html", html).text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.ttml",
            '<tt xmlns="http://www.w3.org/ns/ttml"><body><div>'
            f'<p begin="00:00:01.000" end="00:00:02.000">{THIRTY}</p></div></body></tt>',
        ),
        ("a.sami", f"<SAMI><BODY>\n<SYNC Start=1000><P>{THIRTY}</P></SYNC>\n</BODY></SAMI>"),
    ],
    ids=["ttml", "sami"],
)
def test_subtitles_in_markup_are_read(name, content):
    assert read(name, content).text == f"[0:00:01] {THIRTY}"


def test_code_in_a_long_page_stays_code():
    prose = "".join(f"<p>Service {n} retries a failed call twice.</p>" for n in range(40))
    code = "<p>Call <code>f_x</code> once.</p><pre><code>def f_x():\n    pass\n</code></pre>"
    text = read("a.html", f"<article>{code}{prose}</article>").text
    assert text.startswith("Call `f_x` once.\n\n```\ndef f_x():\n    pass\n```\n\nService 0")


def test_a_page_is_read_in_the_encoding_that_it_declares():
    assert read("a.htm", "<meta charset=koi8-r><p>Привет".encode("koi8-r")).text == "Привет"


def test_a_pdf_gives_its_pages_title_and_original():
    data = pdf(f"{THIRTY}\nThe ﬁle is naïve.", SIXTY, title="Limits")
    material = read("a.pdf", data)
    assert material.text == f"{THIRTY}\nThe file is naïve.\n\n{SIXTY}"
    assert (material.title, material.original, material.warning) == ("Limits", data, None)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("The configu-\nration is kept.", "The configuration is kept."),
        ("A read-only disk is read-\nonly here.", "A read-only disk is read-only here."),
        ("It is state-of-\nthe-art work.", "It is state-of-the-art work."),
        ("Ask Anne-\nMarie first.", "Ask Anne-Marie first."),
    ],
)
def test_a_word_split_over_two_lines_of_a_pdf_is_rejoined(page, text):
    assert read("a.pdf", pdf(page)).text == text


def test_pages_without_text_are_named():
    assert "1 of 3 pages had no text (2)" in read("a.pdf", pdf(THIRTY, "", SIXTY)).warning


def test_a_pdf_without_its_ending_is_recognised():
    assert read("2401.01234", pdf(THIRTY)).text == THIRTY


def test_a_word_file_becomes_markdown():
    data = docx("# Limits", "Set max_age < 5 & *go*.")
    material = read("a.docx", data)
    assert material.text == "# Limits\n\nSet max_age < 5 & *go*."
    assert (material.title, material.original) == ("Limits", data)


REFUSED = [
    ("a.md", b"", "empty"),
    ("a.txt", "\ufeff \r\n", "empty"),
    ("a.txt", b"\x81\x8d", "save it as UTF-8"),
    ("a.txt", "One".encode("utf-16-le"), "UTF-16"),
    ("a.txt", pdf(THIRTY), r"ends in \.pdf"),
    ("a.html", "<script>draw()</script>", "no text"),
    ("a.html", "<font>word " * 2_000, "nested too deeply"),
    ("a.html", docx(THIRTY), "not HTML"),
    ("a.pdf", "<html>Log in</html>", "is not one"),
    ("a.pdf", pdf(THIRTY)[:60], "damaged"),
    ("a.pdf", pdf(THIRTY, trailer=LOCK), "encrypted"),
    ("a.pdf", pdf("", ""), "probably a scan"),
    ("a.docx", THIRTY, "is not one"),
    ("a.docx", docx(THIRTY)[:-40], "damaged"),
    ("a.docx", zipped({"a.txt": THIRTY}), "another kind of archive"),
    ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
    ("a.docx", docx(), "no text"),
    ("a.png", "other.png\n", "is not one"),
    ("a.srt", THIRTY, "no subtitles"),
    ("a.vtt", "WEBVTT\n", "no text"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[row[2] for row in REFUSED])
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(InvalidRequest, match=cause) as refusal:
        read(name, content)
    assert refusal.type is not UnsupportedFile


@pytest.mark.parametrize(
    ("name", "advice"), [("a.bin", "convert it"), ("a.mp3", "transcribe"), ("a.xlsx", "CSV")]
)
def test_a_file_that_no_reader_takes_is_an_unknown_type(name, advice):
    with pytest.raises(UnsupportedFile, match=advice):
        read(name, b"\0\1\2")


def test_a_file_over_the_limit_is_refused():
    os.truncate(write("a.txt", ""), limits.SOURCE_FILE_BYTES + 1)
    with pytest.raises(InvalidRequest, match="limit of 100 MB"):
        read_file(Path("a.txt"), SourceSettings())


@pytest.mark.parametrize(("name", "cause"), [("gone.md", "no such file"), ("home", "a folder")])
def test_what_is_no_file_is_refused(name, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_file(Path(name), SourceSettings())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_refused_without_waiting_for_a_writer():
    os.mkfifo("a.txt")
    with pytest.raises(InvalidRequest, match="a pipe"):
        read_file(Path("a.txt"), SourceSettings())


@pytest.fixture
def tesseract():
    require(shutil.which("tesseract"), "Install Tesseract: apt install tesseract-ocr")


def test_tesseract_reads_an_image_whichever_image_ending_it_has(tesseract):
    data = png("The server restarts every Monday.")
    material = read("a.jpg", data)
    assert material.text == "The server restarts every Monday."
    assert (material.mime_type, material.original) == ("image/png", data)


def test_a_blank_or_damaged_image_is_refused(tesseract):
    with pytest.raises(InvalidRequest, match="No text was found"):
        read("a.png", png(""))
    with pytest.raises(InvalidRequest, match="damaged"):
        read("a.png", png(THIRTY)[:200])


def test_without_tesseract_an_image_says_what_is_missing(monkeypatch, tmp_path):
    data = png(THIRTY)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnsupportedFile, match="apt install tesseract-ocr"):
        read("a.png", data)
    with pytest.raises(UnsupportedFile, match="ocr = true"):
        read("a.png", data, ocr=False)
    with pytest.raises(InvalidRequest, match="correct tesseract_cmd"):
        read("a.png", data, tesseract_cmd="missing")
