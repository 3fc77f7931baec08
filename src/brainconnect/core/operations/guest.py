"""A session for another process of the same user, on the ledger and the model of a running one."""

import os

from brainconnect.core import config
from brainconnect.core.config.safety import SafetySettings
from brainconnect.core.ledger.audit_log import HeldAuditLog
from brainconnect.core.model.actor import Actor, Role
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.operations.session import Session
from brainconnect.core.system import invocation

# Libraries read these for the whole process, so a guest must have the same as its host.
_PROCESS_VARIABLES = ("HOME", "TZ")


class GuestSession(Session):
    """Gives the answers that the caller's own session would, and has no right that the host lacks.

    Make it inside `invocation.acting_for`. It raises `Forbidden` if the answers could differ.
    Nothing is logged until `record` is called.
    """

    def __init__(self, host: Session, home: str | None, role: Role, via: str) -> None:
        self.actor = Actor(host.actor.name, role, ceiling=host.actor.role, via=via)
        self.settings = config.load(home, None)
        self.ledger = host.ledger
        self.audit_log = HeldAuditLog(host.ledger.store, self.settings.audit)
        self.working_folder = self.default_folder = invocation.get_folder()
        if not self._has_setup_of(host):
            raise Forbidden("The caller has another ledger, or other settings.")
        if self.settings.embed.enabled and self.ledger.searcher.model.encoder is None:
            raise Forbidden("The model is not loaded here, and the caller may be able to load it.")
        if role == "admin" and self._holds_private_entries_of_others():
            raise Forbidden("The caller may see entries that this process may not.")

    def close(self) -> None:
        """Do nothing, since the ledger is the host's."""

    def record(self) -> None:
        """Write the audit lines, and which entries the caller was given."""
        self.audit_log.close()

    def _has_setup_of(self, host: Session) -> bool:
        environment = invocation.get_environment()
        if environment.get("BRAINCONNECT_URL") or environment.get("BRAINCONNECT_TOKEN"):
            return False
        names = [*_PROCESS_VARIABLES, self.settings.embed.api_key_env]
        if self.settings.safety != SafetySettings():
            # An optional engine may be a program.
            names.append("PATH")
        is_same = all(environment.get(name) == os.environ.get(name) for name in names)
        return is_same and self.settings == host.settings

    def _holds_private_entries_of_others(self) -> bool:
        with self.ledger.store.read() as tx:
            mine = {"author": self.actor.name, "scope": self.actor.own_scope}
            return bool(tx.value("any_private_to_others", **mine))
