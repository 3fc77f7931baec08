"""The results of brane's handlers, which its tools and `brainconnect api` both give."""

from dataclasses import dataclass

from brainconnect.brain import Brain
from brainconnect.compat.toolset import Id, Names, mask_arguments, parse_names
from brainconnect.core.config import aliases
from brainconnect.core.model import limits, refs, text_fields
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.listing import Listed, Listing
from brainconnect.core.model.results import Captured
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.tags import guess_tags
from brainconnect.core.model.text import parse_choice, require_text
from brainconnect.features.code.graph.records import Concept, Edge
from brainconnect.features.code.lenses.records import client_lens_scope
from brainconnect.features.curation.records import MIN_SCORE
from brainconnect.mcp.caller import Json

_LABELS = ("Context", "Outcome")
_MAX_REMARKS = 10
_PREVIEW = "A preview: nothing changed. A person applies it with `brainconnect {} --apply`."


@dataclass(frozen=True)
class ClientView:
    """The ledger as one client has it: the repository's scope, with a lens laid over it."""

    brain: Brain
    client: str
    scope: str
    lens: str | None

    @classmethod
    def of(cls, brain: Brain, client: str, *, in_own_lens: bool) -> "ClientView":
        covered, scope = brain.whoami().scopes if in_own_lens else (), brain.default_scope
        lens = client_lens_scope(client, scope) if in_own_lens else None
        if covered:
            # A token's list of scopes is permission, and no client's name widens it.
            scope, lens = scope if scope in covered else GLOBAL, lens if lens in covered else None
        return cls(brain, client, scope, lens)

    @property
    def scopes(self) -> list[str]:
        return [self.scope, *filter(None, [self.lens])]

    @property
    def reading(self) -> Json:
        return {"scopes": self.scopes, "include_pending": True, "client": self.client}

    @property
    def writing(self) -> Json:
        return {"scope": self.lens or self.scope, "origin": self.client}


def remember(
    mind: ClientView, observation: str, context: str = "", outcome: str = "", tags: Names = None
) -> Json:
    said = require_text(observation, "observation", limits.ENTRY_BYTES)
    more = (
        text_fields.clean_value(context, "context"),
        text_fields.clean_value(outcome, "outcome"),
    )
    receipt = mind.brain.capture(
        text_fields.format_fields(said, dict(zip(_LABELS, more, strict=True))),
        kind="episode",
        tags=(
            tagged := list(dict.fromkeys([*parse_names(tags), *guess_tags(f"{said} {outcome}")]))
        ),
        scopes=mind.lens or mind.scope,
        origin=mind.client,
    )
    return {
        "id": refs.parse_entry_id(receipt.candidate_id),
        "tags": mask_arguments(tagged),
    } | _encode_receipt(receipt)


def list_episodes(
    mind: ClientView,
    query: str = "",
    limit: int = 100,
    tag: str = "",
    after: str = "",
    before: str = "",
    kinds: str | None = "episode",
) -> Listing:
    filters: Json = {"tags": tag or None, "since": after or None, "until": before or None}
    return mind.brain.entries(query, kinds=kinds, limit=limit, **filters, **mind.reading)


def encode_episode(one: Listed) -> Json:
    observation, fields = text_fields.parse_fields(one.text, _LABELS)
    return {
        "id": refs.parse_entry_id(one.id),
        "trusted": one.trusted,
        "agent_id": one.proposed_by,
        "timestamp": one.at,
        "observation": observation,
        **{label.lower(): value for label, value in fields.items()},
        "tags": one.tags,
        **({} if one.score is None else {"score": round(one.score, 3)}),
    }


def encode_concept(one: Concept) -> Json:
    place = {"file_url": one.path, "line": one.line} if one.path else {}
    standing = {"origin": one.origin, "trusted": one.trusted}
    doubted = {"untrusted_types": one.untrusted_types} if one.untrusted_types else {}
    kind = one.types[0] if one.types else "Entity"
    return {"id": one.id, "name": one.name, "type": kind, **standing, **doubted, **place}


def encode_edge(one: Edge) -> Json:
    ends = {name: getattr(one, name) for name in ("source", "target", "relation", "weight")}
    standing = {"origin": one.origin, "trusted": one.trusted}
    return {"id": one.claim and refs.parse_entry_id(one.claim), **ends, **standing}


def require_concept_name(concept_id: Id) -> str:
    if str(concept_id).strip().isdigit():
        raise InvalidRequest(
            "A concept's id is its name or its path here, and not a number; give what search shows."
        )
    return str(concept_id)


