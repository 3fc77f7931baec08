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
from brainconnect.compat.brane.handlers import (
    ClientView,
    encode_concept,
    encode_edge,
    encode_episode,
    require_concept_name,
)
from brainconnect.compat.toolset import Id, Names, parse_names
from brainconnect.core.model import refs, times
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.results import Decided
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import parse_choice, quote_start
from brainconnect.core.operations.wire import parse_request
from brainconnect.core.terminal.command import attach_to_command, get_chosen_home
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
    "/graph/summary": handlers.summarize_graph,
    "/calabi/ingest": handlers.learn,
    "/calabi/ingest-sessions": handlers.ingest_sessions,
}


def call_path(path: str, read: Callable[[], bytes], started: float) -> tuple[Json, bool]:
    """The envelope, and whether the exit status is 0."""
    try:
        result = _run_handler(path.rstrip("/"), read)
        reply, has_passed = replies.wrap_result(result), result.get("passed", True)
    except BrainError as refusal:
        reply, has_passed = replies.wrap_refusal(refusal), False
    milliseconds = round(1_000 * (time.perf_counter() - started))
    meta = {"path": path, "timestamp": times.now(), "duration_ms": milliseconds}
    return reply | {"meta": meta}, has_passed


def _run_handler(path: str, read: Callable[[], bytes]) -> Json:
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
    brain, agent = attach_to_command(Brain(get_chosen_home())), given.pop("agent_id")
    mind = ClientView.of(brain, agent or "cli", in_own_lens=True)
    return handler(mind if agent else replace(mind, lens=find_active_lens(brain)), **given)


def _handles(*paths: str) -> Callable[[F], F]:
    def add(handler: F) -> F:
        PATHS.update(dict.fromkeys(paths, handler))
        return handler

    return add


@_handles("/ping")
def _ping(mind: ClientView, echo: str = "") -> Json:
    return {"echo": echo, "version": __version__}


@_handles("/mind/concepts/list", "/graph/concepts")
def _list_concepts(mind: ClientView, type: str | None = None, limit: int = 100) -> Json:
    found = mind.brain.concepts(type=type, limit=limit, **mind.reading)
    return {"concepts": list(map(encode_concept, found)), "total": len(found)}


@_handles("/mind/concepts/get")
def _get_concept(mind: ClientView, id: Id) -> Json:
    return encode_concept(mind.brain.concept(require_concept_name(id), **mind.reading).concept)


@_handles("/mind/concepts/update")
def _update_concept(
    mind: ClientView, id: Id, name: str | None = None, type: str | None = None
) -> Json:
    changes: Json = {"new_name": name, "type": type, "scopes": mind.scopes, "origin": mind.client}
    return {"proposed": to_json(mind.brain.update_concept(require_concept_name(id), **changes))}


@_handles("/mind/concepts/delete")
def _delete_concept(mind: ClientView, id: Id) -> Json:
    return _encode_deletion(mind.brain.delete_concept(require_concept_name(id), scopes=mind.scopes))


@_handles("/mind/edges/list", "/graph/edges")
def _list_edges(
    mind: ClientView,
    source: Id | None = None,
    target: Id | None = None,
    relation: str | None = None,
    limit: int = 100,
) -> Json:
    start, end = (None if one is None else require_concept_name(one) for one in (source, target))
    found = mind.brain.edges(
        source=start, target=end, relation=relation, limit=limit, **mind.reading
    )
    return {"edges": list(map(encode_edge, found)), "total": len(found)}


@_handles("/mind/edges/get")
def _get_edge(mind: ClientView, id: Id) -> Json:
    for found in mind.brain.edges(ref=id, **mind.reading):
        return encode_edge(found)
    raise NotFound(f"Entry {refs.parse_entry_id(id)} makes no edge here; see /mind/edges/list.")


@_handles("/mind/edges/update")
def _update_edge(
    mind: ClientView, id: Id, relation: str | None = None, weight: float | None = None
) -> Json:
    changes: Json = {"relation": relation, "weight": weight, "scopes": mind.scopes}
    return {"proposed": [to_json(mind.brain.update_edge(id, origin=mind.client, **changes))]}


@_handles("/mind/edges/delete")
def _delete_edge(mind: ClientView, id: Id) -> Json:
    return _encode_deletion(mind.brain.delete_edge(id, scopes=mind.scopes))


@_handles("/mind/episodes/list")
def _list_episodes(
    mind: ClientView, tag: str = "", after: str = "", before: str = "", limit: int = 100
) -> Json:
    found = handlers.list_episodes(mind, "", limit, tag, after, before)
    return {"episodes": list(map(encode_episode, found.entries)), "total": found.total}


@_handles("/mind/episodes/search")
def _search_episodes(
    mind: ClientView, query: str, limit: int = 10, tag: str = "", after: str = "", before: str = ""
) -> Json:
    found = handlers.list_episodes(mind, query, limit, tag, after, before)
    return {"matches": list(map(encode_episode, found.entries)), "warnings": found.warnings}


