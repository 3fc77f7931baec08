"""Converts a wiki.db's claims and candidates to entries, which share one series of ids here."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from brainconnect.core.model import text
from brainconnect.core.model.actor import ACTOR_TYPES
from brainconnect.core.model.entry import CONFIDENCE, FEEDBACK, Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL, Scope, parse_scope
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.exchange.records import ExportedCitation, ExportedEntry
from brainconnect.features.importing.products.brainconnect_ai.database import (
    Row,
    Tables,
    group_rows,
    index_by_id,
    read_json_column,
)
from brainconnect.features.importing.products.brainconnect_ai.history import (
    UNKNOWN_ACTOR,
    ContradictionConverter,
    HistoryBuilder,
    read_created_at,
)
from brainconnect.features.importing.products.brainconnect_ai.sources import SourceFiles
from brainconnect.features.importing.products.fields import (
    confidence_from_number,
    read_label,
    read_required,
    read_text_field,
    read_time,
)

CLAIM_STATUSES = ("pending", "promoted", "rejected", "superseded", "contradicted", "archived")
_CANDIDATE_STATUSES = ("pending", "promoted", "rejected", "archived")
# Its scanner's verdicts. Ours scans everything afresh.
_SCAN_RESULTS = ("quarantined", "safety", "safety_at_promotion", "safety_override")


class ConvertedEntry(NamedTuple):
    """A claim or candidate, converted for a restore."""

    exported: ExportedEntry
    # As the report counts it: "promoted claims".
    what: str
    # Why it stays pending, though it was promoted.
    hold_reason: str | None = None


class ClaimConverter:
    """Converts the claims and candidates. A claim's `origin` is the candidate that it came from."""

    def __init__(self, tables: Tables, source_files: SourceFiles, scope: str, author: str) -> None:
        """`scope` is where the global claims go."""
        self._tables = tables
        self._source_files = source_files
        self._scope = scope
        self._author = author
        self._claims = index_by_id(tables["claims"])
        self._sources = index_by_id(tables["sources"])
        self._entities = index_by_id(tables["entities"])
        # The rows that belong to each claim, by its id.
        self._links = group_rows(tables["claim_sources"], "claim_id")
        self._mentions = group_rows(tables["claim_entities"], "claim_id")
        self._relations = group_rows(tables["relations"], "claim_id")
        self._feedback = group_rows(tables["recall_feedback"], "claim_id")
        self._supersessions = group_rows(tables["supersessions"], "old_claim_id")
        self._predecessors = group_rows(tables["claims"], "superseded_by")
        self._contradictions = ContradictionConverter(tables["contradictions"], self._claims)

        candidates = index_by_id(tables["memory_candidates"])
        by_claim_id = {row.get("promoted_claim_id"): row for row in candidates.values()}
        self._origins = {}
        for claim_id, claim in self._claims.items():
            if origin := candidates.get(claim.get("candidate_id")) or by_claim_id.get(claim_id):
                self._origins[claim_id] = origin
        # A candidate that became a claim is one entry with it.
        origin_ids = {origin.get("id") for origin in self._origins.values()}
        self._candidates = [row for row_id, row in candidates.items() if row_id not in origin_ids]

    def list_conversions(self) -> Iterator[tuple[str, Callable[[], ConvertedEntry]]]:
        """Yield each record's old name, with a function that converts it or says why not."""
        for claim in self._tables["claims"]:
            yield f"claim_{claim.get('id')}", partial(self._convert_claim, claim)
        last_claim_id = max(
            (entry_id for entry_id in self._claims if type(entry_id) is int), default=0
        )
        for entry_id, candidate in enumerate(self._candidates, start=last_claim_id + 1):
            yield (
                f"candidate_{candidate.get('id')}",
                partial(self._convert_candidate, candidate, entry_id),
            )

    def _convert_claim(self, row: Row) -> ConvertedEntry:
        """Convert a claim with its history. A disputed one stays a proposal."""
        claim_id = row.get("id")
        if type(claim_id) is not int:
            raise InvalidRequest("Its id is not a whole number; correct the row.")
        origin = self._origins.get(claim_id, {})
        status = text.parse_choice(row.get("status"), "status", CLAIM_STATUSES)
        scopes = (self._convert_scope(row),)
        data = self._read_graph_data(claim_id)
        entry = self._make_proposal(row, origin or row, claim_id, scopes, data)
        builder = HistoryBuilder(replace(entry, external_id=f"brainconnect-ai:claim_{claim_id}"))
        is_disputed = status == "contradicted" or claim_id in self._contradictions.disputed_ids
        if not is_disputed and status != "pending":
            self._add_decisions(builder, row, origin, status)
        is_reviewed = builder.entry.verified_seq > 0
        if is_reviewed:
            for feedback in self._feedback[claim_id]:
                if feedback.get("feedback") in FEEDBACK:
                    builder.add_feedback(feedback)
        exported = ExportedEntry(
            uid=_make_uid("candidate", origin) if origin else _make_uid("claim", row),
            entry=builder.entry,
            sources=self._make_citations(row, self._links[claim_id], is_reviewed),
            history=builder.history(),
            contradictions=self._contradictions.convert_for(claim_id),
        )
        if is_disputed:
            reason = "they were in an open contradiction, so they stay pending even with --promote"
            return ConvertedEntry(exported, "disputed claims", reason)
        if status == "promoted" and builder.entry.reviewed_by == UNKNOWN_ACTOR:
            return ConvertedEntry(exported, "promoted claims that name no reviewer")
        return ConvertedEntry(exported, f"{status} claims")

    def _convert_candidate(self, row: Row, entry_id: int) -> ConvertedEntry:
        status = text.parse_choice(row.get("status"), "status", _CANDIDATE_STATUSES)
        proposed_scopes = read_json_column(row, "proposed_scopes", list)
        scopes = tuple(dict.fromkeys(map(self._convert_scope, proposed_scopes))) or (self._scope,)
        entry = self._make_proposal(row, row, entry_id, scopes, {})
        builder = HistoryBuilder(
            replace(entry, external_id=f"brainconnect-ai:candidate_{row.get('id')}")
        )
        if status in ("rejected", "archived"):
            by = read_label(row, "reviewed_by")
            why = read_text_field(row, "review_reason")
            builder.review(status, read_time(row, "reviewed_at"), by, why)
        exported = ExportedEntry(
            uid=_make_uid("candidate", row),
            entry=builder.entry,
            sources=self._make_citations(row, [], is_reviewed=False),
            history=builder.history(),
        )
        hold_reason = (
            "their claims are gone, so they stay pending" if status == "promoted" else None
        )
        return ConvertedEntry(exported, f"{status} candidates", hold_reason)

    def _make_proposal(
        self, row: Row, origin: Row, entry_id: int, scopes: tuple[str, ...], data: dict[str, Any]
    ) -> Entry:
        """Return the entry as it was proposed, before any review."""
        tags = tuple(map(str, read_json_column(row, "tags", list)))
        metadata = read_json_column(origin, "metadata", dict)
        proposer_type = origin.get("proposed_by_type")
        return Entry(
            id=entry_id,
            text=read_required(row, "text"),
            kind=kind_from_tags(tags),
            scope=scopes[0],
            proposed_scopes=scopes,
            tags=tags,
            data={key: value for key, value in metadata.items() if key not in _SCAN_RESULTS} | data,
            valid_from=read_time(row, "valid_from"),
            valid_until=read_time(row, "valid_until"),
            recorded_at=read_created_at(origin),
            author=self._author,
            proposed_by=read_label(origin, "proposed_by")
            or read_label(row, "origin")
            or UNKNOWN_ACTOR,
            proposed_by_type=str(proposer_type) if proposer_type in ACTOR_TYPES else "librarian",
            source_ref=read_label(origin, "source_ref"),
            task_id=read_label(origin, "task_id"),
        )

    def _add_decisions(self, builder: HistoryBuilder, row: Row, origin: Row, status: str) -> None:
        """Add the events that lead from a claim's proposal to its status."""
        decided_at = read_time(row, "reviewed_at")
        promoter = read_label(row, "promoted_by") or read_label(origin, "reviewed_by")
        was_promoted = origin or promoter or status in ("promoted", "superseded")
        if was_promoted:
            # A later decision overwrites the claim's own date of review.
            promoted_at = read_time(origin, "reviewed_at")
            if not promoted_at and status == "promoted":
                promoted_at = decided_at
            confidence = read_label(row, "confidence_label")
            if confidence not in CONFIDENCE:
                confidence = confidence_from_number(row.get("confidence"), "low")
            note = read_text_field(origin, "review_reason")
            builder.review(
                "promoted",
                promoted_at,
                promoter,
                note,
                confidence=confidence,
                scope=builder.entry.scope,
            )
            supersessions = [self._read_supersession(old) for old in self._predecessors[row["id"]]]
            if supersessions and not builder.entry.valid_from:
                at, by, _ = min(supersessions, key=lambda supersession: supersession[0])
                builder.change("took_over", at, by, valid_from=at)
        if status == "superseded":
            at, by, reason = self._read_supersession(row)
            # It ends when it was superseded, but within its own period of validity.
            end = max(min(at, builder.entry.valid_until or at), builder.entry.valid_from or "")
            successor = row.get("superseded_by")
            if successor not in self._claims:
                successor = None
            builder.change(
                status, at, by, reason, status=status, valid_until=end, superseded_by=successor
            )
        elif status != "promoted":
            builder.review(status, decided_at, None)

    def _read_supersession(self, claim: Row) -> tuple[str, str | None, str]:
        """Return when a claim was superseded, by whom, and why."""
        rows = self._supersessions[claim.get("id")]
        last = rows[-1] if rows else {}
        at = (
            read_time(last, "created_at")
            or read_time(claim, "reviewed_at")
            or read_created_at(claim)
        )
        return at, read_label(last, "created_by"), read_text_field(last, "reason")

    def _convert_scope(self, scoped: object) -> str:
        """Return our scope for a scope's name, or for a row with its type and id."""
        if isinstance(scoped, dict):
            scoped = Scope(
                read_label(scoped, "scope_type") or GLOBAL, read_label(scoped, "scope_id") or ""
            )
        scope = parse_scope(scoped if isinstance(scoped, Scope) else str(scoped))
        return self._scope if scope == GLOBAL else scope

    def _read_graph_data(self, claim_id: int) -> dict[str, Any]:
        """Return a claim's entities and relations, as an entry's `data`."""

        def name_of(entity_id: object) -> object:
            return self._entities.get(entity_id, {}).get("name")

        entities = (self._entities.get(row.get("entity_id")) for row in self._mentions[claim_id])
        data = {
            "entities": [
                {"name": entity.get("name"), "kind": entity.get("kind")}
                for entity in entities
                if entity
            ],
            "relations": [
                {
                    "src": name_of(row.get("src")),
                    "rel": row.get("rel"),
                    "dst": name_of(row.get("dst")),
                }
                for row in self._relations[claim_id]
            ],
        }
        return {key: values for key, values in data.items() if values}

    def _make_citations(
        self, row: Row, links: list[Row], is_reviewed: bool
    ) -> tuple[ExportedCitation, ...]:
        """Cite each linked source, and the one that the row names, which may have no link."""
        own_link = {
            "source_id": row.get("source_id"),
            "evidence_type": "asserted" if "proposed_by" in row else "extracted",
            "quote_or_pointer": row.get("location"),
        }
        links_by_source = {link.get("source_id"): link for link in (own_link, *links)}
        return tuple(
            self._source_files.make_citation(
                self._sources[source_id], link, row["text"], is_reviewed
            )
            for source_id, link in links_by_source.items()
            if source_id in self._sources
        )


def kind_from_tags(tags: tuple[str, ...]) -> str:
    """Return the kind of entry that a claim's tags suggest."""
    return next((kind for kind in ("decision", "preference") if kind in tags), "fact")


def _make_uid(table: str, row: Row) -> str:
    """Return a uid that is the same in every copy of the database, and reveals no secret."""
    parts = [
        "brainconnect-ai",
        table,
        row.get("id"),
        read_created_at(row),
        mask_secrets(str(row.get("text"))),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
