"""The `brainconnect preferences` commands. What a person states here is trusted at once."""

from collections.abc import Iterable
from typing import Any

import click

from brainconnect.core.terminal.command import command_prefix, group, open_session
from brainconnect.core.terminal.options import listing_options, read_text_argument, scope_option
from brainconnect.core.terminal.output import join_parts, print_result, say, show_doubts, warn
from brainconnect.features.preferences.operations import (
    accept_starter_preferences,
    add_preference,
    confirm_preferences,
    correct_preference,
    preferences,
    starter_preferences,
)
from brainconnect.features.preferences.records import Preference, PreferenceList, StarterRule

_rule_argument = click.argument("words", nargs=-1, metavar="[RULE]...")
_rule_option = click.option(
    "--rule", help="The rule, in place of the argument. - reads standard input."
)
_reason_option = click.option("--reason", metavar="TEXT", help="Why, for cases the rule misses.")
_STATE_LABELS = {
    "offered": None,
    "accepted": "taken, as seeded",
    "taken": "already yours",
    "dropped": "you changed or dropped it, so it is not taken again",
}


@group("preferences", 'brainconnect preferences add "Use tabs." --reason "My editor does."')
def preferences_group() -> None:
    """Tell agents how you like to work, in every project."""


@preferences_group.subcommand("list", "brainconnect preferences list --include-pending")
@listing_options
@click.option("--limit", default=100, show_default=True, help="The most preferences.")
def list_preferences_command(as_json: bool, **options: Any) -> None:
    """List the preferences that apply here, newest first."""
    print_result(preferences(open_session(), **options, client="cli"), as_json, _print_list)


@preferences_group.subcommand(
    "add", 'brainconnect preferences add "Use tabs." --reason "My editor does."'
)
@_rule_argument
@_rule_option
@_reason_option
@scope_option("--scope", help="Where it applies. Default: your own scope, so everywhere.")
@click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    help="Its section: communication, code-philosophy or process-discipline; or any tag.",
)
def add_command(words: tuple[str, ...], rule: str | None, as_json: bool, **options: Any) -> None:
    """State a preference, which is trusted at once."""
    rule = read_text_argument(words, rule, "rule")
    preference = add_preference(open_session(), rule, **options, origin="cli")
    print_result(preference, as_json, _print_preference)


@preferences_group.subcommand("confirm", "brainconnect preferences confirm claim_7 candidate_9")
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
def confirm_command(refs: tuple[str, ...], as_json: bool) -> None:
    """Vouch for seeded preferences, or promote proposed ones."""
    print_result(confirm_preferences(open_session(), refs), as_json, _print_preferences)


@preferences_group.subcommand(
    "correct", 'brainconnect preferences correct claim_7 "Use spaces." --reason "PEP 8."'
)
@click.argument("ref")
@_rule_argument
@_rule_option
@_reason_option
def correct_command(
    words: tuple[str, ...], rule: str | None, as_json: bool, **options: Any
) -> None:
    """Replace a preference and its reason.

    The old one is kept as history.
    """
    rule = read_text_argument(words, rule, "rule")
    preference = correct_preference(open_session(), rule=rule, **options, origin="cli")
    print_result(preference, as_json, _print_preference)


@preferences_group.subcommand(
    "starter",
    "brainconnect preferences starter\nbrainconnect preferences starter --accept run-it",
)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--accept", is_flag=True, help="Take the named rules, or all of them, as seeded.")
def starter_command(names: tuple[str, ...], accept: bool, as_json: bool) -> None:
    """Show a short set of preferences to start from."""
    if names and not accept:
        raise click.UsageError("Add --accept to take those rules, or name none to see them all.")
    if accept:
        split_names = [part for name in names for part in name.split(",") if part]
        # If nothing but commas was given, let that be refused. No names would mean all the rules.
        rules = accept_starter_preferences(open_session(), split_names or names, origin="cli")
    else:
        rules = starter_preferences(open_session())
    print_result(rules, as_json, _print_starter_rules)


def _print_list(result: PreferenceList) -> None:
    _print_preferences(result.preferences)
    if not result.preferences:
        say(f"None yet. `{command_prefix()} preferences starter` offers some.")
    warn(result.warnings)


def _print_preferences(listed: Iterable[Preference]) -> None:
    for preference in listed:
        _print_preference(preference)


def _print_preference(preference: Preference) -> None:
    byline = [preference.id, preference.status]
    if not preference.trusted:
        byline.append("UNTRUSTED")
    byline += [preference.scope, preference.at[:10]]
    if preference.replaces:
        verb = "would replace" if preference.status == "proposed" else "replaced"
        byline.append(f"{verb} {preference.replaces}")
    say(join_parts(*byline), bold=True)
    say(preference.rule, indent=2)
    show_doubts(preference.doubts)
    if preference.reason:
        say(f"Why: {preference.reason}", indent=4)
    warn(preference.warnings)


def _print_starter_rules(rules: list[StarterRule]) -> None:
    for rule in rules:
        say(join_parts(rule.name, rule.id, _STATE_LABELS[rule.state]), bold=True)
        say(rule.rule, indent=2)
        say(f"Why: {rule.reason}", indent=4)
        warn(rule.warnings)
    if any(rule.state == "offered" for rule in rules):
        say("Take all with --accept, or some with --accept NAME NAME.")
