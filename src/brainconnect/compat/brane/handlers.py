"""What brane's MCP tools and its paths share: the calls, and their results in brane's shapes."""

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

# The labelled lines that follow the observation in an episode's text.
_LABELS = ("Context", "Outcome")
_MAX_REMARKS = 10
_PREVIEW = "A preview: nothing changed. A person applies it with `brainconnect {} --apply`."


@dataclass(frozen=True)
class ClientView:
    """The ledger as one client sees it: the repository's scope, with a lens laid over it."""

    brain: Brain
    client: str
    scope: str
    lens: str | None

    @classmethod
    def open(cls, brain: Brain, client: str, *, in_own_lens: bool) -> "ClientView":
        """Return a client's view. With `in_own_lens`, its name picks a lens of its own.

        No lens is locked or activated, so two windows of one client share a lens, and no client
        redirects another. Over HTTP there is no lens, since a token's proposals are its own anyway.
        """
        if not in_own_lens:
            return cls(brain, client, brain.default_scope, lens=None)
        allowed_scopes = brain.whoami().scopes
        scope = brain.default_scope
        lens: str | None = client_lens_scope(client, scope)
        # A token's list of scopes is a permission, which no client's name may widen.
        if allowed_scopes and scope not in allowed_scopes:
            scope = GLOBAL
        if allowed_scopes and lens not in allowed_scopes:
            lens = None
        return cls(brain, client, scope, lens)

    @property
    def scopes(self) -> list[str]:
        """The scopes to read."""
        return [self.scope, self.lens] if self.lens else [self.scope]

    @property
    def read_options(self) -> Json:
        """The arguments that make a read see this view, with the client's own proposals."""
        return {"scopes": self.scopes, "include_pending": True, "client": self.client}

    @property
    def write_options(self) -> Json:
        """The arguments that put a proposal in the lens, if there is one."""
        return {"scope": self.lens or self.scope, "origin": self.client}


def remember(
    view: ClientView, observation: str, context: str = "", outcome: str = "", tags: Names = None
) -> Json:
    """Store an episode, with the given tags and those that its words suggest."""
    observation = require_text(observation, "observation", limits.ENTRY_BYTES)
    values = [
        text_fields.clean_value(context, "context"),
        text_fields.clean_value(outcome, "outcome"),
    ]
    text = text_fields.format_fields(observation, dict(zip(_LABELS, values, strict=True)))
    all_tags = list(dict.fromkeys([*parse_names(tags), *guess_tags(f"{observation} {outcome}")]))
    receipt = view.brain.capture(
        text, kind="episode", tags=all_tags, scopes=view.lens or view.scope, origin=view.client
    )
    return {
        "id": refs.parse_entry_id(receipt.candidate_id),
        "tags": mask_arguments(all_tags),
        **_encode_receipt(receipt),
    }


def list_episodes(
    view: ClientView,
    query: str = "",
    limit: int = 100,
    tag: str = "",
    after: str = "",
    before: str = "",
    kinds: str | None = "episode",
) -> Listing:
    """List or search the view's episodes. With `kinds=None`, other entries come too."""
    filters: Json = {"tags": tag or None, "since": after or None, "until": before or None}
    return view.brain.entries(query, kinds=kinds, limit=limit, **filters, **view.read_options)


def encode_episode(entry: Listed) -> Json:
    """Return an entry as brane's episode, with its text split back into fields."""
    observation, fields = text_fields.parse_fields(entry.text, _LABELS)
    episode = {
        "id": refs.parse_entry_id(entry.id),
        "trusted": entry.trusted,
        "agent_id": entry.proposed_by,
        "timestamp": entry.at,
        "observation": observation,
        **{label.lower(): value for label, value in fields.items()},
        "tags": entry.tags,
    }
    if entry.score is not None:
        episode["score"] = round(entry.score, 3)
    return episode


def encode_concept(concept: Concept) -> Json:
    """Return a concept in brane's shape, which has room for only one type."""
    encoded: Json = {
        "id": concept.id,
        "name": concept.name,
        "type": concept.types[0] if concept.types else "Entity",
        "origin": concept.origin,
        "trusted": concept.trusted,
    }
    if concept.untrusted_types:
        encoded["untrusted_types"] = concept.untrusted_types
    if concept.path:
        encoded |= {"file_url": concept.path, "line": concept.line}
    return encoded


def encode_edge(edge: Edge) -> Json:
    """Return an edge in brane's shape. Its id is that of its entry, so a parsed edge has none."""
    return {
        "id": refs.parse_entry_id(edge.claim) if edge.claim else None,
        "source": edge.source,
        "target": edge.target,
        "relation": edge.relation,
        "weight": edge.weight,
        "origin": edge.origin,
        "trusted": edge.trusted,
    }


def require_concept_name(concept_id: Id) -> str:
    """Return a concept's id as text, and refuse a number, which is what brane's ids are."""
    if str(concept_id).strip().isdigit():
        raise InvalidRequest(
            "A concept's id is its name or its path here, and not a number; give what search shows."
        )
    return str(concept_id)


