"""brane's listings, as `--json` and its api mode print them."""

import re
from collections.abc import Iterable, Mapping

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.products import document_builder, json_records
from brainconnect.features.importing.products.document_builder import DocumentBuilder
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
    is_reply = _ENVELOPE.search(content) and _HANDLER.search(content)
    return bool(is_reply) or json_records.has_records(content, _is_record)


def collect_concept_names(contents: Iterable[str]) -> dict[str, str]:
    """The name behind each concept's id, from listings that belong together."""
    names = {}
    for content in contents:
        unheard = DocumentBuilder(ImportDocument(location="", name=""), "brane", "")
        for list_name, _, _, record in json_records.read_records(content, _is_record, unheard):
            with unheard.record(None):
                if list_name == "concepts" and (number := read_label(record, "id")):
                    names[number] = read_required(record, "name")
    return names


def read_listing(
    document: ImportDocument, content: str, names: Mapping[str, str], order: times.DateOrder | None
) -> ImportDocument:
    reading = DocumentBuilder(document, "brane", content)
    if "error" in _ENVELOPE.findall(content):
        raise InvalidRequest("It holds an error from brane; run that listing again.")
    names = {**names, **collect_concept_names([content])}
    listed = list(json_records.read_records(content, _is_record, reading))
    for one in listed:
        with reading.record(one.line, one.which):
            if one.list_name == "episodes" or "observation" in one.record:
                reading.take(_make_episode(one, order))
            elif one.list_name in _IDENTIFYING_FIELDS:
                reading.take(_make_graph_passage(one, names, order))
            elif one.list_name in _SKIPPED_LISTS:
                reading.leave(one.list_name, _SKIPPED_LISTS[one.list_name])
            else:
                reading.leave("other records", "they are no episodes, concepts, edges or notes")
    if not listed:
        reading.note(None, "It lists no records.")
    # The command and the api stop at these sizes without saying that there is more.
    if (count := sum(one.list_name == "episodes" for one in listed)) in (20, 100):
        reading.note(None, f"brane stops at {count} episodes by default; list with a high --limit.")
    return reading.done()


def _is_record(list_name: str, record: ProductRecord) -> bool:
    if record.keys() >= _EPISODE_FIELDS and "text" not in record:
        return True
    return list_name in _IDENTIFYING_FIELDS and record.keys() >= _IDENTIFYING_FIELDS[list_name]


def _make_episode(listed: ListedRecord, order: times.DateOrder | None) -> ImportPassage:
    record = listed.record
    more = format_labelled_lines(
        ("Context", read_text_field(record, "context")),
        ("Outcome", read_text_field(record, "outcome")),
    )
    tags, number = split_tags(record.get("tags")), read_label(record, "id")
    is_archived = record.get("archived") in (True, "true")
    return ImportPassage(
        text="\n".join([read_required(record, "observation"), *more]),
        line=listed.line,
        row=listed.which,
        external_id=number and f"brane:episode:{number}",
        kind="episode",
        tags=tags,
        at=read_time(record, "timestamp", order),
        proposed_by=read_label(record, "agent_id"),
        what="episodes",
        held="they are raw turns of a session log" if "session-log" in tags else None,
        withdrawn="brane has them as archived" if is_archived else None,
    )


def _make_graph_passage(
    listed: ListedRecord, names: Mapping[str, str], order: times.DateOrder | None
) -> ImportPassage:
    what, line, which, record = listed

    def concept(field: str) -> str:
        if (number := read_label(record, field)) not in names:
            raise InvalidRequest(
                "It refers to a concept that is not listed; save `brane concept list --json` in "
                "the same folder, and import both files together."
            )
        return names[number or ""]

    number = read_label(record, "id")
    shared = {
        "line": line,
        "row": which,
        "what": what,
        "external_id": number and f"brane:{what.removesuffix('s')}:{number}",
        "proposed_by": read_label(record, "agent_id"),
    }
    kind = read_label(record, "type")
    # Our profiles know a caveat as a gotcha.
    warning = ("caveat", "gotcha") if (kind or "").lower() == "caveat" else ()
    if what == "concepts":
        return document_builder.make_node_passage(
            read_required(record, "name"), kind, tags=warning, **shared
        )
    if what == "edges":
        return document_builder.make_edge_passage(
            concept("source"), read_required(record, "relation"), concept("target"), **shared
        )
    return document_builder.make_remark_passage(
        concept("target"),
        read_required(record, "text"),
        tags=warning or split_tags(kind),
        at=read_time(record, "created_at", order),
        **shared,
    )


READER = FileReader(
    recognises=lambda file: is_brane_listing(file.text),
    suffixes=documents.JSON_SUFFIXES,
    read=lambda document, file, order, _: read_listing(
        document, file.text, file.names or {}, order
    ),
    is_fallback=True,
    # Its edges and notes name concepts by number.
    collect_names=collect_concept_names,
)
