"""`ask`, `context` and `graph`."""

from collections.abc import Mapping
from typing import Any

import click

from brainconnect.cli.command import command, one_text, word_option
from brainconnect.cli.concept_lines import (
    brain_for,
    reading_options,
    show_concept,
    show_edge,
    show_fact,
    show_match,
)
from brainconnect.cli.concepts import concept_listing, edge_listing
from brainconnect.cli.output import counted, emit, say, table, warn
from brainconnect.domain import diagrams
from brainconnect.domain.concepts import Asked, Concept, GraphSummary, Neighborhood
from brainconnect.domain.records import to_json

_words = click.argument("words", nargs=-1, required=True, metavar="QUESTION...")
_mode = word_option(
    "--mode", words=("hybrid", "semantic", "exact"), default="hybrid", help="Default: hybrid."
)
_most = click.option("--limit", default=50, show_default=True, help="The most concepts, to 200.")
_GOES_ON = "There is more; raise --limit."


@command("ask", 'brainconnect ask "where are retries limited?"\nbrainconnect ask RateLimiter')
@_words
@click.option("--limit", default=5, show_default=True, help="The most concepts, to 50.")
@_mode
@reading_options
def ask(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find concepts by name, docstring and meaning, with their edges and trusted facts."""
    question = one_text(words, None, "question")
    emit(brain_for(options).ask(question, **options, client="cli"), as_json, _show_asked)


@command("query", 'brainconnect context query "token refresh" --depth 2')
@_words
@click.option("--depth", default=1, show_default=True, help="Steps to neighbours, 0 to 2.")
@click.option("--limit", default=10, show_default=True, help="The most matches, to 50.")
@_mode
@reading_options
def query(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Gather the concepts, neighbours, files and facts that a task needs."""
    asked = brain_for(options).ask(one_text(words, None, "question"), **options, client="cli")
    concepts = [match.concept for match in asked.matches]
    result = {
        "query": asked.question,
        "concepts": [
            to_json(one.concept) | {"relevance": one.relevance, "score": one.score}
            for one in asked.matches
        ],
        "files": _files(concepts),
        "facts": list({fact.id: fact for one in asked.matches for fact in one.facts}.values()),
        "graph": {"nodes": [concept.id for concept in concepts], "edges": asked.edges},
        "warnings": asked.warnings,
    }
    emit(result, as_json, lambda _: _show_context(asked))


@command("summary", "brainconnect graph summary")
@reading_options
def summary(as_json: bool, **options: Any) -> None:
    """Count the concepts by type, and the edges by relation."""
    emit(brain_for(options).graph_summary(**options), as_json, _show_summary)


@command("neighbors", "brainconnect graph neighbors src/billing.py::charge --depth 2")
@click.argument("name")
@click.option("--depth", default=1, show_default=True, help="Steps from it, to 4.")
@_most
@reading_options
def neighbors(as_json: bool, **options: Any) -> None:
    """List the edges in and out of a concept, named by its id or a unique name."""
    found = brain_for(options).neighbors(**options, client="cli")
    sides = {
        "incoming": [edge for edge in found.edges if edge.target == found.center],
        "outgoing": [edge for edge in found.edges if edge.source == found.center],
    }
    emit(to_json(found) | sides, as_json, lambda _: _show_neighbors(found, options["depth"]))


@command("viz", "brainconnect graph viz --center Billing --format mermaid > billing.mmd")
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
def viz(as_json: bool, form: str, **options: Any) -> None:
    """Draw a part of the graph."""
    found = brain_for(options).neighbors(**options, client="cli")
    drawn = diagrams.mermaid(found) if form == "mermaid" else diagrams.outline(found)
    result = {"format": form, "diagram": drawn, "truncated": found.truncated}
    emit(result, as_json, lambda _: click.echo(drawn))
    if not as_json:
        warn([_GOES_ON] * found.truncated, "note")
        warn(["There is nothing to draw; run `brainconnect learn`."] * (not found.concepts))


def _files(concepts: list[Concept]) -> list[dict[str, Any]]:
    """The ledger holds no source text, so a preview is made of what was found in the file."""
    lines: dict[str, list[str]] = {}
    for one in concepts:
        if one.path and one.line:
            lines.setdefault(one.path, []).append(f"{one.line}: {one.name} {one.doc}".strip())
    return [{"path": path, "preview": "\n".join(found)[:500]} for path, found in lines.items()]


def _show_asked(asked: Asked) -> None:
    for number, match in enumerate(asked.matches):
        if number:
            say()
        show_match(match)
    warn(asked.warnings)


def _show_context(asked: Asked) -> None:
    for match in asked.matches:
        show_concept(match.concept, match.relevance)
        for fact in match.facts:
            show_fact(fact)
        for edge in asked.edges:
            if edge.source == match.concept.id:
                show_edge(edge, edge.source)
    if files := _files([match.concept for match in asked.matches]):
        say(f"\nFiles: {', '.join(file['path'] for file in files)}")
    warn(asked.warnings)


def _show_summary(found: GraphSummary) -> None:
    def part(noun: str, total: int, derived: int, heading: str, counts: Mapping[str, int]) -> None:
        say(f"{counted(total, noun)}, {derived:,} derived from code.", bold=True)
        if counts:
            table((heading, "Count"), [(name, f"{n:,}") for name, n in counts.items()], "")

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


context = click.Group("context", [query], help="Gather what a task needs from the code graph.")
graph = click.Group(
    "graph",
    [
        summary,
        concept_listing("concepts", "graph concepts"),
        edge_listing("edges", "graph edges"),
        neighbors,
        viz,
    ],
    help="Count, list and draw concepts and their edges.",
)