def search(view: ClientView, query: str, limit: int = 10) -> Json:
    """Find concepts by name and meaning."""
    answer = view.brain.ask(query, limit=limit, **view.read_options)
    matches = [encode_concept(match.concept) | {"score": match.score} for match in answer.matches]
    return {"matches": matches, "warnings": answer.warnings}


def relate(view: ClientView, source: Id, target: Id, relation: str, weight: float = 1.0) -> Json:
    """Propose an edge between two concepts."""
    start = require_concept_name(source)
    end = require_concept_name(target)
    receipt = view.brain.add_edge(start, relation, end, weight=weight, **view.write_options)
    ends = {"source": start, "target": end, "relation": relation, "weight": weight}
    return {
        "id": refs.parse_entry_id(receipt.candidate_id),
        **mask_arguments(ends),
        **_encode_receipt(receipt),
    }


def create_concept(view: ClientView, name: str, type: str) -> Json:
    """Propose a concept of the given type."""
    receipt = view.brain.add_concept(name, type, **view.write_options)
    return {**mask_arguments({"id": name, "name": name, "type": type}), **_encode_receipt(receipt)}


def summarize_graph(view: ClientView) -> Json:
    """Count the concepts by type and the edges by relation, with the client's own proposals."""
    summary = view.brain.graph_summary(scopes=view.scopes, include_pending=True)
    return {
        "concepts": {"total": summary.concepts, "by_type": summary.types},
        "edges": {"total": summary.edges, "by_relation": summary.relations},
        "warnings": summary.warnings,
    }


def learn(view: ClientView, path: str = ".", dry_run: bool = False) -> Json:
    """Parse the changed source files, and report counts in place of the lists of files."""
    max_files = aliases.read_limit(aliases.MAX_FILES_PER_LEARN)
    learned = view.brain.learn(path or ".", dry_run=dry_run, max_files=max_files)
    counts = {name: len(getattr(learned, name)) for name in ("new", "modified", "deleted")}
    return {**to_json(learned), **counts, "remarks": to_json(learned.remarks[:_MAX_REMARKS])}


def ingest_sessions(
    view: ClientView, path: str = "", limit: int = 10, dry_run: bool = False
) -> Json:
    """Read the new turns of agents' session logs as episodes."""
    report = view.brain.ingest_sessions(path or None, limit=limit, dry_run=dry_run)
    return {
        "sessions_found": report.logs + report.logs_left,
        "sessions_ingested": report.logs_with_news,
        "sessions_skipped": report.logs - report.logs_with_news,
        "sessions_left": report.logs_left,
        "episodes_created": report.episodes,
        "proposals": to_json(report.proposals),
        "details": to_json(report.problems),
        "warnings": report.warnings,
        "dry_run": dry_run,
    }


def consolidate(view: ClientView, threshold: float = 0.85, min_size: int = 2) -> Json:
    """Preview one fact for each group of episodes that say the same thing.

    Grouping has a fixed rule here, so another `threshold` only gets a warning, and a cluster has no
    `similarity`.
    """
    preview = view.brain.consolidate(scopes=view.scopes)
    clusters = [
        {
            "episode_ids": [refs.parse_entry_id(episode.id) for episode in cluster.episodes],
            "observations": [episode.text for episode in cluster.episodes],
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
    view: ClientView,
    mode: str = "soft",
    min_score: float = MIN_SCORE,
    max_episodes: int = 1_000,
    recency_half_life_days: float = 30,
) -> Json:
    """Preview which episodes would be cooled or archived for lack of use.

    Nothing is ever deleted, so brane's other modes and settings only get a warning.
    """
    preview = view.brain.decay(min_score=min_score, scopes=view.scopes)
    scored = [
        {
            "id": refs.parse_entry_id(episode.id),
            "trusted": False,
            "observation": episode.text,
            "score": episode.score,
            "action": episode.action,
        }
        for episode in preview.episodes
    ]
    return {
        "scored": scored,
        "archived": sum(episode.action == "archive" for episode in preview.episodes),
        "deleted": 0,
        "protected_count": 0,
        "message": _PREVIEW.format("decay"),
        "warnings": _warn_of_fixed_settings(
            mode=(parse_choice(mode, "mode", ("soft", "hard", "capacity")), "soft"),
            max_episodes=(max_episodes, 1_000),
            recency_half_life_days=(recency_half_life_days, 30),
        ),
    }


def verify(view: ClientView, rules: Names = None) -> Json:
    """Check the graph against the named rules, or against all."""
    return {**to_json(view.brain.verify(parse_names(rules), scopes=view.scopes))}


def _encode_receipt(receipt: Captured) -> Json:
    return {"status": receipt.status, "message": receipt.message}


def _warn_of_fixed_settings(**given_and_used: tuple[object, object]) -> list[str]:
    """Return a warning for each `name=(given, used)` in which the two differ."""
    return [
        f"The {name} is always {used} here."
        for name, (given, used) in given_and_used.items()
        if given != used
    ]
