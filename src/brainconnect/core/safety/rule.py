"""The shape of one built-in rule."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from brainconnect.core.model.findings import FindingKind, Severity

Span = tuple[int, int]


class ScanRule(NamedTuple):
    """A pattern with bounded repeats, so that no text makes a scan slow.

    The finding covers the group named `value` if there is one, else the whole match. Where one
    pattern cannot say it, a function that yields the spans takes the pattern's place.
    """

    name: str
    kind: FindingKind
    severity: Severity
    message: str
    # Lower-case snippets, one of which every match holds. Most texts have none and skip the rule.
    hints: tuple[str, ...]
    pattern: str | Callable[[str], Iterator[Span]]
    confirm: Callable[[re.Match[str]], object] | None = None

    def spans(self, text: str) -> Iterator[Span]:
        if callable(self.pattern):
            yield from self.pattern(text)
            return
        for match in re.finditer(self.pattern, text):
            if self.confirm is None or self.confirm(match):
                yield match.span("value" if "value" in match.re.groupindex else 0)


class Hinted(Protocol):
    @property
    def hints(self) -> tuple[str, ...]: ...


H = TypeVar("H", bound=Hinted)


def make_hint_filter(rules: Sequence[H]) -> Callable[[str], list[H]]:
    """Picks the rules, in order, that have a hint in a text. Asking each in turn is far slower."""
    places: dict[str, list[int]] = {}
    for place, rule in enumerate(rules):
        for hint in rule.hints:
            places.setdefault(hint, []).append(place)
    ascii_hints = [hint for hint in places if hint.isascii()]

    def pick(text: str) -> list[H]:
        present = filter(text.__contains__, ascii_hints if text.isascii() else places)
        found = {place for hint in present for place in places[hint]}
        return [rules[place] for place in sorted(found)]

    return pick
