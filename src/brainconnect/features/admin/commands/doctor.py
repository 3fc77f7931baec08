"""The `doctor` command."""

import sys

from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.output import print_result, say
from brainconnect.features.admin.operations.doctor import doctor
from brainconnect.features.admin.records import Diagnosis

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@command("doctor", "brainconnect doctor")
def doctor_command(as_json: bool) -> None:
    """Check that the installation and the ledger are sound.

    It checks the config, the database, the hash chain, the indexes and the embedding model.
    """
    diagnosis = doctor(open_session())
    print_result(diagnosis, as_json, _show_diagnosis)
    if not diagnosis.ok:
        sys.exit(1)


def _show_diagnosis(diagnosis: Diagnosis) -> None:
    for check in diagnosis.checks:
        say(f"{check.status:<8}{check.name:<12}{check.message}", fg=_COLOURS[check.status])
