"""Finds the remarks in what a person typed: sentences that say, in passing, how things are.

A question, an order, a complaint and a wish are none. The patterns are for English only.
"""

import re

from brainconnect.core.model.private_text import PRIVATE_MARK
from brainconnect.core.model.prose import split_sentences
from brainconnect.features.wishes import wording
from brainconnect.features.wishes.detection import find_wishes
from brainconnect.features.wishes.wording import IMPERATIVE, STATES, any_of

# A longer turn was probably pasted.
_LONGEST_TURN = 1_200
_FEWEST_WORDS = 4

_OPENING = re.compile(
    "(?:"
    + any_of("note(?:_that)? heads[-_]up for_the_record (?:it_)?turns_out(?:_that)?")
    + "[,:]? )+"
)
_STATES_SOMETHING = re.compile(
    rf"(?:we|our|my|i (?:prefer|like|dislike|hate|use))\b|(?:[^\s,]+ ){{1,7}}?(?:{STATES}"
    r"|(?:moved|changed|switched|went) (?:to|from)\b)"
)
_ASKS = re.compile(
    IMPERATIVE
    + r"(?! (?:is|are)\b)|"
    + any_of(
        """what why how when where who which is are was were do does did don't can could would will
        should shall have has if let lets let's fix try see look find show give go continue proceed
        ensure implement review move rename replace help get stop now then first next here there
        clean search focus produce says or like we_(?:need|were)
        i(?!_(?:prefer|like|dislike|hate|use)\\b) the_(?:following|error|problem|issue|goal|task)"""
    )
)
# It leans on its conversation, is about the task at hand, or is unsure.
_OF_THE_MOMENT = re.compile(
    r"^\W|[?{}\\…]|\.\.\.|:$|^(?:\S+ ){0,3}(?:it|its|that|they|them)\b|\b"
    + any_of(
        """this(?!_(?:repo|repository|project|codebase|team)\\b) these those here above below
        you your please pls let's lets should shouldn't needs?_to want ha(?:ve|s)_to will \\w+'ll
        (?:for|right|just)_now today tonight tomorrow yesterday still yet again already just
        maybe perhaps probably might could would seems? looks? think
        fix errors? bugs? broken fail\\w* wrong stuck missing incorrect\\w*
        (?:is|are)_(?:not_\\w+(?:ing|ed)|(?!using)\\w+ing) i_can\\S* a_little quite
        (?:not|isn't|doesn't|don't)_work\\w* (?:we're|we_are)_(?!using)\\w+ing"""
    )
)


def find_remarks(turn: str) -> list[str]:
    """Return the sentences of a person's turn that would tell something in another conversation."""
    if len(turn) > _LONGEST_TURN or turn.startswith(("/", "!")) or not wording.is_meant(turn):
        return []
    # A wish is an entry of its own, which may have been rejected or reworded since.
    wishes = [wish.sentence for wish in find_wishes(turn)]
    return [
        sentence
        for sentence in split_sentences(turn)
        if _is_remark(sentence) and not any(wish in sentence for wish in wishes)
    ]


def _is_remark(sentence: str) -> bool:
    if len(sentence) > wording.LONGEST_SENTENCE or PRIVATE_MARK in sentence:
        return False
    plain, _ = wording.strip_opening(wording.FILLER, wording.to_plain(sentence))
    plain, _ = wording.strip_opening(_OPENING, plain)
    return bool(
        len(plain.split()) >= _FEWEST_WORDS
        and _STATES_SOMETHING.match(plain)
        and not _ASKS.match(plain)
        and not _OF_THE_MOMENT.search(plain)
        and not wording.MENTIONS_MEMORY.search(plain)
    )
