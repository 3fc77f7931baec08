"""Regular expressions mean the same on every supported Python."""

import re

from support import ROOT

_POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, and so on Debian 12, `(?:x)*+` can match too much. Write `(?>(?:x)*)`."""
    sources = list((ROOT / "src").rglob("*.py"))
    assert sources
    assert [p.name for p in sources if _POSSESSIVE_GROUP.search(p.read_text("utf-8"))] == []
