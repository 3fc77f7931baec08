"""The git mirror."""

from brainconnect.api.operation import Session


class Mirroring(Session):
    pass
