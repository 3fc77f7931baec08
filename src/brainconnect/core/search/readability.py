"""Tells how much of a query an English embedding model cannot read.

To such a model, all texts in another language look alike. Their vectors are then noise with a high
cosine, which would outweigh the words that do match.
"""

import re
from typing import TYPE_CHECKING

from brainconnect.core.search import terms

if TYPE_CHECKING:
    from brainconnect.core.search.encoder import Encoder

# A word of prose, and so no part of a path, an option or an identifier.
_PLAIN_WORD = re.compile(r"(?<![\w./`-])[^\W\d_]+(?![\w/`-]|\.\w)")
_LAST_LATIN_LETTER = "\u024f"
_VIETNAMESE_LETTERS = ("\u1e00", "\u1eff")
# Frequent words of Spanish, Portuguese, French, Italian, German, Dutch, Russian and Arabic.
_FOREIGN_STOP_WORDS = frozenset(
    """al como con cual cuando de del donde el en es esta fue la las los para por que quien se un
    una y com da das dos em foi na onde os qual quando quem um uma au avec ce dans des du est et il
    le les ou pour quel quelle qui sont sur une che chi della di gli sono auf aus bei dem den der
    die ein eine ich im ist mit nicht sind und von wann warum welche welchem welcher welches wer
    werden wie wir wird wo wurde zu een het hoe niet op van voor waar wat wordt zijn
    в во где для и из к как какой когда кто на не по с у что это
    أين إلى التي الذي على عن في كم كيف ما ماذا متى من هل هو هي
    """.split()
)
_FOREIGN_STOP_TERMS = frozenset(map(terms.stem, _FOREIGN_STOP_WORDS))
# These English stop words are also frequent in one of those languages.
_ENGLISH_STOP_WORDS = terms.STOP_WORDS - set("a am an as do i in me no on so was will".split())
_SIGNS_NEEDED = 2
# An English model has the first as one token, and spells the second out letter by letter.
_VOCABULARY_PROBES = ("government", "правительство")
_SPELLED_OUT_TOKENS = 8


def measure_unreadable_share(query: str, encoder: "Encoder") -> float:
    """Return the share of a query that the model cannot read, from 0 to 1.

    A model that has other languages in its vocabulary is taken to read them all, as is an
    endpoint, whose vocabulary is unknown.
    """
    english_tokens, russian_tokens = encoder.token_counts(_VOCABULARY_PROBES)
    if english_tokens != 1 or russian_tokens < _SPELLED_OUT_TOKENS:
        return 0.0
    if _is_foreign_prose(query, encoder):
        return 1.0
    if query.isascii():
        return 0.0
    words = terms.split_words(query)
    return sum(_has_other_script(word.whole) for word in words) / max(len(words), 1)


def drop_foreign_stop_words(query_terms: list[str]) -> list[str]:
    """Return a foreign query's terms without its stop words, unless it has no others."""
    return [term for term in query_terms if term not in _FOREIGN_STOP_TERMS] or query_terms


def _is_foreign_prose(query: str, encoder: "Encoder") -> bool:
    """Return whether a query is in another language that is written in Latin letters."""
    # A capital within a sentence marks a name, such as "Los Angeles", which tells nothing.
    first, *others = _PLAIN_WORD.findall(query) or [""]
    words = [first.lower(), *(word for word in others if word.islower())]
    english = sum(word in _ENGLISH_STOP_WORDS for word in words)
    foreign = sum(word in _FOREIGN_STOP_WORDS or _has_accent(word) for word in words)
    if english:
        return foreign > english + 1
    unknown = sum(count > 1 for count in encoder.token_counts(words))
    # One sign alone may be a loan word, and a word that the model lacks may be jargon.
    return foreign + unknown / 2 >= _SIGNS_NEEDED


def _has_accent(word: str) -> bool:
    return not word.isascii() and not _has_other_script(word)


def _has_other_script(word: str) -> bool:
    first, last = _VIETNAMESE_LETTERS
    return any(letter > _LAST_LATIN_LETTER and not first <= letter <= last for letter in word)
