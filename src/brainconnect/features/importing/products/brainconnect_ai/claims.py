"""Makes dossiers of a wiki.db's claims and candidates, which share one series of numbers here."""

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
from brainconnect.features.importing.products.brainconnect_ai import history
from brainconnect.features.importing.products.brainconnect_ai.database import (
    Row,
    Tables,
    group_rows,
    index_by_id,
    read_json_column,
)
from brainconnect.features.importing.products.brainconnect_ai.history import (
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
    exported: ExportedEntry
    # As the report counts it: "promoted claims".
    what: str
    # Why it stays pending, though it was promoted.
    held: str | None = None


class ClaimConverter:
    def __init__(self, tables: Tables, evidence: SourceFiles, scope: str, author: str) -> None:
        """`scope` takes what was global."""
        self._tables, self._evidence, self._scope, self._author = tables, evidence, scope, author
        self._claims, self._sources = index_by_id(tables["claims"]), index_by_id(tables["sources"])
        self._entities = index_by_id(tables["entities"])
        self._cited = group_rows(tables["claim_sources"], "claim_id")
        self._named = group_rows(tables["claim_entities"], "claim_id")
        self._related = group_rows(tables["relations"], "claim_id")
        self._heard = group_rows(tables["recall_feedback"], "claim_id")
        self._ended = group_rows(tables["supersessions"], "old_claim_id")
        self._predecessors = group_rows(tables["claims"], "superseded_by")
        self._contradictions = ContradictionConverter(tables["contradictions"], self._claims)
        candidates = index_by_id(tables["memory_candidates"])
        became = {one.get("promoted_claim_id"): one for one in candidates.values()}
        self._origins = {
            number: origin
            for number, claim in self._claims.items()
            if (origin := candidates.get(claim.get("candidate_id")) or became.get(number))
        }
        folded = {one.get("id") for one in self._origins.values()}
        self.candidates = [one for number, one in candidates.items() if number not in folded]

    def conversions(self) -> Iterator[tuple[str, Callable[[], ConvertedEntry]]]:
        """Each record's old name, and what converts it or says why it cannot."""
        for claim in self._tables["claims"]:
            yield f"claim_{claim.get('id')}", partial(self._claim, claim)
        last = max((number for number in self._claims if type(number) is int), default=0)
        for number, candidate in enumerate(self.candidates, start=last + 1):
            yield f"candidate_{candidate.get('id')}", partial(self._candidate, candidate, number)

    def _claim(self, row: Row) -> ConvertedEntry:
        number, origin = row.get("id"), self._origins.get(row.get("id"), {})
        if type(number) is not int:
            raise InvalidRequest("Its id is not a whole number; correct the row.")
        status = text.parse_choice(row.get("status"), "status", CLAIM_STATUSES)
        scopes = (self._placed(row),)
        entry = self._proposal(row, origin or row, number, scopes, self._names(number))
        life = HistoryBuilder(replace(entry, external_id=f"brainconnect-ai:claim_{number}"))
        is_disputed = status == "contradicted" or number in self._contradictions.held
        if not is_disputed and status != "pending":
            self._decide(life, row, origin, status)
        is_reviewed = life.entry.verified_seq > 0
        for feedback in self._heard[number] if is_reviewed else ():
            if feedback.get("feedback") in FEEDBACK:
                life.hear(feedback)
        exported = ExportedEntry(
            uid=_make_uid("candidate", origin) if origin else _make_uid("claim", row),
            entry=life.entry,
            sources=self._supports(row, self._cited[number], is_reviewed),
            history=life.history(),
            contradictions=self._contradictions.of(number),
        )
        if is_disputed:
            held = "they were in an open contradiction, so they stay pending even with --promote"
            return ConvertedEntry(exported, "disputed claims", held)
        is_anonymous = status == "promoted" and life.entry.reviewed_by == history.UNKNOWN_ACTOR
        return ConvertedEntry(exported, f"{status} claims{' that name no reviewer' * is_anonymous}")

    def _candidate(self, row: Row, number: int) -> ConvertedEntry:
        status = text.parse_choice(row.get("status"), "status", _CANDIDATE_STATUSES)
        listed = read_json_column(row, "proposed_scopes", list)
        scopes = tuple(dict.fromkeys(map(self._placed, listed))) or (self._scope,)
        entry = self._proposal(row, row, number, scopes, {})
        life = HistoryBuilder(
            replace(entry, external_id=f"brainconnect-ai:candidate_{row.get('id')}")
        )
        if status in ("rejected", "archived"):
            by, why = read_label(row, "reviewed_by"), read_text_field(row, "review_reason")
            life.review(status, read_time(row, "reviewed_at"), by, why)
        exported = ExportedEntry(
            uid=_make_uid("candidate", row),
            entry=life.entry,
            sources=self._supports(row, [], is_reviewed=False),
            history=life.history(),
        )
        held = "their claims are gone, so they stay pending" if status == "promoted" else None
        return ConvertedEntry(exported, f"{status} candidates", held)

    def _proposal(
        self, row: Row, origin: Row, number: int, scopes: tuple[str, ...], data: dict[str, Any]
    ) -> Entry:
        tags = tuple(map(str, read_json_column(row, "tags", list)))
        metadata = read_json_column(origin, "metadata", dict)
        proposer_type = origin.get("proposed_by_type")
        return Entry(
            id=number,
            text=read_required(row, "text"),
            kind=kind_from_tags(tags),
            scope=scopes[0],
            proposed_scopes=scopes,
            tags=tags,
            data={k: v for k, v in metadata.items() if k not in _SCAN_RESULTS} | data,
            valid_from=read_time(row, "valid_from"),
            valid_until=read_time(row, "valid_until"),
            recorded_at=read_created_at(origin),
            author=self._author,
            proposed_by=read_label(origin, "proposed_by")
            or read_label(row, "origin")
            or history.UNKNOWN_ACTOR,
            proposed_by_type=str(proposer_type) if proposer_type in ACTOR_TYPES else "librarian",
            source_ref=read_label(origin, "source_ref"),
            task_id=read_label(origin, "task_id"),
        )

    def _decide(self, life: HistoryBuilder, row: Row, origin: Row, status: str) -> None:
        decided_at = read_time(row, "reviewed_at")
        by = read_label(row, "promoted_by") or read_label(origin, "reviewed_by")
        if origin or by or status in ("promoted", "superseded"):
            # A later decision overwrites the claim's own date of review.
            at = read_time(origin, "reviewed_at") or (decided_at if status == "promoted" else None)
            named = read_label(row, "confidence_label")
            confidence = (
                named
                if named in CONFIDENCE
                else confidence_from_number(row.get("confidence"), "low")
            )
            note, scope = read_text_field(origin, "review_reason"), life.entry.scope
            life.review("promoted", at, by, note, confidence=confidence, scope=scope)
            handovers = [self._handover(old) for old in self._predecessors[row["id"]]]
            if handovers and not life.entry.valid_from:
                at, successor_by, _ = min(handovers, key=lambda one: one[0])
                life.change("took_over", at, successor_by, valid_from=at)
        if status == "superseded":
            at, by, why = self._handover(row)
            end = max(min(at, life.entry.valid_until or at), life.entry.valid_from or "")
            successor = (
                row.get("superseded_by") if row.get("superseded_by") in self._claims else None
            )
            life.change(
                status, at, by, why, status=status, valid_until=end, superseded_by=successor
            )
        elif status != "promoted":
            life.review(status, decided_at, None)

    def _handover(self, old: Row) -> tuple[str, str | None, str]:
        """When a claim was superseded, by whom, and why."""
        *_, told = self._ended[old.get("id")] or [{}]
        at = read_time(told, "created_at") or read_time(old, "reviewed_at") or read_created_at(old)
        return at, read_label(told, "created_by"), read_text_field(told, "reason")

    def _placed(self, scoped: object) -> str:
        if isinstance(scoped, dict):
            scoped = Scope(
                read_label(scoped, "scope_type") or GLOBAL, read_label(scoped, "scope_id") or ""
            )
        scope = parse_scope(scoped if isinstance(scoped, Scope) else str(scoped))
        return self._scope if scope == GLOBAL else scope

    def _names(self, number: int) -> dict[str, Any]:
        def name(entity_id: object) -> object:
            return self._entities.get(entity_id, {}).get("name")

        entities = (self._entities.get(one.get("entity_id")) for one in self._named[number])
        found = {
            "entities": [{"name": e.get("name"), "kind": e.get("kind")} for e in entities if e],
            "relations": [
                {"src": name(one.get("src")), "rel": one.get("rel"), "dst": name(one.get("dst"))}
                for one in self._related[number]
            ],
        }
        return {key: values for key, values in found.items() if values}

    def _supports(
        self, row: Row, links: list[Row], is_reviewed: bool
    ) -> tuple[ExportedCitation, ...]:
        """An extracted claim names its source itself, and has no row among the links."""
        own = {
            "source_id": row.get("source_id"),
            "evidence_type": "asserted" if "proposed_by" in row else "extracted",
            "quote_or_pointer": row.get("location"),
        }
        return tuple(
            self._evidence.support(self._sources[number], link, row["text"], is_reviewed)
            for number, link in {one.get("source_id"): one for one in (own, *links)}.items()
            if number in self._sources
        )


def kind_from_tags(tags: tuple[str, ...]) -> str:
    return next((kind for kind in ("decision", "preference") if kind in tags), "fact")


def _make_uid(table: str, row: Row) -> str:
    """The same wherever the database is copied to, and no help in guessing a secret."""
    parts = [
        "brainconnect-ai",
        table,
        row.get("id"),
        read_created_at(row),
        mask_secrets(str(row.get("text"))),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
