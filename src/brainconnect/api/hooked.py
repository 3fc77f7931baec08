"""A `Brain` with only the operations that hooks call, which loads in half the time."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from brainconnect.api.briefing import Briefing
from brainconnect.api.opening import Opened


class Hooked(Opened, Briefing):
    def __enter__(self) -> Self:
        self._actor = replace(self._actor, via="hook")
        return self

    def work_in(self, folder: Path) -> None:
        """Take the scope and the checkout from the conversation's folder, not the process's."""
        self.working_folder = self._default_folder = folder
