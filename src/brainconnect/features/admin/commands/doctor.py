"""The `doctor` command."""

import sys
from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.reports import Check
from brainconnect.core.operations.identity import is_allowed, whoami
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.output import print_result, say
from brainconnect.features.admin.operations.doctor import doctor
from brainconnect.features.admin.records import Diagnosis

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@command("doctor", "brainconnect doctor")
def doctor_command(as_json: bool) -> None:
    """Check that the installation and the ledger are sound.

    It checks the config, the database, the hash chain, the indexes, the embedding model, and each
    client that `setup` has connected. Through a server, only an admin's token checks the ledger;
    any other checks the connection and the clients.
    """
    from brainconnect.features.setup.checks import check_clients  # Slow to load: tomlkit.

    clients = check_clients()
    try:
        diagnosis = _diagnose(open_session())
    except BrainError:
        # These are about this machine, and hold even if the ledger cannot be reached.
        if not as_json:
            _show_checks(clients)
        raise
    is_ok = diagnosis.ok and all(check.status != "failed" for check in clients)
    diagnosis = replace(diagnosis, ok=is_ok, checks=(*diagnosis.checks, *clients))
    print_result(diagnosis, as_json, lambda result: _show_checks(result.checks))
    if not diagnosis.ok:
        sys.exit(1)


def _diagnose(session: Session) -> Diagnosis:
    """Check the ledger if the caller may, and otherwise that its server accepts the token."""
    if is_allowed(session, "administer"):
        return doctor(session)
    identity = whoami(session)
    message = (
        f"{session.location} knows this token as {identity.name} ({identity.role}). "
        "An admin's token checks the ledger too."
    )
    return Diagnosis(ok=True, checks=(Check("server", "ok", message),))


def _show_checks(checks: Iterable[Check]) -> None:
    for check in checks:
        say(f"{check.status:<8}{check.name:<12}{check.message}", fg=_COLOURS[check.status])
