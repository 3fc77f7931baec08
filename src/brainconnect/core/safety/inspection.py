"""Brings the optional engines to the operation that is running."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from brainconnect.core.config.safety import EngineSettings, SafetySettings
from brainconnect.core.model.findings import Inspection

if TYPE_CHECKING:
    from brainconnect.core.safety.engines.runner import Panel


class Inspector:
    def __init__(self, settings: SafetySettings) -> None:
        self._settings = settings
        self._panel: Panel | None = None

    @property
    def engines(self) -> tuple[EngineSettings, ...]:
        return self._settings.engines

    def inspect(self, texts: Collection[str], for_secrets: Collection[str] = ()) -> Inspection:
        """Run the engines. Those that read language skip what is given only `for_secrets`."""
        # Imported late: most operations only read, and never get here.
        from brainconnect.core.safety.engines.runner import Panel

        self._panel = self._panel or Panel(self._settings)
        return self._panel.inspect(texts, for_secrets)


_current: ContextVar[Inspector | None] = ContextVar("inspector", default=None)


def current_inspector() -> Inspector | None:
    """The running operation's inspector, if it has any optional engine."""
    return _current.get()


@contextmanager
def using_engines(settings: SafetySettings) -> Iterator[None]:
    """Make the optional engines that the settings enable available to the scans inside."""
    token = _current.set(Inspector(settings) if settings.engines else None)
    try:
        yield
    finally:
        _current.reset(token)
