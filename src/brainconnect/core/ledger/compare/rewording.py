"""Whether an agent's sentence only rewords what a person has just asked it to remember.

That is likely from the start, so this accepts far more than `sameness` does.
"""

import re

from brainconnect.core.ledger.compare import compare, lexicon

# The words with which a person asks, and with which an agent reports that they did.
_FRAMING = frozenset(
    map(
        lexicon.word_key,
        """user want wish ask prefer like forget memory mind keep future forward going later
        reference agent assistant claude codex repo repository project codebase here ever rule
        make sure use rather avoid pls ok""".split(),
    )
)
_CLAUSE_END = re.compile(r"[,;:(]|\.\s| [-–—] | but ")
_WORD = re.compile(r"\w+(?:[.'’]\w+)*")
_DENIAL = re.compile(r"not|no|never|cannot|avoid|instead|rather|over|without|\w+n['’]t|dont")
# It denies the words before it too, as in "emails must never be logged".
_DENIED_CLAUSE = re.compile(r"\b(?:must|should|is|are) (?:never|not) ")
_RULE = re.compile(r"(?i)\b(?:always|never|must|should|prefers?|wants?|user|do not|don't)\b|^use\b")
_LEAST_SHARE = 0.6
# An agent often adds to a rule what follows from it, such as "open a pull request instead".
_LEAST_SHARE_OF_A_RULE = 0.25


def rate_rewording(wish: str, text: str) -> float:
    """Return the share of words that a wish and a text both have, or 0 if their sense differs."""
    wished, said = _read_words(wish), _read_words(text)
    shared = wished.keys() & said.keys()
    if not shared or any(wished[word] != said[word] for word in shared):
        return 0.0
    missing, added = wished.keys() - shared, said.keys() - shared
    has_other_number = any(char.isdigit() for word in added for char in word)
    # "Never push to main" and "never push to staging" each have a word in place of the other's.
    swaps_a_word = len(missing) == len(added) == 1
    if has_other_number or swaps_a_word or compare(wish, text).verdict == "conflict":
        return 0.0
    # Only a text that has all of the wish may add much to it.
    least_share = _LEAST_SHARE_OF_A_RULE if _RULE.search(text) and not missing else _LEAST_SHARE
    if len(shared) < _LEAST_SHARE * len(wished) or len(shared) < least_share * len(said):
        return 0.0
    return len(shared) / len(wished | said)


def _read_words(text: str) -> dict[str, bool]:
    """Return the words that carry a text's content, each with whether it is first said denied."""
    words: dict[str, bool] = {}
    for clause in _CLAUSE_END.split(text.lower()):
        is_denied = bool(_DENIED_CLAUSE.search(clause))
        for word in _WORD.findall(clause):
            key = lexicon.word_key(re.sub(r"['’](?:s|d|m|re|ll|ve)$", "", word))
            if _DENIAL.fullmatch(word):
                is_denied = True
            elif word not in lexicon.GLUE and key not in lexicon.GLUE and key not in _FRAMING:
                words.setdefault(key, is_denied)
    return words
