"""Makes anchors from one version of one file. The parser is loaded only for source code."""

import difflib
import json
import re
import textwrap
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.features.code.anchors.checkout import Checkout, digest, text_of
from brainconnect.features.code.parsing.languages import detect_language

if TYPE_CHECKING:
    from tree_sitter import Node

# Raise it when the same code would hash differently. Older anchors are then hashed again from git.
HASH_VERSION = 1
_PROSE = (".md", ".markdown", ".txt", ".rst", ".adoc")
_WORD = re.compile(r"(?<![\w\\])[A-Za-z_]{3,30}\b")
_LISTED_NAMES = 5


class FileVersion:
    def __init__(self, checkout: Checkout, path: str, content: bytes) -> None:
        self._checkout = checkout
        self.path = path
        self.file_hash = digest(content)
        self._text = text_of(path, content)
        self._language = detect_language(path)

    @cached_property
    def symbols(self) -> dict[str, tuple["Node", ...]]:
        if not self._language:
            return {}
        from brainconnect.features.code.parsing.outline import find_definitions

        return {one.symbol.name: one.nodes for one in find_definitions(self.path, self._root)}

    def may_hide(self, symbol: str) -> bool:
        """Whether a syntax error could be why a symbol is not found."""
        return bool(self._language) and self._root.has_error and last_part(symbol) in self._text

    def anchor(self, symbol: str) -> Anchor | None:
        if symbol and symbol not in self.symbols:
            return None
        spelling = self._spelled(symbol)
        return Anchor(
            repository=self._checkout.repository,
            path=self.path,
            symbol=symbol,
            commit=self._checkout.commit,
            hash=f"{HASH_VERSION}:{digest(spelling.encode(errors='replace'))}",
            file_hash=self.file_hash,
            clue=last_part(symbol) or max(_WORD.findall(spelling), key=len, default=""),
            code=self._code(symbol),
        )

    def meant(self, typed: str) -> str:
        """The one symbol that a name, or the end of a name, stands for."""
        name = re.sub(r"::|(?<=\w)#", ".", typed.strip().removesuffix("()"))
        if not self._language:
            raise InvalidRequest(
                "Symbols are found in Python, JavaScript, TypeScript, Go, Rust and Java; "
                f"anchor to the whole of {self.path}."
            )
        fitting = [name] if name in self.symbols else ending_in(name, list(self.symbols))
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            listed = ", ".join(make_code_id(self.path, one) for one in fitting[:_LISTED_NAMES])
            raise InvalidRequest(
                f"{quote_start(typed)} fits several symbols; name one, as {listed}."
            )

        def likeness(one: str) -> float:
            forms = (one.lower(), last_part(one).lower())
            return max(difflib.SequenceMatcher(None, name.lower(), form).ratio() for form in forms)

        nearest = sorted(self.symbols, key=likeness, reverse=True)[:_LISTED_NAMES]
        step = f"the nearest are {', '.join(nearest)}" if nearest else "anchor to the whole file"
        raise InvalidRequest(f"{self.path} defines no {quote_start(typed)}; {step}.")

    @cached_property
    def _root(self) -> "Node":
        from brainconnect.features.code.parsing.outline import parse_syntax_tree

        return parse_syntax_tree(self.path, self._text.encode())

    def _code(self, symbol: str) -> str:
        if not symbol:
            return self._text
        from brainconnect.features.code.anchors.normal_form import counted_from

        return "\n".join(
            textwrap.dedent(" " * node.start_point[1] + (node.text or b"").decode())
            for own in self.symbols[symbol]
            for node in (*counted_from(own), own)
        )

    def _spelled(self, symbol: str) -> str:
        if self._language:
            from brainconnect.features.code.anchors.normal_form import spelled

            return spelled(self.symbols[symbol] if symbol else [self._root], self._language)
        suffix = PurePosixPath(self.path).suffix.lower()
        if suffix in (".json", ".toml"):
            with suppress(ValueError, RecursionError):
                data = json.loads(self._text) if suffix == ".json" else tomllib.loads(self._text)
                return json.dumps(data, default=str)
        if suffix in _PROSE:
            return " ".join(self._text.split())
        return "\n".join(filter(None, map(str.rstrip, self._text.split("\n"))))


def last_part(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def ending_in(name: str, symbols: list[str]) -> list[str]:
    return [one for one in symbols if f".{one}".endswith(f".{name}")]
