"""A `Brain` with only the operations that hooks call, which loads in half the time."""

from dataclasses import replace
from typing import Self

from brainconnect.api.briefing import Briefing
from brainconnect.api.opening import Opened


class Hooked(Opened, Briefing):
    def __enter__(self) -> Self:
        self._actor = replace(self._actor, via="hook")
        return self
