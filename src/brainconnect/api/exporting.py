"""Exports."""

from brainconnect.api.operation import Session


class Exporting(Session):
    pass
