"""The manual is current: its examples run or parse, and its links lead somewhere."""

import os
import re
import runpy
import sys
import tomllib
from pathlib import Path

import click
import pytest
from support import ROOT, SQLITE, THIRTY, write
from support.manual import Block, commands_in, matches_output, read_page, run_blocks, run_in_shell

from brainconnect.cli import main
from brainconnect.cli.librarian import librarian
from brainconnect.core import config

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
# Its examples need the feature that it adds, so test_new_feature.py runs them.
CONTRIBUTING = DOCS / "contributing.md"
# `make test-frameworks` runs its examples.
FRAMEWORKS = DOCS / "frameworks.md"
PROGRAMS = {"brainconnect": main.brainconnect, "brainconnect-librarian": librarian}

# Every `console` block runs. So do the `sh` blocks under these headings, in the page's order.
RUNNABLE = {
    "README.md": "import-notes learn-a-repository back-up-and-restore",
}


READ = {path: read_page(path) for path in PAGES}


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def blocks_in(language):
    return [
        pytest.param(block.text, id=f"{path.name}#{block.anchor}")
        for path, page in READ.items()
        for block in page.blocks
        if block.language == language and not block.file and path != FRAMEWORKS
    ]


def test_the_reference_is_current():
    generated = runpy.run_path(DOCS / "generate.py")["reference"]()
    assert (DOCS / "reference.md").read_text("utf-8") == generated, "run `make generate`"


def broken_links(path):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = (path.parent / name).resolve() if name else path
        return target.exists() and (
            not anchor or anchor in (READ.get(target) or read_page(target)).anchors
        )

    return [
        link for link in read_page(path).links if "://" not in link and not leads_somewhere(link)
    ]


def test_links_and_their_anchors_lead_somewhere():
    assert [(name_of(path), link) for path in PAGES for link in broken_links(path)] == []


def test_a_broken_link_or_anchor_is_noticed():
    text = "# A `b`: c\n\n[1](#a-b-c) [2](#d) [3](page.md#a-b-c) [4](page.md#e) ![5](gone.png)"
    assert broken_links(write("page.md", text).resolve()) == ["#d", "page.md#e", "gone.png"]


def test_the_contents_list_every_page():
    listed = {link.partition("#")[0] for link in READ[DOCS / "README.md"].links}
    assert {path.name for path in PAGES} - listed == {"README.md"}


@pytest.mark.parametrize("example", blocks_in("python"))
def test_a_python_example_runs(example, capsys):
    exec(example, {})
    assert THIRTY in capsys.readouterr().out


def unknown_keys(example, home):
    write(home / "config.toml", example)
    return list(config.load(home, None).unknown_keys)


@pytest.mark.parametrize("example", blocks_in("toml"))
def test_a_settings_example_has_no_unknown_key(example, home):
    assert tomllib.loads(example)
    assert unknown_keys(example, home) == []


def test_an_unknown_key_is_noticed(home):
    [unknown] = unknown_keys("[hooks]\ncapture = true\ncaptures = true", home)
    assert "captures" in unknown


def mistake_in(words, *, is_whole=True):
    """What Click says against a command line. Prose may leave arguments out, or use stand-ins."""
    command, (name, *words) = PROGRAMS[words[0]], words
    if "--help" in words:
        words, is_whole = [word for word in words if word != "--help"], False
    try:
        while isinstance(command, click.Group) and words:
            context = click.Context(command)
            words = command.make_parser(context).parse_args(words)[1]
            if words:
                name, command, words = command.resolve_command(context, words)
        if is_whole:
            for file in filter(re.compile(r"[\w-]+\.[a-z]+").fullmatch, words):
                Path(file).touch()
            command.make_context(name, words).close()
        else:
            command.make_parser(click.Context(command)).parse_args(words)
    except click.UsageError as error:
        if is_whole or not isinstance(error, click.BadOptionUsage | click.BadArgumentUsage):
            return error.format_message()
    return None


def test_every_command_in_a_code_block_parses():
    commands = [
        (name_of(path), words)
        for path, page in READ.items()
        if path != CONTRIBUTING
        for block in page.blocks
        for words in commands_in(block.text)
    ]
    assert len(commands) > 100
    assert [(*one, why) for one in commands if (why := mistake_in(one[1]))] == []


