"""The shape of one built-in rule."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from brainconnect.domain.findings import FindingKind, Severity


class Rule(NamedTuple):
    """A pattern with bounded repeats, so that no text makes a scan slow.

    The finding covers the group named `value` if there is one, else the whole match.
    """

    name: str
    kind: FindingKind
    severity: Severity
    message: str
    # Lower-case snippets, one of which every match holds. Most texts have none and skip the rule.
    hints: tuple[str, ...]
    pattern: str
    confirm: Callable[[re.Match[str]], object] | None = None

    def spans(self, text: str, lowered: str) -> Iterator[tuple[int, int]]:
        for hint in self.hints:
            if hint in lowered:
                break
        else:
            return
        for match in re.finditer(self.pattern, text):
            if self.confirm is None or self.confirm(match):
                yield match.span("value" if "value" in match.re.groupindex else 0)
