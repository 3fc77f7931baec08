"""Turns text into index terms, the same way for entries and queries and on any database."""

import re
from functools import cache, lru_cache

import Stemmer

from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.store.index import SearchWord

# Scripts written without spaces between words: Thai, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0e7f\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
# Vowel signs are marks to Python, and would cut these scripts' words apart.
_INDIC_SIGNS = "\u0900-\u0963\u0966-\u0dff"
_SEPARATOR = re.compile(r"[-./\\_:]+")
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
# The ending of "it's" or "we've".
_CLITIC = re.compile(r"(?i)(?<=\w)['’](?:s|re|ve|ll|d|m)\b")
# "can't", "won't", "doesn't" and the like.
_NEGATION = re.compile(r"(?i)\b(?:(ca)nn?|(wo)n|(\w{2,6})n)['’]t\b")
_LATIN_OR_GREEK_ACCENT = re.compile("(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+")
# Marks that writers may leave out, and that would cut a word apart.
_OPTIONAL_MARKS = re.compile(
    "[\u00ad\u2060"  # The soft hyphen and the word joiner.
    "\u0300-\u036f"  # Accents that make no letter of their own, such as Russian stress.
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points.
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"  # Arabic vowels, and stretching.
    "\u0730-\u074a]+"  # Syriac vowels.
)
# Letters and digits that are commonly typed as plainer ones.
_PLAINER_CHARACTERS: dict[int, int | str] = {
    **str.maketrans("đłøıё", "dloiе"),
    **str.maketrans({"æ": "ae", "œ": "oe"}),
    # Alef with a hamza, a madda or a wasla; alef maksura and Persian yeh; Persian kaf.
    **str.maketrans("\u0622\u0623\u0625\u0671", "\u0627" * 4),
    **str.maketrans("\u0649\u06cc\u06a9", "\u064a\u064a\u0643"),
    # Arabic, Persian and Devanagari digits.
    **{zero + digit: str(digit) for zero in (0x660, 0x6F0, 0x966) for digit in range(10)},
}
_LONGEST_TERM = 80

# 10,000 and 10'000, or 1,00,000 as in India, with any decimals and unit.
_GROUPED = r"(?<![\w.,])\d{1,3}(?:[,'’]\d{2,3}){0,6}[,'’]\d{3}(?!\d)(?:\.\d+)?[A-Za-z]*"
_NUMBER = re.compile(_GROUPED)
# 10.000 and 10 000 may be something else, so only entries are also read in this way.
_POSSIBLE_NUMBER = re.compile(rf"{_GROUPED}|(?<![\w.,])\d{{1,3}}(?:[. ]\d{{3}}){{1,6}}(?!\d)")
# `git describe` puts a g before a hash.
_HASH = re.compile(r"(?<![0-9a-z])(?:0x|g)?([0-9a-f]{7,})(?![0-9a-z])", re.IGNORECASE | re.ASCII)
# Without these limits, a list of checksums would have more terms than PostgreSQL can index.
_HASH_PREFIX_LENGTHS = (6, 7, 8, 9, 10, 11, 12, 16, 20, 24, 28, 32)
_MOST_HASHES = 1_000

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could did do does doing for from
    had has have having he her hers him his how i if in into is it its me my no nor not of on or
    our ours she should so some than that the their theirs them then there these they this those
    to us was we were what when where which who whom whose why will with would you your yours
    """.split()
)


def split_words(text: str) -> list[SearchWord]:
    """Split text into words. An identifier is one word that also has parts."""
    text = _OPTIONAL_MARKS.sub("", normalize_unicode("NFKC", text))
    if "'" in text or "’" in text:
        text = _NEGATION.sub(_expand_negation, _CLITIC.sub("", text))
    words: list[SearchWord] = []
    for run, joined, suffix in _word_pattern(is_ascii=text.isascii()).findall(text):
        if run:
            # No dictionary says where these words end, so every pair of characters stands for one.
            pairs = [run[start : start + 2] for start in range(len(run) - 1)] or [run]
            words += [SearchWord(pair) for pair in pairs]
        else:
            words.append(_make_word(joined, suffix))
    return words


def index_terms(text: str) -> list[str]:
    """Return every term that a text is found by."""
    text = normalize_unicode("NFKC", text)
    terms = [term for word in split_words(text) for term in word.terms] + other_spellings(text)
    if text.isascii():
        return terms
    # Lone characters too, so that a one-character query finds the words that hold it.
    return terms + re.findall(f"[{_UNSPACED}]", text)


def query_words(query: str) -> list[SearchWord]:
    """Return a query's distinct words, without stop words unless it has no others."""
    hashes = {word.whole: word for word in map(_hash_word, _find_hashes(query))}
    plain_words = [hashes.get(word.whole, word) for word in split_words(_NUMBER.sub(" ", query))]
    words = list(dict.fromkeys([*plain_words, *map(_number_word, _NUMBER.findall(query))]))
    return [word for word in words if not word.stop] or words


