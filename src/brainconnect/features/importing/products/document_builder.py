"""Builds the document for a product's file, and the passages for a graph's nodes and edges."""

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
    """Collects the passages, problems and notes that a reader finds in one file."""

    def __init__(self, document: ImportDocument, product: str, content: str) -> None:
        digest = hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()
        self._document = replace(document, product=product, sha256=digest)
        self._product = product
        self._passages: list[ImportPassage] = []
        self._problems: list[Remark] = []
        self._notes: list[Remark] = []
        self._left: list[Share] = []

    def add(self, passage: ImportPassage) -> None:
        """Add a passage. A withdrawn one only retires an earlier import, and counts as skipped."""
        self._passages.append(passage)
        if passage.withdrawal_reason:
            self.skip(passage.what, passage.withdrawal_reason)

    def skip(self, what: str, why: str, count: int = 1) -> None:
        """Count records that are left out on purpose."""
        self._left.append(Share(product=self._product, what=what, count=count, why=why))

    def add_problem(self, line: int | None, message: str) -> None:
        """Report input that could not be read."""
        self._problems.append(Remark(self._document.name, line, message))

    def add_note(self, line: int | None, message: str) -> None:
        """Report something that the person should know, which is no error."""
        self._notes.append(Remark(self._document.name, line, message))

    @contextmanager
    def catch_problem(self, line: int | None, row_prefix: str = "") -> Iterator[None]:
        """Report a record that raises InvalidRequest as a problem, and go on to the next."""
        try:
            yield
        except InvalidRequest as error:
            self.add_problem(line, row_prefix + str(error))

    def build(self, **fields: Any) -> ImportDocument:
        """Return the document, with these further fields set."""
        return replace(
            self._document,
            passages=tuple(self._passages),
            problems=tuple(self._problems),
            notes=tuple(self._notes),
            left=sum_shares(self._left),
            **fields,
        )


def make_entity_data(name: str, kind: str | None) -> dict[str, Any]:
    """Return the `data` that ties an entry to a named entity."""
    return {"entities": [{"name": name, "kind": (kind or "concept").lower()}]}


def make_remark_passage(name: str, remark: str, **fields: Any) -> ImportPassage:
    """Return a passage that says something about a name.

    A dash joins the two. After a colon, two remarks would read as rival values of one setting.
    """
    return ImportPassage(text=f"{name} — {remark}", heading=name, **fields)


def make_node_passage(name: str, kind: str | None, **fields: Any) -> ImportPassage:
    """Return a passage that says that a name exists, and of which type it is."""
    sentence = f"{name} is of the type {kind}." if kind else f"{name} is a known name."
    return ImportPassage(text=sentence, data=make_entity_data(name, kind), **fields)


def make_edge_passage(source: str, relation: str, target: str, **fields: Any) -> ImportPassage:
    """Return a passage that states a relation as a sentence."""
    verb = _WORD_BREAK.sub(" ", relation).strip().lower()
    data = {"relations": [{"src": source, "rel": verb, "dst": target}]}
    return ImportPassage(text=f"{source} {verb} {target.removesuffix('.')}.", data=data, **fields)
