"""Finds the small differences that tokens pass over: signs, tense, modality, case and order.

Two texts with the same tokens are duplicates only if there is none.
"""

import re

from brainconnect.core.ledger.compare import lexicon
from brainconnect.core.ledger.compare.comparison import LOOK_ALIKE, Comparison
from brainconnect.core.ledger.compare.tokens import OPERATOR

# All but ordinary punctuation, and the signs that are read as part of a word or an amount.
_SIGN = re.compile(r"""[^\w\s.,;:!'’‘"“”()`。，、%$€£°=/–—-]|(?<!\w)[-–!](?=\w)|==+""")
_WORD = re.compile(r"[^\W\d_]+")
_UNIT = re.compile(r"\d ?([^\W\d_]{1,4})\b")
# A unit's prefix has a meaning in each case, as has its B: mW and MW, Mb and MB.
_CASED_UNIT = re.compile(r"[mp].?|[kmgt]i?b(?:ps)?", re.IGNORECASE)
_CODE = re.compile(r"`[^`]+`|\b\w+_\w+")
_FUTURE = re.compile(r"(?i)\b(?:will|won['’]t|going to)\b|['’]ll\b")
_PAST_AUXILIARY = re.compile(r"(?i)\b(?:was|were|did|had)(?:n['’]t)?\b")
_MODALITIES = tuple(
    re.compile(rf"(?i)\b(?:{words})(?:n['’]t)?\b")
    for words in (
        "must|shall|ha(?:s|ve) to|needs? to|requir(?:es?|ed)",
        "should|ought",
        "can|cannot|ca",
        "may",
        "might|could",
        "would",
    )
)
_BE = frozenset("is are am be been being get gets was were".split())
_SEQUENCE = re.compile(r"(?i)\b(?:then|first|order|priority|precedence|steps?)\b|[→>]")


def find_small_difference(old: str, new: str) -> Comparison | None:
    """Return the verdict on two like texts that differ in a small way, or None if they don't."""
    differences = {
        "a sign": _find_signs(old) != _find_signs(new),
        "the tense": _tense_differs(old, new),
        "how binding it is": any(
            bool(modal.search(old)) != bool(modal.search(new)) for modal in _MODALITIES
        ),
        "the case of a unit or a name": _case_differs(old, new),
        "the order": _order_differs(old, new),
    }
    for difference, is_found in differences.items():
        if is_found:
            return Comparison("related", f"{LOOK_ALIKE} {difference}")
    return None


def _find_signs(text: str) -> list[str]:
    return _SIGN.findall(OPERATOR.sub(" ", text))


def _tense_differs(old: str, new: str) -> bool:
    if bool(_FUTURE.search(old)) != bool(_FUTURE.search(new)):
        return True
    old_past, old_others = _sort_by_tense(old)
    new_past, new_others = _sort_by_tense(new)
    if (old_past - new_past) & new_others or (new_past - old_past) & old_others:
        return True
    # "Was written by Ann" and "Ann wrote" are both past.
    has_auxiliary = [bool(_PAST_AUXILIARY.search(text)) for text in (old, new)]
    return has_auxiliary[0] != has_auxiliary[1] and not (old_past and new_past)


def _sort_by_tense(text: str) -> tuple[set[str], set[str]]:
    """Return the stems of a text's past verbs, and those of its other words."""
    past: set[str] = set()
    others: set[str] = set()
    words = _WORD.findall(text.lower())
    for place, word in enumerate(words):
        before = set(words[max(0, place - 3) : place])
        is_present_passive = bool(before & _BE) and not before & {"was", "were"}
        is_past = lexicon.is_past_form(word) and not is_present_passive
        if is_past:
            past.add(lexicon.word_key(word))
        else:
            others.add(lexicon.word_key(word))
    return past, others


def _case_differs(old: str, new: str) -> bool:
    """Return whether a unit or an identifier is in both texts, but in different letter case."""
    old_words, new_words = (
        {*filter(_CASED_UNIT.fullmatch, _UNIT.findall(text)), *_CODE.findall(text)}
        for text in (old, new)
    )
    return bool(
        {word.lower() for word in old_words - new_words}
        & {word.lower() for word in new_words - old_words}
    )


def _order_differs(old: str, new: str) -> bool:
    """Return whether texts that give a sequence have their shared words in different orders."""
    if not (_SEQUENCE.search(old) and _SEQUENCE.search(new)):
        return False
    old_keys, new_keys = (
        [
            lexicon.word_key(word)
            for word in re.findall(r"\w+", text.lower())
            if word not in lexicon.GLUE
        ]
        for text in (old, new)
    )
    return [word for word in old_keys if word in new_keys] != [
        word for word in new_keys if word in old_keys
    ]
