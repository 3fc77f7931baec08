"""A converter from HTML to Markdown. It has its own module because its libraries load slowly."""

from collections import Counter
from textwrap import indent
from typing import Any

from bs4 import Tag
from markdownify import MarkdownConverter


class LinearListConverter(MarkdownConverter):
    """markdownify's converter, changed to take linear time on numbered lists.

    It keeps a count for each list, where the library counts the earlier items again for each item.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._items_seen: Counter[int] = Counter()

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Convert one list item, and number it if its list is ordered."""
        parent = el.parent
        if parent is None or parent.name != "ol":
            return str(super().convert_li(el, text, parent_tags))  # type: ignore[misc]
        start = str(parent.get("start"))
        first = int(start) if start.isdecimal() and len(start) < 10 else 1
        marker = f"{first + self._items_seen[id(parent)]}. "
        self._items_seen[id(parent)] += 1
        body = indent(text.strip(), " " * len(marker)).lstrip()
        return f"{marker}{body}\n" if body else "\n"
