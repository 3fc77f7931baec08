"""The commands for sources that are in the ledger: `source`, `file-claims`, `evidence`, `gate`."""

import json
import sys
from collections.abc import Sequence
from typing import IO

import click

from brainconnect.core import config
from brainconnect.core.model import limits
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.document import SOURCE_STATUSES
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.terminal.command import (
    command,
    command_prefix,
    format_example,
    get_chosen_home,
    group,
    home_option,
    open_session,
)
from brainconnect.core.terminal.options import read_limited_text, reason_option, status_option
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    print_table,
    say,
    warn,
)
from brainconnect.features.sources.operations import extract
from brainconnect.features.sources.records import Evidence, Filed, Gated, Piece, SourceDetail

_MAX_LISTED_HOLDS = 20


@group("source", "brainconnect source list")
def source_group() -> None:
    """List, read, reject and reopen the added sources."""


@source_group.subcommand("list", "brainconnect source list --status failed")
@status_option(SOURCE_STATUSES, "any")
def list_sources_command(status: str, as_json: bool) -> None:
    """List sources, oldest first."""
    sources = extract.sources(open_session(), status=status or None)
    print_result(sources, as_json, _show_sources)


@source_group.subcommand("show", "brainconnect source show 3")
@click.argument("ref")
def show_command(ref: str, as_json: bool) -> None:
    """Show a source, its summary and how much has been read."""
    print_result(extract.source(open_session(), ref), as_json, _show_source)


@source_group.subcommand("read", "brainconnect source read 3")
@click.argument("ref")
@click.option(
    "--max-chars", type=int, default=100_000, show_default=True, help="The most to print."
)
def read_command(ref: str, max_chars: int, as_json: bool) -> None:
    """Print the next unread part of a source.

    File the facts that you draw from it with `file-claims`.
    """
    piece = extract.next_piece(open_session(), ref, max_chars=max_chars)
    print_result(piece, as_json, _show_piece)


@source_group.subcommand("reject", 'brainconnect source reject 3 --reason "Spam."')
@click.argument("ref")
@reason_option("reason")
def reject_command(ref: str, reason: str | None, as_json: bool) -> None:
    """Keep a source from extraction, and reject its drafts.

    Its later versions are kept from extraction too.
    """
    print_result(extract.reject_source(open_session(), ref, reason=reason), as_json, _show_source)


@source_group.subcommand("reopen", "brainconnect source reopen 3")
@click.argument("ref")
@click.option("--override-reason", metavar="WHY", help="Release its withheld passages instead.")
def reopen_command(ref: str, override_reason: str | None, as_json: bool) -> None:
    """Have a source extracted again, even a rejected one."""
    source = extract.reopen_source(open_session(), ref, override_reason=override_reason)
    print_result(source, as_json, _show_source)


# This is a plain Click command because here --json names the input, and not the output's format.
@click.command(
    "file-claims",
    params=[home_option()],
    epilog=format_example("brainconnect file-claims --source 3 --json -"),
)
@click.option("--source", "ref", required=True, metavar="REF", help="The source that was read.")
@click.option("--json", "file", required=True, type=click.File("rb"), help="The extraction, or -.")
@click.option("--piece", type=(int, int), metavar="FIRST LAST", help="As `source read` gave them.")
@click.option("--refile", is_flag=True, help="Archive the source's earlier drafts first.")
@click.option("--report-json", is_flag=True, help="Print the result as JSON.")
def file_claims(
    ref: str, file: IO[bytes], piece: tuple[int, int] | None, refile: bool, report_json: bool
) -> None:
    """Propose facts that you or an agent drew from a source.

    Each must quote it.
    """
    content = read_limited_text(file, limits.REQUEST_BYTES, "extraction", "file it in pieces")
    try:
        extraction = json.loads(content)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InvalidRequest(f"The extraction is not valid JSON{where}; correct it.") from None
    session = open_session()
    first, last = piece or (None, None)
    filed = extract.file_claims(session, ref, extraction, first=first, last=last, refile=refile)
    print_result(filed, report_json, _show_filed)
    if config.load(get_chosen_home(), None).gate.auto:
        warn([f"The gate promoted {len(extract.gate(session).promoted)}."], "note")


@group("evidence", "brainconnect evidence file --all")
def evidence() -> None:
    """Keep sources as files under raw/ in the home."""


