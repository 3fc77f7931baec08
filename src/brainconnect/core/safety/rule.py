"""The record of one built-in rule, and a quick way to skip the rules that cannot match."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from brainconnect.core.model.findings import FindingKind, Severity

Span = tuple[int, int]


class ScanRule(NamedTuple):
    """One thing to look for. Its pattern has bounded repeats, so that no text makes a scan slow.

    A finding covers the group named `value` if there is one, or else the whole match. Where one
    pattern is not enough, a function that yields the spans takes its place.
    """

    name: str
    kind: FindingKind
    severity: Severity
    message: str
    # Lower-case snippets, one of which every match holds. Most texts have none and skip the rule.
    hints: tuple[str, ...]
    pattern: str | Callable[[str], Iterator[Span]]
    # A further test that a match must pass.
    confirm: Callable[[re.Match[str]], object] | None = None

    def find_spans(self, text: str) -> Iterator[Span]:
        """Yield the span of each confirmed match."""
        if callable(self.pattern):
            yield from self.pattern(text)
            return
        for match in re.finditer(self.pattern, text):
            if self.confirm is None or self.confirm(match):
                yield match.span("value" if "value" in match.re.groupindex else 0)


class Hinted(Protocol):
    """Anything that can match a text only if the text contains one of its hints."""

    @property
    def hints(self) -> tuple[str, ...]: ...


H = TypeVar("H", bound=Hinted)


def make_hint_filter(rules: Sequence[H]) -> Callable[[str], list[H]]:
    """Return a function that picks, in order, the rules that have a hint in a text.

    It tests each distinct hint once, which is far faster than asking each rule in turn.
    """
    indexes_by_hint: dict[str, list[int]] = {}
    for index, rule in enumerate(rules):
        for hint in rule.hints:
            indexes_by_hint.setdefault(hint, []).append(index)
    ascii_hints = [hint for hint in indexes_by_hint if hint.isascii()]

    def pick(text: str) -> list[H]:
        possible_hints = ascii_hints if text.isascii() else indexes_by_hint
        present_hints = filter(text.__contains__, possible_hints)
        indexes = {index for hint in present_hints for index in indexes_by_hint[hint]}
        return [rules[index] for index in sorted(indexes)]

    return pick
