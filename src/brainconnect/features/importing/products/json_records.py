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

# Says whether a record is the product's. It is also given the name of the list that the record is
# in, which is empty at the top of the file.
RecordTest = Callable[[str, ProductRecord], bool]


class ListedRecord(NamedTuple):
    """A record, with the list and line that it was found in."""

    list_name: str
    line: int
    row_prefix: str
    # Its field names are in lower case.
    record: ProductRecord


def has_records(content: str, matches: RecordTest) -> bool:
    """Return whether any of the first records in some JSON passes a test."""
    opening = content[:_SAMPLED_CHARACTERS]
    # Ordinary rows may have anything at all in their other fields.
    if _starts_with(opening, lambda _, record: "text" in record):
        return False
    if _is_among_first(_top_level_records(opening), matches):
        return True
    return _is_among_first(_records_in_lists(opening), matches)


def read_records(
    content: str, matches: RecordTest, builder: DocumentBuilder
) -> Iterator[ListedRecord]:
    """Yield the file's records, and report what is no record to `builder` as a problem."""
    # After a broken start, the records of a wrapped list look like top-level ones.
    is_top_level = _starts_with(content, matches) or (
        _is_among_first(_top_level_records(content), matches)
        and not _is_among_first(_records_in_lists(content), matches)
    )
    is_error_free = True
    for item in _top_level_records(content) if is_top_level else _records_in_lists(content):
        if isinstance(item, UnreadLine):
            is_error_free = False
            builder.add_problem(item.line, item.message)
        else:
            yield item
    if is_error_free and not is_top_level and not _is_closed(content):
        builder.add_problem(
            None, "The JSON is cut off or broken outside its lists; export it again."
        )


def _is_closed(content: str) -> bool:
    """Return whether the JSON is complete. What a program logged before it does not count."""
    start = _JSON_START.search(content)
    values = json_rows.decode_values(content[start.start() :] if start else content, None, _DECODER)
    return not any(isinstance(item, UnreadLine) for item in values)


def _starts_with(content: str, matches: RecordTest) -> bool:
    return _is_among_first(islice(_top_level_records(content), 1), matches)


def _is_among_first(items: Iterator[ListedRecord | UnreadLine], matches: RecordTest) -> bool:
    return any(
        isinstance(item, ListedRecord) and matches(item.list_name, item.record)
        for item in islice(items, _SAMPLED_RECORDS)
    )


def _top_level_records(content: str) -> Iterator[ListedRecord | UnreadLine]:
    return (_make_record("", item) for item in json_rows.decode_values(content, None, _DECODER))


def _records_in_lists(content: str) -> Iterator[ListedRecord | UnreadLine]:
    """Yield the records of every named list, at any depth."""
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
            # The generator returns where its list ended.
            position = finished.value


def _make_record(
    list_name: str, item: json_rows.JsonValue | UnreadLine
) -> ListedRecord | UnreadLine:
    if isinstance(item, UnreadLine):
        return item
    if not isinstance(item.value, dict):
        return UnreadLine(
            item.line, f"{item.row_prefix}Not a JSON object; correct it or remove it."
        )
    record = {normalize_column(name): value for name, value in item.value.items()}
    return ListedRecord(list_name, item.line, item.row_prefix, record)
