"""Backups."""

from brainconnect.api.operation import Session


class BackingUp(Session):
    pass
