"""Reads the manual's pages, and runs their examples."""

import os
import re
import shlex
import subprocess
from itertools import takewhile
from typing import NamedTuple

import click
from markdown_it import MarkdownIt

from support import Cli, write
from support.terminal import spawn_command


class Block(NamedTuple):
    """A fenced block of code, with the anchor of the heading above it."""

    anchor: str
    language: str
    text: str
    # A block that opens with "```yaml lens.yml" is saved as lens.yml for the commands after it.
    file: str = ""


class Page(NamedTuple):
    """The parts of a page that the tests check."""

    anchors: list[str]
    blocks: list[Block]
    links: list[str]
    spans: list[str]


def read_page(path):
    """Parse a Markdown page."""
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


def matches_output(shown, printed):
    """Whether a page's output is what was printed. `…` stands for any text, or for any lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in shown.splitlines()
    )
    return not shown or bool(re.fullmatch(pattern, printed))


def run_with_keys(arguments, keys):
    """Run the command in a terminal, press a key at each prompt, and return status and output."""
    terminal = spawn_command(arguments)
    printed = ""
    for key in keys:
        terminal.expect_exact(["[q]uit", "any key to finish", "Ctrl-C stops", "[c]ancel?"])
        printed += terminal.before + terminal.after
        terminal.send(key.replace("Ctrl-C", "\x03"))
    printed += terminal.read()
    terminal.close()
    return terminal.exitstatus, click.unstyle(printed).replace("\r\n", "\n")


def run_in_shell(line, monkeypatch):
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


def run_line(line, monkeypatch):
    """Run one line of an example, and return its exit status and output."""
    program, *arguments = words = shlex.split(line, comments=True)
    if keys := re.search(r"# .*press (.*)", line):
        return run_with_keys(arguments, keys[1].split(", then "))
    if program != "brainconnect" or list(commands_in(line)) != [words] or re.search("[~$]", line):
        return run_in_shell(line, monkeypatch)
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


def run_blocks(blocks, monkeypatch):
    """Run the blocks in order, and check each command's exit status and output."""
    for block in blocks:
        if block.file:
            write(block.file, block.text)
            continue
        for line, shown in steps_in(block):
            status, printed = run_line(line, monkeypatch)
            assert status == expected_status(line), f"{line}\n{printed}"
            assert matches_output(shown, printed.replace(os.environ["HOME"], "~")), (
                f"{line}\n{printed}"
            )