@_handles("/mind/episodes/get")
def _get_episode(mind: ClientView, id: Id) -> Json:
    # An id names one episode, whichever client's lens it is in.
    anywhere: Json = mind.reading | {
        "scopes": mind.scopes + [one.scope for one in mind.brain.lenses()]
    }
    for found in mind.brain.entries(refs=id, kinds="episode", **anywhere).entries:
        return encode_episode(found)
    raise NotFound(f"There is no episode {refs.parse_entry_id(id)} here; see /mind/episodes/list.")


@_handles("/mind/episodes/delete")
def _delete_episode(mind: ClientView, id: Id) -> Json:
    return _encode_deletion(mind.brain.archive(f"claim_{_get_episode(mind, id)['id']}"))


@_handles("/mind/rules/create")
def _create_rule(mind: ClientView, name: str, body: str, description: str | None = None) -> Json:
    scope = mind.lens or mind.scope
    return {**to_json(mind.brain.create_rule(name, body, description=description, scope=scope))}


@_handles("/mind/rules/list")
def _list_rules(mind: ClientView) -> Json:
    return {"rules": to_json(mind.brain.rules(scopes=mind.scopes))}


@_handles("/mind/rules/get")
def _get_rule(mind: ClientView, name: str) -> Json:
    return {**to_json(mind.brain.rule(name, scopes=mind.scopes))}


@_handles("/mind/rules/query")
def _query_rule(mind: ClientView, name: str) -> Json:
    return {**to_json(mind.brain.query_rule(name, scopes=mind.scopes))}


@_handles("/mind/rules/delete")
def _delete_rule(mind: ClientView, name: str) -> Json:
    return {
        "deleted": True,
        "name": mind.brain.delete_rule(name, scope=mind.lens or mind.scope).name,
    }


@_handles("/graph/neighbors")
def _list_neighbors(mind: ClientView, id: Id = "", name: str = "", depth: int = 1) -> Json:
    found = mind.brain.neighbors(require_concept_name(id or name), depth=depth, **mind.reading)
    sides = {
        "incoming": [encode_edge(one) for one in found.edges if one.target == found.center],
        "outgoing": [encode_edge(one) for one in found.edges if one.source == found.center],
    }
    return {
        "concepts": list(map(encode_concept, found.concepts)),
        "truncated": found.truncated,
        **sides,
    }


@_handles("/graph/viz")
def _draw_graph(
    mind: ClientView, format: str = "ascii", limit: int = 50, center: Id | None = None
) -> Json:
    draw = {"ascii": diagrams.draw_text, "mermaid": diagrams.draw_mermaid}
    found = mind.brain.neighbors(
        (center and require_concept_name(center)) or None, limit=limit, **mind.reading
    )
    return {
        "output": draw[parse_choice(format, "format", draw)](found),
        "truncated": found.truncated,
    }


@_handles("/context/query")
def _query_context(
    mind: ClientView, query: str, depth: int = 1, limit: int = 10, mode: Mode = "hybrid"
) -> Json:
    asked = mind.brain.ask(query, depth=depth, limit=limit, mode=mode, **mind.reading)
    nodes = [encode_concept(one.concept) | {"relevance": one.relevance} for one in asked.matches]
    paths = dict.fromkeys(one.concept.path for one in asked.matches if one.concept.path)
    return {
        "concepts": nodes,
        "files": [{"url": path} for path in paths],
        "graph": {"nodes": nodes, "edges": list(map(encode_edge, asked.edges))},
        "warnings": asked.warnings,
    }


@_handles("/lens/list")
def _list_lenses(mind: ClientView) -> Json:
    return {
        "lenses": [to_json(one) | {"active": one.scope == mind.lens} for one in mind.brain.lenses()]
    }


@_handles("/lens/show")
def _show_lens(mind: ClientView, name: str = "") -> Json:
    if not (named := name or mind.lens):
        raise InvalidRequest("No lens is active; give a name from /lens/list.")
    return {**to_json(mind.brain.lens(named))}


@_handles("/lens/create")
def _create_lens(mind: ClientView, name: str) -> Json:
    return {**to_json(mind.brain.create_lens(name).lens)}


@_handles("/calabi/pr-verify")
def _pr_verify(
    mind: ClientView, rules: Names = None, path: str | None = None, dry_run: bool = False
) -> Json:
    report = mind.brain.pr_verify(path, rules=parse_names(rules), scopes=mind.lens, dry_run=dry_run)
    counts = {name: len(getattr(report.changes, name)) for name in ("new", "modified", "deleted")}
    summary = counts | {"clean": not report.changes.paths}
    return {**to_json(report), "changes": {**to_json(report.changes), "summary": summary}}


def _encode_deletion(archived: list[Decided]) -> Json:
    return {"deleted": True, "archived": [one.id for one in archived]}
