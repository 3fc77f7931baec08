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
from brainconnect.core.terminal.output import format_trust, join_parts, say
from brainconnect.features.code.graph.diagrams import describe_trust, format_location, format_types
from brainconnect.features.code.graph.records import Concept, Edge, Match
from brainconnect.features.code.lenses.commands.active_lens import scopes_with_active_lens

F = TypeVar("F", bound=Callable[..., Any])

scopes_option = scope_option(
    "--scope", "scopes", multiple=True, help="Default: this repository, and the active lens."
)


def reading_options(function: F) -> F:
    described = "Also show proposals, marked untrusted."
    return scopes_option(click.option("--include-pending", is_flag=True, help=described)(function))


def session_for(options: dict[str, Any]) -> Session:
    """Opens the ledger, and adds the active lens to the options' scopes."""
    session = open_session()
    options["scopes"] = scopes_with_active_lens(session, options["scopes"])
    return session


def show_concept(concept: Concept, relevance: str | None = None) -> None:
    where = format_location(concept) if concept.name != concept.path else ""
    heading = join_parts(
        concept.name, format_types(concept), where, describe_trust(concept), relevance
    )
    say(to_one_line(heading, 500), bold=True)
    if concept.doc:
        say(to_one_line(concept.doc, 400), indent=4)


def show_edge(edge: Edge, seen_from: str) -> None:
    is_out = edge.source == seen_from
    told = f"{'->' if is_out else '<-'} {edge.relation} {edge.target if is_out else edge.source}"
    weight = edge.weight != 1 and f"weight {edge.weight:g}"
    said = edge.claim and join_parts(edge.claim, describe_trust(edge), weight)
    line = edge.relation != "CONTAINS" and edge.line and f"line {edge.line}"
    say(to_one_line(join_parts(told, said or line), 500), indent=2, dim=edge.origin == "derived")


def show_fact(fact: Item) -> None:
    marks = join_parts(
        fact.id,
        format_trust(fact.trusted, fact.status),
        fact.challenged and "challenged",
    )
    say(
        f"{marks}: {to_one_line(fact.text, 300)}",
        indent=2,
        fg="green" if fact.trusted else "yellow",
    )
    if fact.stale:
        say(f"stale: {fact.stale_reason}", indent=4, fg="yellow")


def show_match(match: Match, relevance: str | None = None) -> None:
    show_concept(match.concept, relevance)
    for fact in match.facts:
        show_fact(fact)
    for edge in sorted(match.edges, key=lambda edge: edge.source != match.concept.id):
        show_edge(edge, match.concept.id)
    if more := match.edge_count - len(match.edges):
        step = f"{command_prefix()} graph neighbors {shlex.quote(match.concept.id)}"
        say(to_one_line(f"And {more:,} more: {step}", 500), indent=2, dim=True)