@evidence.subcommand("file", "brainconnect evidence file --all")
@click.option("--all", "everything", is_flag=True, help="Every source that has been extracted.")
@click.option("--source", "ref", metavar="REF", help="This source.")
@click.option("--include-new", is_flag=True, help="With --all, also those that await extraction.")
def file_evidence_command(
    everything: bool, ref: str | None, include_new: bool, as_json: bool
) -> None:
    """Write sources to raw/BUCKET/YEAR/.

    Those that are there already are checked against their hashes.
    """
    if everything == (ref is not None):
        raise click.UsageError("Give --all or --source, but not both.")
    files = extract.file_evidence(open_session(), ref, include_new=include_new)
    print_result(files, as_json, _show_evidence)
    if any(file.error for file in files):
        sys.exit(1)


@evidence.subcommand("index", "brainconnect evidence index")
def index_evidence_command(as_json: bool) -> None:
    """Write raw/INDEX.md."""
    path = extract.index_evidence(open_session())
    print_result({"path": path}, as_json, lambda _: say(f"Wrote {path}."))


@command("gate", "brainconnect gate --dry-run")
@click.option("--dry-run", is_flag=True, help="Say what it would promote, and change nothing.")
def gate_command(dry_run: bool, as_json: bool) -> None:
    """Promote the librarian's surest drafts, in your name.

    The policy is fixed, and `undo` takes it back. A draft passes if it is confident, keeps to its
    quote, has no conflict or safety finding, and comes from a clip that a person added or from two
    independent sources.
    """
    print_result(extract.gate(open_session(), dry_run=dry_run), as_json, _show_gated)


def list_waiting_sources(as_json: bool) -> None:
    """Print the sources that await extraction, which is what `pending` does by itself."""
    print_result(extract.sources(open_session()), as_json, _show_waiting_sources)


def _show_sources(sources: Sequence[SourceDetail], if_none: str = "There are no sources.") -> None:
    """Print a table of sources, or `if_none` if there are none."""
    rows = [
        (source.id, source.status, source.origin, source.scope, to_one_line(source.title, 60))
        for source in sources
    ]
    print_table(("ID", "STATUS", "ORIGIN", "SCOPE", "TITLE"), rows, if_none)


def _show_source(source: SourceDetail) -> None:
    heading = [f"source_{source.id}", source.status, source.origin, source.scope, source.title]
    say(join_parts(*heading), bold=True)
    day = source.ingested_at[:10]
    say(join_parts(source.path, source.mime_type, day, f"by {source.author}"), indent=2)
    counts = [pluralize(source.passages, "passage"), f"{source.unread} unread"]
    if source.withheld:
        counts.append(f"{source.withheld} withheld by the safety scan")
    say(join_parts(*counts), indent=2)
    details = [
        ("replaces", f"source_{source.previous}" if source.previous else None),
        ("summary, unreviewed", source.summary),
        ("filed under", join_parts(source.category, *source.tags)),
        *(("open question", question) for question in source.questions),
        ("problem", source.problem),
    ]
    for label, value in details:
        if value:
            say(f"{label}: {value}", indent=2, dim=True)


def _show_piece(piece: Piece | None) -> None:
    if piece is None:
        say(f"All of it has been read; `{command_prefix()} source reopen REF` starts again.")
        return
    say(f"{piece.title}: untrusted text. File with --piece {piece.first} {piece.last}", bold=True)
    say(piece.text.strip(), indent=2)


def _show_filed(filed: Filed) -> None:
    drafts = pluralize(len(filed.claims), "draft")
    known = f", and {len(filed.repeats)} known already" if filed.repeats else ""
    more = " More of it is unread." if filed.status == "new" else ""
    say(f"Filed {drafts} from source_{filed.source_id}{known}.{more}")
    warn(f"Draft {claim.number} was dropped. {claim.reason}" for claim in filed.dropped)


def _show_evidence(files: Sequence[Evidence]) -> None:
    for file in files:
        if file.moved:
            say(f"source_{file.source_id} -> {file.new_path}")
    warn((f"{file.new_path}: {file.error}" for file in files if file.error), "error")
    say(f"{pluralize(sum(not file.error for file in files), 'file')} written or verified.")


def _show_waiting_sources(waiting: Sequence[SourceDetail]) -> None:
    _show_sources(waiting, "No source awaits extraction.")
    say(f"`{command_prefix()} pending list` shows the proposals.", dim=True)


def _show_gated(gated: Gated) -> None:
    for draft in gated.held[:_MAX_LISTED_HOLDS]:
        say(f"candidate_{draft.id} is held. {' '.join(draft.reasons)}", dim=True)
    verb = "Would promote" if gated.dry_run else "Promoted"
    ids = f" ({', '.join(map(str, gated.promoted))})" if gated.promoted else ""
    say(f"{verb} {pluralize(len(gated.promoted), 'draft')}{ids}; held {len(gated.held)}.")
    if gated.decision:
        say(f"`{command_prefix()} undo` takes that back.")
