"""brane's listings, as `--json` and its api mode print them."""

import re
from collections.abc import Iterable, Mapping

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import formats
from brainconnect.features.importing.documents import Document, Passage
from brainconnect.features.importing.products import graph, listings
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.listings import Listed
from brainconnect.features.importing.products.reading import (
    Reading,
    Record,
    label,
    labelled,
    moment,
    prose,
    required,
)
from brainconnect.features.importing.rows import split_tags

_ENVELOPE = re.compile(r'"status"\s*:\s*"(success|error)"\s*,\s*"result"\s*:')
_HANDLER = re.compile(r'"path"\s*:\s*"/(?:mind|graph|body|lens|context)/')
_TELLING_FIELDS = {
    "concepts": {"id", "name", "type", "agent_id"},
    "edges": {"id", "source", "target", "relation", "weight"},
    "annotations": {"id", "target", "text", "authority"},
}
_EPISODE_FIELDS = {"id", "observation", "agent_id", "timestamp"}
_LEFT = {
    "rules": "they are Datalog programs, not facts",
    "provenance": "it only ties concepts to source files",
    "files": "they are an index of source files",
    "claims": "they mean nothing without brane's ranking of authorities",
}


def recognises(content: str) -> bool:
    is_reply = _ENVELOPE.search(content) and _HANDLER.search(content)
    return bool(is_reply) or listings.holds(content, _is_record)


def concept_names(contents: Iterable[str]) -> dict[str, str]:
    """The name behind each concept's id, from listings that belong together."""
    names = {}
    for content in contents:
        unheard = Reading(Document(location="", name=""), "brane", "")
        for list_name, _, _, record in listings.records(content, _is_record, unheard):
            with unheard.record(None):
                if list_name == "concepts" and (number := label(record, "id")):
                    names[number] = required(record, "name")
    return names


def read(
    document: Document, content: str, names: Mapping[str, str], order: times.DateOrder | None
) -> Document:
    reading = Reading(document, "brane", content)
    if "error" in _ENVELOPE.findall(content):
        raise InvalidRequest("It holds an error from brane; run that listing again.")
    names = {**names, **concept_names([content])}
    listed = list(listings.records(content, _is_record, reading))
    for one in listed:
        with reading.record(one.line, one.which):
            if one.list_name == "episodes" or "observation" in one.record:
                reading.take(_episode(one, order))
            elif one.list_name in _TELLING_FIELDS:
                reading.take(_of_graph(one, names, order))
            elif one.list_name in _LEFT:
                reading.leave(one.list_name, _LEFT[one.list_name])
            else:
                reading.leave("other records", "they are no episodes, concepts, edges or notes")
    if not listed:
        reading.note(None, "It lists no records.")
    # The command and the api stop at these sizes without saying that there is more.
    if (count := sum(one.list_name == "episodes" for one in listed)) in (20, 100):
        reading.note(None, f"brane stops at {count} episodes by default; list with a high --limit.")
    return reading.done()


def _is_record(list_name: str, record: Record) -> bool:
    if record.keys() >= _EPISODE_FIELDS and "text" not in record:
        return True
    return list_name in _TELLING_FIELDS and record.keys() >= _TELLING_FIELDS[list_name]


def _episode(listed: Listed, order: times.DateOrder | None) -> Passage:
    record = listed.record
    more = labelled(("Context", prose(record, "context")), ("Outcome", prose(record, "outcome")))
    tags, number = split_tags(record.get("tags")), label(record, "id")
    is_archived = record.get("archived") in (True, "true")
    return Passage(
        text="\n".join([required(record, "observation"), *more]),
        line=listed.line,
        row=listed.which,
        external_id=number and f"brane:episode:{number}",
        kind="episode",
        tags=tags,
        at=moment(record, "timestamp", order),
        proposed_by=label(record, "agent_id"),
        what="episodes",
        held="they are raw turns of a session log" if "session-log" in tags else None,
        withdrawn="brane has them as archived" if is_archived else None,
    )


def _of_graph(listed: Listed, names: Mapping[str, str], order: times.DateOrder | None) -> Passage:
    what, line, which, record = listed

    def concept(field: str) -> str:
        if (number := label(record, field)) not in names:
            raise InvalidRequest(
                "It refers to a concept that is not listed; save `brane concept list --json` in "
                "the same folder, and import both files together."
            )
        return names[number or ""]

    number = label(record, "id")
    shared = {
        "line": line,
        "row": which,
        "what": what,
        "external_id": number and f"brane:{what.removesuffix('s')}:{number}",
        "proposed_by": label(record, "agent_id"),
    }
    kind = label(record, "type")
    # Our profiles know a caveat as a gotcha.
    warning = ("caveat", "gotcha") if (kind or "").lower() == "caveat" else ()
    if what == "concepts":
        return graph.node(required(record, "name"), kind, tags=warning, **shared)
    if what == "edges":
        return graph.edge(
            concept("source"), required(record, "relation"), concept("target"), **shared
        )
    return graph.remark(
        concept("target"),
        required(record, "text"),
        tags=warning or split_tags(kind),
        at=moment(record, "created_at", order),
        **shared,
    )


READER = FileReader(
    recognises=lambda file: recognises(file.text),
    suffixes=formats.JSON,
    read=lambda document, file, order, _: read(document, file.text, file.names or {}, order),
    is_fallback=True,
    # Its edges and notes name concepts by number.
    collect_names=concept_names,
)
