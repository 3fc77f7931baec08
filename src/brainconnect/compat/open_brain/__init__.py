"""Open Brain's tools. A namespace is an author's own entries, and `shared-kb` the trusted ones."""

from brainconnect.compat.open_brain import contract, curation, entries, lanes, proposals, search
from brainconnect.compat.open_brain.rows import TOOLSET

# Importing each module adds its tools to the toolset.
__all__ = ["TOOLSET", "contract", "curation", "entries", "lanes", "proposals", "search"]
