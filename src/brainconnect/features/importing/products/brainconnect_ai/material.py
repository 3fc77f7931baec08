"""What a wiki.db holds that is no entry's source: unread material, and prose about the facts."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from brainconnect.core.ledger.sources import hash_of
from brainconnect.features.exchange import sources
from brainconnect.features.exchange.records import CarriedSource
from brainconnect.features.importing.products.brainconnect_ai.database import Row, Tables
from brainconnect.features.importing.products.brainconnect_ai.evidence import Evidence
from brainconnect.features.importing.products.brainconnect_ai.history import NOBODY, created
from brainconnect.features.importing.products.reading import label, moment
from brainconnect.features.sources.documents import PreparedDocument


class Loose(NamedTuple):
    source: CarriedSource
    material: PreparedDocument


def cited_sources(tables: Tables) -> set[Any]:
    citing = (*tables["claims"], *tables["memory_candidates"], *tables["claim_sources"])
    return {row.get("source_id") for row in citing}


def of_source(source: Row, evidence: Evidence, scope: str) -> Loose:
    title = evidence.excerpt(source, str(source.get("title") or ""))
    return _loose(source, title, evidence.text(source).saved, scope)


def of_synthesis(page: Row, scope: str) -> Loose:
    """A model's prose: searchable as a source, but no facts are drafted from it."""
    title = f"Synthesis: {PurePosixPath(str(page.get('path'))).stem}"
    return _loose({"origin": "synthesis"}, title, str(page["synthesis"]), scope)


def _loose(row: Row, title: str, content: str, scope: str) -> Loose:
    is_unread = row.get("status") == "new"
    source = CarriedSource(
        id=row["id"] if type(row.get("id")) is int else 0,
        origin=label(row, "origin") or "import",
        location="",
        title=title,
        status="new" if is_unread else "extracted",
        recorded_at=moment(row, "ingested_at") or created(row),
        hash="",
        scope=scope,
        url=label(row, "url"),
        mime_type=label(row, "mime_type") or "text/markdown",
        author=NOBODY,
        by_hand=False,
        file_hash="",
        previous_id=None,
        about={},
        content=content,
        original=None,
        read=(),
        drafts=(),
        escalations=(),
    )
    material = sources.prepare(source)
    # By its masked text and not its path, so that it is the same wherever the folder is copied.
    known_as = hash_of(material.text)
    read = () if is_unread else tuple(range(len(material.cuts)))
    return Loose(
        replace(source, hash=known_as, location=f"{NOBODY}:{known_as[:16]}", read=read), material
    )
