"""The `skill` commands: instructions for agents, made of trusted facts and approved by a person."""

import os
import tempfile
from collections.abc import Callable
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix, group, is_interactive, open_session
from brainconnect.core.terminal.options import (
    read_text_argument,
    reason_option,
    reviewer_option,
    scope_option,
    status_option,
    yes_option,
)
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    print_table,
    say,
    say_in_full,
    warn,
)
from brainconnect.features.skills.operations import (
    approve_skill,
    archive_skill,
    edit_skill,
    edit_skill_from,
    install_skill,
    list_skills,
    new_skill,
    rebuild_skill,
    skill,
    uninstall_skill,
)
from brainconnect.features.skills.records import SKILL_STATUSES, Skill, SkillFiles, SkillSummary

_claims_option = click.option(
    "--claim", "claims", multiple=True, metavar="REF", help="A fact, or several: 3,7,12."
)
_tools_option = click.option(
    "--allow-tool",
    "allowed_tools",
    multiple=True,
    metavar="TOOL",
    help="A tool that it may use without asking.",
)
_description_option = click.option(
    "--description", metavar="TEXT", help="When an agent should use it."
)


def _fact_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose a skill's facts."""
    for option in (
        click.option("--limit", default=12, show_default=True, help="The most facts for --query."),
        scope_option("--scope", help="Where to look. Alone, it takes every fact there."),
        click.option("--tag", "tags", multiple=True, metavar="TAG", help="Facts with this tag."),
        click.option("--query", metavar="TEXT", help="The facts that match this best."),
        _claims_option,
    ):
        function = option(function)
    return function


@group("skill", "brainconnect skill new releasing --tag release")
def skill_group() -> None:
    """Turn trusted facts into a SKILL.md that you approve."""


