"""`skill`: instructions for agents, made of trusted facts and approved by a person."""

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
    print_result(
        new_skill(open_session(), name, claims=_refs(claims), **options), as_json, _show_skill
    )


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
    found = skill(open_session(), name, version=version)
    print_result(found, as_json, _show_plain if plain else _show_skill)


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
        "body": body and read_text_argument((), body, "body"),
        "description": description,
        "allowed_tools": allowed_tools or None,
        "claims": _refs(claims) or None,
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
        edited = _in_editor(session, name)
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
    print_result(
        rebuild_skill(open_session(), name, claims=_refs(claims), **options), as_json, _show_skill
    )


@skill_group.subcommand("approve", "brainconnect skill approve releasing")
@click.argument("name")
@click.option("--seal", metavar="SEAL", help="From `skill show`: refuse if it has changed since.")
@yes_option("Do not ask, even at a terminal.")
@reason_option("note", "Kept with the version.")
@reviewer_option
def approve_command(name: str, seal: str | None, yes: bool, as_json: bool, **credit: Any) -> None:
    """Approve the text shown.

    It becomes a version, and is written to the home.
    """
    session = open_session()
    told: tuple[str, ...] = ()
    if seal is None:
        shown = skill(session, name)
        seal = shown.seal
        if not (as_json or shown.drift):
            say(shown.document)
            warn(told := shown.warnings)
            if is_interactive() and not yes:
                click.confirm(f"Approve {shown.name}?", abort=True)
    result = approve_skill(session, name, seal, **credit)
    print_result(result, as_json, lambda done: _show_files(done, "is approved", told))


@skill_group.subcommand("install", "brainconnect skill install releasing")
@click.argument("name")
def install_command(name: str, as_json: bool) -> None:
    """Put the last approved version in ~/.claude/skills."""
    print_result(
        install_skill(open_session(), name), as_json, lambda done: _show_files(done, "is installed")
    )


@skill_group.subcommand("uninstall", "brainconnect skill uninstall releasing")
@click.argument("name")
def uninstall_command(name: str, as_json: bool) -> None:
    """Remove this machine's copies of a skill."""
    result = uninstall_skill(open_session(), name)
    print_result(result, as_json, lambda done: _show_files(done, "is uninstalled"))


@skill_group.subcommand("archive", "brainconnect skill archive releasing")
@click.argument("name")
def archive_command(name: str, as_json: bool) -> None:
    """Take a skill out of use, until it is approved again."""
    print_result(
        archive_skill(open_session(), name), as_json, lambda done: _show_files(done, "is archived")
    )


def _refs(claims: tuple[str, ...]) -> list[str]:
    return [ref for given in claims for ref in given.replace(",", " ").split() or [given]]


def _in_editor(session: Session, name: str) -> Skill:
    if not (is_interactive() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InvalidRequest("There is no terminal for an editor; give --file or --body.")
    before = skill(session, name)
    typed = click.edit(before.document, extension=".md", require_save=False) or ""
    try:
        return edit_skill(session, name, document=typed, seal=before.seal)
    except BrainError:
        with tempfile.NamedTemporaryFile(prefix=f"{before.name}-", suffix=".md", delete=False) as f:
            f.write(typed.encode())
        warn([f"Your text is in {f.name}; take it from there with --file."])
        raise


def _show_list(skills: list[SkillSummary]) -> None:
    rows = [
        (
            one.name,
            one.status,
            one.version or None,
            one.installed_version,
            "drifted" if one.drift else None,
            one.claims,
            one.scope,
            to_one_line(one.description, 60),
        )
        for one in skills
    ]
    heading = ("Name", "Status", "Version", "Installed", "Drift", "Facts", "Scope", "Description")
    print_table(heading, rows, f"No skills. Make one with `{command_prefix()} skill new NAME`.")
    for one in (one for one in skills if one.installed):
        if one.drift or one.status == "archived":
            step = f"`{command_prefix()} skill uninstall {one.name}`"
            warn([f"Agents still read {one.name}; renew it, or run {step}."])
        elif one.outdated:
            step = f"`{command_prefix()} skill install {one.name}`"
            warn([f"The installed {one.name} is not as last approved; run {step}."])


def _show_plain(found: Skill) -> None:
    click.echo(found.document, nl=False)
    warn(found.warnings)


def _show_skill(found: Skill) -> None:
    state = f"version {found.version}" if found.version else "not approved"
    drift = found.drift and "drifted"
    seal = found.seal and f"seal {found.seal}"
    say(join_parts(found.name, found.status, state, drift, found.scope, seal), bold=True)
    say()
    say_in_full(found.document, indent=2)
    say(f"Rests on {pluralize(len(found.facts), 'fact')}", bold=True)
    for fact in found.facts:
        say(join_parts(fact.id, fact.change, to_one_line(fact.text or "", 70)), indent=2)
    for one in found.versions:
        approved = f"approved by {one.approved_by} at {one.approved_at}"
        say(join_parts(f"Version {one.version}", approved, one.note and to_one_line(one.note)))
    warn(found.warnings)
    if found.status == "draft" and not found.withheld:
        say(f"Next: `{command_prefix()} skill approve {found.name}`.")


def _show_files(done: SkillFiles, outcome: str, told: tuple[str, ...] = ()) -> None:
    say(f"{done.name}{f' version {done.version}' if done.version else ''} {outcome}.")
    for verb, paths in (("Wrote", done.written), ("Removed", done.removed)):
        for path in paths:
            say(f"{verb} {path}")
    warn(one for one in done.warnings if one not in told)
