"""Opens each engine once in a process, and turns whatever goes wrong into `CouldNotRun`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from brainconnect.core.config.safety import ENGINE_NAMES, EngineSettings
from brainconnect.core.safety.engines.interface import CouldNotRun, Engine

_opened: dict[EngineSettings, Engine] = {}
_opening = {name: threading.Lock() for name in ENGINE_NAMES}


@contextmanager
def running(settings: EngineSettings) -> Iterator[Engine]:
    try:
        with _opening[settings.name]:
            if settings not in _opened:
                module = import_module(f"{__package__}.{settings.name}")
                _opened[settings] = module.Scanner(settings)
        yield _opened[settings]
    except CouldNotRun:
        raise
    # The edge of other people's code, whose messages may quote the text.
    except Exception as error:  # noqa: BLE001
        reason = f"it raised {type(error).__name__}; check its installation and its settings"
        raise CouldNotRun("failed", reason) from None
