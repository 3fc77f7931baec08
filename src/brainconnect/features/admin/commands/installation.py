"""The `init`, `doctor` and `reindex` commands, which keep the installation in order."""

import sys

from brainconnect.core.model.reports import Reindexed
from brainconnect.core.terminal.command import command, command_prefix, open_session
from brainconnect.core.terminal.output import pluralize, print_result, progress_bars, say, warn
from brainconnect.features.admin.operations import doctor, init, reindex
from brainconnect.features.admin.records import Diagnosis, Initialised

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@command("init", "brainconnect init")
def init_command(as_json: bool) -> None:
    """Write a config file and fetch the model (optional)."""
    print_result(init(open_session()), as_json, _show_init)


@command("doctor", "brainconnect doctor")
def doctor_command(as_json: bool) -> None:
    """Check that the installation and the ledger are sound.

    It checks the config, the database, the hash chain, the indexes and the embedding model.
    """
    diagnosis = doctor(open_session())
    print_result(diagnosis, as_json, _show_diagnosis)
    if not diagnosis.ok:
        sys.exit(1)


@command("reindex", "brainconnect reindex")
def reindex_command(as_json: bool) -> None:
    """Rebuild the search indexes, as after a change of model."""
    with progress_bars() as progress:
        result = reindex(open_session(), progress=progress)
    print_result(result, as_json, _show_reindexed)


def _show_init(result: Initialised) -> None:
    say(f"Ledger: {result.database}\nConfig: {result.config}")
    warn(result.warnings)
    say(f"Next: `{command_prefix()} setup CLIENT` connects an agent.")


def _show_diagnosis(diagnosis: Diagnosis) -> None:
    for check in diagnosis.checks:
        say(f"{check.status:<8}{check.name:<12}{check.message}", fg=_COLOURS[check.status])


def _show_reindexed(result: Reindexed) -> None:
    say(
        f"Indexed {pluralize(result.entries, 'entry', 'entries')} and embedded {result.embedded:,}."
    )
    warn(result.warnings)
