"""The wiki: an Obsidian vault of the trusted facts, in the home's `wiki/`."""

from brainconnect.views.wiki.checks import findings
from brainconnect.views.wiki.rendering import after_erase, digest, find_edited_pages, render
from brainconnect.views.wiki.repository import commit

__all__ = ["after_erase", "commit", "digest", "find_edited_pages", "findings", "render"]
