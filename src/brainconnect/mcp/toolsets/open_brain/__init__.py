"""Open Brain's tools. A namespace is an author's own entries, and `shared-kb` the trusted ones."""

from brainconnect.mcp.toolsets.open_brain import (  # noqa: F401 (each adds its tools)
    contract,
    curating,
    keeping,
    lanes,
    searching,
    writing,
)
from brainconnect.mcp.toolsets.open_brain.rows import KIT

__all__ = ["KIT"]
