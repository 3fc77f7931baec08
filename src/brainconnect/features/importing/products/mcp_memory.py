"""Imports from the reference MCP memory server: its file, or what `read_graph` returns."""

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument
from brainconnect.features.importing.products import json_records
from brainconnect.features.importing.products.document_builder import (
    DocumentBuilder,
    make_edge_passage,
    make_entity_data,
    make_node_passage,
    make_remark_passage,
)
from brainconnect.features.importing.products.fields import ProductRecord, read_label, read_required
from brainconnect.features.importing.reader_types import FileReader

# The `type` of the first line, by which the mcp-knowledge-graph server knows its own files.
_MARKER = "_aim"


def is_memory_file(content: str) -> bool:
    """Return whether some JSON holds the server's entities or relations."""
    return json_records.has_records(content, _is_record)


def read_memory_file(document: ImportDocument, content: str) -> ImportDocument:
    """Read a passage for each relation, each observation, and each entity that has none."""
    builder = DocumentBuilder(document, "MCP memory", content)
    for list_name, line, row_prefix, record in json_records.read_records(
        content, _is_record, builder
    ):
        with builder.catch_problem(line, row_prefix):
            kind = (read_label(record, "type") or "").lower()
            if kind == "relation" or list_name == "relations":
                ends = (read_required(record, name) for name in ("from", "relationtype", "to"))
                builder.add(
                    make_edge_passage(*ends, line=line, row_prefix=row_prefix, what="relations")
                )
            elif kind == "entity" or list_name == "entities":
                _add_entity(builder, record, line, row_prefix)
            elif kind != _MARKER:
                raise InvalidRequest("Its `type` is neither entity nor relation; correct that.")
    # The server's file is its whole memory; a search's reply has the other shape, and is a part.
    return builder.build(is_complete=json_records.has_records(content, _is_top_level_record))


def _is_top_level_record(list_name: str, record: ProductRecord) -> bool:
    return not list_name and _is_record(list_name, record)


def _is_record(list_name: str, record: ProductRecord) -> bool:
    if not list_name and record.get("type") == _MARKER:
        return True
    is_entity = {"name", "observations"} <= record.keys() and (
        "entitytype" in record or record.get("type") == "entity"
    )
    is_relation = {"from", "to", "relationtype"} <= record.keys()
    is_in_place = list_name in ("entities", "relations") or (not list_name and "type" in record)
    return is_in_place and (is_entity or is_relation) and "text" not in record


def _add_entity(
    builder: DocumentBuilder, record: ProductRecord, line: int, row_prefix: str
) -> None:
    """Add a passage for each of an entity's observations, or for the entity if it has none."""
    name = read_required(record, "name")
    kind = read_label(record, "entitytype")
    observations = record.get("observations") or []
    if not isinstance(observations, list):
        raise InvalidRequest("Its `observations` are not a list; put them in square brackets.")
    if not observations:
        what = "entities without observations"
        builder.add(make_node_passage(name, kind, line=line, row_prefix=row_prefix, what=what))
    for number, observation in enumerate(observations, start=1):
        if not isinstance(observation, str):
            builder.add_problem(
                line, f"{row_prefix}Observation {number} is not text; put it in quotes."
            )
        elif not observation.strip():
            builder.skip("observations", "they are empty")
        else:
            builder.add(
                make_remark_passage(
                    name,
                    observation.strip(),
                    line=line,
                    row_prefix=row_prefix,
                    tags=(kind,) if kind else (),
                    data=make_entity_data(name, kind),
                    what="observations",
                )
            )


READER = FileReader(
    recognises=lambda file: is_memory_file(file.text),
    suffixes=documents.JSON_SUFFIXES,
    read=lambda document, file, _date_order, _read_sibling: read_memory_file(document, file.text),
)
