"""The `claims` commands, which show entries and their history, and `supersede`."""

from typing import Any

import click

from brainconnect.cli.reader_view import show_to_reader
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import STATUSES
from brainconnect.core.model.results import ClaimDetail, HistoryLine
from brainconnect.core.operations.identity import is_allowed
from brainconnect.core.operations.queue import claim, claims
from brainconnect.core.operations.review import supersede
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.card_lines import format_anchors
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
    print_lines,
    print_result,
    say,
    say_in_full,
    warn,
    warn_if_at_limit,
)

# Every event has these or implies them, so a history line need not repeat them.
_ROUTINE_FIELDS = ("reviewed_at", "reviewed_by", "verified_seq", "status")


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
    entries = claims(open_session(), **options)
    print_result(entries, as_json, _show_claims)
    if not as_json:
        warn_if_at_limit(len(entries), options["limit"])


@claims_group.subcommand("show", "brainconnect claims show claim_7")
@click.argument("ref")
def show_claim_command(ref: str, as_json: bool) -> None:
    """Show one entry with its sources and its whole history.

    Without a reviewer's token, it shows what recall would, and the other versions.
    """
    session = open_session()
    if is_allowed(session, "review"):
        print_result(claim(session, ref), as_json, _show_claim)
    else:
        show_to_reader(session, ref, as_json=as_json)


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
    summary = f"{successor.id} supersedes {', '.join(successor.supersedes)}."
    print_result(successor, as_json, lambda _: say(summary))
    if not as_json:
        warn(successor.warnings)
        cards.show_new_disputes([successor])


def _show_claims(entries: list[ClaimDetail]) -> None:
    for entry in entries:
        _show_heading(entry)
        say(to_one_line(entry.text, 200), indent=4)
    if not entries:
        say("No entry matches.")


def _show_heading(entry: ClaimDetail) -> None:
    trust = format_trust(entry.trusted, entry.status)
    validity = format_period(entry.valid_from, entry.valid_until)
    heading = join_parts(entry.id, trust, entry.kind, entry.scope, entry.confidence, validity)
    say(join_parts(heading, ", ".join(entry.tags)), bold=True)


def _show_claim(entry: ClaimDetail) -> None:
    _show_heading(entry)
    say_in_full(entry.text, indent=4)
    for source in entry.sources:
        where = source["quote_or_pointer"] or source["title"]
        say(
            join_parts(f"source_{source['source_id']}", where, source["origin"]), indent=2, dim=True
        )
    print_lines(format_anchors(entry.anchors))
    if entry.supersedes:
        say(f"supersedes {', '.join(entry.supersedes)}", indent=2)
    if entry.superseded_by:
        say(f"superseded by {entry.superseded_by}", indent=2)
    for dispute in entry.contradictions:
        say(f"contradiction {dispute['id']} with {dispute['with']}: {dispute['status']}", indent=2)
    for reader in entry.recalled:
        who = f"{reader.actor} through {reader.client}"
        say(
            f"recalled {pluralize(reader.times, 'time')} by {who}, last at {reader.last_at}",
            indent=2,
        )
    say("History", bold=True)
    for line in entry.history:
        say(_format_history_line(line), indent=2)


def _format_history_line(line: HistoryLine) -> str:
    """Return an event as one line: when, what, who, the changed fields and the note."""
    details = dict(line.details)
    before = details.pop("before", {})
    after = details.pop("after", {})
    credited = details.pop("by", None) or details.pop("proposed_by", None)
    changes = {name: value for name, value in after.items() if name not in _ROUTINE_FIELDS}
    if line.action == "undone" and "status" in before:
        changes = {"back to": after["status"]}
    facts = ", ".join(f"{name} {value}" for name, value in (changes | details).items())
    who = f"{line.actor} for {credited}" if credited else line.actor
    note = f'"{to_one_line(line.note, 300)}"' if line.note else ""
    return join_parts(line.at, line.action.replace("_", " "), who, facts, note)
