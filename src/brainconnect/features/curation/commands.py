"""The commands `curate`, `consolidate` and `decay`."""

import shlex
from collections.abc import Callable
from typing import Any, TypeVar

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.terminal.command import command, command_prefix, is_interactive, open_session
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.options import F, choice_option, scope_option
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    say,
    show_doubts,
    warn,
)
from brainconnect.features.curation.operations import (
    apply_consolidation,
    apply_curation,
    apply_decay,
    consolidate,
    curate,
    decay,
)
from brainconnect.features.curation.records import (
    FLAWS,
    MIN_SCORE,
    Action,
    Consolidation,
    Curation,
    Decay,
)

R = TypeVar("R", Curation, Consolidation, Decay)

# What `--apply` holds when it is given no plan.
_ASK = "ask"
_ACTION_LABELS: dict[Action, str] = {
    "archive": "archive",
    "recheck": "queue for a re-check",
    "hot": "make hot",
    "warm": "make warm",
    "cold": "make cold",
    "none": "leave as it is",
}

_scopes_option = scope_option(
    "--scope", "scopes", multiple=True, help="Only exactly this scope. Default: all of yours."
)
_apply_option = click.option(
    "--apply",
    "plan",
    is_flag=False,
    flag_value=_ASK,
    metavar="[PLAN]",
    help="Apply the plan that a preview named. With none, a terminal shows the preview and asks.",
)


def _limit_option(default: int, what: str) -> Callable[[F], F]:
    help_text = f"At most this many {what}. Default: {default}."
    return click.option("--limit", type=int, default=default, metavar="N", help=help_text)


@command("curate", "brainconnect curate\nbrainconnect curate --only duplicate --apply")
@choice_option("--only", words=FLAWS, multiple=True, help="Only this finding.")
@_scopes_option
@_limit_option(20, "of each finding")
@_apply_option
def curate_command(plan: str | None, as_json: bool, **options: Any) -> None:
    """Find duplicate, stale and vague entries.

    It also finds tiers that no longer match use. Nothing changes without --apply. A stale fact is
    only queued for a re-check.
    """
    _preview_or_apply(curate, apply_curation, _show_curation, plan, as_json, options)


@command("consolidate", "brainconnect consolidate\nbrainconnect consolidate --apply")
@_scopes_option
@_limit_option(20, "facts")
@_apply_option
def consolidate_command(plan: str | None, as_json: bool, **options: Any) -> None:
    """Propose a fact from episodes that say the same thing.

    Nothing changes without --apply. The facts cite their episodes, and wait for review.
    """
    _preview_or_apply(consolidate, apply_consolidation, _show_clusters, plan, as_json, options)


@command("decay", "brainconnect decay\nbrainconnect decay --scope repo:acme/api --apply")
@click.option(
    "--min-score",
    type=float,
    default=MIN_SCORE,
    metavar="SCORE",
    help=f"Archive below this. Default: {MIN_SCORE}, which is 100 days without use.",
)
@_scopes_option
@_limit_option(100, "episodes")
@_apply_option
def decay_command(plan: str | None, as_json: bool, **options: Any) -> None:
    """Cool and archive episodes that nobody recalls.

    Nothing changes without --apply. Nothing promoted is touched, and nothing is deleted.
    """
    _preview_or_apply(decay, apply_decay, _show_decay, plan, as_json, options)


def _preview_or_apply(
    preview: Callable[..., R],
    apply: Callable[..., R],
    show: Callable[[R], int],
    plan: str | None,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    """Show a preview, apply a named plan, or show the preview and ask whether to apply it.

    `preview` and `apply` are operations. `show` prints a result, and returns how many changes it
    holds.
    """
    session = open_session()
    if plan == _ASK and (as_json or not is_interactive()):
        raise InvalidRequest(
            "--apply can ask only on a terminal and without --json; run the preview, then give "
            "--apply PLAN."
        )
    is_preview = plan in (None, _ASK)
    result = preview(session, **options) if is_preview else apply(session, plan, **options)
    if as_json:
        print_result(result, as_json, print)
        return
    changes = show(result)
    if result.more:
        say("There is more; raise --limit, or run it again after applying.", dim=True)
    if not changes:
        say("Nothing to apply.")
    elif plan is None:
        say(f"Nothing has changed. To make {pluralize(changes, 'change')}, run:", bold=True)
        click.echo(f"  {_format_apply_command(result.plan)}")
    elif plan == _ASK and read_key(f"Make {pluralize(changes, 'change')}? [y]es or [n]o ") != "y":
        say("Nothing has changed.")
    else:
        if not result.applied:
            apply(session, result.plan, **options)
        say(
            f"Made {pluralize(changes, 'change')}; `{command_prefix()} undo` takes it all back.",
            bold=True,
        )


def _format_apply_command(plan: str) -> str:
    """Return the current command line, with `--apply PLAN` added."""
    context = click.get_current_context()
    words = [context.command.name or ""]
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if option.name != "as_json" and value not in (None, option.default):
            values = value if isinstance(value, tuple) else [value]
            for item in values:
                words += [option.opts[0], str(item)]
    return f"{command_prefix()} {shlex.join([*words, '--apply', plan])}"


def _show_curation(curation: Curation) -> int:
    for finding in curation.findings:
        action = _ACTION_LABELS[finding.action]
        say(join_parts(finding.id, finding.scope, finding.finding, action), bold=True)
        say(finding.text, indent=4)
        show_doubts(finding.doubts, indent=4)
        say(finding.reason, indent=2, dim=True)
        if finding.kept_text:
            say(finding.kept_text, indent=4, dim=True)
        if finding.quality is not None:
            say(f"Quality: {finding.quality:.2f}", indent=2)
        if finding.wording:
            say(f"Suggested wording: {finding.wording}", indent=2)
        if finding.finding == "vague":
            say(f"Reword it with `{command_prefix()} edit {finding.id} TEXT`.", indent=2, dim=True)
    return sum(finding.action != "none" for finding in curation.findings)


def _show_clusters(consolidation: Consolidation) -> int:
    warn(consolidation.warnings)
    for cluster in consolidation.clusters:
        origin = f"from {pluralize(len(cluster.episodes), 'episode')}"
        say(join_parts(cluster.id or "propose", cluster.scope, origin), bold=True)
        say(cluster.text, indent=4)
        for episode in cluster.episodes:
            say(f"{episode.id}  {to_one_line(episode.text)}", indent=2, dim=True)
    return len(consolidation.clusters)


def _show_decay(decay: Decay) -> int:
    for episode in decay.episodes:
        idle = f"unused for {pluralize(episode.idle_days, 'day')}"
        action = _ACTION_LABELS[episode.action]
        say(
            join_parts(episode.id, episode.scope, idle, f"score {episode.score}", action), bold=True
        )
        say(to_one_line(episode.text), indent=4)
    return len(decay.episodes)
