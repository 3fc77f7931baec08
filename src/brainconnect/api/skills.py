"""Skills."""

from brainconnect.api.operation import Session


class Skills(Session):
    pass
