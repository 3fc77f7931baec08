"""The reference MCP memory server: its file of lines, or the graph that `read_graph` returns."""

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import formats
from brainconnect.features.importing.documents import Document
from brainconnect.features.importing.products import graph, listings
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.reading import Reading, Record, label, required


def recognises(content: str) -> bool:
    return listings.holds(content, _is_record)


def read(document: Document, content: str) -> Document:
    reading = Reading(document, "MCP memory", content)
    for list_name, line, which, record in listings.records(content, _is_record, reading):
        with reading.record(line, which):
            kind = (label(record, "type") or "").lower()
            if kind == "relation" or list_name == "relations":
                ends = (required(record, name) for name in ("from", "relationtype", "to"))
                reading.take(graph.edge(*ends, line=line, row=which, what="relations"))
            elif kind == "entity" or list_name == "entities":
                _take_entity(reading, record, line, which)
            else:
                raise InvalidRequest("Its `type` is neither entity nor relation; correct that.")
    # The server's file is its whole memory; a search's reply has the other shape, and is a part.
    return reading.done(is_complete=listings.holds(content, _is_line))


def _is_line(list_name: str, record: Record) -> bool:
    return not list_name and _is_record(list_name, record)


def _is_record(list_name: str, record: Record) -> bool:
    is_entity = {"name", "observations"} <= record.keys() and (
        "entitytype" in record or record.get("type") == "entity"
    )
    is_relation = {"from", "to", "relationtype"} <= record.keys()
    is_placed = list_name in ("entities", "relations") or (not list_name and "type" in record)
    return is_placed and (is_entity or is_relation) and "text" not in record


def _take_entity(reading: Reading, record: Record, line: int, which: str) -> None:
    name, kind = required(record, "name"), label(record, "entitytype")
    observations = record.get("observations") or []
    if not isinstance(observations, list):
        raise InvalidRequest("Its `observations` are not a list; put them in square brackets.")
    if not observations:
        what = "entities without observations"
        reading.take(graph.node(name, kind, line=line, row=which, what=what))
    for number, observation in enumerate(observations, start=1):
        if not isinstance(observation, str):
            reading.problem(line, f"{which}Observation {number} is not text; put it in quotes.")
        elif not observation.strip():
            reading.leave("observations", "they are empty")
        else:
            reading.take(
                graph.remark(
                    name,
                    observation.strip(),
                    line=line,
                    row=which,
                    tags=(kind,) if kind else (),
                    data=graph.entity(name, kind),
                    what="observations",
                )
            )


READER = FileReader(
    recognises=lambda file: recognises(file.text),
    suffixes=formats.JSON,
    read=lambda document, file, _order, _beside: read(document, file.text),
)
