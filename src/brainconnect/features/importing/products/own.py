"""BrainConnect's own OKF and CSV exports, and the files of its git mirror."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.model import text, times
from brainconnect.core.model.entry import CONFIDENCE
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import SCOPE_TYPES
from brainconnect.features.importing import formats, rows
from brainconnect.features.importing.documents import Beside, Document, File, Passage
from brainconnect.features.importing.products import concepts, know
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.reading import Reading, label, moment, retired
from brainconnect.features.importing.records import Share, sum_shares
from brainconnect.features.importing.rows import Row, Unread
from brainconnect.features.mirror.fact_file import LINKS_END, LINKS_START

_PRODUCT = "BrainConnect"
_UID = re.compile(r"(?m)^uid\s*:\s*\W?[0-9a-f]{1,32}\b")
_SCOPED = re.compile(rf"(?m)^scope\s*:\s*\W?(?:global\b|(?:{'|'.join(SCOPE_TYPES)})\s*:)")
# Keeps a spreadsheet from running the cell as a formula.
_GUARD = re.compile(r"\A'(?=[=+\-@\t\r\n'＝＋－＠])")
_WITHDRAWN = ("rejected", "archived", "erased")


def is_fact_file(content: str, *, in_bundle: bool) -> bool:
    """One that a person added to a mirror has no uid, but its scope counts all the same."""
    header = concepts.header_of(content)
    is_scoped = bool(_SCOPED.search(header))
    if concepts.TYPED.search(header) and LINKS_START in content:
        return True
    return is_scoped and (in_bundle or bool(_UID.search(header) and concepts.TYPED.search(header)))


def read_fact(
    document: Document, content: str, role: str | None, order: times.DateOrder | None
) -> Document:
    reading = Reading(document, _PRODUCT, content)
    properties, body = concepts.parsed(content)
    kind = label(properties, "type") or "fact"
    passage = Passage(
        text=_without_links(body),
        line=concepts.first_line(body),
        scope=label(properties, "scope"),
        kind=concepts.kind(kind),
        tags=concepts.tags(properties, kind),
        key=label(properties, "key"),
        external_id=label(properties, "external_id"),
        thread=label(properties, "thread"),
        valid_from=moment(properties, "valid_from", order),
        valid_until=moment(properties, "valid_until", order),
    )
    passage = _with_confidence(passage, properties.get("confidence"))
    # It only repeats the end of the validity.
    properties.pop("stale_after", None)
    reading.take(know.placed(passage, role or "curated", properties, order))
    return reading.done(content=content)


def is_table(found: Sequence[Row | Unread]) -> bool:
    first = next((row for row in found if isinstance(row, Row)), None)
    return first is not None and first.cells.keys() >= {*rows.COLUMNS, "status"}


def refuse_reshaped_export(found: Sequence[Row | Unread]) -> None:
    """As plain rows, its rejected and pending entries would be promoted with the rest."""
    if any(isinstance(row, Row) and row.cells.keys() >= {"uid", "history"} for row in found):
        raise InvalidRequest(
            "This is a BrainConnect export that no longer has one record a line; use the "
            "original, or convert an array with `jq -c '.[]'`."
        )


def read_table(
    document: Document, found: Sequence[Row | Unread], order: times.DateOrder | None
) -> Document:
    unguarded = (_unguarded(row) if isinstance(row, Row) else row for row in found)
    extra = {"trusted": _with_trust, "status": _with_status, "confidence": _with_confidence}
    table = rows.collect(document, unguarded, order, extra)
    left = sum_shares(
        Share(product=_PRODUCT, what=one.what, count=1, why=one.withdrawn)
        for one in table.passages
        if one.withdrawn
    )
    return replace(table, product=_PRODUCT, left=left)


def _without_links(body: str) -> str:
    """The last block is the generated one: a fact may quote the markers."""
    fact, marker, block = body.rpartition(LINKS_START)
    _, end, after = block.partition(LINKS_END)
    return f"{fact.rstrip()}\n{after}".strip() if marker and end else body.strip()


def _unguarded(row: Row) -> Row:
    cells = {name: cell and _GUARD.sub("", cell) for name, cell in row.cells.items()}
    return row._replace(cells=cells)


def _with_trust(passage: Passage, cell: object) -> Passage:
    is_distrusted = (text.parse_label(cell, "`trusted` value") or "true").lower() != "true"
    return replace(passage, held="they were not trusted") if is_distrusted else passage


def _with_confidence(passage: Passage, cell: object) -> Passage:
    return replace(passage, confidence=text.parse_choice(cell or "high", "confidence", CONFIDENCE))


def _with_status(passage: Passage, cell: object) -> Passage:
    """A row that a person added has no status, and is as good as any ordinary row."""
    status = (text.parse_label(cell, "status") or "promoted").lower()
    passage = replace(passage, what="rows")
    if status == "superseded":
        return retired(replace(passage, held=None))
    if status in _WITHDRAWN:
        return replace(passage, withdrawn=f"their status is {status}")
    is_trusted = status in ("promoted", "trusted")
    return passage if is_trusted else replace(passage, held="they were not trusted")


def _read_file(
    document: Document, file: File, order: times.DateOrder | None, _beside: Beside
) -> Document:
    role = file.role if file.product == "know" else None
    return read_fact(document, file.text, role, order)


READER = FileReader(
    recognises=lambda file: is_fact_file(file.text, in_bundle=file.product in ("know", "OKF")),
    suffixes=formats.MARKDOWN,
    read=_read_file,
)
