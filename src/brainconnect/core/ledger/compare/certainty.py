"""Decides whether two sentences that differ in one place certainly cannot both be true.

A conflict takes two facts out of recall, so each rule names what is certain, and whatever it does
not name is no conflict. "Uses Redis" and "uses Kafka" may both hold; "is 30 s" and "is 60 s" not.
"""

import re
from itertools import takewhile
from typing import NamedTuple

from brainconnect.core.ledger.compare.lexicon import is_past_form, key_set
from brainconnect.core.ledger.compare.quantities import CALENDAR, Quantity
from brainconnect.core.ledger.compare.tokens import Token, Tokens, keep_content, spell

# With one of these, a sentence gives one case among several.
_OPEN_ENDED = key_set("may might could also too another some sometimes often example e.g or")
# These leave room for a second value, though not for a denial.
_ADDITIVE = key_set("not can support offer accept include")
_CONDITIONS = key_set("if when whenever unless while where that which who whether")
# After one of these, a bare number is a value. After other words it may be a name: "worker 2".
_SETS_A_NUMBER = key_set("is has be : = use need target pin hold keep set default limit")
_NUMBERED = key_set("port version")
_BOUNDS = key_set("of to at up most least than only more less fewer over under")
# These happen at one time. A shop that "is closed" on Saturdays may be closed on Sundays too.
_SCHEDULES = key_set("release ship deploy launch start end expire due run meet reset")
_SWITCHES = [
    key_set(pair)
    for pair in ("enabled disabled", "true false", "on off", "required optional", "allow forbid")
]
_COMPARISONS = [key_set(pair) for pair in ("over under", "above below")]
# A path, an address or a host's name.
_LOCATION = re.compile(r"\S*/\S*|[a-z0-9-]+(?:\.[a-z0-9-]+)+|[a-z-]+-\d+")
_LONGEST_LABEL = 4


class Difference(NamedTuple):
    """Two sentences, as what both start with, what each has next, and what both end with."""

    before: Tokens
    old: Tokens
    new: Tokens
    after: Tokens


def explain_conflict(difference: Difference, sentence: str) -> str | None:
    """Return why two sentences conflict, or None if that is not certain. `sentence` is either."""
    before, old, new, after = difference
    shared = _keys(before + after)
    if shared & _OPEN_ENDED or _tells_of_the_past(before + after):
        return None
    if [token.key for token in old + new] == ["not"]:
        return _explain_denial(before, after)
    if len(old) != 1 or len(new) != 1 or shared & _ADDITIVE:
        return None
    # "Default: 5" does not say of what.
    if _keys(keep_content(before)) <= {"default"}:
        return None
    if old[0].shape == new[0].shape == "operator":
        return f"the operator: {spell(old)} → {spell(new)}"
    if old[0].quantity and new[0].quantity:
        is_certain = _is_other_amount(before, old[0].quantity, new[0].quantity, after)
    else:
        is_certain = _is_opposite(difference) or _is_other_setting(difference, sentence)
    if not is_certain:
        return None
    return f"{_find_label(before)}: {spell(old)} → {spell(new)}".removeprefix(": ")


def _explain_denial(before: Tokens, after: Tokens) -> str | None:
    # "Retry if it is locked" and "retry if it is not locked" are about different cases.
    if _keys(before) & _CONDITIONS or not after or len(keep_content(before + after)) < 2:
        return None
    return f"one denies what the other says: {spell(after[:5])}"


def _is_other_amount(before: Tokens, old: Quantity, new: Quantity, after: Tokens) -> bool:
    """Return whether two quantities are rival values of one thing."""
    if old.dimension != new.dimension or old.covers(new) or new.covers(old):
        return False
    if spell(after) == "is required":
        return True
    # It belongs to the subject, as in "the 8 GB runner is slow" and "the freeze on Friday is off".
    if "is" in _keys(after) and not _keys(before) & _SETS_A_NUMBER:
        return False
    if old.dimension in CALENDAR:
        return "is" in _keys(before[-2:]) or bool(_keys(before[1:]) & _SCHEDULES)
    if old.dimension != "number":
        return True
    # "Retry when the status is 502" leaves room for 503, but a threshold has one value.
    is_bound = before[-1].shape == "operator" or before[-1].key in _BOUNDS
    if _keys(before) & _CONDITIONS and not is_bound:
        return False
    counts_something = bool(after) and after[0].shape == "word"
    # "Listens on port 80" gives a value, but "port 80 serves pages" names its subject.
    if before[-1].key in _NUMBERED:
        return len(before) > 1 and not counts_something
    ends_in_plural = len(after) == 1 and after[0].text.endswith("s")
    return _follows_a_setting(before) or (counts_something and (is_bound or ends_in_plural))


def _follows_a_setting(before: Tokens) -> bool:
    """Return whether the words end as "is", "needs at least" or "is pinned to Django" do."""
    if before[-1].shape in ("name", "identifier"):
        before = before[:-1]
    words = [token for token in before if token.key not in _BOUNDS and token.shape != "operator"]
    return bool(words) and words[-1].key in _SETS_A_NUMBER


def _is_opposite(difference: Difference) -> bool:
    """Return whether a switch or a comparison is the other way round."""
    before, old, new, after = difference
    if _keys(old + new) in _COMPARISONS:
        return bool(after and after[0].quantity)
    is_state = before[-1].key in ("is", "be", "=") and not keep_content(after[:1])
    return _keys(old + new) in _SWITCHES and is_state and not _keys(before) & _CONDITIONS


def _is_other_setting(difference: Difference, sentence: str) -> bool:
    """Return whether the wording itself says that the last word is a thing's only value."""
    before, [old], [new], after = difference
    if after or _keys(before) & _CONDITIONS or "glue" in (old.shape, new.shape):
        return False
    ending = spell(before[-3:]).lower()
    if ending.endswith(("is set to", "defaults to")):
        return True
    if ending.endswith(("is named", "is called")):
        return _is_name(old) and _is_name(new)
    if not (before[-1].text == "is" and sentence.startswith(("The ", "Our "))):
        return False
    if before[0].text == "default":
        return _is_name(old) and _is_name(new)
    return bool(_LOCATION.fullmatch(old.text) and _LOCATION.fullmatch(new.text))


def _is_name(token: Token) -> bool:
    return token.shape in ("name", "identifier")


def _tells_of_the_past(tokens: Tokens) -> bool:
    """Return whether a sentence may tell of an event, which can happen again in another way."""
    keys = _keys(tokens)
    if keys & {"was", "did", "had"}:
        return True
    return not keys & {"is", "be"} and any(is_past_form(token.text.lower()) for token in tokens)


def _find_label(before: Tokens) -> str:
    """Return the words for what has the value: "timeout" in "the API timeout is"."""
    opening = tuple(takewhile(lambda token: token.shape != "glue", before))
    if _keys(before[len(opening) :][:1]) & _SETS_A_NUMBER:
        return spell(opening[-1:])
    verbs = _SETS_A_NUMBER | _SCHEDULES
    subject = opening[:1] + tuple(takewhile(lambda token: token.key not in verbs, opening[1:]))
    return spell(subject[:_LONGEST_LABEL])


def _keys(tokens: Tokens) -> frozenset[str]:
    return frozenset(token.key for token in tokens)
