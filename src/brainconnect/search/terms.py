"""Turns text into index terms, the same way for entries and queries and on any database."""

import re
import unicodedata
from functools import cache, lru_cache

import Stemmer

from brainconnect.domain.word import Word

# Scripts written without spaces between words: Thai, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0e7f\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
# Vowel signs are marks to Python, and would cut these scripts' words apart.
_INDIC_SIGNS = "\u0900-\u0963\u0966-\u0dff"
_SEPARATOR = re.compile(r"[-./\\_:]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
_CLITIC = re.compile(r"(?i)(?<=\w)['’](?:s|re|ve|ll|d|m)\b")
_NOT = re.compile(r"(?i)\b(?:(ca)nn?|(wo)n|(\w{2,6})n)['’]t\b")
_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_STROKED = str.maketrans("đłøıё", "dloiе")
_LONGEST_TERM = 80

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could did do does doing for from
    had has have having he her hers him his how i if in into is it its me my no nor not of on or
    our ours she should so some than that the their theirs them then there these they this those
    to us was we were what when where which who whom whose why will with would you your yours
    """.split()
)


@cache
def _chunks(*, is_ascii: bool) -> re.Pattern[str]:
    # The wide ranges take ten milliseconds to compile, which most commands can do without.
    unspaced = "\u3005" if is_ascii else _UNSPACED
    letters = "[A-Za-z0-9]+" if is_ascii else rf"(?:[^\W_{unspaced}]|[{_INDIC_SIGNS}])+"
    return re.compile(
        rf"(?P<unspaced>[{unspaced}]+)"
        rf"|(?P<joined>{letters}(?:(?:[-./\\]|_+|::){letters})*)(?P<suffix>(?:\+\+|#)(?![\w+#]))?"
    )


def words(text: str) -> list[Word]:
    """Split text into words. An identifier is one word that also has parts."""
    text = _CLITIC.sub("", unicodedata.normalize("NFKC", text))
    text = _NOT.sub(lambda m: f"{m[3] or ('can' if m[1] else 'will')} not", text)
    found: list[Word] = []
    for match in _chunks(is_ascii=text.isascii()).finditer(text):
        if run := match["unspaced"]:
            # No dictionary says where these words end, so every pair of characters stands for one.
            pairs = [run[i : i + 2] for i in range(len(run) - 1)] or [run]
            found += [Word(pair) for pair in pairs]
        else:
            found.append(_word(match["joined"], match["suffix"] or ""))
    return found


def index_terms(text: str) -> list[str]:
    terms = [term for word in words(text) for term in word.terms]
    if text.isascii():
        return terms
    # Lone characters too, so that a one-character query finds the words that hold it.
    return terms + re.findall(f"[{_UNSPACED}]", unicodedata.normalize("NFKC", text))


def query_words(query: str) -> list[Word]:
    """The distinct words that carry a query's meaning; all of them if none does."""
    every = list(dict.fromkeys(words(query)))
    return [word for word in every if not word.stop] or every


@lru_cache(maxsize=50_000)
def _word(joined: str, suffix: str) -> Word:
    if version := _VERSION.fullmatch(joined):
        return Word(version[1], tuple(version[1].split(".")))
    pieces = [piece for part in _SEPARATOR.split(joined) for piece in _HUMP.split(part)]
    pieces[-1] += suffix
    # `getUserById`, `get_user_by_id` and `get-user-by-id` share one whole.
    whole = stem("".join(pieces))
    if len(pieces) > 1:
        return Word(whole, tuple(stem(piece) for piece in pieces))
    is_acronym = len(joined) > 1 and joined.isupper() and joined not in ("NOT", "AND", "OR")
    return Word(whole, stop=pieces[0].lower() in STOP_WORDS and not is_acronym)


def stem(piece: str) -> str:
    folded = piece[:_LONGEST_TERM].casefold()
    if not folded.isascii():
        bare = _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", folded.translate(_STROKED)))
        folded = unicodedata.normalize("NFC", bare)
    # A stemmer keeps state, so threads cannot share one; making one takes a microsecond.
    language = "russian" if "а" <= folded[-1] <= "я" else "english"
    stem: str = Stemmer.Stemmer(language, 0).stemWord(folded)
    return stem
