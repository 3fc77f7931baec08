"""The files and symbols that a fact names, from a checkout or from a learned map."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Protocol

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.anchors.checkout import Checkout, digest
from brainconnect.features.code.anchors.file_version import FileVersion, ending_in, last_part
from brainconnect.features.code.anchors.typed_paths import split
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.parsing.languages import detect_language

_PATH = re.compile(r"(?<![\w./@-])[\w./@-]*\w")
_NAME = re.compile(r"(`?)\b([^\W\d]\w*(?:(?:\.|::|#)[^\W\d]\w*)*)(\(?)")
_LOOKS_LIKE_CODE = re.compile(r"_|\w[.:#]+\w|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_READ_CHARACTERS, _MOST_NAMES, _MOST_FILES, _SUGGESTED = 2_000, 8, 60, 3
_MAX_CACHED_FILES = 5_000
# By path and content, so that an edited file is parsed again.
_symbols: dict[tuple[str, str], list[str]] = {}


class Catalogue(Protocol):
    @property
    def paths(self) -> list[str]: ...

    def symbols(self, path: str) -> list[str]: ...

    def holding(self, word: str) -> list[str]:
        """The files that may define it."""


class OnDisk:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    @cached_property
    def paths(self) -> list[str]:
        return self._checkout.paths()

    def symbols(self, path: str) -> list[str]:
        with suppress(InvalidRequest):
            return list(FileVersion(self._checkout, path, self._checkout.read(path)).symbols)
        return []

    def holding(self, word: str) -> list[str]:
        found = list(filter(detect_language, self._checkout.holding(word)))
        return found if len(found) <= _MOST_FILES else []

    def has(self, name: str) -> bool:
        path, symbol = split(name)
        return symbol in self.symbols(path) if symbol else path in self.paths


class Learned:
    """What `learn` stored of one repository."""

    def __init__(self, tx: Transaction, actor: Actor, repository: str) -> None:
        self._tx, self._actor, self.repository = tx, actor, repository

    @cached_property
    def _files(self) -> dict[str, tuple[str, str]]:
        scopes = [self.repository] if self.repository.startswith("repo:") else []
        return {
            path: (digest, symbols)
            for where in parsed_code.find_readable_maps(self._tx, self._actor, scopes)
            for path, digest, symbols in self._tx.rows("mapped_symbols", **where._asdict())
        }

    @property
    def paths(self) -> list[str]:
        return list(self._files)

    def symbols(self, path: str) -> list[str]:
        return [name for name, *_ in json.loads(self._files[path][1])]

    def holding(self, word: str) -> list[str]:
        ending = json.dumps(word)[1:]
        return [path for path, (_, symbols) in self._files.items() if ending in symbols]

    def anchor(self, typed: str) -> Anchor:
        """It lacks its hash and code until a checkout that has the learned file supplies them."""
        path, symbol = split(typed)
        fitting = [symbol] if path in self._files else []
        if fitting and symbol and symbol not in self.symbols(path):
            fitting = ending_in(symbol, self.symbols(path))
        if len(fitting) != 1:
            raise InvalidRequest(
                f"{quote_start(typed)} is not one file or symbol that was learned in {self.repository}; "
                "run `brainconnect anchor` in that repository's checkout."
            )
        return Anchor(
            repository=self.repository,
            path=path,
            symbol=fitting[0],
            hash="",
            file_hash=self._files[path][0].partition(":")[2],
            clue=last_part(fitting[0]),
        )


def suggest(text: str, catalogue: Catalogue) -> tuple[str, ...]:
    """Symbols before files. A name that fits several is left out, not guessed at."""
    text = text[:_READ_CHARACTERS].replace("\\", "/")
    mentions = {one: path for one in _PATH.findall(text) if (path := _file(one, catalogue))}
    files = list(dict.fromkeys(mentions.values()))
    rest = _PATH.sub(lambda one: "/" if one[0] in mentions else one[0], text)
    in_files = {path: catalogue.symbols(path) for path in files[:_SUGGESTED]}
    symbols: dict[tuple[str, str], None] = {}
    for name in list(dict.fromkeys(_names(rest)))[:_MOST_NAMES]:
        fitting = [(path, one) for path in in_files for one in ending_in(name, in_files[path])]
        fitting = fitting or [
            (path, one)
            for path in catalogue.holding(last_part(name))
            for one in ending_in(name, catalogue.symbols(path))
        ]
        if len(fitting) == 1:
            symbols[fitting[0]] = None
    whole = [path for path in files if all(path != held for held, _ in symbols)]
    return (*(make_code_id(*one) for one in symbols), *whole)[:_SUGGESTED]


def _file(mention: str, catalogue: Catalogue) -> str | None:
    if not ("." in mention or "/" in mention or mention.endswith("file")):
        return None
    wanted = mention.removeprefix("./")
    fitting = [path for path in catalogue.paths if f"/{path}".endswith(f"/{wanted}")]
    return wanted if wanted in fitting else fitting[0] if len(fitting) == 1 else None


def _names(text: str) -> Iterator[str]:
    """A plain word counts only if it is marked as code, or has a capital inside a sentence."""
    for found in _NAME.finditer(text):
        backtick, name, bracket = found.groups()
        before = text[: found.start()].rstrip()
        is_proper = name[0].isupper() and before[-1:] not in ".!?:"
        is_marked = backtick or bracket or before.endswith("::")
        if is_marked or is_proper or _LOOKS_LIKE_CODE.search(name):
            yield re.sub("::|#", ".", name)


class CheckoutNames(OnDisk):
    """One name may be in dozens of files, and the next card's names are often in the same ones.

    Make one for each request: it does not notice that a file has gained or lost a word.
    """

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout)
        self._holding: dict[str, list[str]] = {}

    def symbols(self, path: str) -> list[str]:
        with suppress(InvalidRequest):
            key = path, digest(self._checkout.read(path))
            if (found := _symbols.get(key)) is None:
                if len(_symbols) >= _MAX_CACHED_FILES:
                    _symbols.clear()
                found = _symbols[key] = super().symbols(path)
            return found
        return []

    def holding(self, word: str) -> list[str]:
        if word not in self._holding:
            self._holding[word] = super().holding(word)
        return self._holding[word]
