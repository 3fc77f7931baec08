"""Chooses, among the conversations that met an error, the one most likely to have its fix."""

import re
from collections.abc import Iterable

from brainconnect.features.history.error_lines import list_telling_words
from brainconnect.features.history.records import EarlierError

_CLAUSE_END = re.compile(r"(?<=[.!?;,])\s+|\s+but\s+")
_SAYS_FIXED = re.compile(
    r"(?i)\b(?:fix(?:ed|es)|the fix|(?:re)?solve[ds]|(?:re)?installed|went away|is gone|worked"
    r"|(?:works|pass(?:es)?|runs|succeeds) (?:now|again)|now (?:works|pass(?:es)?|runs|succeeds)"
    r"|(?:cause|problem|culprit) was|caused by)\b"
)
_DENIES_OR_GUESSES = re.compile(
    r"(?i)\b(?:not|never|nothing|none|neither|cannot|unable|if|whether|once|maybe|probably|perhaps"
    r"|might|may|could|should|would|be)\b|n['\u2019]t\b|\?"
)


def pick_outcome(newest_first: Iterable[EarlierError]) -> EarlierError | None:
    """Return the latest outcome that edited files or reports a fix.

    Failing that, it is the one whose reply says most about the error, and the latest of those.
    """
    others = []
    for outcome in newest_first:
        if outcome.files or _reports_fix(outcome.reply):
            return outcome
        others.append(outcome)
    # A conversation's ending may be about something else, so a fix there counts for less.
    return max(
        others,
        key=lambda outcome: (_reports_fix(outcome.ended), _count_error_words(outcome)),
        default=None,
    )


def _reports_fix(reply: str) -> bool:
    return any(
        _SAYS_FIXED.search(clause) and not _DENIES_OR_GUESSES.search(clause)
        for clause in _CLAUSE_END.split(reply)
    )


def _count_error_words(outcome: EarlierError) -> int:
    said = set(re.findall(r"\w+", f"{outcome.reply} {outcome.ended}".lower()))
    return len(said.intersection(list_telling_words(outcome.error)))
