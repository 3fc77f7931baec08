"""The `rule`, `verify` and `pr-verify` commands."""

import sys
from typing import Any, BinaryIO

import click

from brainconnect.core.model import limits
from brainconnect.core.terminal.command import command, command_prefix, group, open_session
from brainconnect.core.terminal.options import read_limited_text, scope_option
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    print_table,
    progress_bars,
    say,
    warn,
)
from brainconnect.features.code.datalog.records import Rule
from brainconnect.features.code.lenses.commands.active_lens import (
    scope_or_active_lens,
    scopes_with_active_lens,
)
from brainconnect.features.code.rules.commands import reports
from brainconnect.features.code.rules.operations.check_change import pr_verify
from brainconnect.features.code.rules.operations.verify import (
    create_rule,
    delete_rule,
    query_rule,
    rule,
    rules,
    verify,
)
from brainconnect.features.code.rules.records import RuleMatches

_DEFAULT_LIMIT = 50
_EXAMPLE = (
    "brainconnect rule create --name unowned "
    "--body \"unowned[id, name] := *concepts[id, name, 'Service', _], "
    "not *edges[_, id, _, 'OWNED_BY', _]\"\n"
    "brainconnect rule create layers --file layers.dl"
)

_scopes_option = scope_option(
    "--scope", "scopes", multiple=True, help="Default: this repository and the active lens."
)
_target_scope_option = scope_option(
    "--scope", help="Default: the active lens, else this repository."
)
_rules_option = click.option(
    "--rule", "rules", multiple=True, metavar="NAME", help="Only this rule. Repeat it for more."
)
_limit_option = click.option(
    "--limit", type=int, help="Violations to list for a rule. Default: 50."
)
_name_argument = click.argument("named", metavar="NAME", required=False)
_name_option = click.option("--name", metavar="NAME", help="The same as the argument.")


@group("rule", "brainconnect rule list")
def rule_group() -> None:
    """Write Datalog rules that the code graph must satisfy."""


@rule_group.subcommand("create", _EXAMPLE)
@_name_argument
@_name_option
@click.option("--description", help="What it demands, in a sentence.")
@click.option("--body", help="The Datalog; - reads standard input.")
@click.option("--file", type=click.File("rb"), help="A file that holds the Datalog.")
@_target_scope_option
def create_command(
    as_json: bool,
    named: str | None,
    name: str | None,
    description: str | None,
    body: str | None,
    file: BinaryIO | None,
    scope: str | None,
) -> None:
    """Add a rule, trusted at once.

    Each row of its head is one violation.
    """
    name = _require_one_name(named, name)
    if (body is None) == (file is None):
        raise click.UsageError("Give the Datalog once: with --body or with --file.")
    if body is None or body == "-":
        source = file or sys.stdin.buffer
        body = read_limited_text(source, limits.RULE_BYTES, "rule's body", "split it")
    scope = scope_or_active_lens(scope)
    created = create_rule(open_session(), name, body, description=description, scope=scope)
    print_result(created, as_json, _show_created)


@rule_group.subcommand("list", "brainconnect rule list")
@_scopes_option
def list_rules_command(as_json: bool, scopes: tuple[str, ...]) -> None:
    """List the rules that apply here."""
    session = open_session()
    scopes = scopes_with_active_lens(session, scopes)
    print_result(rules(session, scopes=scopes), as_json, _show_rules)


@rule_group.subcommand("get", "brainconnect rule get cycles")
@_name_argument
@_name_option
@_scopes_option
def get_command(
    as_json: bool, named: str | None, name: str | None, scopes: tuple[str, ...]
) -> None:
    """Show a rule and its Datalog."""
    name = _require_one_name(named, name)
    session = open_session()
    scopes = scopes_with_active_lens(session, scopes)
    print_result(rule(session, name, scopes=scopes), as_json, _show_rule)


@rule_group.subcommand("query", "brainconnect rule query orphans")
@_name_argument
@_name_option
@_scopes_option
@_limit_option
def query_command(
    as_json: bool, named: str | None, name: str | None, scopes: tuple[str, ...], limit: int | None
) -> None:
    """List what a rule finds, without failing on it."""
    name = _require_one_name(named, name)
    session = open_session()
    scopes = scopes_with_active_lens(session, scopes)
    matches = query_rule(session, name, scopes=scopes, limit=_choose_limit(limit, as_json))
    print_result(matches, as_json, _show_matches)


