"""The commands that read trusted facts: `recall`, `answer` and `brief`."""

from collections.abc import Callable
from typing import Any

import click

from brainconnect.core.config import locations
from brainconnect.core.model.profiles import PROFILES
from brainconnect.core.model.results import Answer, Item, Pack
from brainconnect.core.operations.recall import recall
from brainconnect.core.operations.search import answer, brief
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.card_lines import format_source
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import (
    choice_option,
    kinds_option,
    read_text_argument,
    scope_option,
)
from brainconnect.core.terminal.output import (
    format_period,
    format_trust,
    join_parts,
    print_result,
    say,
    show_doubts,
    warn,
)

SCOPE_HELP = "Look here, besides global and your own user scope. Default: this repository."
_profile_option: Callable[[Callable[..., None]], Callable[..., None]] = choice_option(
    "--profile", words=PROFILES, help="A view for one kind of reader."
)


@command("recall", 'brainconnect recall "how long may a request take?" --scope repo:acme/api')
@click.argument("words", nargs=-1, metavar="[QUERY]...")
@click.option("--query", help="The question, in place of the argument.")
@click.option("--file", metavar="PATH", help="Its rules, and what is anchored to it or names it.")
@scope_option("--scope", "scopes", multiple=True, help=SCOPE_HELP)
@click.option("--all-projects", is_flag=True, help="Also look in every repo: and project: scope.")
@_profile_option
@kinds_option
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with one of these tags.")
@click.option("--since", metavar="WHEN", help="Only from this date on, or as in 7d.")
@click.option("--until", metavar="WHEN", help="Only up to this date, which is included.")
@click.option("--limit", type=int, help="How many to return. Default: the relevant, up to 8.")
@click.option("--as-of", metavar="DATE", help="What was true then, superseded versions included.")
@click.option("--budget", type=int, metavar="TOKENS", help="Cut the answer to this size.")
@click.option("--include-pending", is_flag=True, help="Add proposals and episodes, as untrusted.")
@click.option("--include-superseded", is_flag=True, help="Add earlier versions, as untrusted.")
@click.option("--untrusted", is_flag=True, help="Add entries that are in an open contradiction.")
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
def recall_command(
    words: tuple[str, ...], query: str | None, untrusted: bool, as_json: bool, **options: Any
) -> None:
    """Find the trusted facts that answer a question.

    Each comes with its sources.
    """
    is_only_by_file = options["file"] is not None and not words and query is None
    query = "" if is_only_by_file else read_text_argument(words, query, "query")
    session = open_session()
    if not options["scopes"] and locations.has_chosen_lens(session.settings.home):
        # Few people choose a lens, and the others need not wait for its code to load.
        from brainconnect.features.code.lenses.commands.active_lens import scopes_with_active_lens

        options["scopes"] = scopes_with_active_lens(session, ())
    pack = recall(session, query, trusted_only=not untrusted, client="cli", **options)
    print_result(pack, as_json, _show_pack)
    if not (as_json or pack.items):
        _explain_empty_recall(session, options)


@command("answer", 'brainconnect answer "how do we deploy?"')
@click.argument("words", nargs=-1, metavar="[QUERY]...")
@click.option("--query", help="The question, in place of the argument.")
@scope_option("--scope", "scopes", multiple=True, help=SCOPE_HELP)
@_profile_option
@click.option("--limit", type=int, default=5, show_default=True, help="The most excerpts to give.")
@click.option("--as-of", metavar="DATE", help="What was true then.")
@click.option(
    "--max-age-days",
    type=int,
    default=180,
    show_default=True,
    help="Mark facts unchecked for longer as stale.",
)
def answer_command(
    words: tuple[str, ...], query: str | None, as_json: bool, **options: Any
) -> None:
    """Answer a question with numbered excerpts to quote.

    They come with their sources, stale marks and known gaps.
    """
    query = read_text_argument(words, query, "query")
    print_result(answer(open_session(), query, client="cli", **options), as_json, _show_answer)


@command("brief", "brainconnect brief --profile worker_brief --budget 1000")
@scope_option("--scope", "scopes", multiple=True, help=SCOPE_HELP)
@_profile_option
@click.option(
    "--budget",
    type=int,
    default=2_000,
    show_default=True,
    metavar="TOKENS",
    help="Cut the brief to this size.",
)
@click.option("--limit", type=int, default=50, show_default=True, help="The most facts to give.")
def brief_command(as_json: bool, **options: Any) -> None:
    """List the most important trusted facts here."""
    print_result(brief(open_session(), client="cli", **options), as_json, _show_brief)


def _explain_empty_recall(session: Session, options: dict[str, Any]) -> None:
    """Say where a recall looked. Its own warnings tell of the proposals that match."""
    scopes = options["scopes"] or session.default_scopes
    where = ", ".join(dict.fromkeys((*scopes, "global")))
    if options["all_projects"]:
        where += " or any project"
    say(f"Nothing trusted matches in {where}.")


def _show_answer(result: Answer) -> None:
    for citation in result.citations:
        say(f"[{citation.index}] {citation.excerpt}")
        show_doubts(citation.doubts, indent=4)
        sources = map(format_source, citation.sources)
        say(join_parts(citation.id, citation.date, *sources), indent=4, dim=True)
    for gap in result.known_gaps:
        say(f"Gap: {gap}", fg="yellow")


def _show_brief(pack: Pack) -> None:
    for item in pack.items:
        labels = join_parts(item.id, ", ".join(item.tags), item.date)
        say(f"- {' '.join(item.text.split())} ({labels})")
        show_doubts(item.doubts)
    warn(pack.warnings)


def _show_pack(pack: Pack) -> None:
    for item in pack.items:
        show_item(item)
    warn(pack.warnings)


def show_item(item: Item) -> None:
    """Print an entry with its doubts and its sources."""
    say(
        join_parts(
            item.id,
            format_trust(item.trusted, item.status),
            "" if item.kind == "fact" else item.kind,
            item.scope,
            format_period(item.valid_from, item.valid_until),
            ", ".join(item.tags),
            "" if (item.valid_from or "")[:10] == item.date else item.date,
        ),
        fg="green" if item.trusted else "yellow",
    )
    say(item.text, indent=4)
    show_doubts(item.doubts)
    if item.code_anchors:
        say(f"anchored to {', '.join(item.code_anchors)}", indent=2, dim=True)
    if item.explanation:
        parts = " ".join(f"{part:+.3f} {name}" for name, part in item.explanation.items())
        say(f"score {item.score:.3f} = {parts}", indent=2, fg="cyan")
    for source in item.sources:
        say(format_source(source), indent=2, dim=True)
