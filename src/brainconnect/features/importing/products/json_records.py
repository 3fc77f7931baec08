"""Finds the records in a product's JSON, however they are wrapped, paged or cut off."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from brainconnect.features.importing import json_rows
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import ProductRecord
from brainconnect.features.importing.rows import UnreadLine, normalize_column

_DECODER = json.JSONDecoder()
_NAMED_LIST = re.compile(r'"(\w+)"\s*:\s*(?=\[\s*\{)')
_JSON_START = re.compile(r"(?m)^\s*(?:\{|\[\s*\{)")
# Enough to get past a broken first record, and to keep a long file of plain rows quick.
_SAMPLED_RECORDS = 20
_SAMPLED_CHARACTERS = 1_000_000

# Given the name of a record's list, which is empty at the top of the file, and the record.
RecordTest = Callable[[str, ProductRecord], bool]


class ListedRecord(NamedTuple):
    list_name: str
    line: int
    which: str
    # Its field names are in lower case.
    record: ProductRecord


def has_records(content: str, is_ours: RecordTest) -> bool:
    opening = content[:_SAMPLED_CHARACTERS]
    # Ordinary rows may have anything at all in their other fields.
    if _starts_with(opening, lambda _, record: "text" in record):
        return False
    return _is_among_first(_top_level_records(opening), is_ours) or _is_among_first(
        _records_in_lists(opening), is_ours
    )


def read_records(
    content: str, is_ours: RecordTest, reading: DocumentBuilder
) -> Iterator[ListedRecord]:
    """Each record of each list. What is no record goes to `reading` as a problem."""
    # Past a broken start, the records of a wrapped list look like bare ones.
    is_bare = _starts_with(content, is_ours) or (
        _is_among_first(_top_level_records(content), is_ours)
        and not _is_among_first(_records_in_lists(content), is_ours)
    )
    is_sound = True
    for found in _top_level_records(content) if is_bare else _records_in_lists(content):
        if isinstance(found, UnreadLine):
            is_sound = False
            reading.problem(found.line, found.message)
        else:
            yield found
    if is_sound and not is_bare and not _is_closed(content):
        reading.problem(None, "The JSON is cut off or broken outside its lists; export it again.")


def _is_closed(content: str) -> bool:
    """What a program logged before its JSON does not count."""
    start = _JSON_START.search(content)
    values = json_rows.decode_values(content[start.start() :] if start else content, None, _DECODER)
    return not any(isinstance(one, UnreadLine) for one in values)


def _starts_with(content: str, is_ours: RecordTest) -> bool:
    return _is_among_first(islice(_top_level_records(content), 1), is_ours)


def _is_among_first(found: Iterator[ListedRecord | UnreadLine], is_ours: RecordTest) -> bool:
    return any(
        isinstance(one, ListedRecord) and is_ours(one.list_name, one.record)
        for one in islice(found, _SAMPLED_RECORDS)
    )


def _top_level_records(content: str) -> Iterator[ListedRecord | UnreadLine]:
    return (_make_record("", one) for one in json_rows.decode_values(content, None, _DECODER))


def _records_in_lists(content: str) -> Iterator[ListedRecord | UnreadLine]:
    position = counted = 0
    start = json_rows.ArrayStart(1, json_rows.is_one_line(content))
    while opening := _NAMED_LIST.search(content, position):
        start = start._replace(line=start.line + content.count("\n", counted, opening.end()))
        counted = opening.end()
        values = json_rows.decode_values(content, opening.end(), _DECODER, start)
        try:
            while True:
                yield _make_record(normalize_column(opening[1]), next(values))
        except StopIteration as finished:
            position = finished.value


def _make_record(
    list_name: str, found: json_rows.JsonValue | UnreadLine
) -> ListedRecord | UnreadLine:
    if isinstance(found, UnreadLine):
        return found
    if not isinstance(found.value, dict):
        return UnreadLine(found.line, f"{found.which}Not a JSON object; correct it or remove it.")
    record = {normalize_column(name): value for name, value in found.value.items()}
    return ListedRecord(list_name, found.line, found.which, record)
