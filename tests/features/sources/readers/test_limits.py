"""A file costs no more than its size warrants, or is refused with the limit."""

import re
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
from support import SQLITE, THIRTY, write, write_rows
from support.samples import docx, pdf, zipped

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import files
from brainconnect.features.importing.documents import File
from brainconnect.features.importing.markdown_inline import strip_markup
from brainconnect.features.importing.plan import WordIndex
from brainconnect.features.sources.readers import markup, word
from brainconnect.features.sources.readers import pdf as readers_pdf
from brainconnect.features.sources.readers.dispatch import read_file

# At these sizes a quadratic reader takes many minutes, and a linear one a moment.
MANY = 200_000


def added(name, content):
    return read_file(write(name, content), SourceSettings()).text


def imported(content):
    return [
        one.text for one in files.read_file(File(name="README.md", text=content), "", None).passages
    ]


def parts_of(document):
    with zipfile.ZipFile(write("plain.docx", document)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("opening", ["[", "![", "![[", "[[a|", "[a](", "![a](", "<!--"])
def test_markup_that_is_never_closed_is_text(opening):
    text = f"See {opening * MANY} here."
    assert imported(text) == [text]


def test_markup_after_an_open_comment_is_still_reduced():
    text = "<!-- gone <!-- too -->Use <!-- with [a](https://x.org/?b[]=1) and **care**."
    assert strip_markup(text) == "Use <!-- with a (https://x.org/?b[]=1) and care."


def test_a_long_heading_or_header_is_not_repeated_for_each_line_below():
    long = "word " * 2_000
    items = "".join(f"- Item {n} is here.\n" for n in range(500))
    rows = "".join(f"| Row {n} |\n" for n in range(500))
    for content in (f"# {long}\n\n{items}", f"| {long} |\n|---|\n{rows}"):
        passages = "".join(imported(content))
        assert long.strip() in passages and " 499 " in passages
        assert len(passages) < 20 * len(content)


def test_front_matter_whose_aliases_multiply_is_read_as_text():
    aliases = "".join(f"k{n}: *b\n" for n in range(200))
    content = f"---\na: &a [{'word, ' * 200}]\nb: &b [{'*a, ' * 200}]\n{aliases}---\n{THIRTY}"
    passages = "".join(imported(content))
    assert THIRTY in passages and len(passages) < 2 * len(content)


@pytest.mark.parametrize(
    ("filler", "kept"),
    [("{", "{" * MANY), ("<b", "<b" * MANY), ("\n", " ")],
    ids=["{", "<", "lines"],
)
def test_subtitles_with_a_long_run_of_one_character_are_read(filler, kept):
    cue = f"1\n00:00:01,000 --> 00:00:02,000\n{{\\an8}}One{filler * MANY}two"
    assert added("a.srt", cue) == f"[0:00:01] One{kept}two"


def test_numbered_lists_keep_their_start_and_their_nesting():
    html = "<ol start=9><li>One<ol><li>Inner</li></ol></li><li>Two<br>lines</li></ol>"
    assert added("a.html", html) == "9. One\n   1. Inner\n10. Two  \n    lines"


def test_a_word_file_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(InvalidRequest, match="unpacks to more than the limit of 30 MB"):
        added("a.docx", docx("a" * word.MOST_MARKUP_BYTES))


def test_the_pictures_of_a_word_file_do_not_count(monkeypatch):
    monkeypatch.setattr(word, "MOST_MARKUP_BYTES", 10_000)
    parts = parts_of(docx(THIRTY)) | {"word/media/image1.png": "x" * 20_000}
    assert added("a.docx", zipped(parts)) == THIRTY


def test_a_word_file_that_declares_entities_is_refused():
    parts = parts_of(docx("X"))
    body = parts["word/document.xml"].replace(">X<", ">&x;<")
    parts["word/document.xml"] = f'<!DOCTYPE d [<!ENTITY x "more">]>{body}'
    with pytest.raises(InvalidRequest, match="damaged"):
        added("a.docx", zipped(parts))


def test_too_many_tags_are_refused_before_they_are_parsed():
    many = "<p/>" * (markup.MOST_TAGS + 1)
    attributes = '<p a="" b=""/>' * (markup.MOST_TAGS // 2 + 1)
    word_files = [("a.docx", zipped({"word/document.xml": xml})) for xml in (many, attributes)]
    for name, content in (("a.html", many), *word_files):
        with pytest.raises(InvalidRequest, match="limit of 500,000 tags"):
            added(name, content)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit on memory")
def test_a_pdf_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(readers_pdf, "MOST_MEMORY_BYTES", 300_000_000)
    assert added("a.pdf", pdf(THIRTY)) == THIRTY
    packed = zlib.compress(b"BT /F 12 Tf (word) Tj ET " * 2_000_000, 1)
    stream = b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(packed), packed)
    bomb = re.sub(rb"(?s)<< /Length.*endstream", lambda _: stream, pdf(THIRTY))
    with pytest.raises(InvalidRequest, match="limits of 300 MB of memory"):
        added("b.pdf", bomb)


def test_a_rewording_is_found_among_many_passages_without_comparing_them_all():
    passages = {n: f"Service s{n} now listens on port {n + 1}.".split() for n in range(5_000)}
    found = WordIndex(passages).find_similar("Service s4321 listens on port 80.".split())
    assert 4321 in found and len(found) <= 30


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a limit on file size")
@SQLITE
@pytest.mark.slow
def test_a_full_disk_in_mid_import_says_what_was_saved(cli):
    import resource

    def little_space():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    def stored():
        return len(cli.json("pending", "list", "--limit", "1000"))

    cli("init")
    rows = ({"text": " ".join(f"w{n}x{k}" for k in range(150))} for n in range(400))
    write_rows("facts.jsonl", rows)
    # Short transactions, so that some are committed before the disk is full on any machine.
    write("site/sitecustomize.py", "import brainconnect.features.importing.import_run as i\n"
          "i._TRANSACTION_SECONDS = 0.005\n")  # fmt: skip
    environment = {"PYTHONPATH": str(Path("site").absolute())}
    message = cli.refusal("import", "facts.jsonl", env=environment, preexec_fn=little_space)
    saved = stored()
    assert 0 < saved < 400
    assert f"Saved: {saved} of the 400 entries in facts.jsonl" in message
    assert "the rest was not saved" in message
    again = cli.json("import", "facts.jsonl")
    assert (again["unchanged"], again["added"]) == (saved, 400 - saved)
