"""Decides whether two texts conflict, say the same, or are only related. It uses no model.

`texts` splits each text into sentences, and `statement` parses a sentence with the word lists in
`lexicon`. `leftovers` pairs off the words that two sentences share, and `alignment` and `values`
judge what is left. `distinctions` checks a duplicate for small differences.

The two functions here import all that on first use, because the word lists take a moment to load
and most commands compare nothing. No module of this package imports them.
"""

from brainconnect.core.ledger.compare.comparison import Comparison


def compare(old: str, new: str) -> Comparison:
    """Return the verdict on two texts.

    - `conflict`: the same subject with another value, a denial, or swapped roles.
    - `duplicate`: nothing of weight differs.
    - `related`: another subject, condition, period, tense or modal verb. It is also the verdict
      whenever unsure, because a false conflict takes two facts out of recall.
    """
    from brainconnect.core.ledger.compare.texts import compare_texts  # Slow to load.

    return compare_texts(old, new)


def says_the_same(first: str, second: str) -> bool:
    """Return whether one text can be dropped for the other. A `duplicate` is only likely to."""
    from brainconnect.core.ledger.compare.sameness import is_certainly_same  # Slow to load.

    return is_certainly_same(first, second)
