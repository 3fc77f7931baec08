"""Imports brane's listings, as `--json` and its api mode print them."""

import re
from collections.abc import Iterable, Mapping

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.products import json_records
from brainconnect.features.importing.products.document_builder import (
    DocumentBuilder,
    make_edge_passage,
    make_node_passage,
    make_remark_passage,
)
from brainconnect.features.importing.products.fields import (
    ProductRecord,
    format_labelled_lines,
    read_label,
    read_required,
    read_text_field,
    read_time,
)
from brainconnect.features.importing.products.json_records import ListedRecord
from brainconnect.features.importing.reader_types import FileReader
from brainconnect.features.importing.rows import split_tags

_ENVELOPE = re.compile(r'"status"\s*:\s*"(success|error)"\s*,\s*"result"\s*:')
_HANDLER = re.compile(r'"path"\s*:\s*"/(?:mind|graph|body|lens|context)/')
_IDENTIFYING_FIELDS = {
    "concepts": {"id", "name", "type", "agent_id"},
    "edges": {"id", "source", "target", "relation", "weight"},
    "annotations": {"id", "target", "text", "authority"},
}
_EPISODE_FIELDS = {"id", "observation", "agent_id", "timestamp"}
_SKIPPED_LISTS = {
    "rules": "they are Datalog programs, not facts",
    "provenance": "it only ties concepts to source files",
    "files": "they are an index of source files",
    "claims": "they mean nothing without brane's ranking of authorities",
}


def is_brane_listing(content: str) -> bool:
    """Return whether some JSON is a reply of brane's api, or holds its records."""
    is_reply = _ENVELOPE.search(content) and _HANDLER.search(content)
    return bool(is_reply) or json_records.has_records(content, _is_record)


def collect_concept_names(contents: Iterable[str]) -> dict[str, str]:
    """Return the name of each concept by id, from listings that belong together."""
    names = {}
    for content in contents:
        # Its problems are dropped here, and reported when the file is imported.
        builder = DocumentBuilder(ImportDocument(location="", name=""), "brane", "")
        for list_name, _, _, record in json_records.read_records(content, _is_record, builder):
            with builder.catch_problem(None):
                if list_name == "concepts" and (concept_id := read_label(record, "id")):
                    names[concept_id] = read_required(record, "name")
    return names


def read_listing(
    document: ImportDocument,
    content: str,
    names: Mapping[str, str],
    date_order: times.DateOrder | None,
) -> ImportDocument:
    """Read episodes, concepts, edges and notes. `names` has other listings' concepts."""
    builder = DocumentBuilder(document, "brane", content)
    if "error" in _ENVELOPE.findall(content):
        raise InvalidRequest("It holds an error from brane; run that listing again.")
    names = {**names, **collect_concept_names([content])}
    records = list(json_records.read_records(content, _is_record, builder))
    for listed in records:
        with builder.catch_problem(listed.line, listed.row_prefix):
            if listed.list_name == "episodes" or "observation" in listed.record:
                builder.add(_make_episode(listed, date_order))
            elif listed.list_name in _IDENTIFYING_FIELDS:
                builder.add(_make_graph_passage(listed, names, date_order))
            elif listed.list_name in _SKIPPED_LISTS:
                builder.skip(listed.list_name, _SKIPPED_LISTS[listed.list_name])
            else:
                builder.skip("other records", "they are no episodes, concepts, edges or notes")
    if not records:
        builder.add_note(None, "It lists no records.")
    # The command and the api stop at these sizes without saying that there is more.
    count = sum(listed.list_name == "episodes" for listed in records)
    if count in (20, 100):
        builder.add_note(
            None, f"brane stops at {count} episodes by default; list with a high --limit."
        )
    return builder.build()


def _is_record(list_name: str, record: ProductRecord) -> bool:
    if record.keys() >= _EPISODE_FIELDS and "text" not in record:
        return True
    return list_name in _IDENTIFYING_FIELDS and record.keys() >= _IDENTIFYING_FIELDS[list_name]


def _make_episode(listed: ListedRecord, date_order: times.DateOrder | None) -> ImportPassage:
    record = listed.record
    details = format_labelled_lines(
        ("Context", read_text_field(record, "context")),
        ("Outcome", read_text_field(record, "outcome")),
    )
    tags = split_tags(record.get("tags"))
    episode_id = read_label(record, "id")
    is_archived = record.get("archived") in (True, "true")
    return ImportPassage(
        text="\n".join([read_required(record, "observation"), *details]),
        line=listed.line,
        row_prefix=listed.row_prefix,
        external_id=f"brane:episode:{episode_id}" if episode_id else None,
        kind="episode",
        tags=tags,
        at=read_time(record, "timestamp", date_order),
        proposed_by=read_label(record, "agent_id"),
        what="episodes",
        hold_reason="they are raw turns of a session log" if "session-log" in tags else None,
        withdrawal_reason="brane has them as archived" if is_archived else None,
    )


def _make_graph_passage(
    listed: ListedRecord, names: Mapping[str, str], date_order: times.DateOrder | None
) -> ImportPassage:
    """Convert a concept, an edge or an annotation, with names in place of concepts' ids."""
    what, line, row_prefix, record = listed

    def concept_name(field: str) -> str:
        concept_id = read_label(record, field)
        if concept_id is None or concept_id not in names:
            raise InvalidRequest(
                "It refers to a concept that is not listed; save `brane concept list --json` in "
                "the same folder, and import both files together."
            )
        return names[concept_id]

    record_id = read_label(record, "id")
    common_fields = {
        "line": line,
        "row_prefix": row_prefix,
        "what": what,
        "external_id": f"brane:{what.removesuffix('s')}:{record_id}" if record_id else None,
        "proposed_by": read_label(record, "agent_id"),
    }
    kind = read_label(record, "type")
    # Our profiles know a caveat as a gotcha.
    caveat_tags = ("caveat", "gotcha") if (kind or "").lower() == "caveat" else ()
    if what == "concepts":
        return make_node_passage(
            read_required(record, "name"), kind, tags=caveat_tags, **common_fields
        )
    if what == "edges":
        return make_edge_passage(
            concept_name("source"),
            read_required(record, "relation"),
            concept_name("target"),
            **common_fields,
        )
    return make_remark_passage(
        concept_name("target"),
        read_required(record, "text"),
        tags=caveat_tags or split_tags(kind),
        at=read_time(record, "created_at", date_order),
        **common_fields,
    )


READER = FileReader(
    recognises=lambda file: is_brane_listing(file.text),
    suffixes=documents.JSON_SUFFIXES,
    read=lambda document, file, date_order, _: read_listing(
        document, file.text, file.names or {}, date_order
    ),
    is_fallback=True,
    # Its edges and notes name concepts by number.
    collect_names=collect_concept_names,
)
