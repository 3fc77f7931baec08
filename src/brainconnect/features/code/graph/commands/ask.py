"""The `ask` and `context query` commands, which search the code graph."""

from typing import Any

import click

from brainconnect.core.model.serialization import to_json
from brainconnect.core.terminal.command import command, group
from brainconnect.core.terminal.options import choice_option, read_text_argument
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.code.graph.commands.shared import (
    open_with_lens,
    reading_options,
    show_concept,
    show_edge,
    show_fact,
    show_match,
)
from brainconnect.features.code.graph.operations.ask import ask
from brainconnect.features.code.graph.records import Asked

_PREVIEW_CHARACTERS = 500

_question_argument = click.argument("words", nargs=-1, required=True, metavar="QUESTION...")
_mode_option = choice_option(
    "--mode", words=("hybrid", "semantic", "exact"), default="hybrid", help="Default: hybrid."
)


@command("ask", 'brainconnect ask "where are retries limited?"\nbrainconnect ask RateLimiter')
@_question_argument
@click.option("--limit", default=5, show_default=True, help="The most concepts, to 50.")
@_mode_option
@reading_options
def ask_command(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Ask where something is in the learned code.

    It finds concepts by name, docstring and meaning, with their edges and trusted facts. For facts
    alone, use `recall`.
    """
    question = read_text_argument(words, None, "question")
    session = open_with_lens(options)
    print_result(ask(session, question, **options, client="cli"), as_json, _show_matches)


@group("context", 'brainconnect context query "token refresh"')
def context_group() -> None:
    """Gather what a task needs from the code graph."""


@context_group.subcommand("query", 'brainconnect context query "token refresh" --depth 2')
@_question_argument
@click.option("--depth", default=1, show_default=True, help="Steps to neighbours, 0 to 2.")
@click.option("--limit", default=10, show_default=True, help="The most matches, to 50.")
@_mode_option
@reading_options
def query_command(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Gather a task's concepts, neighbours, files and facts."""
    session = open_with_lens(options)
    question = read_text_argument(words, None, "question")
    answer = ask(session, question, **options, client="cli")
    facts_by_id = {fact.id: fact for match in answer.matches for fact in match.facts}
    result = {
        "query": answer.question,
        "concepts": [
            to_json(match.concept) | {"relevance": match.relevance, "score": match.score}
            for match in answer.matches
        ],
        "files": [{"path": path, "preview": text} for path, text in _preview_files(answer).items()],
        "facts": list(facts_by_id.values()),
        "graph": {"nodes": [match.concept.id for match in answer.matches], "edges": answer.edges},
        "warnings": answer.warnings,
    }
    print_result(result, as_json, lambda _: _show_context(answer))


def _preview_files(answer: Asked) -> dict[str, str]:
    """Return a preview of each file: its matched concepts, as the ledger holds no source text."""
    lines_by_path: dict[str, list[str]] = {}
    for match in answer.matches:
        concept = match.concept
        if concept.path and concept.line:
            line = f"{concept.line}: {concept.name} {concept.doc}".strip()
            lines_by_path.setdefault(concept.path, []).append(line)
    return {path: "\n".join(lines)[:_PREVIEW_CHARACTERS] for path, lines in lines_by_path.items()}


def _show_matches(answer: Asked) -> None:
    for number, match in enumerate(answer.matches):
        if number > 0:
            say()
        show_match(match)
    warn(answer.warnings)


def _show_context(answer: Asked) -> None:
    for match in answer.matches:
        show_concept(match.concept, match.relevance)
        for fact in match.facts:
            show_fact(fact)
        for edge in answer.edges:
            if edge.source == match.concept.id:
                show_edge(edge, edge.source)
    if paths := list(_preview_files(answer)):
        say(f"\nFiles: {', '.join(paths)}")
    warn(answer.warnings)
