"""brane's tools and prompts. On one machine, each client name has a lens of its own."""

from brainconnect.compat.brane.tools import TOOLSET

__all__ = ["TOOLSET"]
