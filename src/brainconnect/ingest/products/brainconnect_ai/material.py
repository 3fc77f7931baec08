"""What a wiki.db holds that is no entry's source: unread material, and prose about the facts."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from brainconnect.domain.errors import InvalidRequest
from brainconnect.ingest.products.brainconnect_ai.database import Row, Tables
from brainconnect.ingest.products.brainconnect_ai.evidence import Evidence
from brainconnect.ingest.products.brainconnect_ai.history import NOBODY
from brainconnect.ingest.products.reading import label, prose
from brainconnect.ledger import documents, passages
from brainconnect.ledger.journal import Journal, masked_label


class Loose(NamedTuple):
    what: str
    # Ready to store, or why it cannot be.
    ready: tuple[documents.Place, documents.Prepared] | str
    # The librarian is not to draft facts from it.
    is_read: bool = False


def cited_sources(tables: Tables) -> set[Any]:
    citing = (*tables["claims"], *tables["memory_candidates"], *tables["claim_sources"])
    return {row.get("source_id") for row in citing}


def prepared(tables: Tables, evidence: Evidence, scope: str) -> list[Loose]:
    return [*_sources(tables, evidence, scope), *_syntheses(tables, scope)]


def add(journal: Journal, loose: Loose) -> str | None:
    """Returns why it was left, if it was."""
    if isinstance(loose.ready, str):
        return loose.ready
    place, material = loose.ready
    if not journal.actor.sees(place.scope):
        return "their scope is not one of this token's"
    added = documents.add(journal, place, material)
    if added.outcome == "added" and loose.is_read:
        [document] = journal.tx.documents("documents_by_id", ids=[added.source_id])
        journal.tx.run("mark_passages", id=document.id, done=1, **passages.WHOLE)
        documents.settle(journal.tx, document)
    return "they were rejected here" if added.outcome == "skipped" else None


def _sources(tables: Tables, evidence: Evidence, scope: str) -> Iterator[Loose]:
    cited = cited_sources(tables)
    for source in (one for one in tables["sources"] if one.get("id") not in cited):
        saved, _, why_not = evidence.text(source)
        title = evidence.excerpt(source, str(source.get("title") or ""))
        ready = why_not or _ready(saved, title, source, scope)
        yield Loose("sources without claims", ready, source.get("status") != "new")


def _syntheses(tables: Tables, scope: str) -> Iterator[Loose]:
    for page in tables["pages"]:
        if body := str(page.get("synthesis") or "").strip():
            title = f"Synthesis: {PurePosixPath(str(page.get('path'))).stem}"
            yield Loose("syntheses, as sources", _ready(body, title, {}, scope), is_read=True)


def _ready(
    body: str, title: str, source: Row, scope: str
) -> tuple[documents.Place, documents.Prepared] | str:
    try:
        mime_type = prose(source, "mime_type") or "text/markdown"
        material = documents.prepare(
            body, title=title, mime_type=mime_type, file_hash=None, original=None
        )
        place = documents.Place(
            name=material.title,
            # Not its path, so that it is the same source wherever the folder is copied to.
            location=f"{NOBODY}:{material.file_hash[:16]}",
            url=masked_label(label(source, "url"), "address"),
            origin=masked_label(label(source, "origin"), "origin") or "import",
            scope=scope,
            by_hand=False,
        )
    except InvalidRequest:
        return "their text or their title is not valid Unicode, or is over a limit"
    return place, material
