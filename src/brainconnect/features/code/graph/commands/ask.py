"""`ask` and `context`."""

from typing import Any

import click

from brainconnect.core.model.serialization import to_json
from brainconnect.core.terminal.command import command, group
from brainconnect.core.terminal.options import choice_option, read_text_argument
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.code.graph.commands.shared import (
    reading_options,
    session_for,
    show_concept,
    show_edge,
    show_fact,
    show_match,
)
from brainconnect.features.code.graph.operations.ask import ask
from brainconnect.features.code.graph.records import Asked, Concept

_words = click.argument("words", nargs=-1, required=True, metavar="QUESTION...")
_mode = choice_option(
    "--mode", words=("hybrid", "semantic", "exact"), default="hybrid", help="Default: hybrid."
)


@command("ask", 'brainconnect ask "where are retries limited?"\nbrainconnect ask RateLimiter')
@_words
@click.option("--limit", default=5, show_default=True, help="The most concepts, to 50.")
@_mode
@reading_options
def ask_command(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Ask where something is in the learned code.

    It finds concepts by name, docstring and meaning, with their edges and trusted facts. For facts
    alone, use `recall`.
    """
    question = read_text_argument(words, None, "question")
    print_result(ask(session_for(options), question, **options, client="cli"), as_json, _show_asked)


@group("context", 'brainconnect context query "token refresh"')
def context_group() -> None:
    """Gather what a task needs from the code graph."""


@context_group.subcommand("query", 'brainconnect context query "token refresh" --depth 2')
@_words
@click.option("--depth", default=1, show_default=True, help="Steps to neighbours, 0 to 2.")
@click.option("--limit", default=10, show_default=True, help="The most matches, to 50.")
@_mode
@reading_options
def query_command(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Gather a task's concepts, neighbours, files and facts."""
    asked = ask(
        session_for(options), read_text_argument(words, None, "question"), **options, client="cli"
    )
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
    print_result(result, as_json, lambda _: _show_context(asked))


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
