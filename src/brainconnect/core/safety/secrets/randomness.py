"""Tells generated strings from identifiers made of words."""

import re

# The pairs of letters that are common in English words, as each letter and what may follow it.
_FOLLOWERS = """a:abcdfgiklmnprstuvwxyz b:abeijlorstuy c:acehiklorstuy d:abdegilmorsuvy
    e:abcdefgiklmnopqrstuvwxy f:aefilorstuy g:aeghilmnorsu h:aeilmorstuy i:abcdefgklmnoprstvxz
    j:aeosu k:aeilnosu l:acdeiklmopstuvy m:abeilmopsuy n:acdefgiklmnoprstuvy
    o:abcdefgijklmnoprstuvwxy p:adehiloprstuy q:lu r:abcdefgiklmnoprstuvwy s:acefhiklmnopqstuwy
    t:acefhilmoprstuwy u:abcdefgilmnoprst v:aeio w:aehilnors x:ceipt y:aceilmnopst z:aeio"""
_COMMON_PAIRS = frozenset(row[0] + follower for row in _FOLLOWERS.split() for follower in row[2:])
_VOWELS = frozenset("aeiouy")
# A UUID, or the even groups of a licence key or a recovery key.
_GROUPS = (
    r"(?:[a-z\d]+[-_]){0,2}(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
    r"|(?:[A-Z\d]{2,4}-)?(?:(?=.*[A-Z])[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}|\d{6}(?:-\d{6}){5,})"
)
# A longer value is judged by its start.
_LONGEST_JUDGED = 200


def split_words(identifier: str) -> list[str]:
    """Split `dbPassword2` or `DB_PASSWORD_2` into lower-case words and numbers."""
    pieces = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+", identifier)
    return [piece.lower() for piece in pieces]


def is_pronounceable(word: str) -> bool:
    """Return whether lower-case letters could be a word. A long one may have a few odd pairs."""
    if len(word) < 3 or _VOWELS.isdisjoint(word):
        return False
    odd_pairs = sum(word[at : at + 2] not in _COMMON_PAIRS for at in range(len(word) - 1))
    return odd_pairs <= len(word) // 7


def word_share(value: str) -> float:
    """Return the share of a value's letters and digits that are in words: near 0 if generated."""
    pieces = split_words(value[:_LONGEST_JUDGED])
    # Three letters spell something by chance too often to count in full.
    in_words = sum(
        len(piece) if len(piece) > 3 else 2 for piece in pieces if is_pronounceable(piece)
    )
    return in_words / max(1, sum(map(len, pieces)))


def is_random(value: str, shortest: int = 16) -> bool:
    """Return whether a value, or a part of it between separators, looks generated.

    Entropy alone cannot say: at these lengths `getUserByEmailAddress` has as much as a key.
    """
    if len(value) < shortest or not value.isascii():
        return False
    sample = value[:_LONGEST_JUDGED]
    parts = re.split(r"[-_./:]", sample)
    if any(len(part) >= shortest and _is_jumble(part) for part in parts):
        return True
    if re.fullmatch(_GROUPS, sample):
        return word_share(sample) < 0.5
    # In base64 a few separators fall anywhere. In a name they separate words, such as `AES256`.
    mixed = [part for part in parts if not re.fullmatch(r"(?:[A-Z]?[a-z]*|[A-Z]+)\d*[a-z]?", part)]
    return 2 * sum(map(len, mixed)) > len(sample) and _is_jumble(sample)


def _is_jumble(value: str) -> bool:
    """Return whether a value is hexadecimal, or mixes letters and digits with few words."""
    if re.fullmatch(r"[\d\W_TZ]+", value) or len(set(value)) < 7:
        return False
    if re.fullmatch(r"(?i)[\da-f-]+", value):
        return True
    pieces = split_words(value)
    if len(pieces) == 1:
        return word_share(value) == 0
    changes = len(pieces) - len(re.findall(r"[-_.:]+", value))
    return word_share(value) < 0.5 and changes >= 3
