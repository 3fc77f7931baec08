"""Rules, and checking the graph against them."""

from brainconnect.api.operation import Session


class Verifying(Session):
    pass
