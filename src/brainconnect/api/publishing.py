"""The wiki."""

from brainconnect.api.operation import Session


class Publishing(Session):
    pass
