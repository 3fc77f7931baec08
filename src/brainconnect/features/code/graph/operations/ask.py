"""Finding concepts by a question."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import BackendError, ModelUnavailable
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import Scope, parse_scope
from brainconnect.core.operations.arguments import Scopes, ignore_progress, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import MODES
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS
from brainconnect.core.search.searcher import SearchMode
from brainconnect.features.code.graph.operations.read import (
    graph_selection,
    lack_of_code,
    marking_facts,
    match_concept,
    note_shown,
    steps,
)
from brainconnect.features.code.graph.records import Asked

if TYPE_CHECKING:
    from brainconnect.features.code.graph.concept_graph import ConceptGraph

_CATCH_UP_SECONDS = 1.5
_MOST_MATCHES = 50
_MOST_DEPTH = 2
_NEIGHBORS_A_MATCH = 2
_EDGES, _FACTS = 6, 3
_ASSERTED_EMBEDDED = 100


@operation("read", "reads", marking_facts)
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
    from brainconnect.features.code.graph import concept_graph, ranking, traversal
    from brainconnect.features.code.graph.concept_graph import screen_edges

    question = mask_secrets(text.require_text(question, "question", limits.QUERY_BYTES))
    limit, depth = require_count(limit, "limit", _MOST_MATCHES), steps(depth, _MOST_DEPTH)
    mode, selection = (
        text.parse_choice(mode, "mode", MODES),
        graph_selection(session, scopes, include_pending),
    )
    with session.ledger.store.read() as tx:
        known = concept_graph.load_graph(tx, session.actor, selection)
        warnings = lack_of_code(session, tx, known, selection)
    cosines: dict[str, float] = {}
    # Punctuation has no meaning to be near to.
    if mode != "exact" and (known.code or known.declared) and any(map(str.isalnum, question)):
        try:
            cosines = _nearness(session, known, question, warnings)
        except ModelUnavailable as error:
            is_chosen = mode == "hybrid" and not session.settings.embed.enabled
            mode = "exact"
            warnings += [] if is_chosen else [describe_keyword_only(error)]
    ranked = ranking.rank(known, question, cosines, limit, by_words=mode != "semantic")
    found = {one.id: one for one in ranked}
    walk = traversal.walk_from(known, list(found), depth, limit * (1 + _NEIGHBORS_A_MATCH))
    with session.ledger.store.read() as tx:
        described = {
            i: match_concept(session, tx, known, selection, i, _EDGES, _FACTS) for i in walk.ids
        }
    matches = tuple(
        replace(match, relevance=found[i].relevance, score=round(found[i].score, 3))
        if i in found
        else replace(match, relevance="neighbor")
        for i, match in described.items()
        if match
    )
    if not matches and not warnings:
        warnings.append("No concept matches; try other words, or `recall` for facts.")
    edges = screen_edges(walk.edges if depth else ())
    note_shown(session, client, matches, edges)
    return Asked(
        question=question, mode=mode, matches=matches, warnings=tuple(warnings), edges=edges
    )


@operation("propose", "upkeep")
def embed_concepts(
    session: Session, *, scope: str | Scope | None = None, progress: Progress | None = None
) -> list[str]:
    """Give vectors to the parsed concepts that lack them. Returns warnings."""
    from brainconnect.features.code.graph import embeddings, parsed_code

    named = session.actor.require_scope(parse_scope(scope or session.default_scope))
    if session.settings.embed.enabled:
        where, model = (
            parsed_code.map_written_by(session.actor, named),
            session.ledger.searcher.model,
        )
        try:
            embeddings.embed_all(session.ledger.store, model, where, progress or ignore_progress)
        except ModelUnavailable as error:
            return [f"`ask` finds the new concepts only by their words. {error}"]
    return []


def _nearness(
    session: Session, known: "ConceptGraph", question: str, warnings: list[str]
) -> dict[str, float]:
    from brainconnect.features.code.graph import embeddings

    store, model = session.ledger.store, session.ledger.searcher.model
    encoder = model.wait_briefly()
    # Vectors of an entry's words are not stored, so nothing of it outlives `erase`.
    asserted = [one for one in reversed(known.declared.values()) if one.origin == "asserted"]
    asserted = sorted(asserted, key=lambda one: not one.doc)[:_ASSERTED_EMBEDDED]
    texts = [embeddings.text_to_embed((one.name, "", "", None, None, one.doc)) for one in asserted]
    with model.back_off_on_failure():
        encoded = encoder.encode([question, *texts], ENDPOINT_WAIT_SECONDS)
    asked, *others = (one.windows[0] for one in encoded)
    cosines = {one.id: float(v @ asked) for one, v in zip(asserted, others, strict=True)}
    until, left = time.monotonic() + _CATCH_UP_SECONDS, 0
    for code in known.code:
        try:
            left += embeddings.catch_up(store, model, encoder, code, until)
        except ModelUnavailable:
            raise
        # A busy or full disk must not fail a read.
        except BackendError:
            left += 1
        with store.read() as tx:
            cosines |= embeddings.nearness(tx, model, code, asked)
    if left:
        warnings.append(
            "Some concepts match only by their words so far; `brainconnect learn` embeds them."
        )
    return cosines