@rule_group.subcommand("delete", "brainconnect rule delete unowned")
@_name_argument
@_name_option
@_target_scope_option
def delete_command(as_json: bool, named: str | None, name: str | None, scope: str | None) -> None:
    """Archive a rule."""
    name = _require_one_name(named, name)
    deleted = delete_rule(open_session(), name, scope=scope_or_active_lens(scope))
    print_result(deleted, as_json, _show_deleted)


@command("verify", "brainconnect verify\nbrainconnect verify --rule cycles --json")
@_rules_option
@_scopes_option
@_limit_option
def verify_command(
    as_json: bool, rules: tuple[str, ...], scopes: tuple[str, ...], limit: int | None
) -> None:
    """Check the learned code against the rules.

    `rule list` shows them, with the two that are built in. The exit status is 1 if one fails.
    """
    session = open_session()
    scopes = scopes_with_active_lens(session, scopes)
    verification = verify(session, rules, scopes=scopes, limit=_choose_limit(limit, as_json))
    print_result(verification, as_json, reports.show_verification)
    if not verification.passed:
        sys.exit(1)


@command(
    "pr-verify", "brainconnect pr-verify\nbrainconnect pr-verify --base main --format markdown"
)
@click.option("--base", metavar="REF", help="Default: the pull request's target, else main.")
@_rules_option
@click.option("--path", type=click.Path(readable=False), help="Only the changes in this folder.")
@click.option("--dry-run", is_flag=True, help="List the changes, and check nothing.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown"]), help="Default: text."
)
@scope_option(
    "--scope", "scopes", multiple=True, help="Apply its rules too. Default: the active lens."
)
def pr_verify_command(
    as_json: bool, form: str | None, scopes: tuple[str, ...], **options: Any
) -> None:
    """Check a branch against the rules and the trusted facts.

    It learns the branch's changes, then reports violations and the facts that the changes touch. It
    exits 1 if the changes bring a violation; older ones are only listed. Uncommitted and
    untracked work counts.
    """
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json contradicts --format {form}; give one of them.")
    session = open_session()
    if not scopes:
        # Leave this folder's scope out. The checkout at --path brings its own, which may differ.
        defaults = scopes_with_active_lens(session, ())
        scopes = tuple(scope for scope in defaults if scope != session.default_scope)
    with progress_bars() as progress:
        report = pr_verify(session, **options, scopes=list(scopes), progress=progress)
    if form == "markdown":
        click.echo(reports.format_markdown(report))
    else:
        print_result(report, as_json or form == "json", reports.show_change_report)
    if not report.passed:
        sys.exit(1)


def _require_one_name(argument: str | None, option: str | None) -> str:
    """Return the rule's name, which must be given either as the argument or with --name."""
    if argument is None and option is None:
        raise click.UsageError("Missing argument 'NAME'.")
    if argument is not None and option is not None:
        raise click.UsageError("Give the rule's name once: as an argument or with --name.")
    return argument or option or ""


def _choose_limit(limit: int | None, as_json: bool) -> int:
    if limit is not None:
        return limit
    return limits.RESULTS if as_json else _DEFAULT_LIMIT


def _show_created(rule: Rule) -> None:
    say(f"Created the rule {rule.name} in {rule.scope}, as {rule.claim}.")
    if rule.error:
        warn([rule.error])
    say(f"Next: `{command_prefix()} verify --rule {rule.name}`.")


def _show_rules(rules: list[Rule]) -> None:
    rows = [
        (rule.name, rule.scope or "built in", rule.claim, rule.error or rule.description)
        for rule in rules
    ]
    print_table(("Name", "Scope", "Entry", "Description"), rows, "There are no rules.")


def _show_rule(rule: Rule) -> None:
    say(join_parts(rule.name, rule.scope or "built in", rule.claim), bold=True)
    if rule.description:
        say(rule.description, indent=2)
    say()
    say(rule.body, indent=2)
    if rule.error:
        warn([rule.error])


def _show_matches(result: RuleMatches) -> None:
    say(f"{result.rule.name}: {pluralize(result.count, 'match', 'matches')}.", bold=True)
    reports.show_violations(result.matches, result.count)
    warn(result.warnings)


def _show_deleted(rule: Rule) -> None:
    undo = f"`{command_prefix()} undo`"
    say(f"Archived the rule {rule.name} from {rule.scope}; {undo} brings it back.")
