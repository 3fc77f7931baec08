"""Finds the commits of the caller's checkout that answer a question.

What the caller typed reaches git only as the value of a `--name=value` option, or after `--`. The
repository's own settings cannot make git run a program, and its messages pass the safety scan.
"""

import os
import posixpath
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model import limits, times
from brainconnect.core.model.display import to_one_line
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search.terms import index_terms, query_words, stem
from brainconnect.core.store.index import SearchWord
from brainconnect.core.system.git import GitTimeout, offline_environment, run_git
from brainconnect.features.code.anchors.typed_paths import find_path_from_root
from brainconnect.features.history.conversations import make_excerpt
from brainconnect.features.history.error_lines import list_telling_words, mentions_error
from brainconnect.features.history.question import Question
from brainconnect.features.history.records import HistoryItem

# How many of the newest commits in the range have their messages searched.
_SEARCHED_COMMITS = 10_000
# How many have their changes searched, for a name that no file has any more.
_DIFFED_COMMITS = 200
# For all that one question asks of git.
_SECONDS = 5.0
_MOST_FILES = 5
_MOST_DEFINITIONS = 3
_CANDIDATES_PER_ITEM = 4
_SUBJECT_CHARACTERS = 110
_BODY_CHARACTERS = 160
_SETTINGS = ("core.fsmonitor=false", "log.follow=false", "grep.column=false")
_LOG = (
    *"log --no-merges --no-patch --no-show-signature --no-ext-diff --no-textconv".split(),
    *"--no-notes --no-color --encoding=UTF-8 --format=%x00%h%x00%ct%x00%an%x00%s%x00%b".split(),
)
_TRAILER = re.compile(r"(?im)^(?:[\w-]{1,30}-(?:by|id)|github-issue): .*")
_DEFINING_WORDS = r"\b(?:def|class|function|func|fn|interface|type|struct|enum|const|public)\b"


class _Commit(NamedTuple):
    hash: str
    seconds: int
    author: str
    subject: str
    body: str


