"""Makes the default anchors of a capture, for the files and symbols that its text names.

A capture waits for this, so the work is bounded, and a name that would take long to find is left
for the card to suggest. Only files that git tracks are read. `core.model.default_anchors` says
what such an anchor watches.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from brainconnect.core.model import default_anchors
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.search.terms import STOP_WORDS
from brainconnect.features.code.anchors import mentions
from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.code.anchors.file_version import FileVersion, match_ending
from brainconnect.features.code.parsing.languages import SOURCE_SUFFIXES, detect_language

_GIT_TIMEOUT_SECONDS = 0.5
_MAX_ANCHORS = 3
_MAX_BYTES_PARSED = 400_000
# In a repository with more source files, a symbol is looked for only where the text says.
_MAX_FILES_SEARCHED = 10_000
# A name that so many files seem to define is taken to be ambiguous, without parsing them.
_MAX_DEFINING_FILES = 6
# Longer lines are generated, and slow to match.
_MAX_LINE_LENGTH = 300
_MIN_PLAIN_WORD_LENGTH = 4
# A fact that only says where a secret is kept does not go stale with it.
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env[^/]*|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd)|id_(?:rsa|dsa|ecdsa|ed25519))$"
    r"|(?:^|/)\.?(?:secrets?|credentials?)(?:\.\w+)*$"
    r"|\.(?:env|pem|key|p12|pfx|jks|keystore|tfvars|tfstate)$",
    re.IGNORECASE,
)
# Lines that may define the name `{0}`. They only choose the files to parse.
_DECLARATION = (
    r"\b(?:class|interface|struct|enum|trait|record|mod|namespace|def|fn|func|function\*?|const"
    r"|let|var|static|mut)\s+{0}\b|\btype\s+{0}(?:\s*[=<\[]|\s+\w)"
    r"|^(?:impl\b|func\s*\().*\b{0}\b|exports\.{0}\b"
)
_PYTHON_ASSIGNMENT = r"^{0}\s*[=:].*[^,]$"
# A method or a field, but not a statement, a call or an item of a list.
_MEMBER = r"^(?!(?:return|await|new|throw|if|case)\b|{0}\(.*;$|.*,$)[\w\s<>,\[\]*?]*\b{0}\s*[(<=:;]"


def make_default_anchors(root: Path, repository: str, text: str) -> list[Anchor]:
    """Return anchors for the code that a text names beyond doubt. It raises nothing."""
    checkout = Checkout(root, repository, git_timeout=_GIT_TIMEOUT_SECONDS)
    text = text[: default_anchors.MOST_CHARACTERS_READ]
    anchors = []
    with suppress(InvalidRequest, OSError):
        for version, symbol in _NamedCode(checkout).find(text)[:_MAX_ANCHORS]:
            words = _choose_words(text, version, symbol)
            anchors.append(version.make_default_anchor(symbol, words))
    return anchors


class _NamedCode:
    """Finds what one text names among a checkout's tracked files."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._versions: dict[str, FileVersion | None] = {}
        self._parsed_paths: set[str] = set()
        self._bytes_parsed = 0

    def find(self, text: str) -> list[tuple[FileVersion, str]]:
        """Return each symbol with its file, or if there is none, each file with no symbol.

        A file that is named beside a symbol is mostly where that is, or what it reads.
        """
        paths, rest = mentions.split_off_paths(text, lambda: self._tracked_paths)
        files = [version for path in paths[:_MAX_ANCHORS] if (version := self._open(path))]
        names = mentions.find_code_names(rest, proper_nouns=False)
        # A file that the text mentions is the likeliest place.
        matches = {name: self._match(name, [file.path for file in files]) for name in names}
        elsewhere = [name for name in names if not matches[name] and _is_searchable(name)]
        for name, likely_paths in self._find_defining_files(elsewhere):
            matches[name] = self._match(name, likely_paths)
        symbols = [found[0] for found in matches.values() if len(found) == 1]
        return list(dict.fromkeys(symbols)) or [(file, "") for file in files]

    @cached_property
    def _tracked_paths(self) -> list[str]:
        return self._checkout.list_paths(untracked=False)

    def _count_source_files(self) -> int:
        return sum(path.endswith(SOURCE_SUFFIXES) for path in self._tracked_paths)

    def _find_defining_files(self, names: list[str]) -> Iterator[tuple[str, list[str]]]:
        """Yield names with the few files that may define them. It takes one search for all."""
        # `Store.read` is in a file that defines `Store`, which is the rarer word.
        words = {name: name.partition(".")[0] for name in names}
        if not words or self._count_source_files() > _MAX_FILES_SEARCHED:
            return
        try:
            lines = self._checkout.find_tracked_lines(set(words.values()), SOURCE_SUFFIXES)
        except InvalidRequest:
            # Git took too long. The files that the text names are still anchored.
            return
        for name, word in words.items():
            yield name, _select_defining_files(word, lines)

    def _match(self, name: str, paths: list[str]) -> list[tuple[FileVersion, str]]:
        """Return these files' symbols that end in a name, or none if that is too much to parse."""
        versions = [
            version for path in paths if detect_language(path) and (version := self._open(path))
        ]
        unparsed = [version for version in versions if version.path not in self._parsed_paths]
        total = self._bytes_parsed + sum(version.size for version in unparsed)
        if total > _MAX_BYTES_PARSED:
            return []
        self._bytes_parsed = total
        self._parsed_paths.update(paths)
        return [
            (version, symbol)
            for version in versions
            for symbol in match_ending(name, version.symbols)
        ]

    def _open(self, path: str) -> FileVersion | None:
        """Return a tracked file, or None if it is for secrets, or is no small text file."""
        if path not in self._versions:
            self._versions[path] = None
            if not _SECRET_FILE.search(path):
                with suppress(InvalidRequest):
                    content = self._checkout.read(path, _MAX_BYTES_PARSED)
                    self._versions[path] = FileVersion(self._checkout, path, content)
        return self._versions[path]


def _is_searchable(name: str) -> bool:
    """Return false for a name such as `sys.path`, whose first part is a module or a variable."""
    return "." not in name or name.lstrip("_")[:1].isupper()


def _select_defining_files(word: str, lines: list[tuple[str, str]]) -> list[str]:
    """Return the files in which some line may define a word, or none if there are too many."""
    in_python = re.compile(f"{_DECLARATION}|{_PYTHON_ASSIGNMENT}".format(word))
    in_others = re.compile(f"{_DECLARATION}|{_MEMBER}".format(word))
    paths: set[str] = set()
    for path, line in lines:
        pattern = in_python if path.endswith(".py") else in_others
        if word in line and len(line) <= _MAX_LINE_LENGTH and pattern.search(line.strip()):
            paths.add(path)
            if len(paths) > _MAX_DEFINING_FILES:
                return []
    return sorted(paths)


def _choose_words(text: str, version: FileVersion, symbol: str) -> list[str]:
    """Return the words to watch: those that the text and the code share, the most telling first."""
    own_name = default_anchors.split_words(f"{version.path} {symbol}")
    telling = {word for word in default_anchors.split_words(text) if _is_telling(word)}
    shared = version.find_words(symbol, telling.difference(own_name).__contains__)
    ranked = sorted(shared, key=lambda word: (word.isalpha(), -len(word), word))
    return ranked[: default_anchors.MOST_WATCHED_WORDS]


def _is_telling(word: str) -> bool:
    """Return whether a word is a number, an identifier, or a plain word that is not too common."""
    return not word.isalpha() or (len(word) >= _MIN_PLAIN_WORD_LENGTH and word not in STOP_WORDS)
