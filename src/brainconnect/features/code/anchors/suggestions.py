"""Suggests anchors: the files and symbols that a fact's text names."""

import json
from functools import cached_property
from typing import NamedTuple, Protocol

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.default_anchors import MOST_CHARACTERS_READ
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.anchors import mentions
from brainconnect.features.code.anchors.checkout import Checkout, hash_bytes
from brainconnect.features.code.anchors.file_version import FileVersion, match_ending, short_name
from brainconnect.features.code.anchors.typed_paths import split_typed_anchor
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.parsing.languages import detect_language

_MAX_SUGGESTIONS = 3
# A word that is in more source files than this is not looked for in them.
_MAX_FILES_PARSED = 60
_MAX_CACHED_FILES = 5_000

# A name may be in dozens of files, and the next fact's names are often in the same ones. The key is
# a path and a hash of the content, so that an edited file is parsed again.
_symbol_cache: dict[tuple[str, str], list[str]] = {}


class SymbolIndex(Protocol):
    """The files and symbols of one repository."""

    @property
    def paths(self) -> list[str]:
        """The path of each file, from the root."""

    def list_symbols(self, path: str) -> list[str]:
        """Return the full names of the symbols that a file defines."""

    def find_files_with(self, word: str) -> list[str]:
        """Return the files that may define a symbol of this short name."""


class CheckoutIndex:
    """The `SymbolIndex` of a checkout as it is now.

    Make one for each request: it does not notice that a file has gained or lost a word.
    """

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._files_by_word: dict[str, list[str]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """The path of each file that git does not ignore."""
        return self._checkout.list_paths()

    def list_symbols(self, path: str) -> list[str]:
        """Return the symbols that a file defines, or none if it cannot be read."""
        try:
            content = self._checkout.read(path)
            key = (path, hash_bytes(content))
            symbols = _symbol_cache.get(key)
            if symbols is None:
                if len(_symbol_cache) >= _MAX_CACHED_FILES:
                    _symbol_cache.clear()
                symbols = list(FileVersion(self._checkout, path, content).symbols)
                _symbol_cache[key] = symbols
        except InvalidRequest:
            return []
        return symbols

    def find_files_with(self, word: str) -> list[str]:
        """Return the source files that contain a word, or none if there are too many to parse."""
        if word not in self._files_by_word:
            paths = [path for path in self._checkout.find_files_with(word) if detect_language(path)]
            self._files_by_word[word] = paths if len(paths) <= _MAX_FILES_PARSED else []
        return self._files_by_word[word]

    def has_code(self, name: str) -> bool:
        """Return whether the checkout has this `PATH` or `PATH::SYMBOL`."""
        path, symbol = split_typed_anchor(name)
        return symbol in self.list_symbols(path) if symbol else path in self.paths


class _LearnedFile(NamedTuple):
    """A file as `learn` stored it."""

    # The parser's version, a colon, and the hash of the content.
    hash: str
    symbols_json: str


class LearnedIndex:
    """The `SymbolIndex` of what `learn` stored of a repository, which is all that a server has."""

    def __init__(self, tx: Transaction, actor: Actor, repository: str) -> None:
        self._tx = tx
        self._actor = actor
        self._repository = repository

    @property
    def paths(self) -> list[str]:
        """The path of each file that was learned."""
        return list(self._files)

    def list_symbols(self, path: str) -> list[str]:
        """Return the symbols that a file defined when it was learned."""
        return [name for name, *_ in json.loads(self._files[path].symbols_json)]

    def find_files_with(self, word: str) -> list[str]:
        """Return the files in whose symbols some text ends in this word."""
        # Search the JSON for the word and its closing quote, which is quicker than parsing it all.
        ending = json.dumps(word).removeprefix('"')
        return [path for path, file in self._files.items() if ending in file.symbols_json]

    def make_anchor(self, typed: str) -> Anchor:
        """Return the anchor of a learned file or symbol.

        It has no hash and no code until a checkout that has the learned file reports them.
        """
        path, symbol = split_typed_anchor(typed)
        if path not in self._files:
            matches = []
        elif not symbol or symbol in self.list_symbols(path):
            matches = [symbol]
        else:
            matches = match_ending(symbol, self.list_symbols(path))
        if len(matches) != 1:
            raise InvalidRequest(
                f"{quote_start(typed)} is not one file or symbol that was learned in "
                f"{self._repository}; run `brainconnect anchor` in that repository's checkout."
            )
        return Anchor(
            repository=self._repository,
            path=path,
            symbol=matches[0],
            hash="",
            file_hash=self._files[path].hash.partition(":")[2],
            clue=short_name(matches[0]),
        )

    @cached_property
    def _files(self) -> dict[str, _LearnedFile]:
        scopes = [self._repository] if self._repository.startswith("repo:") else []
        files = {}
        for code_map in parsed_code.find_readable_maps(self._tx, self._actor, scopes):
            for path, file_hash, symbols in self._tx.rows("mapped_symbols", **code_map._asdict()):
                files[path] = _LearnedFile(file_hash, symbols)
        return files


def suggest_anchors(text: str, index: SymbolIndex) -> tuple[str, ...]:
    """Return the symbols that a text names, and then the other files that it names.

    A name that fits several symbols or files is left out, and not guessed at.
    """
    mentioned_paths, rest = mentions.split_off_paths(
        text[:MOST_CHARACTERS_READ], lambda: index.paths
    )
    names = mentions.find_code_names(rest, proper_nouns=True)

    symbols: list[tuple[str, str]] = []
    for name in names:
        # A file that the text mentions is the likeliest place.
        matches = _match_symbols(name, mentioned_paths[:_MAX_SUGGESTIONS], index)
        if not matches:
            matches = _match_symbols(name, index.find_files_with(short_name(name)), index)
        if len(matches) == 1 and matches[0] not in symbols:
            symbols.append(matches[0])

    suggestions = [make_code_id(path, symbol) for path, symbol in symbols]
    paths_with_symbols = {path for path, _ in symbols}
    suggestions += [path for path in mentioned_paths if path not in paths_with_symbols]
    return tuple(suggestions[:_MAX_SUGGESTIONS])


def _match_symbols(name: str, paths: list[str], index: SymbolIndex) -> list[tuple[str, str]]:
    """Return the path and the full name of each symbol in these files that ends in a name."""
    return [
        (path, symbol) for path in paths for symbol in match_ending(name, index.list_symbols(path))
    ]