class CommitSearch:
    """Answers one question from one checkout, and notes the `files` that it turns out to name."""

    def __init__(self, root: Path, folder: Path, question: Question) -> None:
        self._root = root
        self._folder = folder
        self._question = question
        self._deadline = time.monotonic() + _SECONDS
        self._range = [
            f"{option}={max(0, int(datetime.fromisoformat(moment).timestamp()))}"
            for option, moment in zip(("--max-age", "--min-age"), question.range, strict=True)
            if moment
        ]
        names = (*question.paths, *question.symbols)
        self._other_words = " ".join(word for word in question.words if word not in names)
        self.files: list[str] = []
        self.warnings: list[str] = []

    def find(self, limit: int) -> list[HistoryItem]:
        """Return the commits that match best, or the newest if the question has no words."""
        commits: dict[str, _Commit] = {}
        try:
            for commit in self._search(limit * _CANDIDATES_PER_ITEM):
                commits.setdefault(commit.hash, commit)
        except GitTimeout:
            self.warnings.append(
                f"Git took over {_SECONDS:g} seconds, so commits may be missing; give a start."
            )
        items: list[HistoryItem] = []
        for commit in self._rank(list(commits.values())):
            if len(items) == limit:
                break
            if item := self._describe(commit):
                items.append(item)
        return items

    def _search(self, most: int) -> Iterator[_Commit]:
        question = self._question
        if question.errors:
            for error in question.errors:
                for commit in self._search_messages(list_telling_words(error), most):
                    if mentions_error(f"{commit.subject}\n{commit.body}", error):
                        yield commit
            return
        if not question.words:
            yield from self._log(most)
            return
        named = {path: self._resolve_path(path) for path in question.paths}
        paths = [path for found in named.values() for path in found]
        self.files += paths
        symbols = [symbol for symbol in question.symbols if not named.get(symbol)]
        has_definition = False
        for symbol in symbols:
            users = self._find_users(symbol, paths)
            definitions = self._locate_definitions(symbol, users)
            for path, lines in definitions:
                has_definition = True
                self.files.append(path)
                yield from self._log(most, f"-L{lines}:{path}")
            if not definitions and not paths:
                # It is defined in a language that is not parsed, or no longer.
                depth = [] if users else self._limit_depth(_DIFFED_COMMITS)
                name = _last_name(symbol)
                yield from self._log(most, f"-S{name}", *depth, paths=users[:_MOST_FILES])
        if has_definition:
            return
        if paths:
            follow = ["--follow"] if len(paths) == 1 and (self._root / paths[0]).is_file() else []
            yield from self._log(most, *follow, paths=paths)
        else:
            yield from self._search_messages(question.words, most)

    def _search_messages(self, words: Sequence[str], most: int) -> list[_Commit]:
        """Return the commits whose messages have every word, in any of its forms."""
        # A stem is not always the start of its word: "retry" and "retries" have "retri".
        starts = (
            stem(word).removesuffix("i") if word.isalpha() and word.isascii() else word
            for word in words
        )
        patterns = [f"--grep={start}" for start in starts]
        options = ["--fixed-strings", "--regexp-ignore-case", "--all-match", *patterns]
        depth = self._limit_depth(_SEARCHED_COMMITS)
        wanted = query_words(" ".join(words))
        commits = self._log(most, *options, *depth)
        if depth and len(commits) < most // _CANDIDATES_PER_ITEM:
            self.warnings.append(
                f"Only the newest {_SEARCHED_COMMITS:,} commits were searched; give an end for "
                "older ones."
            )
        if self._question.errors:
            return commits
        return [commit for commit in commits if _count_words(commit, wanted) == len(wanted)]

    def _find_users(self, symbol: str, paths: list[str]) -> list[str]:
        """Return the files that have a symbol's name, first those that seem to define it."""
        name = _last_name(symbol)
        options = ("-I", "-z", "--no-color", "--no-line-number", "--word-regexp", "--fixed-strings")
        defines = re.compile(rf"{_DEFINING_WORDS}[^=]{{0,80}}\b{name}\b|^{name}\b")
        is_definer: dict[str, bool] = {}
        for line in self._git("grep", *options, "-e", name, "--", *paths).split("\n"):
            path, _, code = line.partition("\0")
            if code and not is_definer.get(path):
                is_definer[path] = bool(defines.search(code[:200]))
        return sorted(is_definer, key=lambda path: not is_definer[path])

    def _locate_definitions(self, symbol: str, paths: list[str]) -> list[tuple[str, str]]:
        """Return each file that defines a symbol at HEAD, with its lines for `git log -L`."""
        # Slow to load: tree-sitter.
        from brainconnect.features.code.parsing.languages import detect_language
        from brainconnect.features.code.parsing.outline import build_outline

        ending = "." + symbol.replace("::", ".")
        found = []
        for path in list(filter(detect_language, paths))[:_MOST_FILES]:
            content = os.fsencode(self._git("cat-file", "blob", f"HEAD:{path}"))
            if len(content) > limits.CODE_FILE_BYTES:
                continue
            # A name may be qualified by its module, as in `cart.total`.
            module = posixpath.splitext(path)[0].replace("/", ".")
            for defined in build_outline(path, content, "").symbols:
                if f".{module}.{defined.name}".endswith(ending):
                    found.append((path, f"{defined.line},{defined.end_line}"))
        return found[:_MOST_DEFINITIONS]

    def _resolve_path(self, typed: str) -> list[str]:
        """Return what a typed path names, from the root: a file, a folder, or files that end so."""
        typed = typed.replace("\\", "/")
        from_root = find_path_from_root(self._root, self._folder, typed)
        if from_root is None:
            return []
        if os.path.lexists(self._root / from_root):
            return [from_root]
        tracked = self._git("ls-files", "-z").split("\0")
        if files := [path for path in tracked if f"/{path}".endswith(f"/{typed}")]:
            return files[:_MOST_FILES]
        # It may have been deleted.
        was_there = self._log(1, *self._limit_depth(_SEARCHED_COMMITS), paths=[from_root])
        return [from_root] if was_there else []

    def _limit_depth(self, count: int) -> list[str]:
        """Return the option that stops git after so many commits of the range, if it has more."""
        oldest = self._git(
            "rev-list",
            "--timestamp",
            f"--skip={count}",
            "--max-count=1",
            *self._range,
            "HEAD",
            "--",
        )
        return [f"--max-age={oldest.split()[0]}"] if oldest else []

    def _rank(self, commits: list[_Commit]) -> list[_Commit]:
        """Put first those that have the question's other words, and otherwise the newest."""
        wanted = query_words(self._other_words)
        return sorted(commits, key=lambda commit: (-_count_words(commit, wanted), -commit.seconds))

    def _describe(self, commit: _Commit) -> HistoryItem | None:
        """Return a commit with its secrets masked, or None if the scan withholds it."""
        screen = Screen("memory_recall")
        subject, _, body = screen.text(f"{commit.subject}\n{commit.body}").partition("\n")
        author = screen.field(commit.author)
        if screen.is_unsafe:
            self.warnings.append(f"The commit {commit.hash} was withheld by the safety scan.")
            return None
        # A list of what happened has no room for reasons.
        reason = _TRAILER.sub("", body) if self._question.text else ""
        query = " ".join(self._question.errors) or self._other_words
        return HistoryItem(
            kind="commit",
            id=commit.hash,
            at=times.to_timestamp(datetime.fromtimestamp(commit.seconds, UTC)),
            text=to_one_line(subject, _SUBJECT_CHARACTERS),
            by=to_one_line(author, 40),
            match=make_excerpt(reason, query, _BODY_CHARACTERS),
        )

    def _log(self, most: int, *options: str, paths: Sequence[str] = ()) -> list[_Commit]:
        output = self._git(
            *_LOG, f"--max-count={most}", *self._range, *options, "HEAD", "--", *paths
        )
        fields = os.fsencode(output).decode(errors="replace").split("\0")[1:]
        rows = (fields[start : start + 5] for start in range(0, len(fields), 5))
        # A commit's time can be anything, and one of more digits is past the year 2286.
        return [
            _Commit(name, int(seconds), author, subject, body[:20_000])
            for name, seconds, author, subject, body in rows
            if re.fullmatch(r"\d{1,10}", seconds)
        ]

    def _git(self, *arguments: str) -> str:
        """Return what git prints. That is nothing in a repository with no commit."""
        result = run_git(
            self._root,
            "--literal-pathspecs",
            *arguments,
            environment=offline_environment() | {"LC_ALL": "C"},
            settings=_SETTINGS,
            timeout=max(0.0, self._deadline - time.monotonic()),
        )
        if arguments[0] == "log" and result.returncode and b"'HEAD'" not in result.stderr:
            self.warnings.append("Git could not read some commits; see what `git log -p` reports.")
        return os.fsdecode(result.stdout)


def _last_name(symbol: str) -> str:
    return re.split(r"\.|::", symbol)[-1]


def _count_words(commit: _Commit, wanted: Sequence[SearchWord]) -> int:
    terms = set(index_terms(f"{commit.subject}\n{commit.body}")) if wanted else set()
    return sum(word.is_among(terms) for word in wanted)
