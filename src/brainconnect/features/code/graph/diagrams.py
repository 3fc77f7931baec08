"""Labels for concepts and edges, and a neighbourhood drawn for Mermaid or as plain text."""

import re

from brainconnect.core.model.display import to_one_line
from brainconnect.features.code.graph.records import Concept, Edge, Neighborhood

_LABEL_CHARACTERS = 80
# Each character that Mermaid, or the Markdown and HTML in its labels, could take for syntax.
_SYNTAX = re.compile(r"[^A-Za-z0-9/._]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|(?<=[Ww]{3})\.|(?<=\d)\.")


def describe_trust(item: Concept | Edge) -> str:
    """Return `derived`, `trusted` or `UNTRUSTED`."""
    if item.origin == "derived":
        return "derived"
    return "trusted" if item.trusted else "UNTRUSTED"


def format_location(item: Concept | Edge) -> str:
    """Return `path:line`, a folder's path, or nothing for what is not in the code."""
    if item.line:
        return f"{item.path}:{item.line}"
    return item.path or ""


def format_types(concept: Concept) -> str:
    """Return a concept's types, with the untrusted ones marked."""
    return ", ".join(
        f"{kind} (UNTRUSTED)" if kind in concept.untrusted_types else kind for kind in concept.types
    )


def draw_mermaid(neighborhood: Neighborhood) -> str:
    """Return a Mermaid flowchart. Every name is escaped, so none can add to the diagram."""
    nodes = {concept.id: f"n{number}" for number, concept in enumerate(neighborhood.concepts)}
    lines = ["flowchart LR"]
    for concept in neighborhood.concepts:
        types = (
            f"{_escape(kind)} UNTRUSTED" if kind in concept.untrusted_types else _escape(kind)
            for kind in concept.types
        )
        details = ", ".join((*types, describe_trust(concept)))
        lines.append(f'  {nodes[concept.id]}["{_escape(concept.name)} ({details})"]')
    for edge in neighborhood.edges:
        if edge.source in nodes and edge.target in nodes:
            label = _escape(edge.relation) + _trust_suffix(edge)
            lines.append(f'  {nodes[edge.source]} {_arrow(edge)}|"{label}"| {nodes[edge.target]}')
    return "\n".join(lines)


def draw_text(neighborhood: Neighborhood) -> str:
    """Return each concept on a line, with its outgoing edges as branches under it."""
    lines = []
    for concept in neighborhood.concepts:
        details = ", ".join(filter(None, (format_types(concept), describe_trust(concept))))
        lines.append(to_one_line(f"{concept.id} [{details}]", 500))
        outgoing = [edge for edge in neighborhood.edges if edge.source == concept.id]
        for edge in outgoing:
            branch = "`--" if edge is outgoing[-1] else "|--"
            label = to_one_line(f"{edge.relation}{_trust_suffix(edge)} --> {edge.target}", 500)
            lines.append(f"  {branch} {label}")
    return "\n".join(lines)


def _arrow(edge: Edge) -> str:
    """Return a solid arrow for a parsed edge, a thick one if trusted, or else a dotted one."""
    if edge.origin == "derived":
        return "-->"
    return "==>" if edge.trusted else "-.->"


def _trust_suffix(edge: Edge) -> str:
    return "" if edge.origin == "derived" else f" ({describe_trust(edge)})"


def _escape(name: str) -> str:
    return _SYNTAX.sub(lambda sign: f"#{ord(sign[0])};", to_one_line(name, _LABEL_CHARACTERS))
