"""Whether two similar texts may be taken as one. Whatever is unsure stays apart."""

from functools import lru_cache
from itertools import product

from brainconnect.ledger.compare import compare, lexicon
from brainconnect.ledger.compare.leftovers import qualifies, sides, weighty
from brainconnect.ledger.compare.statement import Token, read

_LONGEST_TEXT = 1_000


def same_statement(one: str, other: str) -> bool:
    return compare(one, other).verdict == "duplicate"


@lru_cache(maxsize=4_096)
def same_story(one: str, other: str) -> bool:
    """Looser, for episodes: one may say more, but neither may say something else."""
    verdict = compare(one, other).verdict
    if verdict != "related" or max(len(one), len(other)) > _LONGEST_TEXT:
        return verdict == "duplicate"
    first, second = sides(read(one), read(other))
    own, theirs = weighty(first.extra), weighty(second.extra)
    return not (
        _denials(first.statement.tokens) != _denials(second.statement.tokens)
        or first.statement.negated != second.statement.negated
        or any(map(_is_particular, (*own, *theirs)))
        # "The disk was full" and "the queue was full": each has its own word in the same role.
        or any(a.zone == b.zone or _are_opposed(a, b) for a, b in product(own, theirs))
    )


def _denials(tokens: list[Token]) -> int:
    return sum(token.key in lexicon.NEGATIONS for token in tokens)


def _is_particular(token: Token) -> bool:
    # Any word has a capital at the start of a sentence.
    is_name = token.shape == "name" and token.position > 0
    return is_name or token.shape in ("literal", "quantity") or qualifies(token)


def _are_opposed(one: Token, other: Token) -> bool:
    return frozenset((one.key, other.key)) in lexicon.OPPOSITES
