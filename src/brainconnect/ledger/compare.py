"""Whether two statements disagree, say the same, or merely sit close."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from brainconnect.search import terms

_NEGATIONS = frozenset({"not", "no", "never", "cannot"})
_VALUE = re.compile(r"\d|/")


class Comparison(NamedTuple):
    verdict: Literal["conflict", "duplicate", "related"]
    reason: str | None = None


def compare(old: str, new: str) -> Comparison:
    (before, was_negated), (after, is_negated) = _read(old), _read(new)
    if set(before) == set(after):
        if was_negated != is_negated:
            return Comparison("conflict", "one says the opposite of the other")
        return Comparison("duplicate", "the same words")
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    if len(edits) == 1 and not (was_negated or is_negated):
        how, start, end, new_start, new_end = edits[0]
        was, now = " ".join(before[start:end]), " ".join(after[new_start:new_end])
        short = max(end - start, new_end - new_start) <= 2
        if how == "replace" and short and start > 0 and _VALUE.search(was) and _VALUE.search(now):
            return Comparison("conflict", f"{before[start - 1]}: {was} → {now}")
        if how == "replace" and short and f"dis{min(was, now, key=len)}"[:-1] in (was, now):
            return Comparison("conflict", f"{was} → {now}")
    return Comparison("related")


def _read(text: str) -> tuple[list[str], bool]:
    words = terms.words(text)
    negated = sum(word.whole in _NEGATIONS for word in words) % 2 == 1
    return [w.whole for w in words if not w.stop and w.whole not in _NEGATIONS], negated
