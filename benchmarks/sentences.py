"""Short sentences that people wrote: in documents, comments, docstrings and commit messages."""

import random
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

_DOCUMENTS = (".md", ".mdx", ".rst")
_CODE = (".py", ".ts", ".tsx", ".js", ".go", ".tf", ".sh", ".h")
_COMMENTS = re.compile(r'"""(.*?)"""|/\*(.*?)\*/|((?:^[ \t]*(?:#|//) [^\n]*\n)+)', re.S | re.M)
_LINE_START = re.compile(r"^[ \t]*(?:[#*>-]+|//)?[ \t]*", re.M)
_SENTENCE_END = re.compile(r"\n\n|(?<=[.!?])\s+")
_PROSE = re.compile(r"[A-Za-z][\w ,.'`():/\"?!-]+", re.ASCII)
_WORD_COUNTS = range(4, 21)


def read_sentences(folders: Sequence[Path]) -> list[str]:
    """Return the folders' distinct sentences of 4 to 20 words, in a fixed random order."""
    by_letters = {}
    for folder in folders:
        for text in _read_prose(folder):
            for sentence in _SENTENCE_END.split(_LINE_START.sub("", text)):
                words = sentence.split()
                line = " ".join(words)
                if len(words) in _WORD_COUNTS and len(line) < 140 and _PROSE.fullmatch(line):
                    # "Merge pull request 12" and "Merge pull request 13" count as one.
                    by_letters.setdefault(re.sub("[^a-z]", "", line.lower()), line)
    sentences = list(by_letters.values())
    random.Random(0).shuffle(sentences)
    return sentences


def _read_prose(folder: Path) -> Iterator[str]:
    if (folder / ".git").exists():
        log = ["git", "-C", folder, "log", "--no-merges", "--format=%B"]
        yield subprocess.check_output(log, encoding="utf-8", errors="replace")
    for path in sorted(folder.rglob("*")):
        if path.suffix in _DOCUMENTS + _CODE and path.is_file():
            text = path.read_text(encoding="utf-8", errors="replace")
            if path.suffix in _DOCUMENTS:
                yield text
            else:
                yield from map("".join, _COMMENTS.findall(text))
