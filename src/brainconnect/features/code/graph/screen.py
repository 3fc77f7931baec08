"""Concepts and edges on their way out. Those from entries have passed the ledger's own screen."""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.safety.screen import Screen
from brainconnect.features.code.graph.graph import Atlas
from brainconnect.features.code.graph.records import Concept, Edge


def concepts(atlas: Atlas, ids: Iterable[str]) -> tuple[Concept, ...]:
    return tuple(filter(None, (concept(one) for one in map(atlas.concept, ids) if one)))


def concept(found: Concept) -> Concept | None:
    """A doc that gives orders is left out, and so is a concept whose name does."""
    if found.origin == "asserted":
        return found
    names, about = Screen("memory_recall"), Screen("memory_recall")
    shown = {name: names.field(getattr(found, name)) for name in ("id", "name", "path", "types")}
    doc = about.field(found.doc)
    return None if names.stopped else replace(found, **shown, doc="" if about.stopped else doc)


def edges(found: Iterable[Edge]) -> tuple[Edge, ...]:
    return tuple(filter(None, map(_edge, found)))


def _edge(found: Edge) -> Edge | None:
    screen = Screen("memory_recall")
    shown = {name: screen.field(getattr(found, name)) for name in ("source", "target", "path")}
    return None if screen.stopped and found.origin == "derived" else replace(found, **shown)