@skill_group.subcommand(
    "new",
    "brainconnect skill new releasing --tag release\n"
    'brainconnect skill new testing --query "how do we run tests" --claim 7',
)
@click.argument("name")
@_fact_options
@click.option("--from-draft", metavar="NAME", help="Start from the librarian's draft instead.")
@_description_option
@_tools_option
def new_command(name: str, claims: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Draft a skill from trusted facts, with no model."""
    result = new_skill(open_session(), name, claims=_split_refs(claims), **options)
    print_result(result, as_json, _show_skill)


@skill_group.subcommand("list", "brainconnect skill list")
@status_option(SKILL_STATUSES, "any")
def list_skills_command(status: str, as_json: bool) -> None:
    """List the skills, and which are installed or drifted."""
    print_result(list_skills(open_session(), status=status or None), as_json, _show_list)


@skill_group.subcommand(
    "show", "brainconnect skill show releasing\nbrainconnect skill show releasing --version 1"
)
@click.argument("name")
@click.option("--version", type=int, metavar="N", help="An approved version, not the latest text.")
@click.option("--plain", is_flag=True, help="Print only the SKILL.md.")
def show_command(name: str, version: int | None, plain: bool, as_json: bool) -> None:
    """Show a skill's text, the facts behind it and its versions."""
    result = skill(open_session(), name, version=version)
    print_result(result, as_json, _show_plain if plain else _show_skill)


@skill_group.subcommand(
    "edit",
    "brainconnect skill edit releasing\nbrainconnect skill edit releasing --file SKILL.md",
)
@click.argument("name")
@click.option("--file", type=click.Path(), metavar="PATH", help="Take this whole SKILL.md.")
@click.option(
    "--body", metavar="TEXT", help="The text below the front matter; - reads standard input."
)
@_description_option
@_tools_option
@_claims_option
def edit_command(
    name: str,
    file: str | None,
    body: str | None,
    description: str | None,
    allowed_tools: tuple[str, ...],
    claims: tuple[str, ...],
    as_json: bool,
) -> None:
    """Change a skill, in your editor or with options.

    It then needs approval again. With --claim, it rests on those facts in place of its own.
    """
    changes: dict[str, Any] = {
        "body": read_text_argument((), body, "body") if body else body,
        "description": description,
        "allowed_tools": allowed_tools or None,
        "claims": _split_refs(claims) or None,
    }
    has_changes = any(value is not None for value in changes.values())
    if file is not None and has_changes:
        raise click.UsageError("--file brings the whole skill; give it alone.")
    session = open_session()
    if file is not None:
        edited = edit_skill_from(session, name, file)
    elif has_changes:
        edited = edit_skill(session, name, **changes)
    else:
        edited = _edit_in_editor(session, name)
    print_result(edited, as_json, _show_skill)


@skill_group.subcommand("rebuild", "brainconnect skill rebuild releasing")
@click.argument("name")
@_fact_options
@click.option("--afresh", is_flag=True, help="Write the body anew, without your own words.")
def rebuild_command(name: str, claims: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Bring a drifted skill in line with its facts.

    It then needs approval again. A fact's successor takes its place, and a fact with none is
    dropped. Choosing other facts writes the body anew.
    """
    result = rebuild_skill(open_session(), name, claims=_split_refs(claims), **options)
    print_result(result, as_json, _show_skill)


@skill_group.subcommand("approve", "brainconnect skill approve releasing")
@click.argument("name")
@click.option("--seal", metavar="SEAL", help="From `skill show`: refuse if it has changed since.")
@yes_option("Do not ask, even at a terminal.")
@reason_option("note", "Kept with the version.")
@reviewer_option
def approve_command(name: str, seal: str | None, yes: bool, as_json: bool, **options: Any) -> None:
    """Approve the text shown.

    It becomes a version, and is written to the home.
    """
    session = open_session()
    already_warned: tuple[str, ...] = ()
    if seal is None:
        latest = skill(session, name)
        seal = latest.seal
        # A drifted skill will be refused, so there is no point in showing it.
        if not (as_json or latest.drift):
            say(latest.document)
            warn(latest.warnings)
            already_warned = latest.warnings
            if is_interactive() and not yes:
                click.confirm(f"Approve {latest.name}?", abort=True)
    result = approve_skill(session, name, seal, **options)
    print_result(result, as_json, lambda files: _show_files(files, "is approved", already_warned))


@skill_group.subcommand("install", "brainconnect skill install releasing")
@click.argument("name")
def install_command(name: str, as_json: bool) -> None:
    """Put the last approved version in ~/.claude/skills."""
    result = install_skill(open_session(), name)
    print_result(result, as_json, lambda files: _show_files(files, "is installed"))


@skill_group.subcommand("uninstall", "brainconnect skill uninstall releasing")
@click.argument("name")
def uninstall_command(name: str, as_json: bool) -> None:
    """Remove this machine's copies of a skill."""
    result = uninstall_skill(open_session(), name)
    print_result(result, as_json, lambda files: _show_files(files, "is uninstalled"))


@skill_group.subcommand("archive", "brainconnect skill archive releasing")
@click.argument("name")
def archive_command(name: str, as_json: bool) -> None:
    """Take a skill out of use, until it is approved again."""
    result = archive_skill(open_session(), name)
    print_result(result, as_json, lambda files: _show_files(files, "is archived"))


def _split_refs(claims: tuple[str, ...]) -> list[str]:
    """Split each `--claim` at commas and spaces. An empty one is kept, so that it is refused."""
    refs = []
    for option in claims:
        refs += option.replace(",", " ").split() or [option]
    return refs


def _edit_in_editor(session: Session, name: str) -> Skill:
    """Edit a skill in the person's editor. If the edit is refused, their text is kept in a file."""
    if not (is_interactive() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InvalidRequest("There is no terminal for an editor; give --file or --body.")
    before = skill(session, name)
    document = click.edit(before.document, extension=".md", require_save=False) or ""
    try:
        return edit_skill(session, name, document=document, seal=before.seal)
    except BrainError:
        prefix = f"{before.name}-"
        with tempfile.NamedTemporaryFile(prefix=prefix, suffix=".md", delete=False) as file:
            file.write(document.encode())
        warn([f"Your text is in {file.name}; take it from there with --file."])
        raise


def _show_list(summaries: list[SkillSummary]) -> None:
    rows = [
        (
            summary.name,
            summary.status,
            summary.version or None,
            summary.installed_version,
            _describe_drift(summary),
            summary.claims,
            summary.scope,
            to_one_line(summary.description, 60),
        )
        for summary in summaries
    ]
    heading = ("Name", "Status", "Version", "Installed", "Drift", "Facts", "Scope", "Description")
    print_table(heading, rows, f"No skills. Make one with `{command_prefix()} skill new NAME`.")
    for summary in summaries:
        if summary.status != "archived":
            warn(f"In {summary.name}, {doubt}" for doubt in summary.doubts)
        if not summary.installed:
            continue
        if summary.drift or summary.status == "archived":
            step = f"`{command_prefix()} skill uninstall {summary.name}`"
            warn([f"Agents still read {summary.name}; renew it, or run {step}."])
        elif summary.outdated:
            step = f"`{command_prefix()} skill install {summary.name}`"
            warn([f"The installed {summary.name} is not as last approved; run {step}."])


def _describe_drift(summary: SkillSummary) -> str | None:
    if summary.drift:
        return "drifted"
    return f"{len(summary.doubts)} in doubt" if summary.doubts else None


def _show_plain(result: Skill) -> None:
    click.echo(result.document, nl=False)
    warn(result.warnings)


def _show_skill(result: Skill) -> None:
    state = f"version {result.version}" if result.version else "not approved"
    drift = "drifted" if result.drift else ""
    seal = f"seal {result.seal}" if result.seal else ""
    say(join_parts(result.name, result.status, state, drift, result.scope, seal), bold=True)
    say()
    say_in_full(result.document, indent=2)
    say(f"Rests on {pluralize(len(result.facts), 'fact')}", bold=True)
    for fact in result.facts:
        say(join_parts(fact.id, fact.change, to_one_line(fact.text or "", 70)), indent=2)
    for version in result.versions:
        approved = f"approved by {version.approved_by} at {version.approved_at}"
        say(join_parts(f"Version {version.version}", approved, to_one_line(version.note or "")))
    warn(result.warnings)
    if result.status == "draft" and not result.withheld:
        say(f"Next: `{command_prefix()} skill approve {result.name}`.")


def _show_files(result: SkillFiles, outcome: str, already_warned: tuple[str, ...] = ()) -> None:
    version = f" version {result.version}" if result.version else ""
    say(f"{result.name}{version} {outcome}.")
    for path in result.written:
        say(f"Wrote {path}")
    for path in result.removed:
        say(f"Removed {path}")
    warn(warning for warning in result.warnings if warning not in already_warned)
