"""The `import` command."""

import inspect
import sys
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from brainconnect.core.model.actor import ROLES
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.queue import claims
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import command, command_prefix, is_interactive, open_session
from brainconnect.core.terminal.options import choice_option, scope_option
from brainconnect.core.terminal.output import (
    format_remark,
    pluralize,
    print_result,
    progress_bars,
    say,
    warn,
)
from brainconnect.core.terminal.rivals import show_rivals_left
from brainconnect.features.importing import offer
from brainconnect.features.importing.catalog import describe_importers
from brainconnect.features.importing.operations import find_knowledge, import_path
from brainconnect.features.importing.records import ImportReport, Share

_LISTED_NOTES = 20
_LISTED_SCOPES = 4
# With more proposals than this, the review page is suggested instead of `review`.
_MOST_TO_REVIEW_SINGLY = 50
_HELP_WIDTH = 96


@command(
    "import",
    "brainconnect import\nbrainconnect import docs/runbooks --tags ops\n"
    "brainconnect import facts.csv --promote\n"
    "brainconnect import postgresql://reader@db/open_brain --dry-run",
)
@click.argument("path", nargs=-1, type=click.Path(readable=False))
@scope_option("--scope", help="For what names none. Default: this repository.")
@click.option(
    "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Repeat it, or use commas."
)
@click.option(
    "--promote",
    is_flag=True,
    help="Trust it now, as your decision. Other products' statuses carry over.",
)
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
@choice_option("--date-order", words=("dmy", "mdy"), help="How to read 01/02/2024.")
def import_path_command(path: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Bring in this repository's knowledge, or other files.

    With no PATH, it lists the repository's instruction files (AGENTS.md, CLAUDE.md and the like),
    CONTRIBUTING.md, decision records and Claude Code's auto memory, and asks once whether to trust
    them. Auto memory always waits for review.

    A Markdown file is one decision. In a repository it then follows its file: what changes is
    marked stale, and waits in `review` as a diff.

    Each row of CSV, JSON or JSON Lines is an entry. It needs `text`, and may have id, scope, kind,
    tags, at, thread, valid_from and valid_until. Bad rows are listed, and the exit status is 1.
    """
    session = open_session()
    if not (path or as_json):
        knowledge = find_knowledge(session)
        is_decided = options["promote"] or options["dry_run"]
        if is_decided or not (knowledge.files and is_interactive()):
            offer.show_knowledge(knowledge)
        elif (choice := offer.ask_about(session, knowledge)) == "cancel":
            say("Nothing was imported.")
            return
        else:
            options["promote"] = choice == "trust"
    report = _run_import(session, path or None, as_json, **options)
    used_default_scope = path and report.added and not (report.took or options["scope"])
    if used_default_scope and not as_json and session.default_scope != GLOBAL:
        where = f"What names no scope goes to {session.default_scope}"
        warn([f"{where}; for what holds everywhere, give --scope global."], "note")
    warn(map(format_remark, report.problems), "error")
    if report.problems:
        sys.exit(1)


# The help ends with a paragraph that lists the importers.
import_path_command.help = "\n\n".join(
    [
        inspect.cleandoc(import_path_command.help or ""),
        textwrap.fill(
            f"Recognised by their content, and only read: {describe_importers()}.",
            _HELP_WIDTH,
            break_on_hyphens=False,
        ),
    ]
)


def offer_import(session: Session) -> None:
    """Offer to import this repository's knowledge, if it has any that the ledger lacks."""
    try:
        knowledge = find_knowledge(session)
    except InvalidRequest:
        # This is no repository.
        return
    if not (knowledge.files and _has_something_to_add(session)):
        return
    say("\nYour agent can start with what this repository already knows.")
    choice = offer.ask_about(session, knowledge)
    if choice == "cancel":
        say(f"Nothing was imported; `{command_prefix()} import` asks again.")
        return
    report = _run_import(session, None, as_json=False, promote=choice == "trust")
    warn(map(format_remark, report.problems), "error")


def _has_something_to_add(session: Session) -> bool:
    """Return whether the caller may import this repository, and that would add anything."""
    if "review" not in ROLES[whoami(session).role]:
        return False
    # A dry run takes seconds in a large repository, so the first time goes without.
    if not claims(session, scopes=session.default_scope, status=None, limit=1):
        return True
    return import_path(session, dry_run=True).added > 0


def _run_import(
    session: Session, paths: Sequence[str] | None, as_json: bool, **options: Any
) -> ImportReport:
    with progress_bars() as progress:
        report = import_path(session, paths, **options, progress=progress)
    print_result(report, as_json, partial(_show_import, promote=options["promote"]))
    if report.promoted and not (as_json or report.dry_run):
        show_rivals_left(session)
    return report


def _show_import(report: ImportReport, *, promote: bool) -> None:
    """Print the notes, the counts, and what to do next."""
    _show_notes(report.notes)
    if not report.found:
        _show_shares(report)
    counts = {
        "added": report.added,
        "unchanged": report.unchanged,
        "fragments merged": report.merged,
        "already known": report.repeats,
        "promoted": report.promoted,
        "outdated": report.outdated,
        "quarantined": report.quarantined,
        "with a secret masked": report.masked,
        "could not be read": len(report.problems),
    }
    summary = ", ".join(
        f"{count:,} {what}" for what, count in counts.items() if count or what == "added"
    )
    opening = "Dry run, nothing was changed. " if report.dry_run else ""
    say(f"{opening}{pluralize(report.files, 'file')}: {summary}.", bold=True)
    if report.contradictions:
        cards.show_contradiction_count(len(report.contradictions))
    if not report.dry_run:
        _show_next_step(report, promote=promote)
    warn(report.warnings)


def _show_next_step(report: ImportReport, *, promote: bool) -> None:
    if report.found and report.promoted:
        say("They follow their files: what changes is marked stale, and waits in `review`.")
    has_memory = any(file.kind == "auto memory" for file in report.found)
    if promote and has_memory and report.added:
        say(f"Next: `{command_prefix()} review` for the auto memory, which a model wrote.")
    elif report.added > report.promoted + report.quarantined:
        outcome = "carry its statuses over" if report.took and not report.found else "trust it"
        again = "" if promote else f", or import again with --promote to {outcome}"
        is_long = report.added - report.promoted > _MOST_TO_REVIEW_SINGLY
        step = f"`{command_prefix()} review`"
        if is_long and not report.found:
            step = f"`{command_prefix()} ui` decides a file at a time"
        say(f"Next: {step}{again}.")


def _show_shares(report: ImportReport) -> None:
    """Print what was taken from each other product, and what was left."""
    all_shares = (*report.took, *report.left)
    width = max((len(f"{share.count:,}") for share in all_shares), default=0)
    for product in dict.fromkeys(share.product for share in all_shares):
        for verb, shares in (("Took", report.took), ("Left", report.left)):
            if product_shares := [share for share in shares if share.product == product]:
                say(f"{verb} from {product}:", bold=True)
                for share in product_shares:
                    say(f"{share.count:>{width},}  {_describe_share(share)}", indent=2)


def _describe_share(share: Share) -> str:
    scopes = list(share.scopes[:_LISTED_SCOPES])
    if more := len(share.scopes) - len(scopes):
        scopes.append(f"{more:,} more")
    where = f" ({', '.join(scopes)})" if scopes else ""
    why = f": {share.why}" if share.why else ""
    return f"{share.what}{where}{why}"


def _show_notes(notes: Sequence[Remark]) -> None:
    """Print the first notes, with each repeated message only once."""
    by_message: dict[str, list[Remark]] = {}
    for note in notes:
        by_message.setdefault(note.message, []).append(note)
    lines = []
    for first, *others in by_message.values():
        line = format_remark(first)
        if others:
            line += f" So too in {pluralize(len(others), 'other place')}."
        lines.append(line)
    warn(lines[:_LISTED_NOTES], "note")
    if len(notes) > min(len(lines), _LISTED_NOTES):
        warn([f"--json lists all {len(notes):,} notes."], "note")
