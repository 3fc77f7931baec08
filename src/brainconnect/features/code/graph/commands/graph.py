"""The `graph` command, which counts, lists and draws the code graph."""

from collections.abc import Mapping
from typing import Any

import click

from brainconnect.core.model.serialization import to_json
from brainconnect.core.terminal.command import command_prefix, group
from brainconnect.core.terminal.output import pluralize, print_result, print_table, say, warn
from brainconnect.features.code.graph import diagrams
from brainconnect.features.code.graph.commands.concepts import (
    make_list_concepts_command,
    make_list_edges_command,
)
from brainconnect.features.code.graph.commands.shared import (
    open_with_lens,
    reading_options,
    show_concept,
    show_edge,
)
from brainconnect.features.code.graph.operations.read import graph_summary, neighbors
from brainconnect.features.code.graph.records import GraphSummary, Neighborhood

_limit_option = click.option(
    "--limit", default=50, show_default=True, help="The most concepts, to 200."
)


@group("graph", "brainconnect graph summary")
def graph_group() -> None:
    """Count, list and draw concepts and their edges."""


graph_group.add_command(make_list_concepts_command("graph", "concepts"))
graph_group.add_command(make_list_edges_command("graph", "edges"))


@graph_group.subcommand("summary", "brainconnect graph summary")
@reading_options
def summary_command(as_json: bool, **options: Any) -> None:
    """Count the concepts by type, and the edges by relation."""
    session = open_with_lens(options)
    print_result(graph_summary(session, **options), as_json, _show_summary)


@graph_group.subcommand(
    "neighbors", "brainconnect graph neighbors src/billing.py::charge --depth 2"
)
@click.argument("name")
@click.option("--depth", default=1, show_default=True, help="Steps from it, to 4.")
@_limit_option
@reading_options
def neighbors_command(as_json: bool, **options: Any) -> None:
    """List the edges in and out of a concept.

    NAME is its id, or a name that no other has.
    """
    session = open_with_lens(options)
    neighborhood = neighbors(session, **options, client="cli")
    result = to_json(neighborhood) | {
        "incoming": [edge for edge in neighborhood.edges if edge.target == neighborhood.center],
        "outgoing": [edge for edge in neighborhood.edges if edge.source == neighborhood.center],
    }
    print_result(result, as_json, lambda _: _show_neighbors(neighborhood, options["depth"]))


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
@_limit_option
@reading_options
def viz_command(as_json: bool, form: str, **options: Any) -> None:
    """Draw a part of the graph."""
    session = open_with_lens(options)
    neighborhood = neighbors(session, **options, client="cli")
    draw = diagrams.draw_mermaid if form == "mermaid" else diagrams.draw_text
    diagram = draw(neighborhood)
    result = {"format": form, "diagram": diagram, "truncated": neighborhood.truncated}
    print_result(result, as_json, lambda _: _show_diagram(neighborhood, diagram))


def _show_summary(summary: GraphSummary) -> None:
    _show_counts("concept", summary.concepts, summary.derived_concepts, "Type", summary.types)
    say()
    _show_counts("edge", summary.edges, summary.derived_edges, "Relation", summary.relations)
    warn(summary.warnings)


def _show_counts(
    noun: str, total: int, derived: int, heading: str, counts: Mapping[str, int]
) -> None:
    say(f"{pluralize(total, noun)}, {derived:,} derived from code.", bold=True)
    if counts:
        rows = [(name, f"{count:,}") for name, count in counts.items()]
        print_table((heading, "Count"), rows, "")


def _show_neighbors(neighborhood: Neighborhood, depth: int) -> None:
    """Print each edge once, under whichever of its ends is nearer to the centre."""
    headings = neighborhood.concepts if depth > 1 else neighborhood.concepts[:1]
    unprinted = list(neighborhood.edges)
    for concept in headings:
        edges = [edge for edge in unprinted if concept.id in (edge.source, edge.target)]
        unprinted = [edge for edge in unprinted if concept.id not in (edge.source, edge.target)]
        if edges or concept.id == neighborhood.center:
            show_concept(concept)
        for edge in sorted(edges, key=lambda edge: (edge.source != concept.id, edge.relation)):
            show_edge(edge, concept.id)
    _note_if_truncated(neighborhood)


def _show_diagram(neighborhood: Neighborhood, diagram: str) -> None:
    click.echo(diagram)
    _note_if_truncated(neighborhood)
    if not neighborhood.concepts:
        warn([f"There is nothing to draw; run `{command_prefix()} learn`."])


def _note_if_truncated(neighborhood: Neighborhood) -> None:
    if neighborhood.truncated:
        warn(["There is more; raise --limit."], "note")
