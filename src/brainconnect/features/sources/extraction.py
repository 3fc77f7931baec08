"""The extraction JSON. A fact that is wrong is dropped alone; anything else refuses the whole."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from brainconnect.core.ledger import drafts, review
from brainconnect.core.ledger.journal import Journal, mask_label, mask_note
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model.document import Document, Passage
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.search.names import mentions_name
from brainconnect.features.sources import documents, extraction
from brainconnect.features.sources.quotes import QuoteFinder
from brainconnect.features.sources.records import Dropped, Filed

_ENTITY_KINDS = ("person", "org", "tool", "event", "place", "concept")
_MOST_NAMES = 12
_LONGEST_NAME = 80
_MOST_QUESTIONS = 20
_SUMMARY_CHARACTERS = 1_500


class _Shape(BaseModel, str_strip_whitespace=True):
    pass


def _kind(value: object) -> object:
    return value if value in _ENTITY_KINDS else "concept"


def _no_flag(value: object) -> object:
    return None if isinstance(value, bool) else value


class Entity(_Shape):
    name: str
    kind: Annotated[str, BeforeValidator(_kind)] = "concept"


Named = Annotated[Entity, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)]


class Relation(_Shape):
    src: Named
    rel: str
    dst: Named


class Claim(_Shape):
    text: str = Field(min_length=1, max_length=400)
    confidence: Annotated[float, BeforeValidator(_no_flag)] = Field(ge=0, le=1)
    quote: str | None = Field(None, max_length=4_000)
    location: str | None = Field(None, max_length=4_000)
    entities: list[Named] | None = None
    relations: list[Relation] | None = None


class Extraction(_Shape):
    source_id: int
    claims: list[Any] = Field(max_length=1_000)
    summary: str | None = Field(None, max_length=1_500)
    low_confidence: bool | None = None
    proposed_questions: list[str] | None = Field(None, max_length=100)
    category: str | None = None
    tags: list[str] | None = None


def parse_extraction(given: Mapping[str, Any]) -> Extraction:
    try:
        return Extraction.model_validate(given)
    except ValidationError as error:
        raise InvalidRequest(f"The extraction is not usable: {_mistake(error)}.") from None


def parse_claim(given: object) -> Claim:
    try:
        return Claim.model_validate(given)
    except ValidationError as error:
        raise InvalidRequest(f"{_mistake(error)}.") from None


def _mistake(error: ValidationError) -> str:
    """Names the field, and never its value."""
    first = error.errors()[0]
    if not first["loc"]:
        return "it must be a JSON object"
    return f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"


class CheckedClaims(NamedTuple):
    drafts: list[tuple[drafts.Draft, float]]
    dropped: list[Dropped]


def check_claims(
    given: Extraction, document: Document, read: Sequence[Passage], by: str, ceiling: float
) -> CheckedClaims:
    """The slow part, for before the write lock is taken."""
    checked, quotable = CheckedClaims([], []), QuoteFinder(read)
    for number, unchecked in enumerate(given.claims, start=1):
        try:
            fact = extraction.parse_claim(unchecked)
            confidence = min(fact.confidence, ceiling if document.is_machine_made else 1)
            checked.drafts.append((_draft(fact, document, quotable, by), confidence))
        except InvalidRequest as reason:
            checked.dropped.append(Dropped(number=number, reason=str(reason)))
    return checked


def submit_claims(
    journal: Journal,
    document: Document,
    given: Extraction,
    checked: CheckedClaims,
    span: dict[str, int],
) -> Filed:
    """The drafts and the mark on their passages land together, so a run can stop anywhere."""
    tx, added, repeats = journal.tx, list[int](), list[int]()
    evidence = [SourceToCite(document.id, "extracted")]
    for draft, confidence in checked.drafts:
        entry, is_new, _, _ = submit(journal, draft, evidence, cite_repeats="unless_rejected")
        (added if is_new else repeats).append(entry.id)
        if entry.status != "rejected":
            drawn = {"entry_id": entry.id, "source_id": document.id, "confidence": confidence}
            tx.run("add_draft", **drawn, created=int(is_new))
    tx.run("mark_passages", id=document.id, done=1, **span)
    documents.update_document(tx, document, problem=None, **_about(document, given))
    if reason := _why_escalated(given, checked):
        tx.run("add_escalation", source_id=document.id, reason=reason)
    return Filed(
        source_id=document.id,
        claims=tuple(added),
        repeats=tuple(repeats),
        dropped=tuple(checked.dropped),
        escalated=bool(reason),
        status=documents.refresh_status(tx, document),
    )


def archive_drafts(journal: Journal, document: Document) -> None:
    """Archive a source's earlier drafts, to make way for others."""
    tx = journal.tx
    drawn = [one for one in tx.draft_links("drafts_of_source", id=document.id) if one.created]
    entries = tx.entries_by_id(one.entry_id for one in drawn).values()
    if any(entry.status in ("promoted", "superseded") for entry in entries):
        raise StateConflict(
            f"A fact from {document.ref} has been promoted, so its drafts cannot be replaced; "
            f"`brainconnect source reopen {document.id}` lets you add to them."
        )
    for entry in entries:
        if entry.status == "pending":
            with journal.deciding(entry.id):
                review.archive(journal, entry)


