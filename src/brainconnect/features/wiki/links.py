"""Reads the links in a note, and resolves them as Obsidian does."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote

from brainconnect.features.wiki.filenames import folded

_CODE = re.compile(
    r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|(?<!\\)`[^`\n]+`", re.DOTALL | re.MULTILINE
)
# In a table, the bar before a label has a backslash.
_WIKILINK = re.compile(r"\[(?<!\\\[)\[([^\[\]|#\n]*?)\\?(?:[|#][^\[\]\n]*)?\]\]")
_OWN_WIKILINK = re.compile(r"\[\[([^|]+)\|")
_MARKDOWN_LINK = re.compile(r"(?<!\\)\]\((?:<([^>#:\n]+)|([^)#:\s]+)(?=[)#\s]))")


def wikilinks(text: str, *, is_ours: bool) -> set[str]:
    if is_ours:
        return set(_OWN_WIKILINK.findall(text))
    return {target.strip() for target in _WIKILINK.findall(_CODE.sub("", text))} - {""}


def markdown_links(text: str) -> set[str]:
    return {unquote(one or other) for one, other in _MARKDOWN_LINK.findall(_CODE.sub("", text))}


class Resolver:
    def __init__(self, paths: Iterable[str]) -> None:
        self._exact = {folded(path): path for path in paths}
        self._by_ending: dict[str, str] = {}
        for key, path in self._exact.items():
            parts = key.split("/")
            for start in range(1, len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), path)

    def resolve(self, target: str, inside: str) -> str | None:
        """From the vault's root, else from the note's folder, else by the end of a path."""
        for name in (folded(f"{target}.md"), folded(target)):
            found = (
                self._exact.get(name.lstrip("/"))
                or self._exact.get(posixpath.normpath(f"{folded(inside)}/../{name}"))
                or self._by_ending.get(name)
            )
            if found:
                return found
        return None
