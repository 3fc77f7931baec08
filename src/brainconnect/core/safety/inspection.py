"""Makes the optional engines available to the scans of the operation that is running.

`@operation` enters `using_engines`, and `screen.run_optional_engines` asks for the current
inspector. A context variable carries it, so the functions in between need no argument for it.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from brainconnect.core.config.safety import EngineSettings, SafetySettings
from brainconnect.core.model.findings import Inspection

if TYPE_CHECKING:
    from brainconnect.core.safety.engines.runner import EngineRunner


class Inspector:
    """One operation's access to the optional engines. It loads them when they are first used."""

    def __init__(self, settings: SafetySettings) -> None:
        self._settings = settings
        self._runner: EngineRunner | None = None

    @property
    def engines(self) -> tuple[EngineSettings, ...]:
        """The settings of the enabled engines."""
        return self._settings.engines

    def inspect(self, texts: Collection[str], for_secrets: Collection[str] = ()) -> Inspection:
        """Run the engines over the texts. Only those that find secrets also get `for_secrets`."""
        # Imported late: most operations only read, and never get here.
        from brainconnect.core.safety.engines.runner import EngineRunner

        if self._runner is None:
            self._runner = EngineRunner(self._settings)
        return self._runner.inspect(texts, for_secrets)


_current: ContextVar[Inspector | None] = ContextVar("inspector", default=None)


def current_inspector() -> Inspector | None:
    """Return the running operation's inspector, or None if no optional engine is enabled."""
    return _current.get()


@contextmanager
def using_engines(settings: SafetySettings) -> Iterator[None]:
    """Make the optional engines that the settings enable available to the scans inside."""
    token = _current.set(Inspector(settings) if settings.engines else None)
    try:
        yield
    finally:
        _current.reset(token)
