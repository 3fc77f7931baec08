"""`housekeeping`: the upkeep that needs no model, as one command for a scheduler."""

import sys
from contextlib import AbstractContextManager

import click

from brainconnect.core import config
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.system.locks import one_at_a_time
from brainconnect.core.terminal.command import chosen_home, command, open_session
from brainconnect.core.terminal.output import emit, warn
from brainconnect.features.admin.commands.stages import STAGES, Report


@command("housekeeping", "brainconnect housekeeping --quiet")
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice([stage.name for stage in STAGES]),
    help="Leave this stage out.",
)
@click.option("--quiet", is_flag=True, help="Print only what failed, as cron wants.")
def housekeeping_command(skip: tuple[str, ...], quiet: bool, as_json: bool) -> None:
    """Do all the upkeep that needs no model, as from cron.

    It takes in new sources, syncs, renders, lints and commits. A stage that fails does not stop the
    others, and makes the exit status 1.
    """
    settings, session, report = config.load(chosen_home(), None), open_session(), Report()
    report.skipped |= dict.fromkeys(skip, "--skip names it")
    with _alone(settings):
        stages = [stage for stage in STAGES if stage.name not in skip]
        report.run(stages, session, settings, tell=not (quiet or as_json))
    whole = {"ok": not report.errors, **report.results}
    whole |= {"skipped": report.skipped, "errors": report.errors}
    errors = [f"{one['stage']}: {one['error']}" for one in report.errors]
    emit(whole, as_json, lambda _: warn(errors, "error"))
    if errors:
        sys.exit(1)


def _alone(settings: Settings) -> AbstractContextManager[None]:
    """Return the housekeeping lock, which keeps scheduled runs from piling up behind a slow one."""
    busy = StateConflict(f"Housekeeping is already at work on {settings.home}; let it finish.")
    return one_at_a_time(settings.home, "housekeeping", if_busy=busy)
