"""Open Brain's tools. A namespace is an author's own entries, and `shared-kb` the trusted ones."""

from brainconnect.compat.open_brain.rows import TOOLSET

# Importing each module adds its tools to the kit.
__all__ = ["TOOLSET", "contract", "curation", "entries", "lanes", "search", "write"]
