"""The manual is current: its examples run or parse, and its links lead somewhere."""

import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import tomllib
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import click
import pytest
from markdown_it import MarkdownIt
from support import COMMAND, ROOT, SQLITE, THIRTY, Cli, write

from brainconnect.cli import main
from brainconnect.cli.librarian import librarian
from brainconnect.core import config

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
PROGRAMS = {"brainconnect": main.brainconnect, "brainconnect-librarian": librarian}

# Every `console` block runs. So do the `sh` blocks under these headings, in the page's order.
RUNNABLE = {
    "README.md": "import-notes learn-a-repository back-up-and-restore",
}


class Block(NamedTuple):
    anchor: str
    language: str
    text: str
    # A block that opens with "```yaml lens.yml" is saved as lens.yml for the commands after it.
    file: str = ""


class Page(NamedTuple):
    anchors: list[str]
    blocks: list[Block]
    links: list[str]
    spans: list[str]


def read(path):
    page = Page([], [], [], [])
    tokens = MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            language, _, file = token.info.partition(" ")
            page.blocks.append(Block("".join(page.anchors[-1:]), language, token.content, file))
        if before and before.type == "heading_open":
            page.anchors.append(re.sub(r"[^\w -]", "", token.content.lower()).replace(" ", "-"))
        for part in token.children or ():
            if part.type == "code_inline":
                page.spans.append(part.content)
            elif target := part.attrs.get("href") or part.attrs.get("src"):
                page.links.append(target)
    return page


READ = {path: read(path) for path in PAGES}


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def blocks_in(language):
    return [
        pytest.param(block.text, id=f"{path.name}#{block.anchor}")
        for path, page in READ.items()
        for block in page.blocks
        if block.language == language
    ]


def test_the_reference_is_current():
    generated = runpy.run_path(DOCS / "generate.py")["reference"]()
    assert (DOCS / "reference.md").read_text("utf-8") == generated, "run `make generate`"


def broken_links(path):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = (path.parent / name).resolve() if name else path
        return target.exists() and (
            not anchor or anchor in (READ.get(target) or read(target)).anchors
        )

    return [link for link in read(path).links if "://" not in link and not leads_somewhere(link)]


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


# At the start of a line, after a prompt or an operator, in a workflow's step, or by its path.
_RUN = re.compile(
    r"(?:^ *|\$ |[|&;] |\$\(|run: |/bin/)(?:[A-Z_]+=\S+ )*(?=brainconnect(?:-librarian)? )",
    re.MULTILINE,
)
_OPERATORS = "|&;<>()\n"


def commands_in(text):
    """The words of each run of our programs, up to an operator or a comment."""
    for found in _RUN.finditer(text := text.replace("\\\n", "")):
        rest = text[found.end() :]
        rest = rest.partition(")")[0] if found[0] == "$(" else rest
        words = shlex.shlex(rest, None, True, _OPERATORS)
        words.whitespace, words.commenters, words.whitespace_split = " ", "", True
        yield list(takewhile(lambda word: word != "#" and word.strip(_OPERATORS), words))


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


def shows(shown, printed):
    """Whether a page's output is what was printed. `…` stands for any text, or for any lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in shown.splitlines()
    )
    return not shown or bool(re.fullmatch(pattern, printed))


def at_terminal(arguments, keys):
    pexpect = pytest.importorskip("pexpect")
    # A test run that was started in the background would pass on its deafness to Ctrl-C.
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    terminal = pexpect.spawn(
        COMMAND[0], [*COMMAND[1:], *arguments], encoding="utf-8", timeout=120, preexec_fn=hear
    )
    printed = ""
    for key in keys:
        terminal.expect_exact(["[q]uit", "any key to finish", "Ctrl-C stops"])
        printed += terminal.before + terminal.after
        terminal.send(key.replace("Ctrl-C", "\x03"))
    printed += terminal.read()
    terminal.close()
    return terminal.exitstatus, click.unstyle(printed).replace("\r\n", "\n")


def in_shell(line, monkeypatch):
    """Runs a line in bash, and keeps its working directory and our variables for the next."""
    report = 'printf "\\0%s\\0%s" "$PWD" "$BRAINCONNECT_HOME"'
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"{line}\nstatus=$?; {report}; exit $status"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    printed, folder, home = done.stdout.split("\0")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("BRAINCONNECT_HOME", home)
    return done.returncode, printed + done.stderr


def run(line, monkeypatch):
    program, *arguments = words = shlex.split(line, comments=True)
    if keys := re.search(r"# .*press (.*)", line):
        return at_terminal(arguments, keys[1].split(", then "))
    if program != "brainconnect" or list(commands_in(line)) != [words] or re.search("[~$]", line):
        return in_shell(line, monkeypatch)
    done = Cli().run(*arguments)
    return done.returncode, done.stdout + done.stderr


def steps_in(block):
    """Each command, with the output that the page shows for it."""
    if block.language == "console":
        joined = block.text.replace("\\\n", "")
        return [step.split("\n", 1) for step in re.split(r"(?m)^\$ ", joined)[1:]]
    lines = re.findall(r"(?m)^\S.*(?:\n .*)*", block.text)
    return [(line, "") for line in lines if not line.startswith("uv tool install")]


def expected_status(line):
    """The exit status that a command's comment announces, as in `# exits with 1`, or else 0."""
    announced = re.search(r"# .*exits with (\d+)", line)
    return int(announced[1]) if announced else 0


def follow(blocks, monkeypatch):
    """Run the blocks in order, and check each command's exit status and output."""
    for block in blocks:
        if block.file:
            write(block.file, block.text)
            continue
        for line, shown in steps_in(block):
            status, printed = run(line, monkeypatch)
            assert status == expected_status(line), f"{line}\n{printed}"
            assert shows(shown, printed.replace(os.environ["HOME"], "~")), f"{line}\n{printed}"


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
    assert in_shell(start, monkeypatch) == (0, "")


@SQLITE
@pytest.mark.parametrize("path", [path for path in PAGES if runnable(path)], ids=name_of)
def test_a_pages_examples_run_and_print_what_it_shows(path, shop, with_model, monkeypatch):
    follow(runnable(path), monkeypatch)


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
        follow([Block("", "console", example)], monkeypatch)


@SQLITE
def test_an_example_can_show_a_file_continue_a_line_and_fail_on_purpose(shop, monkeypatch):
    text = (
        "```text note.txt\nSaved.\n```\n"
        "```console\n$ cat \\\n    note.txt\nSaved.\n$ false    # exits with 1\n```\n"
    )
    follow(read(write("page.md", text)).blocks, monkeypatch)
    assert Path("note.txt").read_text("utf-8") == "Saved.\n"


def test_only_an_ellipsis_stands_for_other_output():
    assert shows("a …\n…\nd\n", "a 1\nb\nc\nd\n")
    assert not shows("a …\nd\n", "a 1\nb\nd\n")
    assert not shows("…\nb\n", "a\nb\nwarning\n")
