"""What the graph's commands share: their options, and how a concept and an edge are printed."""

import shlex
from collections.abc import Callable
from typing import Any, TypeVar

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.results import Item
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import format_trust, join_parts, say, show_doubts
from brainconnect.features.code.graph.diagrams import describe_trust, format_location, format_types
from brainconnect.features.code.graph.records import Concept, Edge, Match
from brainconnect.features.code.lenses.commands.active_lens import scopes_with_active_lens

F = TypeVar("F", bound=Callable[..., Any])

scopes_option = scope_option(
    "--scope", "scopes", multiple=True, help="Default: this repository, and the active lens."
)


def reading_options(function: F) -> F:
    """Give a command --scope and --include-pending."""
    help_text = "Also show proposals, marked untrusted."
    include_pending_option = click.option("--include-pending", is_flag=True, help=help_text)
    return scopes_option(include_pending_option(function))


def open_with_lens(options: dict[str, Any]) -> Session:
    """Open the ledger, and add the active lens to `options["scopes"]` unless some were named."""
    session = open_session()
    options["scopes"] = scopes_with_active_lens(session, options["scopes"])
    return session


def show_concept(concept: Concept, relevance: str | None = None) -> None:
    """Print a concept's heading and its doc."""
    location = "" if concept.name == concept.path else format_location(concept)
    heading = join_parts(
        concept.name, format_types(concept), location, describe_trust(concept), relevance
    )
    say(to_one_line(heading, 500), bold=True)
    if concept.doc:
        say(to_one_line(concept.doc, 400), indent=4)


def show_edge(edge: Edge, seen_from: str) -> None:
    """Print an edge under one of its ends, as an arrow to or from the other."""
    if edge.source == seen_from:
        arrow = f"-> {edge.relation} {edge.target}"
    else:
        arrow = f"<- {edge.relation} {edge.source}"
    details = ""
    if edge.claim:
        weight = "" if edge.weight == 1 else f"weight {edge.weight:g}"
        details = join_parts(edge.claim, describe_trust(edge), weight)
    elif edge.line and edge.relation != "CONTAINS":
        details = f"line {edge.line}"
    say(to_one_line(join_parts(arrow, details), 500), indent=2, dim=edge.origin == "derived")


def show_fact(fact: Item) -> None:
    """Print a fact under its concept, with its trust, its date and its doubts."""
    labels = join_parts(fact.id, format_trust(fact.trusted, fact.status), fact.date)
    colour = "green" if fact.trusted else "yellow"
    say(f"{labels}: {to_one_line(fact.text, 300)}", indent=2, fg=colour)
    show_doubts(fact.doubts, indent=4)


def show_match(match: Match) -> None:
    """Print a concept with its facts, its outgoing edges and its incoming ones."""
    show_concept(match.concept)
    for fact in match.facts:
        show_fact(fact)
    for edge in sorted(match.edges, key=lambda edge: edge.source != match.concept.id):
        show_edge(edge, match.concept.id)
    if more := match.edge_count - len(match.edges):
        next_command = f"{command_prefix()} graph neighbors {shlex.quote(match.concept.id)}"
        say(to_one_line(f"And {more:,} more: {next_command}", 500), indent=2, dim=True)