def list_content_words(text: str) -> set[str]:
    """Return the stems of a text's words, without stop words."""
    return {word.whole for word in split_words(text) if not word.stop}


def other_spellings(text: str) -> list[str]:
    """Return the terms for a text's numbers without separators, and for its hashes' prefixes."""
    numbers = [_strip_separators(number) for number in _POSSIBLE_NUMBER.findall(text)]
    whole_parts = [number.partition(".")[0] for number in numbers if "." in number]
    prefixes = [
        stem(digest[:length])
        for digest in _find_hashes(text)[:_MOST_HASHES]
        for length in _HASH_PREFIX_LENGTHS
        if length < len(digest)
    ]
    return numbers + whole_parts + prefixes


def stem(piece: str) -> str:
    """Return a word's stem, in lower case and without accents."""
    folded = piece[:_LONGEST_TERM].casefold()
    if not folded.isascii():
        bare = _LATIN_OR_GREEK_ACCENT.sub(
            "", normalize_unicode("NFD", folded.translate(_PLAINER_CHARACTERS))
        )
        folded = normalize_unicode("NFC", bare)
    # A stemmer keeps state, so threads cannot share one; making one takes a microsecond.
    language = "russian" if "а" <= folded[-1] <= "я" else "english"
    stemmed: str = Stemmer.Stemmer(language, 0).stemWord(folded)
    return stemmed


@cache
def _word_pattern(*, is_ascii: bool) -> re.Pattern[str]:
    """Return the pattern of a run of an unspaced script, or of a word or an identifier."""
    # The wide ranges take ten milliseconds to compile, which most commands can do without.
    unspaced = "\u3005" if is_ascii else _UNSPACED
    letters = "[A-Za-z0-9]+" if is_ascii else rf"(?:[^\W_{unspaced}]|[{_INDIC_SIGNS}])+"
    return re.compile(
        rf"(?P<unspaced>[{unspaced}]+)"
        rf"|(?P<joined>{letters}(?:(?:[-./\\]|_+|::){letters})*)(?P<suffix>(?:\+\+|#)(?![\w+#]))?"
    )


def _strip_separators(number: str) -> str:
    separators = r"[,'’]" if _NUMBER.fullmatch(number) else r"[. ]"
    return stem(re.sub(separators, "", number))


def _number_word(number: str) -> SearchWord:
    """Return a word that matches 10000 whole, or 10,000 by its groups."""
    return SearchWord(_strip_separators(number), tuple(word.whole for word in split_words(number)))


def _find_hashes(text: str) -> list[str]:
    """Return the distinct hashes in a text, each with and without any `0x` or `g` before it."""
    hashes = []
    for match in _HASH.finditer(text):
        digits = match[1]
        # Digits alone are a number, and letters alone are a word.
        if not (digits.isdigit() or digits.isalpha()):
            hashes += [match[0], digits]
    return list(dict.fromkeys(hashes))


def _hash_word(digest: str) -> SearchWord:
    """Return a word that also matches a longer hash, by the longest prefix that is indexed."""
    length = max(length for length in _HASH_PREFIX_LENGTHS if length <= len(digest))
    return SearchWord(stem(digest), (stem(digest[:length]),) if length < len(digest) else ())


@lru_cache(maxsize=50_000)
def _make_word(joined: str, suffix: str) -> SearchWord:
    """Return the search word for a plain word or an identifier. `suffix` is `++` or `#`."""
    if version := _VERSION.fullmatch(joined):
        return SearchWord(version[1], tuple(version[1].split(".")))
    pieces = [piece for part in _SEPARATOR.split(joined) for piece in _CAMEL_CASE_BREAK.split(part)]
    pieces[-1] += suffix
    # `getUserById`, `get_user_by_id` and `get-user-by-id` share one whole.
    whole = stem("".join(pieces))
    if len(pieces) > 1:
        return SearchWord(whole, tuple(stem(piece) for piece in pieces))
    is_acronym = len(joined) > 1 and joined.isupper() and joined not in ("NOT", "AND", "OR")
    return SearchWord(whole, stop=pieces[0].lower() in STOP_WORDS and not is_acronym)


def _expand_negation(match: re.Match[str]) -> str:
    """Return "can not" for "can't", and so on."""
    cant, wont, verb = match.groups()
    if cant:
        return "can not"
    if wont:
        return "will not"
    return f"{verb} not"
