"""The paths of brane's api mode, for `brainconnect api`."""

import inspect
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeVar

from pydantic import ConfigDict, create_model

from brainconnect import __version__
from brainconnect.brain import Brain
from brainconnect.compat.brane import handlers, replies
from brainconnect.compat.brane.handlers import Mind, concept, edge, episode, named
from brainconnect.compat.kit import Id, Words, words
from brainconnect.core.model import refs, times
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.results import Decided
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import parse_choice, quote_start
from brainconnect.core.operations.wire import parse_request
from brainconnect.core.terminal.command import chosen_home, hold_at_console
from brainconnect.features.code.graph import diagrams
from brainconnect.features.code.lenses.commands.active_lens import find_active_lens
from brainconnect.mcp.caller import Json

F = TypeVar("F", bound=Callable[..., Json])
Mode = Literal["hybrid", "semantic", "exact"]

PATHS: dict[str, Callable[..., Json]] = {
    "/mind/search": handlers.search,
    "/mind/verify": handlers.verify,
    "/mind/consolidate": handlers.consolidate,
    "/mind/decay": handlers.decay,
    "/mind/concepts/create": handlers.create_concept,
    "/mind/edges/create": handlers.relate,
    "/mind/episodes/create": handlers.remember,
    "/graph/summary": handlers.summary,
    "/calabi/ingest": handlers.learn,
    "/calabi/ingest-sessions": handlers.ingest_sessions,
}


def answer(path: str, read: Callable[[], bytes], started: float) -> tuple[Json, bool]:
    """The envelope, and whether the exit status is 0."""
    try:
        result = _handled(path.rstrip("/"), read)
        reply, has_passed = replies.envelope(result), result.get("passed", True)
    except BrainError as refusal:
        reply, has_passed = replies.refusal(refusal), False
    milliseconds = round(1_000 * (time.perf_counter() - started))
    meta = {"path": path, "timestamp": times.now(), "duration_ms": milliseconds}
    return reply | {"meta": meta}, has_passed


def _handled(path: str, read: Callable[[], bytes]) -> Json:
    if not (handler := PATHS.get(path)):
        raise NotFound(f"{quote_start(path)} is not offered; `brainconnect api` lists the paths.")
    # Any path takes an `agent_id`, which picks that client's lens.
    fields: Json = {"agent_id": (str, "")} | {
        one.name: (one.annotation, ... if one.default is one.empty else one.default)
        for one in list(inspect.signature(handler).parameters.values())[1:]
    }
    if path in ("/mind/consolidate", "/mind/decay"):
        fields["dry_run"] = (bool, True)
    given = dict(
        parse_request(
            create_model("Request", __config__=ConfigDict(extra="forbid"), **fields), read()
        )
    )
    if "dry_run" not in inspect.signature(handler).parameters and not given.pop("dry_run", True):
        raise InvalidRequest(
            f"This only previews; run `brainconnect {path.rpartition('/')[2]} --apply`."
        )
    brain, agent = hold_at_console(Brain(chosen_home())), given.pop("agent_id")
    mind = Mind.of(brain, agent or "cli", in_own_lens=True)
    return handler(mind if agent else replace(mind, lens=find_active_lens(brain)), **given)


def _at(*paths: str) -> Callable[[F], F]:
    def add(handler: F) -> F:
        PATHS.update(dict.fromkeys(paths, handler))
        return handler

    return add


@_at("/ping")
def _ping(mind: Mind, echo: str = "") -> Json:
    return {"echo": echo, "version": __version__}


@_at("/mind/concepts/list", "/graph/concepts")
def _concepts(mind: Mind, type: str | None = None, limit: int = 100) -> Json:
    found = mind.brain.concepts(type=type, limit=limit, **mind.reading)
    return {"concepts": list(map(concept, found)), "total": len(found)}


@_at("/mind/concepts/get")
def _concept(mind: Mind, id: Id) -> Json:
    return concept(mind.brain.concept(named(id), **mind.reading).concept)


@_at("/mind/concepts/update")
def _update_concept(mind: Mind, id: Id, name: str | None = None, type: str | None = None) -> Json:
    changes: Json = {"new_name": name, "type": type, "scopes": mind.scopes, "origin": mind.client}
    return {"proposed": to_json(mind.brain.update_concept(named(id), **changes))}


@_at("/mind/concepts/delete")
def _delete_concept(mind: Mind, id: Id) -> Json:
    return _deleted(mind.brain.delete_concept(named(id), scopes=mind.scopes))


@_at("/mind/edges/list", "/graph/edges")
def _edges(
    mind: Mind,
    source: Id | None = None,
    target: Id | None = None,
    relation: str | None = None,
    limit: int = 100,
) -> Json:
    start, end = (None if one is None else named(one) for one in (source, target))
    found = mind.brain.edges(
        source=start, target=end, relation=relation, limit=limit, **mind.reading
    )
    return {"edges": list(map(edge, found)), "total": len(found)}


@_at("/mind/edges/get")
def _edge(mind: Mind, id: Id) -> Json:
    for found in mind.brain.edges(ref=id, **mind.reading):
        return edge(found)
    raise NotFound(f"Entry {refs.parse_entry_id(id)} makes no edge here; see /mind/edges/list.")


@_at("/mind/edges/update")
def _update_edge(
    mind: Mind, id: Id, relation: str | None = None, weight: float | None = None
) -> Json:
    changes: Json = {"relation": relation, "weight": weight, "scopes": mind.scopes}
    return {"proposed": [to_json(mind.brain.update_edge(id, origin=mind.client, **changes))]}


