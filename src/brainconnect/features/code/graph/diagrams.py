"""Concepts and edges in words, and a neighbourhood as a Mermaid flowchart or as plain text."""

import re

from brainconnect.core.model.display import to_one_line
from brainconnect.features.code.graph.records import Concept, Edge, Neighborhood

_LABEL_CHARACTERS = 80
# All that Mermaid, or the Markdown and HTML in its labels, could read as more than a letter.
_SYNTAX = re.compile(r"[^A-Za-z0-9/._]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|(?<=[Ww]{3})\.|(?<=\d)\.")


def describe_trust(one: Concept | Edge) -> str:
    return "derived" if one.origin == "derived" else "trusted" if one.trusted else "UNTRUSTED"


def format_location(one: Concept | Edge) -> str:
    return f"{one.path}:{one.line}" if one.line else one.path or ""


def format_types(concept: Concept) -> str:
    marked = (f"{t} (UNTRUSTED)" if t in concept.untrusted_types else t for t in concept.types)
    return ", ".join(marked)


def draw_mermaid(found: Neighborhood) -> str:
    nodes = {concept.id: f"n{number}" for number, concept in enumerate(found.concepts)}
    lines = ["flowchart LR"]
    for concept in found.concepts:
        kinds = (
            _inert(one) + " UNTRUSTED" * (one in concept.untrusted_types) for one in concept.types
        )
        about = ", ".join((*kinds, describe_trust(concept)))
        lines.append(f'  {nodes[concept.id]}["{_inert(concept.name)} ({about})"]')
    for edge in found.edges:
        if edge.source in nodes and edge.target in nodes:
            # Solid for what was parsed, thick for what is trusted, dotted for the rest.
            arrow = "-->" if edge.origin == "derived" else "==>" if edge.trusted else "-.->"
            label = _inert(edge.relation) + _remark(edge)
            lines.append(f'  {nodes[edge.source]} {arrow}|"{label}"| {nodes[edge.target]}')
    return "\n".join(lines)


def draw_text(found: Neighborhood) -> str:
    lines = []
    for concept in found.concepts:
        about = ", ".join(filter(None, (format_types(concept), describe_trust(concept))))
        lines.append(to_one_line(f"{concept.id} [{about}]", 500))
        own = [edge for edge in found.edges if edge.source == concept.id]
        lines += (
            f"  {'`' if edge is own[-1] else '|'}-- "
            + to_one_line(f"{edge.relation}{_remark(edge)} --> {edge.target}", 500)
            for edge in own
        )
    return "\n".join(lines)


def _remark(edge: Edge) -> str:
    return "" if edge.origin == "derived" else f" ({describe_trust(edge)})"


def _inert(name: str) -> str:
    return _SYNTAX.sub(lambda sign: f"#{ord(sign[0])};", to_one_line(name, _LABEL_CHARACTERS))
