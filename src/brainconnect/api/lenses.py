"""Lenses: scopes with a vocabulary of their own."""

from brainconnect.api.operation import Session


class Lenses(Session):
    pass