@_at("/mind/edges/delete")
def _delete_edge(mind: Mind, id: Id) -> Json:
    return _deleted(mind.brain.delete_edge(id, scopes=mind.scopes))


@_at("/mind/episodes/list")
def _episodes(
    mind: Mind, tag: str = "", after: str = "", before: str = "", limit: int = 100
) -> Json:
    found = handlers.episodes(mind, "", limit, tag, after, before)
    return {"episodes": list(map(episode, found.entries)), "total": found.total}


@_at("/mind/episodes/search")
def _search_episodes(
    mind: Mind, query: str, limit: int = 10, tag: str = "", after: str = "", before: str = ""
) -> Json:
    found = handlers.episodes(mind, query, limit, tag, after, before)
    return {"matches": list(map(episode, found.entries)), "warnings": found.warnings}


@_at("/mind/episodes/get")
def _episode(mind: Mind, id: Id) -> Json:
    # An id names one episode, whichever client's lens it is in.
    anywhere: Json = mind.reading | {
        "scopes": mind.scopes + [one.scope for one in mind.brain.lenses()]
    }
    for found in mind.brain.entries(refs=id, kinds="episode", **anywhere).entries:
        return episode(found)
    raise NotFound(f"There is no episode {refs.parse_entry_id(id)} here; see /mind/episodes/list.")


@_at("/mind/episodes/delete")
def _delete_episode(mind: Mind, id: Id) -> Json:
    return _deleted(mind.brain.archive(f"claim_{_episode(mind, id)['id']}"))


@_at("/mind/rules/create")
def _create_rule(mind: Mind, name: str, body: str, description: str | None = None) -> Json:
    scope = mind.lens or mind.scope
    return {**to_json(mind.brain.create_rule(name, body, description=description, scope=scope))}


@_at("/mind/rules/list")
def _rules(mind: Mind) -> Json:
    return {"rules": to_json(mind.brain.rules(scopes=mind.scopes))}


@_at("/mind/rules/get")
def _rule(mind: Mind, name: str) -> Json:
    return {**to_json(mind.brain.rule(name, scopes=mind.scopes))}


@_at("/mind/rules/query")
def _query_rule(mind: Mind, name: str) -> Json:
    return {**to_json(mind.brain.query_rule(name, scopes=mind.scopes))}


@_at("/mind/rules/delete")
def _delete_rule(mind: Mind, name: str) -> Json:
    return {
        "deleted": True,
        "name": mind.brain.delete_rule(name, scope=mind.lens or mind.scope).name,
    }


@_at("/graph/neighbors")
def _neighbors(mind: Mind, id: Id = "", name: str = "", depth: int = 1) -> Json:
    found = mind.brain.neighbors(named(id or name), depth=depth, **mind.reading)
    sides = {
        "incoming": [edge(one) for one in found.edges if one.target == found.center],
        "outgoing": [edge(one) for one in found.edges if one.source == found.center],
    }
    return {"concepts": list(map(concept, found.concepts)), "truncated": found.truncated, **sides}


@_at("/graph/viz")
def _viz(mind: Mind, format: str = "ascii", limit: int = 50, center: Id | None = None) -> Json:
    draw = {"ascii": diagrams.draw_text, "mermaid": diagrams.draw_mermaid}
    found = mind.brain.neighbors((center and named(center)) or None, limit=limit, **mind.reading)
    return {
        "output": draw[parse_choice(format, "format", draw)](found),
        "truncated": found.truncated,
    }


@_at("/context/query")
def _context(
    mind: Mind, query: str, depth: int = 1, limit: int = 10, mode: Mode = "hybrid"
) -> Json:
    asked = mind.brain.ask(query, depth=depth, limit=limit, mode=mode, **mind.reading)
    nodes = [concept(one.concept) | {"relevance": one.relevance} for one in asked.matches]
    paths = dict.fromkeys(one.concept.path for one in asked.matches if one.concept.path)
    return {
        "concepts": nodes,
        "files": [{"url": path} for path in paths],
        "graph": {"nodes": nodes, "edges": list(map(edge, asked.edges))},
        "warnings": asked.warnings,
    }


@_at("/lens/list")
def _lenses(mind: Mind) -> Json:
    return {
        "lenses": [to_json(one) | {"active": one.scope == mind.lens} for one in mind.brain.lenses()]
    }


@_at("/lens/show")
def _lens(mind: Mind, name: str = "") -> Json:
    if not (named := name or mind.lens):
        raise InvalidRequest("No lens is active; give a name from /lens/list.")
    return {**to_json(mind.brain.lens(named))}


@_at("/lens/create")
def _create_lens(mind: Mind, name: str) -> Json:
    return {**to_json(mind.brain.create_lens(name).lens)}


@_at("/calabi/pr-verify")
def _pr_verify(
    mind: Mind, rules: Words = None, path: str | None = None, dry_run: bool = False
) -> Json:
    report = mind.brain.pr_verify(path, rules=words(rules), scopes=mind.lens, dry_run=dry_run)
    counts = {name: len(getattr(report.changes, name)) for name in ("new", "modified", "deleted")}
    summary = counts | {"clean": not report.changes.paths}
    return {**to_json(report), "changes": {**to_json(report.changes), "summary": summary}}


def _deleted(archived: list[Decided]) -> Json:
    return {"deleted": True, "archived": [one.id for one in archived]}
