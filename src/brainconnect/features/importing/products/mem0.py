"""Imports from mem0: what `get_all` returns (library or platform), and OpenMemory's export."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from brainconnect.core.model import times
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.products import json_records
from brainconnect.features.importing.products.document_builder import (
    DocumentBuilder,
    make_edge_passage,
)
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

    def resolve_ids(self, record: ProductRecord) -> ProductRecord:
        """Return a record with names in place of ids, and with mem0's names for its fields."""

        def name_of(key: object) -> object:
            return self.names.get(str(key), key)

        resolved = {
            **record,
            "memory": record.get("memory", record.get("content")),
            "user_id": name_of(record.get("user_id")),
            "app_id": name_of(record.get("app_id", record.get("app"))),
        }
        category_ids = record.get("category_ids")
        if isinstance(category_ids, list):
            resolved["categories"] = [name_of(category_id) for category_id in category_ids]
        return resolved


def is_mem0_export(content: str) -> bool:
    """Return whether some JSON holds mem0's memories, or is OpenMemory's export."""
    return json_records.has_records(content, _is_memory) or _read_directory(content) is not None


def read_export(
    document: ImportDocument, content: str, date_order: times.DateOrder | None
) -> ImportDocument:
    """Read memories and relations, with a note if the export looks incomplete."""
    builder = DocumentBuilder(document, "mem0", content)
    directory = _read_directory(content) or _NameDirectory({})
    scopes: set[str | None] = set()
    relations = []
    memory_count = 0
    for listed in json_records.read_records(content, _is_memory, builder):
        list_name, line, row_prefix, record = listed
        if list_name == "relations":
            relations.append(listed)
        elif list_name in ("", "results", "memories") or _is_memory(list_name, record):
            memory_count += 1
            with builder.catch_problem(line, row_prefix):
                passage = _make_passage(directory.resolve_ids(record), line, date_order)
                scopes.add(passage.scope)
                builder.add(replace(passage, row_prefix=row_prefix))
        elif list_name not in ("apps", "categories", "memory_categories"):
            builder.skip("other records", "they are not memories")
    for _, line, row_prefix, record in relations:
        if len(scopes) != 1:
            builder.skip("relations", "the file has several users, and does not say whose they are")
            continue
        with builder.catch_problem(line, row_prefix):
            target = "target" if "target" in record else "destination"
            ends = (read_required(record, name) for name in ("source", "relationship", target))
            scope = next(iter(scopes))
            builder.add(
                make_edge_passage(
                    *ends, line=line, row_prefix=row_prefix, scope=scope, what="relations"
                )
            )
    if _MORE_PAGES.search(content) and not _LAST_PAGE.search(content):
        builder.add_note(None, "This is one page of several; save and import the others too.")
    elif memory_count in _DEFAULT_LIMITS and not (directory.names or _LAST_PAGE.search(content)):
        builder.add_note(
            None,
            f"It has exactly {memory_count} memories, which is where mem0's get_all stops by "
            f"default; export it again with {_DEFAULT_LIMITS[memory_count]}=1000000 to get any "
            "others.",
        )
    # OpenMemory's file of lines names no user, but is one person's.
    return builder.build(
        audience="owner" if json_records.has_records(content, _is_openmemory) else None
    )


def _is_memory(list_name: str, record: ProductRecord) -> bool:
    is_mem0 = {"id", "memory"} <= record.keys() and not _IDENTIFYING_FIELDS.isdisjoint(record)
    has_memory_text = isinstance(record.get("memory"), str) and "text" not in record
    return (is_mem0 and has_memory_text) or _is_openmemory(list_name, record)


def _is_openmemory(_list_name: str, record: ProductRecord) -> bool:
    has_categories = "category_ids" in record or {"categories", "app"} <= record.keys()
    return has_categories and record.keys() >= _OPENMEMORY_FIELDS and "text" not in record


def _read_directory(content: str) -> _NameDirectory | None:
    """Return the names behind the ids, if this is OpenMemory's full export."""
    if '"export_meta"' not in content:
        return None
    try:
        export = json.loads(content)
        names = {item["id"]: item["name"] for item in (*export["apps"], *export["categories"])}
        return _NameDirectory(names | {export["user"]["id"]: export["user"]["user_id"]})
    except (ValueError, RecursionError, LookupError, TypeError):
        return None


def _make_passage(
    record: ProductRecord, line: int, date_order: times.DateOrder | None
) -> ImportPassage:
    """Convert a memory, in the scope of its owner."""
    owners = ((kind, read_label(record, field)) for field, kind in _OWNERS.items())
    if "content" in record:
        # In OpenMemory, a memory belongs to its user, whichever app wrote it.
        owners = ((kind, name) for kind, name in owners if kind == "user")
    state = (read_label(record, "state") or "active").lower()
    is_withdrawn = state in ("archived", "deleted") or record.get("deleted_at")
    return ImportPassage(
        text=read_required(record, "memory"),
        line=line,
        external_id=read_label(record, "id"),
        scope=next((f"{kind}:{name}" for kind, name in owners if name), None),
        tags=split_tags(record.get("categories")),
        at=read_time(record, "updated_at", date_order)
        or read_time(record, "created_at", date_order),
        valid_until=_read_expiry(record, date_order),
        data={name: record[name] for name in _KEPT_FIELDS if record.get(name)},
        proposed_by=read_label(record, "agent_id") or read_label(record, "app_id"),
        what="memories",
        hold_reason=None if state == "active" else "mem0 has them paused or not active",
        withdrawal_reason="mem0 has them as archived or deleted" if is_withdrawn else None,
    )


def _read_expiry(record: ProductRecord, date_order: times.DateOrder | None) -> str | None:
    """Return the end of validity. mem0 includes the day of expiry, and our end is exclusive."""
    expiry = read_time(record, "expiration_date", date_order)
    if expiry is None or not expiry.endswith("T00:00:00Z"):
        return expiry
    try:
        return times.to_timestamp(datetime.fromisoformat(expiry) + timedelta(days=1))
    except OverflowError:
        return None


READER = FileReader(
    recognises=lambda file: is_mem0_export(file.text),
    suffixes=documents.JSON_SUFFIXES,
    read=lambda document, file, date_order, _read_sibling: read_export(
        document, file.text, date_order
    ),
)
