"""A memory for AI agents: agents propose, people decide, everyone recalls.

The names in `__all__` are the public API. So are the modules in `integrations`. Every other
submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from brainconnect.exports import *  # noqa: F403
else:
    # Loaded on first use, since hooks and the statusline have no time for the whole API.
    def __getattr__(name: str) -> object:
        if name == "AsyncBrain":
            return import_module("brainconnect.async_brain").AsyncBrain
        public = import_module("brainconnect.exports")
        if name != "__all__" and name not in public.__all__:
            raise AttributeError(f"module 'brainconnect' has no attribute {name!r}")
        return getattr(public, name)

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
