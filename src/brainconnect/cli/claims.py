"""`claims`: entries and their history."""

from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import STATUSES
from brainconnect.core.model.results import ClaimDetail, HistoryLine
from brainconnect.core.operations.queue import claim, claims
from brainconnect.core.operations.review import supersede
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import group, open_session
from brainconnect.core.terminal.options import (
    kinds_option,
    reason_option,
    reviewer_option,
    scope_option,
    status_option,
)
from brainconnect.core.terminal.output import (
    format_period,
    format_trust,
    join_parts,
    pluralize,
    print_result,
    say,
    say_in_full,
    warn,
    warn_if_at_limit,
)

# Every event has these or implies them, so a history line need not repeat them.
_ROUTINE = ("reviewed_at", "reviewed_by", "verified_seq", "status")


@group("claims", "brainconnect claims show claim_7")
def claims_group() -> None:
    """List trusted facts, or show an entry and its history."""


@claims_group.subcommand("list", "brainconnect claims list --scope repo:acme/api --limit 10")
@scope_option("--scope", "scopes", multiple=True, help="Only this scope. Default: all of them.")
@status_option(STATUSES, "promoted")
@kinds_option
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag.")
@click.option("--limit", default=50, show_default=True, help="The most rows to list.")
def list_claims_command(as_json: bool, **options: Any) -> None:
    """List promoted entries, newest first."""
    rows = claims(open_session(), **options)
    print_result(rows, as_json, _show_claims)
    if not as_json:
        warn_if_at_limit(len(rows), options["limit"])


@claims_group.subcommand("show", "brainconnect claims show claim_7")
@click.argument("ref")
def show_claim_command(ref: str, as_json: bool) -> None:
    """Show one entry with its sources and its whole history."""
    print_result(claim(open_session(), ref), as_json, _show_claim)


@claims_group.subcommand(
    "supersede", 'brainconnect supersede claim_3 claim_7 --reason "Raised in May."'
)
@click.argument("old")
@click.argument("new", required=False)
@click.option("--by", metavar="NEW", help="The new entry, in place of the argument.")
@reason_option("reason")
@reviewer_option
def supersede_command(
    old: str, new: str | None, by: str | None, as_json: bool, **options: Any
) -> None:
    """Replace the entry OLD with NEW in one step.

    A pending NEW is promoted.
    """
    if (new is None) == (by is None):
        raise click.UsageError("Name the new entry once: as an argument or with --by.")
    successor = supersede(open_session(), old, new or by or "", **options)
    print_result(
        successor, as_json, lambda one: say(f"{one.id} supersedes {', '.join(one.supersedes)}.")
    )
    if not as_json:
        warn(successor.warnings)
        cards.show_new_disputes([successor])


def _show_claims(rows: list[ClaimDetail]) -> None:
    for row in rows:
        _claim_heading(row)
        say(to_one_line(row.text, 200), indent=4)
    if not rows:
        say("No entry matches.")


def _claim_heading(claim: ClaimDetail) -> None:
    standing = format_trust(claim.trusted, claim.status)
    validity = format_period(claim.valid_from, claim.valid_until)
    heading = join_parts(claim.id, standing, claim.kind, claim.scope, claim.confidence, validity)
    say(join_parts(heading, ", ".join(claim.tags)), bold=True)


def _show_claim(claim: ClaimDetail) -> None:
    _claim_heading(claim)
    say_in_full(claim.text, indent=4)
    for source in claim.sources:
        where = source["quote_or_pointer"] or source["title"]
        say(
            join_parts(f"source_{source['source_id']}", where, source["origin"]), indent=2, dim=True
        )
    cards.show_anchors(claim.anchors)
    if claim.supersedes:
        say(f"supersedes {', '.join(claim.supersedes)}", indent=2)
    if claim.superseded_by:
        say(f"superseded by {claim.superseded_by}", indent=2)
    for one in claim.contradictions:
        say(f"contradiction {one['id']} with {one['with']}: {one['status']}", indent=2)
    for reader in claim.recalled:
        who = f"{reader.actor} through {reader.client}"
        say(
            f"recalled {pluralize(reader.times, 'time')} by {who}, last at {reader.last_at}",
            indent=2,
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
    return join_parts(
        line.at,
        line.action.replace("_", " "),
        who,
        facts,
        line.note and f'"{to_one_line(line.note, 300)}"',
    )
