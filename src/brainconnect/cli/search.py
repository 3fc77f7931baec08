"""The `search` command, which finds exact words in entries or in the text of sources."""

from collections.abc import Sequence
from typing import Any

import click

from brainconnect.cli.recall import SCOPE_HELP
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.document import PassageHit
from brainconnect.core.model.results import Hit
from brainconnect.core.operations.search import search
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import (
    scope_option,
)
from brainconnect.core.terminal.output import (
    format_trust,
    join_parts,
    print_result,
    say,
    show_doubts,
    warn,
)
from brainconnect.features.sources.operations.extract import search_sources


@command("search", "brainconnect search pre-commit C++ --promoted-only")
@click.argument("terms", nargs=-1, required=True)
@scope_option("--scope", "scopes", multiple=True, help=SCOPE_HELP)
@click.option("--promoted-only", is_flag=True, help="Only what is trusted and valid now.")
@click.option("--hybrid", is_flag=True, help="Rank by meaning and words, as recall does.")
@click.option("--semantic", is_flag=True, help="Rank by meaning alone.")
@click.option("--sources", is_flag=True, help="Search the untrusted text of sources instead.")
@click.option("--limit", type=int, default=20, show_default=True, help="The most hits to return.")
def search_command(
    terms: tuple[str, ...],
    hybrid: bool,
    semantic: bool,
    sources: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find entries by exact words, untrusted ones too.

    An entry must hold every term. Pending and superseded ones are labelled.
    """
    query = " ".join(terms)
    if sources:
        if options.pop("promoted_only") or hybrid or semantic:
            raise click.UsageError("--sources goes by keyword, and nothing in it is promoted.")
        print_result(search_sources(open_session(), query, **options), as_json, _show_passages)
        return
    if hybrid:
        options["mode"] = "hybrid"
    elif semantic:
        options["mode"] = "semantic"
    else:
        options["mode"] = "exact"
    hits = search(open_session(), query, client="cli", **options)
    print_result(hits.results, as_json, _show_hits)
    if hits.fallback:
        warn([hits.fallback])
    warn(hits.warnings)


def _show_passages(hits: Sequence[PassageHit]) -> None:
    for hit in hits:
        place = f"{hit.source_title}:{hit.line}"
        say(join_parts(f"source_{hit.source_id}", "UNTRUSTED", hit.scope, place), bold=True)
        say(hit.text, indent=4)
    if not hits:
        say("No passage holds every term.")


def _show_hits(hits: tuple[Hit, ...]) -> None:
    for hit in hits:
        trust = format_trust(hit.trusted, hit.status)
        expiry = "expired" if hit.expired else ""
        say(
            join_parts(hit.id, trust, expiry, hit.scope, hit.source_path, hit.date),
            fg="green" if hit.trusted else "yellow",
        )
        say(to_one_line(hit.text, 200), indent=4)
        show_doubts(hit.doubts)
    if not hits:
        say("No entry matches.")
