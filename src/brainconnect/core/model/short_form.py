"""The short form of a result, which is what a model is sent.

It is the result's JSON with the same names, but without what is empty, what nearly every entry
has, what is said twice and what only explains the search. It is in the core because a token budget
has to measure it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from brainconnect.core.model.entry import CONFIDENCE
from brainconnect.core.model.refs import parse_full_ref
from brainconnect.core.model.results import (
    CHALLENGE_WARNING,
    CHALLENGED,
    STALE_PREFIX,
    Answer,
    Hits,
    Item,
    Pack,
)
from brainconnect.core.model.rivals import drop_given_quotes, drop_quote
from brainconnect.core.model.serialization import to_json

Json = dict[str, Any]

# A reader must not have to guess these from their absence.
_KEPT_WHEN_FALSE = ("trusted", "retryable")
# The list that a call asks for. When it is empty, that is the answer.
_KEPT_WHEN_EMPTY = ("items", "results", "citations", "edges", "lanes", "events", "candidates")
_USUAL_ITEM = {"status": "promoted", "confidence": "high", "validity": "current", "kind": "fact"}
_USUAL_HIT = {"status": "promoted", "confidence": CONFIDENCE["high"], "kind": "claim"}


class _Shortened(Json):
    """A part of a reply that is short already, and need not be gone through again."""


def shorten_reply(reply: Json) -> Json:
    """Return any reply without its empty fields, and with short sources and safety reports."""
    asked_for: Json = {name: [] for name in _KEPT_WHEN_EMPTY if reply.get(name) == []}
    return _shorten_object(reply) | asked_for


def shorten_pack(pack: Pack) -> Json:
    """Return the short form of a recall or a brief."""
    fields = to_json(replace(pack, items=()))
    fields = _omit(fields, ("backend", "profile", "query", "note", "strength"))
    # The mode says nothing about a brief, or an entry that was asked for by its id.
    if pack.retrieval_mode == "hybrid" or not pack.query or parse_full_ref(pack.query):
        del fields["retrieval_mode"]
    fields["items"] = [shorten_item(item) for item in drop_repeated_quotes(pack.items)]
    # Each challenged item says so itself.
    fields["warnings"] = [each for each in pack.warnings if not each.startswith(CHALLENGE_WARNING)]
    return shorten_reply(fields)


def drop_repeated_quotes(items: Sequence[Item]) -> list[Item]:
    """Return items whose doubts do not quote a rival that is among them, and whole."""
    given = {item.id for item in items if not item.truncated}
    return [replace(item, doubts=drop_given_quotes(item.doubts, given)) for item in items]


def shorten_item(item: Item) -> Json:
    """Return the short form of a recalled entry. A passage's file is named only as its source."""
    if item.anchors or item.doubts:
        item = replace(item, anchors=item.code_anchors, doubts=list_other_doubts(item))
    fields = to_json(item)
    fields = _omit(fields, ("score", "source_id", "contradiction_status", "doubted"))
    return _Shortened(_shorten_object(_omit_usual(fields, _USUAL_ITEM)))


def shorten_hits(hits: Hits) -> Json:
    """Return the short form of a search's result."""
    fields = _omit(to_json(hits), ("query", "promoted_only"))
    fields["results"] = []
    given = {f"claim_{hit.id}" for hit in hits.results}
    for hit in hits.results:
        doubts = drop_given_quotes(list_other_doubts(hit), given)
        shown = _omit(to_json(replace(hit, doubts=doubts)), ("score",))
        shown["anchors"] = [name for name in hit.anchors if name != hit.source_path]
        if hit.source_title == hit.source_path:
            del shown["source_title"]
        fields["results"].append(_omit_usual(shown, _USUAL_HIT))
    return shorten_reply(fields)


def shorten_answer(answer: Answer) -> Json:
    """Return the short form of an answer. Its text has the excerpts, so its citations do not."""
    fields = _omit(to_json(answer), ("query",))
    fields["citations"] = []
    for citation in answer.citations:
        reason = citation.stale_reason and drop_quote(citation.stale_reason)
        doubts = tuple(map(drop_quote, list_other_doubts(citation)))
        shown = to_json(replace(citation, stale_reason=reason, doubts=doubts))
        fields["citations"].append(_omit(shown, ("excerpt", "score")))
    return shorten_reply(fields)


def list_other_doubts(result: Any) -> tuple[str, ...]:
    """Return a result's doubts, except those that its `stale_reason` and `challenged` state."""
    stated = [CHALLENGED] if getattr(result, "challenged", False) else []
    if result.stale_reason:
        stated += [result.stale_reason, STALE_PREFIX + result.stale_reason]
    return tuple(doubt for doubt in result.doubts if doubt not in stated)


def _shorten_object(fields: Json) -> Json:
    kept = {}
    for name, value in fields.items():
        if value is False and name not in _KEPT_WHEN_FALSE:
            continue
        if value in (None, "", [], {}):
            continue
        if name == "sources":
            value = [_shorten_source(source, fields.get("text", "")) for source in value]
        elif name == "safety":
            findings = [{"message": finding["message"]} for finding in value["findings"]]
            value = _omit(value, ("surface", "engines")) | {"findings": findings}
        # Metadata is the user's own, and false or empty may mean something there.
        kept[name] = value if name == "metadata" else _shorten_value(value)
    return kept


def _shorten_value(value: Any) -> Any:
    if isinstance(value, dict) and not isinstance(value, _Shortened):
        return _shorten_object(value)
    if isinstance(value, list):
        return [_shorten_value(each) for each in value]
    return value


def _shorten_source(source: Json, text: str) -> Json:
    """Return a source without a title that its pointer, or the entry's text, starts with."""
    fields = _omit_usual(_omit(source, ("evidence_type",)), {"origin": "import"})
    title = f"{source.get('title')}:"
    if source.get("quote_or_pointer", "").startswith(title) or text.startswith(title):
        return _omit(fields, ("title",))
    return fields


def _omit(fields: Json, names: Collection[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def _omit_usual(fields: Json, usual: Json) -> Json:
    return _omit(fields, [name for name, value in usual.items() if fields.get(name) == value])
