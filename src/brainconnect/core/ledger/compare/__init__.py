"""Decides whether two texts conflict, say the same, or are only related. It uses no model.

`texts` splits each text into sentences, and `tokens` a sentence into words and `quantities`.
`sentences` finds the one place where two differ, and `certainty` says whether both can still be
true. `distinctions` checks a duplicate for small differences.

The two functions here import all that on first use, because its patterns take a moment to compile
and most commands compare nothing. No module of this package imports them.
"""

from brainconnect.core.ledger.compare.comparison import Comparison


def compare(old: str, new: str) -> Comparison:
    """Return the verdict on two texts.

    - `conflict`: certainly not both true. It is the same statement with another value, or denied.
    - `duplicate`: nothing of weight differs.
    - `related`: anything else, because a false conflict takes two facts out of recall.
    """
    from brainconnect.core.ledger.compare.texts import compare_texts  # Slow to load.

    return compare_texts(old, new)


def says_the_same(first: str, second: str) -> bool:
    """Return whether one text can be dropped for the other. A `duplicate` is only likely to."""
    from brainconnect.core.ledger.compare.sameness import is_certainly_same  # Slow to load.

    return is_certainly_same(first, second)
