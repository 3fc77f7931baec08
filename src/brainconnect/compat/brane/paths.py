"""The paths of brane's api mode, for `brainconnect api`.

Each handler takes a `ClientView`, and then the request's fields as arguments.
"""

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

# The handlers that the MCP tools share. `@_handles` adds the others.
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


def call_path(path: str, read_request: Callable[[], bytes]) -> tuple[Json, bool]:
    """Run a path's handler. Return brane's envelope, and whether the exit status should be 0."""
    started = time.perf_counter()
    try:
        result = _run_handler(path.rstrip("/"), read_request)
        reply = replies.wrap_result(result)
        # A verification that ran and found violations is a failure too.
        succeeded = result.get("passed", True)
    except BrainError as refusal:
        reply = replies.wrap_refusal(refusal)
        succeeded = False
    milliseconds = round(1_000 * (time.perf_counter() - started))
    meta = {"path": path, "timestamp": times.now(), "duration_ms": milliseconds}
    return reply | {"meta": meta}, succeeded


def list_arguments() -> dict[str, list[str]]:
    """Return the names of the arguments that each path takes."""
    return {
        path: list(inspect.signature(handler).parameters)[1:] for path, handler in PATHS.items()
    }


def _run_handler(path: str, read_request: Callable[[], bytes]) -> Json:
    """Check the request against the handler's parameters, and call the handler."""
    handler = PATHS.get(path)
    if not handler:
        raise NotFound(f"{quote_start(path)} is not offered; `brainconnect api` lists the paths.")
    # Any path takes an `agent_id`, which picks that client's lens.
    fields: Json = {"agent_id": (str, "")}
    for parameter in list(inspect.signature(handler).parameters.values())[1:]:
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = (parameter.annotation, default)
    only_previews = path in ("/mind/consolidate", "/mind/decay")
    if only_previews:
        fields["dry_run"] = (bool, True)
    model = create_model("Request", __config__=ConfigDict(extra="forbid"), **fields)
    arguments = dict(parse_request(model, read_request()))
    if only_previews and not arguments.pop("dry_run"):
        command = path.rpartition("/")[2]
        raise InvalidRequest(f"This only previews; run `brainconnect {command} --apply`.")

    brain = attach_to_command(Brain(get_chosen_home()))
    agent = arguments.pop("agent_id")
    view = ClientView.open(brain, agent or "cli", in_own_lens=True)
    if not agent:
        view = replace(view, lens=find_active_lens(brain))
    return handler(view, **arguments)


def _handles(*paths: str) -> Callable[[F], F]:
    """Register a function as the handler of these paths."""

    def add(handler: F) -> F:
        PATHS.update(dict.fromkeys(paths, handler))
        return handler

    return add


@_handles("/ping")
def _ping(view: ClientView, echo: str = "") -> Json:
    return {"echo": echo, "version": __version__}


@_handles("/mind/concepts/list", "/graph/concepts")
def _list_concepts(view: ClientView, type: str | None = None, limit: int = 100) -> Json:
    concepts = view.brain.concepts(type=type, limit=limit, **view.read_options)
    return {"concepts": list(map(encode_concept, concepts)), "total": len(concepts)}


@_handles("/mind/concepts/get")
def _get_concept(view: ClientView, id: Id) -> Json:
    return encode_concept(view.brain.concept(require_concept_name(id), **view.read_options).concept)


@_handles("/mind/concepts/update")
def _update_concept(
    view: ClientView, id: Id, name: str | None = None, type: str | None = None
) -> Json:
    changes: Json = {"new_name": name, "type": type, "scopes": view.scopes, "origin": view.client}
    return {"proposed": to_json(view.brain.update_concept(require_concept_name(id), **changes))}


@_handles("/mind/concepts/delete")
def _delete_concept(view: ClientView, id: Id) -> Json:
    return _encode_deletion(view.brain.delete_concept(require_concept_name(id), scopes=view.scopes))


@_handles("/mind/edges/list", "/graph/edges")
def _list_edges(
    view: ClientView,
    source: Id | None = None,
    target: Id | None = None,
    relation: str | None = None,
    limit: int = 100,
) -> Json:
    start = None if source is None else require_concept_name(source)
    end = None if target is None else require_concept_name(target)
    edges = view.brain.edges(
        source=start, target=end, relation=relation, limit=limit, **view.read_options
    )
    return {"edges": list(map(encode_edge, edges)), "total": len(edges)}


@_handles("/mind/edges/get")
def _get_edge(view: ClientView, id: Id) -> Json:
    edges = view.brain.edges(ref=id, **view.read_options)
    if not edges:
        raise NotFound(f"Entry {refs.parse_entry_id(id)} makes no edge here; see /mind/edges/list.")
    return encode_edge(edges[0])


@_handles("/mind/edges/update")
def _update_edge(
    view: ClientView, id: Id, relation: str | None = None, weight: float | None = None
) -> Json:
    changes: Json = {"relation": relation, "weight": weight, "scopes": view.scopes}
    return {"proposed": [to_json(view.brain.update_edge(id, origin=view.client, **changes))]}


@_handles("/mind/edges/delete")
def _delete_edge(view: ClientView, id: Id) -> Json:
    return _encode_deletion(view.brain.delete_edge(id, scopes=view.scopes))


