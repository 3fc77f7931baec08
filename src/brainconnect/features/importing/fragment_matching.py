"""Tells which fragments of release 0.1 each line of a passage comes from.

Neither is simply a part of the other: a passage joins fragments, a long fragment is now several
passages, and a passage may repeat a lead-in or a decision from further up.
"""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.quotation import BLACK
from brainconnect.features.importing.markdown_decisions import OPTION_NOTICE
from brainconnect.features.importing.plan import ImportStep, WordIndex

_WORD = re.compile(r"\w+")
# What a fragment and a passage spell differently: list numbers, fences, addresses and notices.
_MARKUP = re.compile(rf"(?m)^\s*(?:\d{{1,4}}[.)] |```.*)|https?://\S+|{re.escape(OPTION_NOTICE)}")


@dataclass(frozen=True, eq=False)
class Fragment:
    """A piece of a document as release 0.1 stored it."""

    # The key and the version of its row in `imported`.
    identity: str
    version: str
    original: Entry
    # With a person's edits.
    entry: Entry
    heading: str
    source_id: int
    line: int

    @cached_property
    def lines(self) -> list[str]:
        """Its headings and its lines, each as `_reduce` gives it."""
        body = self.original.text.removeprefix(f"{self.heading}: ")
        return list(map(_reduce, [self.heading, *body.split("\n")]))

    @cached_property
    def words(self) -> str:
        """All of those in one line."""
        return _reduce(" ".join(self.lines))


class _Line(NamedTuple):
    text: str
    # The fragments that have it. None is a line without words, such as a fence.
    holders: list[Fragment] | None


class MatchedPassage(NamedTuple):
    """A passage, with the fragments that its place in the file had."""

    step: ImportStep
    fragments: list[Fragment]
    heading: str
    lines: list[_Line]

    def keep_only(self, wanted: Collection[Fragment]) -> str | None:
        """Return the text without the lines that no wanted fragment has, or None if in doubt."""
        bodies = (" ".join(each.lines[1:]) for each in self.fragments if each in wanted)
        vocabulary = set(" ".join(bodies).split())
        kept = []
        for text, holders in self.lines:
            words = set(_reduce(text).split())
            if holders is None or any(holder in wanted for holder in holders):
                kept.append(text)
            elif not holders and 2 * len(words & vocabulary) > len(words):
                # It may be a wanted line in other markup, which must not get lost.
                return None
        return self.heading + "\n".join(kept).strip() if vocabulary else None


def match_passages(
    steps: Sequence[ImportStep], fragments: Sequence[Fragment]
) -> list[MatchedPassage]:
    """Match the passages of a text with the fragments that were cut from the same text."""
    fragments = sorted(fragments, key=lambda fragment: fragment.line)
    fragment_starts = [fragment.line for fragment in fragments]
    passage_starts = [*sorted(step.passage.line or 0 for step in steps), sys.maxsize]
    index = WordIndex({number: each.words.split() for number, each in enumerate(fragments)})

    def list_nearby(start: int) -> list[Fragment]:
        """Return the fragment in which a passage starts, and those that start in the passage."""
        above = bisect_right(fragment_starts, start)
        first = bisect_left(fragment_starts, fragment_starts[above - 1]) if above else 0
        end = passage_starts[bisect_right(passage_starts, start)]
        return fragments[first : bisect_left(fragment_starts, end)]

    matched = []
    for step in steps:
        text: str = step.draft.fields["text"]
        heading = f"{step.draft.heading}: " if text.startswith(f"{step.draft.heading}: ") else ""
        nearby = list_nearby(step.passage.line or 0)
        own: dict[Fragment, None] = {}
        lines = []
        for line in text.removeprefix(heading).split("\n"):
            words = _reduce(line)
            # A line that was erased has no words either, and is nobody's.
            holders: list[Fragment] | None = [] if BLACK in line else None
            if words.strip():
                holders = _find_holders(words, nearby)
                own |= dict.fromkeys(holders)
                if not holders:
                    similar = [fragments[number] for number in index.find_similar(words.split())]
                    holders = _find_holders(words, similar)
            lines.append(_Line(line, holders))
        matched.append(MatchedPassage(step, list(own), heading, lines))
    return matched


def _find_holders(words: str, among: Sequence[Fragment]) -> list[Fragment]:
    """Return the fragments that have a line: whole, or else within one, or else with gaps."""
    return (
        [fragment for fragment in among if words in fragment.lines]
        or [fragment for fragment in among if words in fragment.words]
        or [fragment for fragment in among if _has_in_order(fragment.words, words)]
    )


def _has_in_order(text: str, words: str) -> bool:
    remaining = iter(text.split())
    return all(word in remaining for word in words.split())


def _reduce(text: str) -> str:
    """Return a text's words in lower case, each between spaces."""
    return f" {' '.join(_WORD.findall(_MARKUP.sub(' ', text).casefold()))} "