def test_every_command_and_flag_that_prose_names_exists():
    ours = set(main.brainconnect.list_commands(click.Context(main.brainconnect)))
    spans = [(name_of(path), span.split()) for path, page in READ.items() for span in page.spans]
    commands = [(name, words) for name, words in spans if words[0] in PROGRAMS] + [
        (name, ["brainconnect", *words])
        for name, words in spans
        # Those pages also name the other products' commands.
        if words[0] in ours and words[1:] and not re.search("switching|reference", name)
    ]
    assert len(commands) > 50  # Guards against a search that finds nothing.
    assert [(*one, why) for one in commands if (why := mistake_in(one[1], is_whole=False))] == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("brainconnect remember this", "No such command"),
        ("$ brainconnect --home here lane begin login", "No such command"),
        ("true && A=b brainconnect recall ship --newest  # a comment", "No such option"),
        ("echo | /opt/bin/brainconnect-librarian extract", "Missing option"),
        ("- run: brainconnect rescope 7 > log", "Missing argument"),
        ('brainconnect undo "7\n8" \\\n  9', "extra argument"),
        ("brainconnect setup emacs", "is not one of"),
    ],
)
def test_a_stale_command_is_noticed(line, complaint):
    [words] = commands_in(line)
    assert complaint in mistake_in(words)
    assert bool(mistake_in(words, is_whole=False)) == complaint.startswith("No such")


def runnable(path):
    anchors = RUNNABLE.get(name_of(path), "").split()
    assert set(anchors) <= {block.anchor for block in READ[path].blocks}
    return [
        block
        for block in READ[path].blocks
        if block.language == "console"
        or block.file
        or (block.language == "sh" and block.anchor in anchors)
    ]


@pytest.fixture
def shop(database, home, monkeypatch):
    """A repository with what the examples name, and a shell that has the command."""
    if sys.platform == "win32":
        pytest.skip("The examples are for a POSIX shell.")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # The benchmarks are not installed.
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.delenv("BRAINCONNECT_HOME")
    Path.home().mkdir()
    (Path.home() / ".brainconnect").symlink_to(home)
    write("shop/docs/adr/0001.md", "# Photos\n\nUploaded images go to object storage.\n")
    write("shop/plan.md", "Reproduce the loop first.\n")
    write("shop/src/client.py", 'def send(request, timeout=30):\n    """Retry a request."""\n')
    start = "cd shop && git init -q && git remote add origin git@example.com:acme/shop.git"
    assert run_in_shell(start, monkeypatch) == (0, "")


@SQLITE
@pytest.mark.parametrize(
    "path", [path for path in PAGES if runnable(path) and path != CONTRIBUTING], ids=name_of
)
@pytest.mark.slow
def test_a_pages_examples_run_and_print_what_it_shows(path, shop, with_model, monkeypatch):
    run_blocks(runnable(path), monkeypatch)


@SQLITE
@pytest.mark.parametrize(
    "example",
    [
        "$ brainconnect promote 1\n",
        "$ false | cat\n",
        "$ true    # exits with 1\n",
        "$ brainconnect review\nOne waits.\n",
    ],
)
def test_an_example_that_fails_or_prints_something_else_is_noticed(example, shop, monkeypatch):
    with pytest.raises(AssertionError, match=re.escape(example[2:].splitlines()[0])):
        run_blocks([Block("", "console", example)], monkeypatch)


@SQLITE
def test_an_example_can_show_a_file_continue_a_line_and_fail_on_purpose(shop, monkeypatch):
    text = (
        "```text note.txt\nSaved.\n```\n"
        "```console\n$ cat \\\n    note.txt\nSaved.\n$ false    # exits with 1\n```\n"
    )
    run_blocks(read_page(write("page.md", text)).blocks, monkeypatch)
    assert Path("note.txt").read_text("utf-8") == "Saved.\n"


def test_only_an_ellipsis_stands_for_other_output():
    assert matches_output("a …\n…\nd\n", "a 1\nb\nc\nd\n")
    assert not matches_output("a …\nd\n", "a 1\nb\nd\n")
    assert not matches_output("…\nb\n", "a\nb\nwarning\n")
