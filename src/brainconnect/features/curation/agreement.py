"""Whether two similar texts may be taken as one. Whatever is unsure stays apart.

`compare` lets most small words differ, which will do where a reviewer sees both texts. Here a wrong
answer loses a fact, so they all count.
"""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product

from brainconnect.core.ledger.compare import compare, lexicon, says_the_same
from brainconnect.core.ledger.compare.distinctions import find_small_difference
from brainconnect.core.ledger.compare.leftovers import drop_light_words, is_qualifier, split_sides
from brainconnect.core.ledger.compare.statement import SentenceToken, parse_statement
from brainconnect.core.model.graph_statements import are_independent

_LONGEST_TEXT = 1_000
_WORD_OR_SIGN = re.compile(r"""\w+|[^\w\s.,;:!'’"()`。-]""")
_IDLE = frozenset("a an the is are what that which do does".split())
_REMARKS = frozenset("again as because since".split())


def collect_words(text: str) -> frozenset[str]:
    """What possible duplicates share: their words, in any order, inflection or plain synonym."""
    return frozenset(_words(text))


def is_same_statement(one: str, other: str) -> bool:
    return not are_independent(one, other) and says_the_same(one, other)


@lru_cache(maxsize=4_096)
def is_same_story(one: str, other: str) -> bool:
    """Looser, for episodes: one may say more, but neither may say something else."""
    if max(len(one), len(other)) > _LONGEST_TEXT or collect_words(one) == collect_words(other):
        is_duplicate = compare(one, other).verdict == "duplicate"
        return (
            is_duplicate
            and collect_words(one) == collect_words(other)
            and not are_independent(one, other)
        )
    if _has_swap(_words(one), _words(other)) or find_small_difference(one, other):
        return False
    if compare(one, other).is_rival:
        return False
    first, second = split_sides(parse_statement(one), parse_statement(other))
    own, theirs = drop_light_words(first.extra), drop_light_words(second.extra)
    return not (
        lexicon.NEGATIONS & (collect_words(one) ^ collect_words(other))
        or first.statement.negated != second.statement.negated
        or any(map(_is_particular, (*own, *theirs)))
        or any(a.zone == b.zone for a, b in product(own, theirs))
    )


@lru_cache(maxsize=4_096)
def _words(text: str) -> tuple[str, ...]:
    found = (word for word in _WORD_OR_SIGN.findall(text.casefold()) if word not in _IDLE)
    return tuple(word if word in lexicon.GLUE else lexicon.word_key(word) for word in found)


def _has_swap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether each has a word of its own in the same place: "the disk" and "the queue" was full."""
    own, theirs = set(one) - set(other) - _REMARKS, set(other) - set(one) - _REMARKS
    if not (own and theirs):
        return False
    # With the shared words in another order, there is no telling what stands in for what.
    if [word for word in one if word in other] != [word for word in other if word in one]:
        return True
    return any(
        own.intersection(one[start:end]) and theirs.intersection(other[other_start:other_end])
        for _, start, end, other_start, other_end in SequenceMatcher(None, one, other).get_opcodes()
    )


def _is_particular(token: SentenceToken) -> bool:
    # Any word has a capital at the start of a sentence.
    is_name = token.shape == "name" and token.position > 0
    return is_name or token.shape in ("literal", "quantity") or is_qualifier(token)