@_handles("/mind/episodes/list")
def _list_episodes(
    view: ClientView, tag: str = "", after: str = "", before: str = "", limit: int = 100
) -> Json:
    listing = handlers.list_episodes(view, "", limit, tag, after, before)
    return {"episodes": list(map(encode_episode, listing.entries)), "total": listing.total}


@_handles("/mind/episodes/search")
def _search_episodes(
    view: ClientView, query: str, limit: int = 10, tag: str = "", after: str = "", before: str = ""
) -> Json:
    listing = handlers.list_episodes(view, query, limit, tag, after, before)
    return {"matches": list(map(encode_episode, listing.entries)), "warnings": listing.warnings}


@_handles("/mind/episodes/get")
def _get_episode(view: ClientView, id: Id) -> Json:
    # An id names one episode, whichever client's lens it is in.
    scopes = view.scopes + [lens.scope for lens in view.brain.lenses()]
    options: Json = view.read_options | {"scopes": scopes}
    episodes = view.brain.entries(refs=id, kinds="episode", **options).entries
    if not episodes:
        number = refs.parse_entry_id(id)
        raise NotFound(f"There is no episode {number} here; see /mind/episodes/list.")
    return encode_episode(episodes[0])


@_handles("/mind/episodes/delete")
def _delete_episode(view: ClientView, id: Id) -> Json:
    return _encode_deletion(view.brain.archive(f"claim_{_get_episode(view, id)['id']}"))


@_handles("/mind/rules/create")
def _create_rule(view: ClientView, name: str, body: str, description: str | None = None) -> Json:
    scope = view.lens or view.scope
    return {**to_json(view.brain.create_rule(name, body, description=description, scope=scope))}


@_handles("/mind/rules/list")
def _list_rules(view: ClientView) -> Json:
    return {"rules": to_json(view.brain.rules(scopes=view.scopes))}


@_handles("/mind/rules/get")
def _get_rule(view: ClientView, name: str) -> Json:
    return {**to_json(view.brain.rule(name, scopes=view.scopes))}


@_handles("/mind/rules/query")
def _query_rule(view: ClientView, name: str) -> Json:
    return {**to_json(view.brain.query_rule(name, scopes=view.scopes))}


@_handles("/mind/rules/delete")
def _delete_rule(view: ClientView, name: str) -> Json:
    rule = view.brain.delete_rule(name, scope=view.lens or view.scope)
    return {"deleted": True, "name": rule.name}


@_handles("/graph/neighbors")
def _list_neighbors(view: ClientView, id: Id = "", name: str = "", depth: int = 1) -> Json:
    graph = view.brain.neighbors(require_concept_name(id or name), depth=depth, **view.read_options)
    sides = {
        "incoming": [encode_edge(edge) for edge in graph.edges if edge.target == graph.center],
        "outgoing": [encode_edge(edge) for edge in graph.edges if edge.source == graph.center],
    }
    return {
        "concepts": list(map(encode_concept, graph.concepts)),
        "truncated": graph.truncated,
        **sides,
    }


@_handles("/graph/viz")
def _draw_graph(
    view: ClientView, format: str = "ascii", limit: int = 50, center: Id | None = None
) -> Json:
    center_name = require_concept_name(center) if center else None
    graph = view.brain.neighbors(center_name, limit=limit, **view.read_options)
    if parse_choice(format, "format", ("ascii", "mermaid")) == "ascii":
        drawing = diagrams.draw_text(graph)
    else:
        drawing = diagrams.draw_mermaid(graph)
    return {"output": drawing, "truncated": graph.truncated}


@_handles("/context/query")
def _query_context(
    view: ClientView, query: str, depth: int = 1, limit: int = 10, mode: Mode = "hybrid"
) -> Json:
    answer = view.brain.ask(query, depth=depth, limit=limit, mode=mode, **view.read_options)
    nodes = [
        encode_concept(match.concept) | {"relevance": match.relevance} for match in answer.matches
    ]
    paths = dict.fromkeys(match.concept.path for match in answer.matches if match.concept.path)
    return {
        "concepts": nodes,
        "files": [{"url": path} for path in paths],
        "graph": {"nodes": nodes, "edges": list(map(encode_edge, answer.edges))},
        "warnings": answer.warnings,
    }


@_handles("/lens/list")
def _list_lenses(view: ClientView) -> Json:
    return {
        "lenses": [
            to_json(lens) | {"active": lens.scope == view.lens} for lens in view.brain.lenses()
        ]
    }


@_handles("/lens/show")
def _show_lens(view: ClientView, name: str = "") -> Json:
    lens_name = name or view.lens
    if not lens_name:
        raise InvalidRequest("No lens is active; give a name from /lens/list.")
    return {**to_json(view.brain.lens(lens_name))}


@_handles("/lens/create")
def _create_lens(view: ClientView, name: str) -> Json:
    return {**to_json(view.brain.create_lens(name).lens)}


@_handles("/calabi/pr-verify")
def _pr_verify(
    view: ClientView, rules: Names = None, path: str | None = None, dry_run: bool = False
) -> Json:
    report = view.brain.pr_verify(path, rules=parse_names(rules), scopes=view.lens, dry_run=dry_run)
    counts = {name: len(getattr(report.changes, name)) for name in ("new", "modified", "deleted")}
    summary = counts | {"clean": not report.changes.paths}
    return {**to_json(report), "changes": {**to_json(report.changes), "summary": summary}}


def _encode_deletion(archived: list[Decided]) -> Json:
    return {"deleted": True, "archived": [entry.id for entry in archived]}
