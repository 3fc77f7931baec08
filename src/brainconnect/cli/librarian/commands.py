"""The root of `brainconnect-librarian`, and its commands that run one pass."""

import os
import re
import sys
from typing import Any

import click

from brainconnect import __version__
from brainconnect.cli.librarian.run import LibrarianRun
from brainconnect.cli.librarian.unattended import maintain_command, watch_command, work_command
from brainconnect.cli.main import run_program
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.terminal.command import Group, command_prefix, format_example, home_option
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import print_result, progress_bars, warn
from brainconnect.features.code.graph.operations.learn import learn
from brainconnect.features.code.lenses.commands import active_lens
from brainconnect.features.code.lenses.operations import lens
from brainconnect.features.code.lenses.records import NO_LENS
from brainconnect.features.librarian import reports
from brainconnect.features.librarian.commands import output
from brainconnect.features.librarian.concepts import CodeDescriber
from brainconnect.features.librarian.operations import triage_by_rule
from brainconnect.features.librarian.passes import hold_librarian_lock
from brainconnect.features.librarian.transport import RunStopped
from brainconnect.features.sources.operations import extract

_again_option = click.option(
    "--all", "again", is_flag=True, help="Also those that have advice already."
)


@click.group(
    cls=Group,
    commands=[maintain_command, watch_command, work_command],
    params=[home_option()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=format_example("brainconnect-librarian status\nbrainconnect-librarian maintain"),
)
@click.version_option(__version__, prog_name="brainconnect-librarian")
def librarian() -> None:
    """Have a language model draft facts from sources, and advise. It decides nothing.

    Name the model first, as [librarian] model in the config.toml that `brainconnect init` writes.
    """


@librarian.subcommand("status", "brainconnect-librarian status")
def status_command(as_json: bool) -> None:
    """Check the endpoint and models, and count waiting sources."""
    run = LibrarianRun()
    settings = run.settings.librarian
    try:
        detail = run.model.check(*settings.models, thorough=True)
        reachable = True
    except RunStopped as error:
        detail = str(error)
        reachable = False
    is_set = bool(os.environ.get(settings.api_key_env, "").strip())
    # A value that does not look like a variable's name may be the key itself, so it is not shown.
    is_name = re.fullmatch(r"[A-Z]+(_[A-Z]+)+", settings.api_key_env)
    state = {
        "auto_extract": settings.auto_extract,
        "base_url": run.model.endpoint,
        "model": settings.model,
        "models": settings.models,
        "api_key_env": settings.api_key_env if is_set or is_name else "",
        "api_key_set": is_set,
        "reachable": reachable,
        "reachable_detail": detail,
        "pending_sources": len(run.list_waiting_sources()),
    }
    print_result(state, as_json, output.show_status)
    if not reachable:
        sys.exit(1)


@librarian.subcommand("extract", "brainconnect-librarian extract --source 3")
@click.option("--source", required=True, metavar="REF", help="One from `brainconnect pending`.")
def extract_command(source: str, as_json: bool) -> None:
    """Draft facts from one source.

    It goes on from where an earlier run stopped.
    """
    run = LibrarianRun()
    detail = extract.source(run.session, source)
    if detail.status != "new":
        step = "reopen" if detail.status in ("extracted", "quarantined", "rejected") else "show"
        hint = f"{command_prefix()} source {step} {detail.id}"
        raise StateConflict(f"source_{detail.id} is {detail.status}; see `{hint}`.")
    _print_report(run.extract([detail.id]), as_json)


@librarian.subcommand("catch-up", "brainconnect-librarian catch-up")
def catch_up_command(as_json: bool) -> None:
    """Draft facts from every source that waits."""
    run = LibrarianRun()
    _print_report(run.extract(run.list_waiting_sources()), as_json)


@librarian.subcommand("triage", "brainconnect-librarian triage")
@_again_option
@click.option("--rules-only", is_flag=True, help="Settle the clear cases, and ask no model.")
def triage_command(again: bool, rules_only: bool, as_json: bool) -> None:
    """Recommend what to do with each proposal.

    Rules settle the clear cases first.
    """
    run = LibrarianRun()
    if rules_only:
        by_rule = triage_by_rule(run.session, again=again)
        _print_report(reports.TriageReport(triaged=by_rule, deterministic=by_rule), as_json)
        return
    with run.open_librarian("triage") as passes:
        report = passes.triage(again=again)
    _print_report(report, as_json)


@librarian.subcommand("adjudicate", "brainconnect-librarian adjudicate")
@_again_option
def adjudicate_command(again: bool, as_json: bool) -> None:
    """Recommend how to settle contradictions and escalations."""
    with LibrarianRun().open_librarian("adjudicate") as passes:
        report = passes.adjudicate(again=again)
    _print_report(report, as_json)


@librarian.subcommand("synthesize", "brainconnect-librarian synthesize --no-skills")
@click.option("--no-skills", is_flag=True, help="Draft page prose only.")
def synthesize_command(no_skills: bool, as_json: bool) -> None:
    """Draft prose and skills from trusted facts.

    `brainconnect writeups` shows them.
    """
    with LibrarianRun().open_librarian("synthesize") as passes:
        report = passes.synthesize(skills=not no_skills)
    _print_report(report, as_json)


@librarian.subcommand("rate", "brainconnect-librarian rate")
def rate_command(as_json: bool) -> None:
    """Score and reword what `brainconnect curate` finds vague."""
    with LibrarianRun().open_librarian("triage") as passes:
        report = passes.rate()
    _print_report(report, as_json)


@librarian.subcommand("concepts", "brainconnect-librarian concepts src --lens privacy")
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option(
    "--lens", "lens_name", metavar="NAME", help="Default: your active lens; `default` for none."
)
@scope_option("--scope", help="The code's scope, as for `brainconnect learn`.")
@click.option("--all", "again", is_flag=True, help="Also the files that have been read already.")
@click.option("--dry-run", is_flag=True, help="List the files that it would send, and send none.")
def concepts_command(
    path: str, lens_name: str | None, scope: str | None, again: bool, dry_run: bool, as_json: bool
) -> None:
    """Draft what each file of source code is for.

    It learns the code, then reads the new and changed files, guided by a lens.
    """
    run = LibrarianRun()
    name = active_lens.find_active_lens(run.person) if lens_name is None else lens_name
    guide = None if name is None or name == NO_LENS else lens(run.session, name)
    if guide and lens_name:
        warn(guide.warnings)
    with hold_librarian_lock(run.settings.home), progress_bars() as progress:
        # As the person, so that on a server the parsed code is shared, as after `learn`.
        learned = learn(run.person, path, scope=scope, dry_run=dry_run, progress=progress)
        warn(learned.warnings)
        warn(f"{remark.file}: {remark.message}" for remark in learned.remarks)
        describer = CodeDescriber(run.session, run.model, learned, guide)
        report = describer.run(path, again=again, progress=progress)
    _print_report(report, as_json)


def main() -> None:
    """Run `brainconnect-librarian`."""
    run_program(librarian, "brainconnect-librarian")


def _print_report(report: Any, as_json: bool) -> None:
    """Print a pass's report, and exit with 1 if it failed or stopped short of its cap."""
    print_result(report, as_json, output.show_report)
    if report.failed or (report.stopped and not report.capped):
        sys.exit(1)
