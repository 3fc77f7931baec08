"""What every product's reader needs: somewhere to put its findings, and checked fields."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.records import Share, sum_shares

_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z])")


class DocumentBuilder:
    """Gathers what a reader makes of one file."""

    def __init__(self, document: ImportDocument, product: str, content: str) -> None:
        digest = hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()
        self._document = replace(document, product=product, sha256=digest)
        self._product = product
        self._passages: list[ImportPassage] = []
        self._problems: list[Remark] = []
        self._notes: list[Remark] = []
        self._left: list[Share] = []

    def take(self, passage: ImportPassage) -> None:
        self._passages.append(passage)
        if passage.withdrawn:
            self.leave(passage.what, passage.withdrawn)

    def leave(self, what: str, why: str, count: int = 1) -> None:
        self._left.append(Share(product=self._product, what=what, count=count, why=why))

    def problem(self, line: int | None, message: str) -> None:
        self._problems.append(Remark(self._document.name, line, message))

    def note(self, line: int | None, message: str) -> None:
        self._notes.append(Remark(self._document.name, line, message))

    @contextmanager
    def record(self, line: int | None, which: str = "") -> Iterator[None]:
        """Name a record that cannot be read, and go on to the next."""
        try:
            yield
        except InvalidRequest as error:
            self.problem(line, which + str(error))

    def done(self, **fields: Any) -> ImportDocument:
        return replace(
            self._document,
            passages=tuple(self._passages),
            problems=tuple(self._problems),
            notes=tuple(self._notes),
            left=sum_shares(self._left),
            **fields,
        )


def make_entity_data(name: str, kind: str | None) -> dict[str, Any]:
    return {"entities": [{"name": name, "kind": (kind or "concept").lower()}]}


def make_remark_passage(name: str, words: str, **fields: Any) -> ImportPassage:
    """After a colon, two remarks on one name would read as rival values of one setting."""
    return ImportPassage(text=f"{name} — {words}", heading=name, **fields)


def make_node_passage(name: str, kind: str | None, **fields: Any) -> ImportPassage:
    sentence = f"{name} is of the type {kind}." if kind else f"{name} is a known name."
    return ImportPassage(text=sentence, data=make_entity_data(name, kind), **fields)


def make_edge_passage(source: str, relation: str, target: str, **fields: Any) -> ImportPassage:
    verb = _WORD_BREAK.sub(" ", relation).strip().lower()
    data = {"relations": [{"src": source, "rel": verb, "dst": target}]}
    return ImportPassage(text=f"{source} {verb} {target.removesuffix('.')}.", data=data, **fields)
