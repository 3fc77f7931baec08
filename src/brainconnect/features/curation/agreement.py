"""Decides whether two similar texts may be taken as one. When unsure, it keeps them apart.

`compare` lets most small words differ, which will do where a reviewer sees both texts. Here a wrong
answer loses a fact, so they all count.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain

from brainconnect.core.ledger.compare import compare, lexicon, says_the_same
from brainconnect.core.ledger.compare.distinctions import find_small_difference
from brainconnect.core.ledger.compare.tokens import Token, tokenize
from brainconnect.core.model.graph_statements import are_independent

# Longer episodes are taken as one only if they have the same words.
_MAX_LOOSE_CHARACTERS = 1_000
_WORD_OR_SIGN = re.compile(r"""\w+|[^\w\s.,;:!'’"()`。-]""")
_IGNORED_WORDS = frozenset("a an the is are what that which do does".split())
# These add a remark to a statement, and never stand in for another word.
_COMMENT_WORDS = frozenset("again as because since".split())


def collect_words(text: str) -> frozenset[str]:
    """Return a text's words, ignoring order, inflection and plain synonyms.

    Only texts for which this is equal can be duplicates.
    """
    return frozenset(_iterate_words(text))


def is_same_statement(first: str, second: str) -> bool:
    """Return whether two facts are duplicates, so that one of them can go."""
    return not are_independent(first, second) and says_the_same(first, second)


@lru_cache(maxsize=4_096)
def is_same_story(first: str, second: str) -> bool:
    """Return whether two episodes agree. One may say more, but neither may say something else."""
    first_words = collect_words(first)
    second_words = collect_words(second)
    if first_words == second_words:
        is_duplicate = compare(first, second).verdict == "duplicate"
        return is_duplicate and not are_independent(first, second)
    if max(len(first), len(second)) > _MAX_LOOSE_CHARACTERS:
        return False
    if _has_swapped_word(_normalize_words(first), _normalize_words(second)):
        return False
    if find_small_difference(first, second) or compare(first, second).is_rival:
        return False
    if lexicon.NEGATIONS & (first_words ^ second_words):
        return False
    extra = _list_extra_tokens(first, second) + _list_extra_tokens(second, first)
    return not any(map(_is_specific, extra))


@lru_cache(maxsize=4_096)
def _normalize_words(text: str) -> tuple[str, ...]:
    return tuple(_iterate_words(text))


def _iterate_words(text: str) -> Iterator[str]:
    return chain.from_iterable(map(_normalize_piece, text.split()))


@lru_cache(maxsize=50_000)
def _normalize_piece(piece: str) -> tuple[str, ...]:
    """Return the words and signs in a piece of text that has no spaces. Most pieces recur."""
    words = (word for word in _WORD_OR_SIGN.findall(piece.casefold()) if word not in _IGNORED_WORDS)
    return tuple(word if word in lexicon.GLUE else lexicon.word_key(word) for word in words)


def _has_swapped_word(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Return whether each has its own word in the same place, as "disk full" and "queue full"."""
    only_first = set(first) - set(second) - _COMMENT_WORDS
    only_second = set(second) - set(first) - _COMMENT_WORDS
    if not (only_first and only_second):
        return False
    # With the shared words in another order, there is no telling what stands in for what.
    if [word for word in first if word in second] != [word for word in second if word in first]:
        return True
    spans = SequenceMatcher(None, first, second).get_opcodes()
    return any(
        only_first.intersection(first[first_start:first_end])
        and only_second.intersection(second[second_start:second_end])
        for _, first_start, first_end, second_start, second_end in spans
    )


def _list_extra_tokens(text: str, other: str) -> list[Token]:
    """Return the tokens of a text that the other lacks."""
    others = tokenize(other)
    return [token for token in tokenize(text) if not any(map(token.matches, others))]


def _is_specific(token: Token) -> bool:
    """Return whether a token is a denial, a name, an identifier, a quantity or a qualifier."""
    is_plain = token.shape in ("word", "glue")
    return not is_plain or token.key == "not" or token.key in lexicon.QUALIFIERS
