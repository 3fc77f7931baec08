"""The reference MCP memory server: its file of lines, or the graph that `read_graph` returns."""

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument
from brainconnect.features.importing.products import document_builder, json_records
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import ProductRecord, read_label, read_required
from brainconnect.features.importing.reader_types import FileReader


def is_memory_file(content: str) -> bool:
    return json_records.has_records(content, _is_record)


def read_memory_file(document: ImportDocument, content: str) -> ImportDocument:
    reading = DocumentBuilder(document, "MCP memory", content)
    for list_name, line, which, record in json_records.read_records(content, _is_record, reading):
        with reading.record(line, which):
            kind = (read_label(record, "type") or "").lower()
            if kind == "relation" or list_name == "relations":
                ends = (read_required(record, name) for name in ("from", "relationtype", "to"))
                reading.take(
                    document_builder.make_edge_passage(
                        *ends, line=line, row=which, what="relations"
                    )
                )
            elif kind == "entity" or list_name == "entities":
                _add_entity(reading, record, line, which)
            else:
                raise InvalidRequest("Its `type` is neither entity nor relation; correct that.")
    # The server's file is its whole memory; a search's reply has the other shape, and is a part.
    return reading.done(is_complete=json_records.has_records(content, _is_top_level_record))


def _is_top_level_record(list_name: str, record: ProductRecord) -> bool:
    return not list_name and _is_record(list_name, record)


def _is_record(list_name: str, record: ProductRecord) -> bool:
    is_entity = {"name", "observations"} <= record.keys() and (
        "entitytype" in record or record.get("type") == "entity"
    )
    is_relation = {"from", "to", "relationtype"} <= record.keys()
    is_placed = list_name in ("entities", "relations") or (not list_name and "type" in record)
    return is_placed and (is_entity or is_relation) and "text" not in record


def _add_entity(reading: DocumentBuilder, record: ProductRecord, line: int, which: str) -> None:
    name, kind = read_required(record, "name"), read_label(record, "entitytype")
    observations = record.get("observations") or []
    if not isinstance(observations, list):
        raise InvalidRequest("Its `observations` are not a list; put them in square brackets.")
    if not observations:
        what = "entities without observations"
        reading.take(
            document_builder.make_node_passage(name, kind, line=line, row=which, what=what)
        )
    for number, observation in enumerate(observations, start=1):
        if not isinstance(observation, str):
            reading.problem(line, f"{which}Observation {number} is not text; put it in quotes.")
        elif not observation.strip():
            reading.leave("observations", "they are empty")
        else:
            reading.take(
                document_builder.make_remark_passage(
                    name,
                    observation.strip(),
                    line=line,
                    row=which,
                    tags=(kind,) if kind else (),
                    data=document_builder.make_entity_data(name, kind),
                    what="observations",
                )
            )


READER = FileReader(
    recognises=lambda file: is_memory_file(file.text),
    suffixes=documents.JSON_SUFFIXES,
    read=lambda document, file, _order, _beside: read_memory_file(document, file.text),
)
