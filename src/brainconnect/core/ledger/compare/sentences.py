"""Compares two sentences by the one stretch in which they differ."""

from itertools import takewhile

from brainconnect.core.ledger.compare import certainty
from brainconnect.core.ledger.compare.certainty import Difference
from brainconnect.core.ledger.compare.comparison import LOOK_ALIKE, RELATED, Comparison
from brainconnect.core.ledger.compare.tokens import Token, Tokens, keep_content, spell, tokenize

_LONGEST_SENTENCE = 400
# Two sentences look alike if each has at most this many words of its own, and they share as many.
_FEW_WORDS = 2
_SAME = Comparison("duplicate", "the same, in other words")


def compare_sentences(old: str, new: str) -> Comparison:
    """Return the verdict on two sentences. One that is very long is `related`."""
    if max(len(old), len(new)) > _LONGEST_SENTENCE:
        return RELATED
    was, now = tokenize(old), tokenize(new)
    difference = _find_difference(was, now)
    if not (difference.old or difference.new):
        return _SAME if was else RELATED
    # A question, or the lead-in of a list, states nothing.
    is_statement = not any(each.rstrip("*_").endswith(("?", ":")) for each in (old, new))
    if is_statement and (reason := certainty.explain_conflict(difference, old)):
        return Comparison("conflict", reason)
    return _compare_order(was, now) or _describe_look_alike(difference)


def _find_difference(old: Tokens, new: Tokens) -> Difference:
    """Cut off the tokens that both start with, and those that both end with."""
    start = _count_matching(old, new)
    end = _count_matching(old[start:][::-1], new[start:][::-1])
    old_end, new_end = len(old) - end, len(new) - end
    return Difference(old[:start], old[start:old_end], new[start:new_end], old[old_end:])


def _count_matching(old: Tokens, new: Tokens) -> int:
    """Count the tokens that both start with."""
    return sum(takewhile(bool, map(Token.matches, old, new)))


def _compare_order(was: Tokens, now: Tokens) -> Comparison | None:
    """Compare sentences that have the same words in another order. Return None for others."""
    one_is_passive = _is_passive(was) != _is_passive(now)
    left_out = ("is", "what", "by") if one_is_passive else ("is", "what")
    was, now = (tuple(token for token in each if token.key not in left_out) for each in (was, now))
    if len(was) != len(now):
        return None
    moved = _find_difference(was, now)
    old, new = ([_identify(token) for token in side] for side in (moved.old, moved.new))
    if sorted(old) != sorted(new):
        return None
    # "For tests use tabs" is "use tabs for tests", and "A and B" is "B and A".
    is_moved = not old or any(old[cut:] + old[:cut] == new for cut in range(len(old)))
    is_list = len(old) == 3 and old[1] == new[1] == "and"
    keeps_roles = is_moved or is_list
    # Only the passive swaps two things and says the same.
    if keeps_roles != one_is_passive:
        return _SAME
    return Comparison("related", f"{LOOK_ALIKE} the order")


def _is_passive(tokens: Tokens) -> bool:
    keys = {token.key for token in tokens}
    return {"is", "by"} <= keys


def _identify(token: Token) -> str:
    return str(token.quantity[:2]) if token.quantity else token.key


def _describe_look_alike(difference: Difference) -> Comparison:
    """Return `related`, with the difference as its reason if that is only a word or two."""
    before, old, new, after = difference
    if max(len(keep_content(old)), len(keep_content(new))) > _FEW_WORDS:
        return RELATED
    is_one_change = not any(was.matches(now) for was in keep_content(old) for now in new)
    shares_enough = len(keep_content(before + after)) >= min(_FEW_WORDS, max(len(old), len(new)))
    if not (is_one_change and shares_enough):
        return RELATED
    if old and new:
        return Comparison("related", f"{LOOK_ALIKE} {spell(old)} → {spell(new)}")
    # Any other added word only says more.
    if all(token.shape == "glue" for token in old + new):
        return Comparison("related", f"{LOOK_ALIKE} “{spell(old + new)}”")
    return RELATED
