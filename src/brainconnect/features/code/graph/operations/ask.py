"""The operation that finds concepts for a question, and the one that embeds them for it."""

import math
import time
from dataclasses import replace

from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import BackendError, ModelUnavailable
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import Scope, parse_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Scopes, ignore_progress, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import MODES
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS
from brainconnect.core.search.searcher import SearchMode
from brainconnect.features.code.graph import embedding_marks, parsed_code, traversal
from brainconnect.features.code.graph.concept_graph import ConceptGraph, load_graph, screen_edges
from brainconnect.features.code.graph.operations.shared import (
    build_match,
    check_depth,
    describe_missing_code,
    log_as_recalled,
    mark_stale_facts,
    select_graph_entries,
)
from brainconnect.features.code.graph.ranking import RankedConcept, rank_concepts
from brainconnect.features.code.graph.records import Asked, Concept, Match

_MAX_MATCHES = 50
_MAX_DEPTH = 2
_NEIGHBORS_PER_MATCH = 2
_EDGES_PER_MATCH = 6
_FACTS_PER_MATCH = 3
# How long a question may spend on embedding the parsed concepts that have no vector yet.
_CATCH_UP_SECONDS = 1.5
_FOREGROUND_SECONDS = 3.0
_WORKER = "brainconnect.features.code.graph.embedding_worker"
# The most asserted concepts that are embedded for one question.
_MAX_ASSERTED = 100


@operation("read", "reads", mark_stale_facts)
def ask(
    session: Session,
    question: str,
    *,
    scopes: Scopes = None,
    limit: int = 5,
    mode: SearchMode = "hybrid",
    depth: int = 0,
    include_pending: bool = False,
    client: str = "python",
) -> Asked:
    """Find concepts by name, doc and meaning, each with its place, edges and trusted facts.

    With a `depth`, their neighbours follow, up to twice as many again.
    """
    question = mask_secrets(text.require_text(question, "question", limits.QUERY_BYTES))
    limit = require_count(limit, "limit", _MAX_MATCHES)
    depth = check_depth(depth, _MAX_DEPTH)
    mode = text.parse_choice(mode, "mode", MODES)
    selection = select_graph_entries(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        graph = load_graph(tx, session.actor, selection)
        warnings = describe_missing_code(session, tx, graph, selection)

    cosines: dict[str, float] = {}
    has_concepts = graph.indexes or graph.declared
    has_words = any(map(str.isalnum, question))
    if mode != "exact" and has_concepts and has_words:
        try:
            cosines = _measure_cosines(session, graph, question, warnings)
        except ModelUnavailable as error:
            # Whoever turned embeddings off needs no warning, unless they asked for `semantic`.
            if mode == "semantic" or session.settings.embed.enabled:
                warnings.append(describe_keyword_only(error))
            mode = "exact"

    ranked = rank_concepts(graph, question, cosines, limit, by_words=mode != "semantic")
    hits = {hit.id: hit for hit in ranked}
    walk = traversal.walk_from(graph, list(hits), depth, limit * (1 + _NEIGHBORS_PER_MATCH))
    matches = _build_matches(session, graph, selection, walk.ids, hits)
    if not matches and not warnings:
        warnings.append("No concept matches; try other words, or `recall` for facts.")
    edges = screen_edges(walk.edges) if depth else ()
    log_as_recalled(session, client, matches, edges)
    return Asked(
        question=question, mode=mode, matches=matches, warnings=tuple(warnings), edges=edges
    )


@operation("propose", "upkeep")
def embed_concepts(
    session: Session,
    *,
    scope: str | Scope | None = None,
    wait: bool = True,
    progress: Progress | None = None,
) -> list[str]:
    """Give vectors to the parsed concepts that lack them. Returns warnings.

    Without `wait`, what takes over a few seconds is left to a background process.
    """
    scope = session.actor.require_scope(parse_scope(scope or session.default_scope))
    if not session.settings.embed.enabled:
        return []
    key = parsed_code.map_written_by(session.actor, scope)
    model = session.ledger.searcher.model
    index = embedding_marks.load_index_to_embed(session.ledger.store, model, key)
    if index is None:
        return []
    from brainconnect.features.code.graph import embeddings  # Slow to load: NumPy.

    seconds = math.inf if wait else _FOREGROUND_SECONDS
    try:
        left = embeddings.embed_map(
            session.ledger.store, model, index, progress or ignore_progress, seconds
        )
    except ModelUnavailable as error:
        return [f"`ask` finds the new concepts only by their words. {error}"]
    if wait or not left:
        return []
    from brainconnect.core.system.ledger_worker import LedgerWorker  # Seldom needed.

    LedgerWorker("embed-code", session.settings.home, session.settings.database).wake(_WORKER)
    return [
        f"{left:,} concepts are being embedded in the background. `ask` works already, and finds "
        "those by their words until then."
    ]


def _build_matches(
    session: Session,
    graph: ConceptGraph,
    selection: Selection,
    ids: list[str],
    hits: dict[str, RankedConcept],
) -> tuple[Match, ...]:
    """Describe each concept, as a hit with its score or else as a hit's neighbour."""
    matches = []
    with session.ledger.store.read() as tx:
        for concept_id in ids:
            match = build_match(
                session,
                tx,
                graph,
                selection,
                concept_id,
                max_edges=_EDGES_PER_MATCH,
                max_facts=_FACTS_PER_MATCH,
            )
            if match is None:
                continue
            if hit := hits.get(concept_id):
                matches.append(replace(match, relevance=hit.relevance, score=round(hit.score, 3)))
            else:
                matches.append(replace(match, relevance="neighbor"))
    return tuple(matches)


def _measure_cosines(
    session: Session, graph: ConceptGraph, question: str, warnings: list[str]
) -> dict[str, float]:
    """Return how close each concept is to the question, and add a warning if some lack vectors."""
    store = session.ledger.store
    model = session.ledger.searcher.model
    encoder = model.wait_briefly()
    from brainconnect.features.code.graph import embeddings  # Slow to load: NumPy.

    # Asserted concepts are embedded anew for each question, so that no vector outlives `erase`.
    asserted = _pick_asserted_concepts(graph)
    texts = [
        embedding_marks.text_to_embed((concept.name, "", "", None, None, concept.doc))
        for concept in asserted
    ]
    with model.back_off_on_failure():
        encoded = encoder.encode([question, *texts], ENDPOINT_WAIT_SECONDS)
    question_vector, *vectors = (result.windows[0] for result in encoded)
    cosines = {
        concept.id: float(vector @ question_vector)
        for concept, vector in zip(asserted, vectors, strict=True)
    }

    deadline = time.monotonic() + _CATCH_UP_SECONDS
    is_incomplete = False
    for index in graph.indexes:
        try:
            if embeddings.embed_until(store, model, encoder, index, deadline) > 0:
                is_incomplete = True
        except ModelUnavailable:
            raise
        except BackendError:
            # A busy or full disk must not fail a read.
            is_incomplete = True
        with store.read() as tx:
            cosines |= embeddings.measure_cosines(tx, model, index, question_vector)
    if is_incomplete:
        warnings.append(
            "Some concepts match only by their words so far; `brainconnect learn` embeds them."
        )
    return cosines


def _pick_asserted_concepts(graph: ConceptGraph) -> list[Concept]:
    """Choose the asserted concepts to embed: those with a description first, then the newest."""
    newest_first = reversed(graph.declared.values())
    asserted = [concept for concept in newest_first if concept.origin == "asserted"]
    return sorted(asserted, key=lambda concept: not concept.doc)[:_MAX_ASSERTED]
