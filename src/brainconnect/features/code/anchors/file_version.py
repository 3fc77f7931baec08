"""Makes anchors from one version of one file.

An anchor's hash is of a normal form of the code, so that reformatting is not a change. Source code
is compared by its syntax, JSON and TOML by their values and the order of their keys, and prose word
by word. Any other text is compared line by line, comments included.

The parser is slow to load, so it is imported only once a source file has to be read.
"""

import difflib
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from brainconnect.core.model import default_anchors
from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.features.code.anchors.checkout import Checkout, hash_bytes
from brainconnect.features.code.parsing.languages import detect_language

if TYPE_CHECKING:
    from tree_sitter import Node

    from brainconnect.features.code.anchors.parsed_source import ParsedSource

# Raise it when the same code would hash differently. Older anchors are then hashed again from git.
HASH_VERSION = 1
_PROSE_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".adoc")
_CLUE_WORD = re.compile(r"(?<![\w\\])[A-Za-z_]{3,30}\b")
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|--) .*", re.MULTILINE)
_MAX_NAMES_IN_ERROR = 5


class FileVersion:
    """The content that a file has now, or had at some commit. It is parsed on first use."""

    def __init__(self, checkout: Checkout, path: str, content: bytes) -> None:
        self._checkout = checkout
        self.path = path
        self.file_hash = hash_bytes(content)
        self.size = len(content)
        self._text = _decode_text(path, content)
        self._language = detect_language(path)

    @property
    def symbols(self) -> dict[str, tuple["Node", ...]]:
        """The syntax nodes of each symbol, by its full name. Only source code has any."""
        return self._source.symbols if self._language else {}

    def may_hide(self, symbol: str) -> bool:
        """Return whether a syntax error could be why a symbol is not found."""
        return bool(self._language) and self._source.has_error and short_name(symbol) in self._text

    def make_anchor(self, symbol: str) -> Anchor | None:
        """Return the anchor of a symbol, if the file defines it, or with no symbol, of the file."""
        if symbol and symbol not in self.symbols:
            return None
        normal_form = self._normalize(symbol)
        # The clue by which a whole file is found again is its longest word.
        clue = short_name(symbol) or max(_CLUE_WORD.findall(normal_form), key=len, default="")
        return Anchor(
            repository=self._checkout.repository,
            path=self.path,
            symbol=symbol,
            commit=self._checkout.commit,
            hash=f"{HASH_VERSION}:{hash_bytes(normal_form.encode(errors='replace'))}",
            file_hash=self.file_hash,
            clue=clue,
            code=self._source.extract_code(symbol) if symbol else self._text,
        )

    def make_default_anchor(self, symbol: str, words: Iterable[str]) -> Anchor:
        """Return an anchor that watches only these words of a symbol, or of the file."""
        place = Anchor(
            repository=self._checkout.repository,
            path=self.path,
            symbol=symbol,
            commit=self._checkout.commit,
            hash="",
            file_hash=self.file_hash,
            clue=short_name(symbol),
        )
        return default_anchors.watch_words(place, words)

    def make_anchor_like(self, model: Anchor, symbol: str) -> Anchor | None:
        """Return an anchor that watches what `model` does, so that their hashes can be compared."""
        if not model.is_default:
            return self.make_anchor(symbol)
        if symbol and symbol not in self.symbols:
            return None
        digests = default_anchors.read_digests(model)
        is_watched = cache(lambda word: default_anchors.digest_word(word) in digests)
        return self.make_default_anchor(symbol, self.find_words(symbol, is_watched))

    def find_words(self, symbol: str, is_wanted: Callable[[str], bool]) -> set[str]:
        """Return the wanted words of a symbol, or of the file, in lower case."""
        if self._language:
            return self._source.find_words(symbol, is_wanted)
        is_prose = self.path.lower().endswith(_PROSE_SUFFIXES)
        text = self._text if is_prose else _COMMENT_LINE.sub("", self._text)
        return set(filter(is_wanted, default_anchors.split_words(text)))

    def resolve_symbol(self, typed: str) -> str:
        """Return the full name of the one symbol that a name, or the end of a name, stands for."""
        if not self._language:
            raise InvalidRequest(
                "Symbols are found in Python, JavaScript, TypeScript, Go, Rust and Java; "
                f"anchor to the whole of {self.path}."
            )
        # `Store::read`, `Store#read` and `Store.read()` all mean `Store.read`.
        name = re.sub(r"::|(?<=\w)#", ".", typed.strip().removesuffix("()"))
        if name in self.symbols:
            return name
        matches = match_ending(name, self.symbols)
        if len(matches) == 1:
            return matches[0]
        if matches:
            ids = [make_code_id(self.path, match) for match in matches[:_MAX_NAMES_IN_ERROR]]
            raise InvalidRequest(
                f"{quote_start(typed)} fits several symbols; name one, as {', '.join(ids)}."
            )
        ranked = sorted(self.symbols, key=lambda symbol: _similarity(name, symbol), reverse=True)
        nearest = ", ".join(ranked[:_MAX_NAMES_IN_ERROR])
        advice = f"the nearest are {nearest}" if nearest else "anchor to the whole file"
        raise InvalidRequest(f"{self.path} defines no {quote_start(typed)}; {advice}.")

    @cached_property
    def _source(self) -> "ParsedSource":
        from brainconnect.features.code.anchors.parsed_source import ParsedSource

        return ParsedSource(self.path, self._text)

    def _normalize(self, symbol: str) -> str:
        """Return the text that is hashed, for a symbol or for the whole file."""
        if self._language:
            return self._source.normalize(symbol, self._language)
        suffix = PurePosixPath(self.path).suffix.lower()
        if suffix in (".json", ".toml"):
            with suppress(ValueError, RecursionError):
                data = json.loads(self._text) if suffix == ".json" else tomllib.loads(self._text)
                return json.dumps(data, default=str)
        if suffix in _PROSE_SUFFIXES:
            return " ".join(self._text.split())
        lines = (line.rstrip() for line in self._text.split("\n"))
        return "\n".join(line for line in lines if line)


def short_name(symbol: str) -> str:
    """Return `read` for `Store.read`."""
    return symbol.rpartition(".")[2]


def match_ending(name: str, symbols: Iterable[str]) -> list[str]:
    """Return the symbols that are this name, or that end in a dot and this name."""
    return [symbol for symbol in symbols if f".{symbol}".endswith(f".{name}")]


def _similarity(name: str, symbol: str) -> float:
    """Return how alike a typed name is to a symbol's full or short name, from 0 to 1."""
    forms = (symbol.lower(), short_name(symbol).lower())
    return max(difflib.SequenceMatcher(None, name.lower(), form).ratio() for form in forms)


def _decode_text(path: str, content: bytes) -> str:
    """Decode a file, with plain line ends. A byte that is not UTF-8 is escaped, and not lost."""
    text = content.decode("utf-8-sig", errors="backslashreplace")
    if "\0" in text:
        raise InvalidRequest(
            f"{path} is not text in UTF-8; save it so, or anchor to a source file or a document."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")
