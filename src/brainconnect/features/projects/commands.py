"""The `projects` commands, which scan, list and show a person's repositories."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.terminal.command import command_prefix, group, open_session
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    print_table,
    progress_bars,
    say,
    show_doubts,
    warn,
)
from brainconnect.features.projects.operations import project, projects, scan_projects
from brainconnect.features.projects.records import (
    Project,
    ProjectDetail,
    ProjectIndex,
    Scanned,
    ScanReport,
)


@group("projects", "brainconnect projects scan ~/code")
def projects_group() -> None:
    """Index your repositories, to recall across them."""


@projects_group.subcommand(
    "scan", "brainconnect projects scan ~/code\nbrainconnect projects scan ~/code --promote"
)
@click.argument("directory", metavar="DIR", type=click.Path())
@click.option("--promote", is_flag=True, help="Trust what the READMEs say, without a review.")
@click.option("--depth", default=4, show_default=True, help="How many folders down to look.")
def scan_command(as_json: bool, **options: Any) -> None:
    """Propose an entry for each git repository in a folder.

    The entry comes from its README.
    """
    with progress_bars() as progress:
        report = scan_projects(open_session(), **options, progress=progress)
    print_result(report, as_json, _show_scan)


@projects_group.subcommand("list", "brainconnect projects list --category cli")
@click.option("--category", metavar="NAME", help="Only this category, or unclassified.")
@click.option("--include-pending", is_flag=True, help="Add those that wait for review.")
def list_projects_command(as_json: bool, **options: Any) -> None:
    """List the promoted projects, and count those that wait."""
    print_result(projects(open_session(), **options), as_json, _show_index)


@projects_group.subcommand("show", "brainconnect projects show photo-sync")
@click.argument("name", required=False)
def show_command(name: str | None, as_json: bool) -> None:
    """Show a project by its name, scope, path or entry.

    Default: this repository.
    """
    session = open_session()
    if name in (None, "."):
        name = session.default_scope
        if name == GLOBAL:
            raise click.UsageError("This folder is in no repository; name a project.")
    elif name.startswith(("/", "./", "../")):
        name = str(Path(name).resolve())
    print_result(project(session, name), as_json, _show_detail)


def _show_scan(report: ScanReport) -> None:
    for scanned in report.projects:
        if scanned.outcome != "unchanged" or scanned.promoted or scanned.notes:
            _show_scanned(scanned)
    if outcomes := Counter(scanned.outcome for scanned in report.projects):
        tally = ", ".join(f"{number:,} {outcome}" for outcome, number in sorted(outcomes.items()))
        say(f"{pluralize(len(report.projects), 'project')} in {report.directory}: {tally}.")
    if promoted := sum(scanned.promoted for scanned in report.projects):
        say(f"Promoted: {promoted:,}.")
    if waiting := sum(scanned.pending for scanned in report.projects):
        say(f"Waiting for `{command_prefix()} review`: {waiting:,}.")
    warn(report.warnings)


def _show_scanned(scanned: Scanned) -> None:
    is_only_promoted = scanned.promoted and scanned.outcome == "unchanged"
    outcome = "promoted" if is_only_promoted else scanned.outcome
    say(to_one_line(join_parts(outcome, scanned.id, scanned.name, scanned.path), 500), bold=True)
    if scanned.summary:
        say(scanned.summary, indent=4)
    for path in scanned.copies:
        say(f"Also at {path}", indent=4)
    for note in scanned.notes:
        say(note, indent=4, fg="yellow")


def _show_index(index: ProjectIndex) -> None:
    rows = [
        (
            join_parts(to_one_line(project.name, 40), _label_untrusted(project), *project.doubts),
            project.category,
            project.status,
            project.path or project.scope,
            to_one_line(project.summary, 80),
        )
        for project in index.projects
    ]
    if rows:
        print_table(("PROJECT", "CATEGORY", "STATUS", "PATH", "ONE-LINER"), rows, "")
    listed = sum(not project.pending for project in index.projects)
    total = pluralize(index.count, "project")
    say(f"{total}." if listed == index.count else f"{total}, {listed:,} shown.")
    waiting = []
    if index.waiting:
        waiting.append(f"{index.waiting:,} more")
    if index.updates_waiting:
        waiting.append(pluralize(index.updates_waiting, "update"))
    if waiting:
        say(f"Waiting for `{command_prefix()} review`: {' and '.join(waiting)}.")
    elif not index.count:
        say(f"Index yours with `{command_prefix()} projects scan DIR`.")
    warn(index.warnings)


def _show_detail(detail: ProjectDetail) -> None:
    project = detail.project
    heading = join_parts(
        project.name, project.id, _label_untrusted(project) or "trusted", project.scope
    )
    say(heading, fg="green" if project.trusted else "yellow")
    show_doubts(project.doubts)
    _show_fields(project)
    if detail.read_from:
        say(f"Read from: {', '.join(detail.read_from)}", indent=4)
    if detail.facts:
        say(f"Its scope holds {pluralize(detail.facts, 'other entry', 'other entries')}.", indent=4)
    if detail.update:
        say(f"An update waits for review as {detail.update.id}:", fg="yellow")
        _show_fields(detail.update)


def _show_fields(project: Project) -> None:
    say(project.summary or "It has no description.", indent=4)
    fields = {"Path": project.path, "Category": project.category, "Status": project.status}
    for name, value in fields.items():
        if value:
            say(f"{name}: {value}", indent=4)


def _label_untrusted(project: Project) -> str:
    if project.trusted:
        return ""
    return "PENDING" if project.pending else "CONTRADICTED"
