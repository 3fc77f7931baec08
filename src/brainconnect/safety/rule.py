"""The shape of one built-in rule."""

import re
from collections.abc import Callable, Iterator, Sequence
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

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for match in re.finditer(self.pattern, text):
            if self.confirm is None or self.confirm(match):
                yield match.span("value" if "value" in match.re.groupindex else 0)


def hinted(rules: Sequence[Rule]) -> Callable[[str], list[Rule]]:
    """Picks the rules, in order, that have a hint in a text. Asking each in turn is far slower."""
    places: dict[str, list[int]] = {}
    for place, rule in enumerate(rules):
        for hint in rule.hints:
            places.setdefault(hint, []).append(place)

    def pick(text: str) -> list[Rule]:
        found = {place for hint in places if hint in text for place in places[hint]}
        return [rules[place] for place in sorted(found)]

    return pick
