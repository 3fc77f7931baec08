"""Parses an extraction, the JSON of the claims drawn from a source, and proposes its claims.

A claim that is malformed or does not quote its source is dropped alone, and counted. Any other
mistake refuses the whole extraction.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from brainconnect.core.ledger import drafts, review
from brainconnect.core.ledger.journal import Journal, mask_label, mask_note
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model.document import Document, Passage
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.search.names import mentions_name
from brainconnect.features.sources import documents
from brainconnect.features.sources.quotes import QuoteFinder
from brainconnect.features.sources.records import Dropped, Filed

_ENTITY_KINDS = ("person", "org", "tool", "event", "place", "concept")
_MAX_RELATIONS = 12
_MAX_ENTITIES = 2 * _MAX_RELATIONS
_MAX_NAME_CHARACTERS = 80
_MAX_QUESTIONS = 20
_MAX_SUMMARY_CHARACTERS = 1_500


class _StrippedModel(BaseModel, str_strip_whitespace=True):
    """A model whose strings lose the white space around them."""


def _default_unknown_kind(value: object) -> object:
    return value if value in _ENTITY_KINDS else "concept"


def _refuse_bool(value: object) -> object:
    """Turn true and false into None, which fails. pydantic would take them for 1 and 0."""
    return None if isinstance(value, bool) else value


def _expand_bare_name(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


class Entity(_StrippedModel):
    """A person, a tool or another thing that a claim names."""

    name: str
    kind: Annotated[str, BeforeValidator(_default_unknown_kind)] = "concept"


EntityOrName = Annotated[Entity, BeforeValidator(_expand_bare_name)]


class Relation(_StrippedModel):
    """How one entity, `src`, relates to another, `dst`."""

    src: EntityOrName
    rel: str
    dst: EntityOrName


class Claim(_StrippedModel):
    """One fact drawn from a source."""

    text: str = Field(min_length=1, max_length=400)
    confidence: Annotated[float, BeforeValidator(_refuse_bool)] = Field(ge=0, le=1)
    quote: str | None = Field(None, max_length=4_000)
    location: str | None = Field(None, max_length=4_000)
    entities: list[EntityOrName] | None = None
    relations: list[Relation] | None = None


class Extraction(_StrippedModel):
    """What was drawn from a source, or from one piece of it."""

    source_id: int
    # Each is parsed as a `Claim` later, so that a bad one can be dropped alone.
    claims: list[Any] = Field(max_length=1_000)
    summary: str | None = Field(None, max_length=1_500)
    low_confidence: bool | None = None
    proposed_questions: list[str] | None = Field(None, max_length=100)
    category: str | None = None
    tags: list[str] | None = None


class CheckedClaims(NamedTuple):
    """The claims that passed, each as a draft with its confidence, and those that were dropped."""

    drafts: list[tuple[drafts.Draft, float]]
    dropped: list[Dropped]


def parse_extraction(value: Mapping[str, Any]) -> Extraction:
    """Validate an extraction, apart from its claims."""
    try:
        return Extraction.model_validate(value)
    except ValidationError as error:
        raise InvalidRequest(f"The extraction is not usable: {_describe_mistake(error)}.") from None


def check_claims(
    extraction: Extraction,
    document: Document,
    passages: Sequence[Passage],
    proposed_by: str,
    machine_ceiling: float,
) -> CheckedClaims:
    """Turn each valid claim that quotes these passages into a draft, and drop the others.

    This is the slow part of filing, so it runs before the write lock is taken. `machine_ceiling`
    caps the confidence of claims from a source that an agent wrote.
    """
    checked = CheckedClaims(drafts=[], dropped=[])
    quote_finder = QuoteFinder(passages)
    ceiling = machine_ceiling if document.is_machine_made else 1
    for number, unchecked in enumerate(extraction.claims, start=1):
        try:
            claim = _parse_claim(unchecked)
            draft = _build_draft(claim, document, quote_finder, proposed_by)
        except InvalidRequest as reason:
            checked.dropped.append(Dropped(number=number, reason=str(reason)))
        else:
            checked.drafts.append((draft, min(claim.confidence, ceiling)))
    return checked


def submit_claims(
    journal: Journal,
    document: Document,
    extraction: Extraction,
    checked: CheckedClaims,
    span: dict[str, int],
) -> Filed:
    """Propose the checked drafts, and mark the passages in `span` as read.

    Both happen in one transaction, so the librarian can be stopped at any point and resumed.
    """
    tx = journal.tx
    added: list[int] = []
    repeats: list[int] = []
    evidence = [SourceToCite(document.id, "extracted")]
    for draft, confidence in checked.drafts:
        entry, is_new, _, _ = submit(journal, draft, evidence, cite_repeats="unless_rejected")
        if is_new:
            added.append(entry.id)
        else:
            repeats.append(entry.id)
        if entry.status != "rejected":
            link = {"entry_id": entry.id, "source_id": document.id, "confidence": confidence}
            tx.run("add_draft", **link, created=int(is_new))
    tx.run("mark_passages", id=document.id, done=1, **span)
    documents.update_document(tx, document, problem=None, **_merge_about(document, extraction))
    if reason := _find_escalation_reason(extraction, checked):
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
    links = [link for link in tx.draft_links("drafts_of_source", id=document.id) if link.created]
    entries = tx.entries_by_id(link.entry_id for link in links).values()
    if any(entry.status in ("promoted", "superseded") for entry in entries):
        raise StateConflict(
            f"A fact from {document.ref} has been promoted, so its drafts cannot be replaced; "
            f"`brainconnect source reopen {document.id}` lets you add to them."
        )
    for entry in entries:
        if entry.status == "pending":
            with journal.deciding(entry.id):
                review.archive(journal, entry)


def _parse_claim(value: object) -> Claim:
    try:
        return Claim.model_validate(value)
    except ValidationError as error:
        raise InvalidRequest(f"{_describe_mistake(error)}.") from None


def _describe_mistake(error: ValidationError) -> str:
    """Say what is wrong with the first bad field, without its value, which may be a secret."""
    first = error.errors()[0]
    if not first["loc"]:
        return "it must be a JSON object"
    return f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"


def _build_draft(
    claim: Claim, document: Document, quote_finder: QuoteFinder, proposed_by: str
) -> drafts.Draft:
    """Return a claim as a draft that cites its quote, or refuse it if that is not in the source."""
    # A claim may come with no quote, and yet have the source's words as its text or location.
    possible_quotes = [claim.quote] if claim.quote else [claim.text, claim.location or ""]
    match = next(filter(None, map(quote_finder.find, possible_quotes)), None)
    if not match:
        problem = "Its quote is not in the source" if claim.quote else "It has no quote"
        raise InvalidRequest(f"{problem}; give three or more of the source's own words as `quote`.")
    return drafts.make_draft(
        claim.text,
        scopes=[document.scope],
        proposed_by=proposed_by,
        proposed_by_type="librarian",
        data=_collect_names(claim),
        heading=f"{document.title}:{match.line}",
        pointer=match.text,
    )


def _collect_names(claim: Claim) -> dict[str, Any]:
    """Return the entities and relations to store in the entry's `data`.

    They are reviewed and erased with the entry, so only names that its text has are kept.
    """

    def is_in_text(name: str) -> bool:
        return 0 < len(name) <= _MAX_NAME_CHARACTERS and mentions_name(claim.text, name)

    relations = [
        relation
        for relation in claim.relations or ()
        if is_in_text(relation.src.name)
        and is_in_text(relation.dst.name)
        and 0 < len(relation.rel) <= _MAX_NAME_CHARACTERS
    ][:_MAX_RELATIONS]
    related = [entity for relation in relations for entity in (relation.src, relation.dst)]
    entities = {
        entity.name.casefold(): entity.model_dump()
        for entity in (*related, *(claim.entities or ()))
        if is_in_text(entity.name)
    }
    data: dict[str, Any] = {}
    if entities:
        data["entities"] = list(entities.values())[:_MAX_ENTITIES]
    if relations:
        data["relations"] = [
            {"src": relation.src.name, "rel": relation.rel, "dst": relation.dst.name}
            for relation in relations
        ]
    return data


def _merge_about(document: Document, extraction: Extraction) -> dict[str, Any]:
    """Add an extraction's summary, questions and labels to those from the source's other pieces."""
    known = document.about
    summary = known.get("summary", "")
    addition = mask_note(extraction.summary) or ""
    has_room = len(summary) + len(addition) < _MAX_SUMMARY_CHARACTERS
    if not summary or (has_room and addition not in summary):
        summary = f"{summary} {addition}".strip()
    questions = [*known.get("questions", ()), *map(mask_note, extraction.proposed_questions or ())]
    return {
        "summary": summary,
        "questions": list(dict.fromkeys(filter(None, questions)))[:_MAX_QUESTIONS],
        "category": known.get("category") or mask_label(extraction.category, "category"),
        "tags": known.get("tags") or drafts.mask_tags(extraction.tags or ()),
    }


def _find_escalation_reason(extraction: Extraction, checked: CheckedClaims) -> str | None:
    """Return why a person should look at this source, or None if they need not."""
    if checked.dropped and not checked.drafts:
        return f"All {len(checked.dropped)} drafts from a part of it were dropped."
    return "Whoever extracted it was not sure of the result." if extraction.low_confidence else None