def _draft(fact: Claim, document: Document, quotable: QuoteFinder, by: str) -> drafts.Draft:
    # brainconnect-ai's format has no quote, but its text or location may be the source's words.
    offered = [fact.quote] if fact.quote else [fact.text, fact.location or ""]
    if not (found := next(filter(None, map(quotable.find, offered)), None)):
        what = "Its quote is not in the source" if fact.quote else "It has no quote"
        raise InvalidRequest(f"{what}; give three or more of the source's own words as `quote`.")
    return drafts.make_draft(
        fact.text,
        scopes=[document.scope],
        proposed_by=by,
        proposed_by_type="librarian",
        data=_names(fact),
        heading=f"{document.title}:{found.line}",
        pointer=found.text,
    )


def _names(fact: Claim) -> dict[str, Any]:
    """They are reviewed and erased with the entry, so only names that it has are kept."""

    def is_in_it(name: str) -> bool:
        return 0 < len(name) <= _LONGEST_NAME and mentions_name(fact.text, name)

    relations = [
        one
        for one in fact.relations or ()
        if is_in_it(one.src.name) and is_in_it(one.dst.name) and 0 < len(one.rel) <= _LONGEST_NAME
    ][:_MOST_NAMES]
    named = [*(end for one in relations for end in (one.src, one.dst)), *(fact.entities or ())]
    entities = {one.name.casefold(): one.model_dump() for one in named if is_in_it(one.name)}
    found = {
        "entities": list(entities.values())[: 2 * _MOST_NAMES],
        "relations": [{"src": r.src.name, "rel": r.rel, "dst": r.dst.name} for r in relations],
    }
    return {name: values for name, values in found.items() if values}


def _about(document: Document, given: Extraction) -> dict[str, Any]:
    """Each piece of a long source adds its part."""
    known = document.about
    summary, more = known.get("summary", ""), mask_note(given.summary) or ""
    if (more not in summary and len(summary) + len(more) < _SUMMARY_CHARACTERS) or not summary:
        summary = f"{summary} {more}".strip()
    asked = [*known.get("questions", ()), *map(mask_note, given.proposed_questions or ())]
    return {
        "summary": summary,
        "questions": list(dict.fromkeys(filter(None, asked)))[:_MOST_QUESTIONS],
        "category": known.get("category") or mask_label(given.category, "category"),
        "tags": known.get("tags") or drafts.mask_tags(given.tags or ()),
    }


def _why_escalated(given: Extraction, checked: CheckedClaims) -> str | None:
    if checked.dropped and not checked.drafts:
        return f"All {len(checked.dropped)} drafts from a part of it were dropped."
    return "Whoever extracted it was not sure of the result." if given.low_confidence else None