def search(mind: ClientView, query: str, limit: int = 10) -> Json:
    asked = mind.brain.ask(query, limit=limit, **mind.reading)
    matches = [encode_concept(one.concept) | {"score": one.score} for one in asked.matches]
    return {"matches": matches, "warnings": asked.warnings}


def relate(mind: ClientView, source: Id, target: Id, relation: str, weight: float = 1.0) -> Json:
    start, end = require_concept_name(source), require_concept_name(target)
    receipt = mind.brain.add_edge(start, relation, end, weight=weight, **mind.writing)
    ends = {"source": start, "target": end, "relation": relation, "weight": weight}
    return {
        "id": refs.parse_entry_id(receipt.candidate_id),
        **mask_arguments(ends),
        **_encode_receipt(receipt),
    }


def create_concept(mind: ClientView, name: str, type: str) -> Json:
    receipt = mind.brain.add_concept(name, type, **mind.writing)
    return {**mask_arguments({"id": name, "name": name, "type": type}), **_encode_receipt(receipt)}


def summarize_graph(mind: ClientView) -> Json:
    counted = mind.brain.graph_summary(scopes=mind.scopes, include_pending=True)
    return {
        "concepts": {"total": counted.concepts, "by_type": counted.types},
        "edges": {"total": counted.edges, "by_relation": counted.relations},
        "warnings": counted.warnings,
    }


def learn(mind: ClientView, path: str = ".", dry_run: bool = False) -> Json:
    most = aliases.read_limit(aliases.MAX_FILES_PER_LEARN)
    learned = mind.brain.learn(path or ".", dry_run=dry_run, max_files=most)
    counts = {name: len(getattr(learned, name)) for name in ("new", "modified", "deleted")}
    return {**to_json(learned), **counts, "remarks": to_json(learned.remarks[:_MAX_REMARKS])}


def ingest_sessions(
    mind: ClientView, path: str = "", limit: int = 10, dry_run: bool = False
) -> Json:
    read = mind.brain.ingest_sessions(path or None, limit=limit, dry_run=dry_run)
    return {
        "sessions_found": read.logs + read.logs_left,
        "sessions_ingested": read.logs_with_news,
        "sessions_skipped": read.logs - read.logs_with_news,
        "sessions_left": read.logs_left,
        "episodes_created": read.episodes,
        "proposals": to_json(read.proposals),
        "details": to_json(read.problems),
        "warnings": read.warnings,
        "dry_run": dry_run,
    }


def consolidate(mind: ClientView, threshold: float = 0.85, min_size: int = 2) -> Json:
    preview = mind.brain.consolidate(scopes=mind.scopes)
    clusters = [
        {
            "episode_ids": [refs.parse_entry_id(one.id) for one in cluster.episodes],
            "observations": [one.text for one in cluster.episodes],
            "proposed_concept": {"name": cluster.text, "type": "fact"},
            "trusted": False,
        }
        for cluster in preview.clusters
        if len(cluster.episodes) >= min_size
    ]
    return {
        "clusters": clusters,
        "concepts_created": 0,
        "edges_created": 0,
        "message": _PREVIEW.format("consolidate"),
        "warnings": [*preview.warnings, *_warn_of_fixed_settings(threshold=(threshold, 0.85))],
    }


def decay(
    mind: ClientView,
    mode: str = "soft",
    min_score: float = MIN_SCORE,
    max_episodes: int = 1_000,
    recency_half_life_days: float = 30,
) -> Json:
    preview = mind.brain.decay(min_score=min_score, scopes=mind.scopes)
    scored = [
        {
            "id": refs.parse_entry_id(one.id),
            "trusted": False,
            "observation": one.text,
            "score": one.score,
            "action": one.action,
        }
        for one in preview.episodes
    ]
    return {
        "scored": scored,
        "archived": sum(one.action == "archive" for one in preview.episodes),
        "deleted": 0,
        "protected_count": 0,
        "message": _PREVIEW.format("decay"),
        "warnings": _warn_of_fixed_settings(
            mode=(parse_choice(mode, "mode", ("soft", "hard", "capacity")), "soft"),
            max_episodes=(max_episodes, 1_000),
            recency_half_life_days=(recency_half_life_days, 30),
        ),
    }


def verify(mind: ClientView, rules: Names = None) -> Json:
    return {**to_json(mind.brain.verify(parse_names(rules), scopes=mind.scopes))}


def _encode_receipt(receipt: Captured) -> Json:
    return {"status": receipt.status, "message": receipt.message}


def _warn_of_fixed_settings(**given_and_used: tuple[object, object]) -> list[str]:
    return [
        f"The {name} is always {used} here."
        for name, (given, used) in given_and_used.items()
        if given != used
    ]
