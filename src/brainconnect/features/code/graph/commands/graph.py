"""`graph`."""

from collections.abc import Mapping
from typing import Any

import click

from brainconnect.core.model.serialization import to_json
from brainconnect.core.terminal.command import command_prefix, group
from brainconnect.core.terminal.output import pluralize, print_result, print_table, say, warn
from brainconnect.features.code.graph import diagrams
from brainconnect.features.code.graph.commands.concepts import concept_listing, edge_listing
from brainconnect.features.code.graph.commands.shared import (
    reading_options,
    session_for,
    show_concept,
    show_edge,
)
from brainconnect.features.code.graph.operations.read import graph_summary, neighbors
from brainconnect.features.code.graph.records import GraphSummary, Neighborhood

_most = click.option("--limit", default=50, show_default=True, help="The most concepts, to 200.")
_GOES_ON = "There is more; raise --limit."


@group("graph", "brainconnect graph summary")
def graph_group() -> None:
    """Count, list and draw concepts and their edges."""


graph_group.add_command(concept_listing("concepts", "graph concepts"))
graph_group.add_command(edge_listing("edges", "graph edges"))


@graph_group.subcommand("summary", "brainconnect graph summary")
@reading_options
def summary_command(as_json: bool, **options: Any) -> None:
    """Count the concepts by type, and the edges by relation."""
    print_result(graph_summary(session_for(options), **options), as_json, _show_summary)


@graph_group.subcommand(
    "neighbors", "brainconnect graph neighbors src/billing.py::charge --depth 2"
)
@click.argument("name")
@click.option("--depth", default=1, show_default=True, help="Steps from it, to 4.")
@_most
@reading_options
def neighbors_command(as_json: bool, **options: Any) -> None:
    """List the edges in and out of a concept.

    NAME is its id, or a name that no other has.
    """
    found = neighbors(session_for(options), **options, client="cli")
    sides = {
        "incoming": [edge for edge in found.edges if edge.target == found.center],
        "outgoing": [edge for edge in found.edges if edge.source == found.center],
    }
    print_result(
        to_json(found) | sides, as_json, lambda _: _show_neighbors(found, options["depth"])
    )


@graph_group.subcommand(
    "viz", "brainconnect graph viz --center Billing --format mermaid > billing.mmd"
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["mermaid", "ascii"], case_sensitive=False),
    default="ascii",
    show_default=True,
    help="A Mermaid flowchart, or plain text.",
)
@click.option("--center", "name", metavar="NAME", help="Default: the best connected concepts.")
@click.option("--depth", default=1, show_default=True, help="Steps from the centre, to 4.")
@_most
@reading_options
def viz_command(as_json: bool, form: str, **options: Any) -> None:
    """Draw a part of the graph."""
    found = neighbors(session_for(options), **options, client="cli")
    drawn = diagrams.draw_mermaid(found) if form == "mermaid" else diagrams.draw_text(found)
    result = {"format": form, "diagram": drawn, "truncated": found.truncated}
    print_result(result, as_json, lambda _: click.echo(drawn))
    if not as_json:
        warn([_GOES_ON] * found.truncated, "note")
        warn([f"There is nothing to draw; run `{command_prefix()} learn`."] * (not found.concepts))


def _show_summary(found: GraphSummary) -> None:
    def part(noun: str, total: int, derived: int, heading: str, counts: Mapping[str, int]) -> None:
        say(f"{pluralize(total, noun)}, {derived:,} derived from code.", bold=True)
        if counts:
            print_table((heading, "Count"), [(name, f"{n:,}") for name, n in counts.items()], "")

    part("concept", found.concepts, found.derived_concepts, "Type", found.types)
    say()
    part("edge", found.edges, found.derived_edges, "Relation", found.relations)
    warn(found.warnings)


def _show_neighbors(found: Neighborhood, depth: int) -> None:
    left = list(found.edges)
    for concept in found.concepts if depth > 1 else found.concepts[:1]:
        own = [edge for edge in left if concept.id in (edge.source, edge.target)]
        left = [edge for edge in left if concept.id not in (edge.source, edge.target)]
        if own or concept.id == found.center:
            show_concept(concept)
        for edge in sorted(own, key=lambda edge: (edge.source != concept.id, edge.relation)):
            show_edge(edge, concept.id)
    warn([_GOES_ON] * found.truncated, "note")
