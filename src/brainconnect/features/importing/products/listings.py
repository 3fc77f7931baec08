"""Finds the records in a product's JSON, however they are wrapped, paged or cut off."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from brainconnect.features.importing import json_rows
from brainconnect.features.importing.products.reading import Reading, Record
from brainconnect.features.importing.rows import Unread, column_name

_DECODER = json.JSONDecoder()
_NAMED_LIST = re.compile(r'"(\w+)"\s*:\s*(?=\[\s*\{)')
_JSON_START = re.compile(r"(?m)^\s*(?:\{|\[\s*\{)")
# Enough to get past a broken first record, and to keep a long file of plain rows quick.
_SAMPLED_RECORDS = 20
_SAMPLED_CHARACTERS = 1_000_000

# Given the name of a record's list, which is empty at the top of the file, and the record.
Test = Callable[[str, Record], bool]


class Listed(NamedTuple):
    list_name: str
    line: int
    which: str
    # Its field names are in lower case.
    record: Record


def holds(content: str, is_ours: Test) -> bool:
    opening = content[:_SAMPLED_CHARACTERS]
    # Ordinary rows may have anything at all in their other fields.
    if _starts_with(opening, lambda _, record: "text" in record):
        return False
    return _among_first(_bare(opening), is_ours) or _among_first(_wrapped(opening), is_ours)


def records(content: str, is_ours: Test, reading: Reading) -> Iterator[Listed]:
    """Each record of each list. What is no record goes to `reading` as a problem."""
    # Past a broken start, the records of a wrapped list look like bare ones.
    is_bare = _starts_with(content, is_ours) or (
        _among_first(_bare(content), is_ours) and not _among_first(_wrapped(content), is_ours)
    )
    is_sound = True
    for found in _bare(content) if is_bare else _wrapped(content):
        if isinstance(found, Unread):
            is_sound = False
            reading.problem(found.line, found.message)
        else:
            yield found
    if is_sound and not is_bare and not _is_closed(content):
        reading.problem(None, "The JSON is cut off or broken outside its lists; export it again.")


def _is_closed(content: str) -> bool:
    """What a program logged before its JSON does not count."""
    start = _JSON_START.search(content)
    values = json_rows.values(content[start.start() :] if start else content, None, _DECODER)
    return not any(isinstance(one, Unread) for one in values)


def _starts_with(content: str, is_ours: Test) -> bool:
    return _among_first(islice(_bare(content), 1), is_ours)


def _among_first(found: Iterator[Listed | Unread], is_ours: Test) -> bool:
    return any(
        isinstance(one, Listed) and is_ours(one.list_name, one.record)
        for one in islice(found, _SAMPLED_RECORDS)
    )


def _bare(content: str) -> Iterator[Listed | Unread]:
    return (_listed("", one) for one in json_rows.values(content, None, _DECODER))


def _wrapped(content: str) -> Iterator[Listed | Unread]:
    position = counted = 0
    start = json_rows.Start(1, json_rows.is_one_line(content))
    while opening := _NAMED_LIST.search(content, position):
        start = start._replace(line=start.line + content.count("\n", counted, opening.end()))
        counted = opening.end()
        values = json_rows.values(content, opening.end(), _DECODER, start)
        try:
            while True:
                yield _listed(column_name(opening[1]), next(values))
        except StopIteration as finished:
            position = finished.value


def _listed(list_name: str, found: json_rows.Value | Unread) -> Listed | Unread:
    if isinstance(found, Unread):
        return found
    if not isinstance(found.value, dict):
        return Unread(found.line, f"{found.which}Not a JSON object; correct it or remove it.")
    record = {column_name(name): value for name, value in found.value.items()}
    return Listed(list_name, found.line, found.which, record)
