"""The wiki: an Obsidian vault of the trusted facts, in the home's `wiki/`."""

from brainconnect.features.wiki.checks import findings
from brainconnect.features.wiki.render import after_erase, digest, find_edited_pages, render
from brainconnect.features.wiki.repository import commit

__all__ = ["after_erase", "commit", "digest", "find_edited_pages", "findings", "render"]
