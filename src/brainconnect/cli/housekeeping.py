"""`housekeeping`: the upkeep that needs no model, as one command for a scheduler."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from brainconnect import StateConflict
from brainconnect.api import config
from brainconnect.cli.command import chosen_home, command, open_brain
from brainconnect.cli.output import emit, warn
from brainconnect.cli.stages import STAGES, Report
from brainconnect.domain.settings import Settings


@command("housekeeping", "brainconnect housekeeping --quiet")
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice([stage.name for stage in STAGES]),
    help="Leave this stage out.",
)
@click.option("--quiet", is_flag=True, help="Print only what failed, as cron wants.")
def housekeeping(skip: tuple[str, ...], quiet: bool, as_json: bool) -> None:
    """Do all the upkeep that needs no model, as from cron.

    It takes in new sources, syncs, renders, lints and commits. A stage that fails does not stop the
    others, and makes the exit status 1.
    """
    settings, brain, report = config.load(chosen_home(), None), open_brain(), Report()
    report.skipped |= dict.fromkeys(skip, "--skip names it")
    with _alone(settings):
        stages = [stage for stage in STAGES if stage.name not in skip]
        report.run(stages, brain, settings, tell=not (quiet or as_json))
    whole = {"ok": not report.errors, **report.results}
    whole |= {"skipped": report.skipped, "errors": report.errors}
    errors = [f"{one['stage']}: {one['error']}" for one in report.errors]
    emit(whole, as_json, lambda _: warn(errors, "error"))
    if errors:
        sys.exit(1)


@contextmanager
def _alone(settings: Settings) -> Iterator[None]:
    """A slow run must not have the scheduler's next ones pile up behind it."""
    from filelock import FileLock, Timeout

    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (settings.home / "run").mkdir(mode=0o700, exist_ok=True)
    try:
        with FileLock(settings.home / "run" / "housekeeping.lock", timeout=0):
            yield
    except Timeout:
        raise StateConflict(
            f"Housekeeping is already at work on {settings.home}; let it finish."
        ) from None
