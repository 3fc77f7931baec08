"""mem0: what `get_all` returns, from the library or the platform, and OpenMemory's export."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from brainconnect.core.model import times
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.products import document_builder, json_records
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import (
    ProductRecord,
    read_label,
    read_required,
    read_time,
)
from brainconnect.features.importing.reader_types import FileReader
from brainconnect.features.importing.rows import split_tags

# The first of these that a memory has says whose it is.
_OWNERS = {"user_id": "user", "agent_id": "worker", "run_id": "task", "app_id": "project"}
_IDENTIFYING_FIELDS = frozenset({*_OWNERS, "hash", "categories", "created_at"})
_OPENMEMORY_FIELDS = frozenset({"id", "content", "state"})
_KEPT_FIELDS = (*_OWNERS, "actor_id", "role", "metadata")
# How many `get_all` returns unless it is told otherwise: since version 2, and before.
_DEFAULT_LIMITS = {20: "top_k", 100: "limit"}
_MORE_PAGES = re.compile(r'"next"\s*:\s*"')
_LAST_PAGE = re.compile(r'"next"\s*:\s*null')


class _NameDirectory(NamedTuple):
    """OpenMemory refers to users, apps and categories by id, and lists their names apart."""

    names: dict[str, str]

    def spelled_out(self, record: ProductRecord) -> ProductRecord:
        def name(key: object) -> object:
            return self.names.get(str(key), key)

        categories = record.get("category_ids")
        return {
            **record,
            "memory": record.get("memory", record.get("content")),
            "user_id": name(record.get("user_id")),
            "app_id": name(record.get("app_id", record.get("app"))),
            **({"categories": [*map(name, categories)]} if isinstance(categories, list) else {}),
        }


def is_mem0_export(content: str) -> bool:
    return json_records.has_records(content, _is_memory) or _read_directory(content) is not None


def read_export(
    document: ImportDocument, content: str, order: times.DateOrder | None
) -> ImportDocument:
    reading = DocumentBuilder(document, "mem0", content)
    directory = _read_directory(content) or _NameDirectory({})
    owners: set[str | None] = set()
    relations = []
    memories = 0
    for listed in json_records.read_records(content, _is_memory, reading):
        list_name, line, which, record = listed
        if list_name == "relations":
            relations.append(listed)
        elif list_name in ("", "results", "memories") or _is_memory(list_name, record):
            memories += 1
            with reading.record(line, which):
                passage = _make_passage(directory.spelled_out(record), line, order)
                owners.add(passage.scope)
                reading.take(replace(passage, row=which))
        elif list_name not in ("apps", "categories", "memory_categories"):
            reading.leave("other records", "they are not memories")
    for _, line, which, record in relations:
        if len(owners) != 1:
            reading.leave(
                "relations", "the file has several users, and does not say whose they are"
            )
            continue
        with reading.record(line, which):
            target = "target" if "target" in record else "destination"
            ends = (read_required(record, name) for name in ("source", "relationship", target))
            scope = next(iter(owners))
            reading.take(
                document_builder.make_edge_passage(
                    *ends, line=line, row=which, scope=scope, what="relations"
                )
            )
    if _MORE_PAGES.search(content) and not _LAST_PAGE.search(content):
        reading.note(None, "This is one page of several; save and import the others too.")
    elif memories in _DEFAULT_LIMITS and not (directory.names or _LAST_PAGE.search(content)):
        reading.note(
            None,
            f"It has exactly {memories} memories, which is where mem0's get_all stops by default; "
            f"export it again with {_DEFAULT_LIMITS[memories]}=1000000 to get any others.",
        )
    # OpenMemory's file of lines names no user, but is one person's.
    return reading.done(
        audience="owner" if json_records.has_records(content, _is_openmemory) else None
    )


def _is_memory(list_name: str, record: ProductRecord) -> bool:
    is_mem0 = {"id", "memory"} <= record.keys() and not _IDENTIFYING_FIELDS.isdisjoint(record)
    is_said = isinstance(record.get("memory"), str) and "text" not in record
    return (is_mem0 and is_said) or _is_openmemory(list_name, record)


def _is_openmemory(_list_name: str, record: ProductRecord) -> bool:
    is_filed = "category_ids" in record or {"categories", "app"} <= record.keys()
    return is_filed and record.keys() >= _OPENMEMORY_FIELDS and "text" not in record


def _read_directory(content: str) -> _NameDirectory | None:
    if '"export_meta"' not in content:
        return None
    try:
        export = json.loads(content)
        names = {one["id"]: one["name"] for one in (*export["apps"], *export["categories"])}
        return _NameDirectory(names | {export["user"]["id"]: export["user"]["user_id"]})
    except (ValueError, RecursionError, LookupError, TypeError):
        return None


def _make_passage(record: ProductRecord, line: int, order: times.DateOrder | None) -> ImportPassage:
    owners = ((kind, read_label(record, field)) for field, kind in _OWNERS.items())
    if "content" in record:
        owners = (owner for owner in owners if owner[0] == "user")
    state = (read_label(record, "state") or "active").lower()
    is_withdrawn = state in ("archived", "deleted") or record.get("deleted_at")
    return ImportPassage(
        text=read_required(record, "memory"),
        line=line,
        external_id=read_label(record, "id"),
        scope=next((f"{kind}:{name}" for kind, name in owners if name), None),
        tags=split_tags(record.get("categories")),
        at=read_time(record, "updated_at", order) or read_time(record, "created_at", order),
        valid_until=_read_expiry(record, order),
        data={name: record[name] for name in _KEPT_FIELDS if record.get(name)},
        proposed_by=read_label(record, "agent_id") or read_label(record, "app_id"),
        what="memories",
        held=None if state == "active" else "mem0 has them paused or not active",
        withdrawn="mem0 has them as archived or deleted" if is_withdrawn else None,
    )


def _read_expiry(record: ProductRecord, order: times.DateOrder | None) -> str | None:
    """mem0 serves a memory through the day of its expiry, and our end is exclusive."""
    expiry = read_time(record, "expiration_date", order)
    if expiry is None or not expiry.endswith("T00:00:00Z"):
        return expiry
    try:
        return times.to_timestamp(datetime.fromisoformat(expiry) + timedelta(days=1))
    except OverflowError:
        return None


READER = FileReader(
    recognises=lambda file: is_mem0_export(file.text),
    suffixes=documents.JSON_SUFFIXES,
    read=lambda document, file, order, _beside: read_export(document, file.text, order),
)
