"""What every product's reader needs: somewhere to put its findings, and checked fields."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from brainconnect.core.model import text, times
from brainconnect.core.model.entry import Confidence
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.documents import Document, Passage, Product
from brainconnect.features.importing.records import Share, sum_shares
from brainconnect.features.importing.rows import date_in

Record = Mapping[str, Any]
_CONFIDENCE_FLOORS: tuple[tuple[Confidence, float], ...] = (
    ("verified", 0.95),
    ("high", 0.85),
    ("medium", 0.5),
)


class Part(NamedTuple):
    """What a file is to the product that keeps it."""

    product: Product
    role: str | None = None
    names: Mapping[str, str] | None = None
    # Where it lay before the product moved it, which is how earlier imports know it.
    moved_from: Path | None = None


# For each file in a product's folder: how to read it, why to leave it, or None for a plain file.
Layout = Callable[[Path], Part | Share | None]


class Reading:
    """Gathers what a reader makes of one file."""

    def __init__(self, document: Document, product: str, content: str) -> None:
        digest = hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()
        self._document = replace(document, product=product, sha256=digest)
        self._product = product
        self._passages: list[Passage] = []
        self._problems: list[Remark] = []
        self._notes: list[Remark] = []
        self._left: list[Share] = []

    def take(self, passage: Passage) -> None:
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

    def done(self, **fields: Any) -> Document:
        return replace(
            self._document,
            passages=tuple(self._passages),
            problems=tuple(self._problems),
            notes=tuple(self._notes),
            left=sum_shares(self._left),
            **fields,
        )


def prose(record: Record, name: str) -> str:
    """A text field, which is empty if the record lacks it."""
    value = record.get(name)
    if value is not None and not isinstance(value, str):
        raise InvalidRequest(f"Its `{name}` is not text; correct the record.")
    return (value or "").strip()


def required(record: Record, name: str) -> str:
    if not (value := prose(record, name)):
        raise InvalidRequest(f"It has no `{name}`; fill that in, or remove the record.")
    return value


def label(record: Record, name: str) -> str | None:
    """A name or an id, which may be written as a number: 7 and 7.0 are the same."""
    value = record.get(name)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return text.parse_label(str(value) if type(value) in (int, float) else value, f"`{name}` value")


def moment(record: Record, name: str, order: times.DateOrder | None = None) -> str | None:
    return date_in(name, label(record, name), order)


def confidence_of(number: object, otherwise: Confidence) -> Confidence:
    if not isinstance(number, int | float):
        return otherwise
    return next((name for name, floor in _CONFIDENCE_FLOORS if number >= floor), "low")


def labelled(*parts: tuple[str, object]) -> list[str]:
    """A line for each part that has a value, as in "Next steps: test; ship"."""
    lines = []
    for name, value in parts:
        values = value if isinstance(value, list) else [value]
        if spelled := "; ".join(filter(None, map(_spelled, values))):
            lines.append(f"{name}: {spelled}")
    return lines


def retired(passage: Passage) -> Passage:
    """As history. What ended before it began never held."""
    start, end = passage.valid_from, passage.valid_until
    if start and end and end <= start:
        return replace(passage, retired=True, never_held=True, valid_until=None)
    return replace(passage, retired=True)


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(labelled(*value.items()))
    return "" if value is None else str(value).strip()
