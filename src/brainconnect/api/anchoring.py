"""Facts that are tied to code."""

from brainconnect.api.operation import Session


class Anchoring(Session):
    pass
