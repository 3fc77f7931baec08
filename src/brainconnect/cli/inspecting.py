"""`pending`, `claims` and `contradiction`."""

from collections.abc import Sequence
from typing import Any

import click

from brainconnect import Candidate, ClaimDetail, Dispute, HistoryLine, Where
from brainconnect.cli import cards
from brainconnect.cli.command import (
    bare_group,
    command,
    kinds_option,
    open_brain,
    reviewer_option,
    scope_option,
    word_option,
)
from brainconnect.cli.filters import queue_filter
from brainconnect.cli.output import counted, emit, joined, one_line, period, say, warn
from brainconnect.cli.sources import show_sources
from brainconnect.domain.entry import CONTRADICTION_STATUSES, STATUSES

_limit_option = click.option(
    "--limit", type=int, default=50, show_default=True, help="The most rows to list."
)
# Every event has these or implies them, so a history line need not repeat them.
_ROUTINE = ("reviewed_at", "reviewed_by", "verified_seq", "status")


@bare_group("pending", "brainconnect pending\nbrainconnect pending list")
def pending(as_json: bool) -> None:
    """List the sources that await extraction; with `list`, the proposals that await review."""
    if_none = "No source awaits extraction. `brainconnect pending list` shows the proposals."
    emit(open_brain().sources(), as_json, lambda sources: show_sources(sources, if_none))


@click.group(epilog="Example: brainconnect claims show claim_7")
def claims() -> None:
    """See promoted entries and their history."""


@click.group(epilog="Example: brainconnect contradiction list")
def contradiction() -> None:
    """See and settle trusted entries that disagree."""


@command("list", "brainconnect pending list --scope repo:acme/api")
@word_option("--status", words=STATUSES, default="pending", help='Default: pending; "" lists all.')
@_limit_option
@queue_filter
def list_pending(where: Where | None, status: str, limit: int, as_json: bool) -> None:
    """List proposals, oldest first, with the trusted facts they conflict with or duplicate."""
    rows = open_brain().pending(where, status=status, limit=limit)
    emit(rows, as_json, _show_candidates)
    _mention_limit(rows, limit, as_json)


@command("show", "brainconnect pending show candidate_7")
@click.argument("ref")
def show_pending(ref: str, as_json: bool) -> None:
    """Show one proposal in full, with a word diff against the nearest trusted fact."""
    emit(open_brain().candidate(ref), as_json, cards.candidate_card)


@command("list", "brainconnect claims list --scope repo:acme/api --limit 10")
@scope_option("--scope", "scopes", multiple=True, help="Only this scope. Default: all of them.")
@word_option(
    "--status", words=STATUSES, default="promoted", help='Default: promoted; "" lists all.'
)
@kinds_option
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag.")
@_limit_option
def list_claims(as_json: bool, **options: Any) -> None:
    """List promoted entries, newest first."""
    rows = open_brain().claims(**options)
    emit(rows, as_json, _show_claims)
    _mention_limit(rows, options["limit"], as_json)


@command("show", "brainconnect claims show claim_7")
@click.argument("ref")
def show_claim(ref: str, as_json: bool) -> None:
    """Show one entry with its sources and its whole history."""
    emit(open_brain().claim(ref), as_json, _show_claim)


@command("supersede", 'brainconnect claims supersede claim_3 claim_7 --reason "Raised in May."')
@click.argument("old")
@click.argument("new", required=False)
@click.option("--by", metavar="NEW", help="The new entry, in place of the argument.")
@click.option("--reason", help="Why, for the history.")
@reviewer_option
def supersede(old: str, new: str | None, by: str | None, as_json: bool, **options: Any) -> None:
    """Replace OLD with NEW in one step. A pending NEW is promoted."""
    if (new is None) == (by is None):
        raise click.UsageError("Name the new entry once: as an argument or with --by.")
    successor = open_brain().supersede(old, new or by or "", **options)
    emit(successor, as_json, lambda one: say(f"{one.id} supersedes {', '.join(one.supersedes)}."))
    if not as_json:
        warn(successor.warnings)
        cards.open_disputes([successor])


@command("list", "brainconnect contradiction list")
@word_option(
    "--status", words=CONTRADICTION_STATUSES, default="open", help='Default: open; "" lists all.'
)
@scope_option("--scope", "scopes", multiple=True, help="Only those with a side in this scope.")
def list_contradictions(as_json: bool, **options: Any) -> None:
    """List contradictions, with the commands that settle them."""
    emit(open_brain().contradictions(**options), as_json, _show_disputes)


@command("resolve", 'brainconnect contradiction resolve 1 --keep claim_7 "Raised in May."')
@click.argument("contradiction", metavar="ID")
@click.argument("note", metavar="[TEXT]", required=False)
@click.option("--keep", metavar="REF", help="The side that holds. The other leaves recall.")
@click.option("--keep-both", is_flag=True, help="They do not really conflict.")
@reviewer_option
def resolve(as_json: bool, **options: Any) -> None:
    """Close a contradiction. Without --keep, both sides are trusted again."""
    emit(open_brain().resolve(**options), as_json, cards.dispute_card)
    if not (as_json or options["keep"]):
        say("Neither entry was changed, so this no longer keeps them out of recall.")


for _group, _commands in (
    (pending, (list_pending, show_pending)),
    (claims, (list_claims, show_claim, supersede)),
    (contradiction, (list_contradictions, resolve)),
):
    for _command in _commands:
        _group.add_command(_command)


def _mention_limit(rows: Sequence[object], limit: int, as_json: bool) -> None:
    if len(rows) == limit and not as_json:
        warn([f"Stopped at {limit} rows; raise --limit to see whether there are more."], "note")


def _show_candidates(rows: list[Candidate]) -> None:
    for row in rows:
        cards.candidate_card(row, brief=True)
    if not rows:
        say("No proposal matches.")


def _show_claims(rows: list[ClaimDetail]) -> None:
    for row in rows:
        _claim_heading(row)
        say(one_line(row.text, 200), indent=4)
    if not rows:
        say("No entry matches.")


def _show_disputes(rows: list[Dispute]) -> None:
    for row in rows:
        cards.dispute_card(row)
    if not rows:
        say("No contradiction matches.")


def _claim_heading(claim: ClaimDetail) -> None:
    standing = "trusted" if claim.trusted else f"UNTRUSTED ({claim.status})"
    validity = period(claim.valid_from, claim.valid_until)
    heading = joined(claim.id, standing, claim.kind, claim.scope, claim.confidence, validity)
    say(joined(heading, ", ".join(claim.tags)), bold=True)


def _show_claim(claim: ClaimDetail) -> None:
    _claim_heading(claim)
    say(claim.text, indent=4)
    for source in claim.sources:
        where = source["quote_or_pointer"] or source["title"]
        say(joined(f"source_{source['source_id']}", where, source["origin"]), indent=2, dim=True)
    cards.anchors(claim.anchors)
    if claim.supersedes:
        say(f"supersedes {', '.join(claim.supersedes)}", indent=2)
    if claim.superseded_by:
        say(f"superseded by {claim.superseded_by}", indent=2)
    for one in claim.contradictions:
        say(f"contradiction {one['id']} with {one['with']}: {one['status']}", indent=2)
    for reader in claim.recalled:
        who = f"{reader.actor} through {reader.client}"
        say(
            f"recalled {counted(reader.times, 'time')} by {who}, last at {reader.last_at}", indent=2
        )
    say("History", bold=True)
    for line in claim.history:
        say(_history_line(line), indent=2)


def _history_line(line: HistoryLine) -> str:
    details = dict(line.details)
    before, after = details.pop("before", {}), details.pop("after", {})
    credited = details.pop("by", None) or details.pop("proposed_by", None)
    changes = {name: value for name, value in after.items() if name not in _ROUTINE}
    if line.action == "undone" and "status" in before:
        changes = {"back to": after["status"]}
    facts = ", ".join(f"{name} {value}" for name, value in (changes | details).items())
    who = f"{line.actor} for {credited}" if credited else line.actor
    return joined(
        line.at,
        line.action.replace("_", " "),
        who,
        facts,
        line.note and f'"{one_line(line.note, 300)}"',
    )
