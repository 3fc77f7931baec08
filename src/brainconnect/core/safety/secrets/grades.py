"""Grades how much a value looks like a secret, whatever its context."""

import re
from enum import IntEnum
from functools import lru_cache

from brainconnect.core.safety.secrets import harmless, vocabulary
from brainconnect.core.safety.secrets.randomness import is_random, split_words, word_share

# `$uperSecret` has the shape of a variable, but no variable's name begins so.
_DOLLAR_FOR_S = r"\$(?:uper|ecret|ecur|umm?er|pring|unshine|trong|ilver|hadow|taging|ystem|erver)"


class Grade(IntEnum):
    """How much a value alone says. The less its context says, the higher the grade it needs."""

    HARMLESS = 0  # $DB_PASSWORD, <your key>, changeme, /run/secrets/db, AES-256
    WORDS = 1  # swordfish
    WEAK = 2  # hunter2, 482913, plum-otter-violin-moss
    STRONG = 3  # Tr0ub4dor&3
    RANDOM = 4  # 16 or more generated characters


@lru_cache(maxsize=1_024)
def grade(value: str) -> Grade:
    """Grade a value by its shape and its words."""
    if len(value) < 4 or harmless.is_reference(value):
        return Grade.HARMLESS
    if re.match(_DOLLAR_FOR_S, value):
        return Grade.STRONG
    if " " in value:
        return _grade_phrase(value)
    if harmless.is_sample(value) or harmless.is_call(value):
        return Grade.HARMLESS
    if is_random(value):
        return Grade.HARMLESS if harmless.is_file_or_variable(value) else Grade.RANDOM
    if harmless.is_quantity(value) or harmless.is_code_or_path(value):
        return Grade.HARMLESS
    return _grade_chosen(value)


def _grade_phrase(value: str) -> Grade:
    """Grade quoted words: a passphrase, or a message about one."""
    words = value.lower().split()
    # An app password: four groups of four random letters.
    if re.fullmatch(r"(?:[a-z]{4} ){3}[a-z]{4}", value) and word_share(value) < 0.6:
        return Grade.STRONG
    if any(re.search(r"[!@#%^&*]", word) and grade(word) == Grade.RANDOM for word in value.split()):
        return Grade.RANDOM
    prose_count = sum(word.strip(".,:!?") in vocabulary.PROSE_WORDS for word in words)
    is_about_secrets = not vocabulary.MESSAGE_WORDS.isdisjoint(words)
    is_long_and_plain = len(words) >= 5 and value.islower() and 2 * prose_count < len(words) + 2
    is_message = prose_count > 0 and (is_about_secrets or not is_long_and_plain)
    if is_message or len(words) > 24 or not re.fullmatch(r"\w[\w !@#$%&*'-]*", value):
        return Grade.HARMLESS
    return Grade.WEAK if len(words) >= 4 else Grade.WORDS


def _grade_chosen(value: str) -> Grade:
    """Grade what a person may have chosen, or a short generated password."""
    rest = harmless.remove_technical_terms(value)
    has_symbol = re.search(r"[!@#$%^&*+=?~|<>]", rest) is not None
    has_digit = re.search(r"\d", rest) is not None
    words = split_words(value)
    if not any(map(str.isalnum, words)) or (rest != value and not has_symbol and not has_digit):
        return Grade.HARMLESS
    if not has_symbol and harmless.is_resource_name(value):
        return Grade.HARMLESS
    has_both_cases = not (value.islower() or value.isupper() or value.isdigit())
    if has_digit or has_symbol:
        has_inner_digit = re.search(r"[^\W\d_]\d+[^\W\d_]", rest) is not None
        is_varied = [has_symbol, has_digit, has_both_cases, has_inner_digit].count(True) >= 3
        is_jumble = has_inner_digit and len(words) >= 4 and value.isalnum()
        is_strong = is_varied or is_jumble or (has_symbol and has_digit and len(words) > 1)
        if len(value) >= 8 and is_strong and not value.isdigit():
            return Grade.STRONG
        return Grade.WEAK
    if len(value) >= 8 and len(words) >= 4 and value.isalpha() and word_share(value) < 0.4:
        return Grade.STRONG
    if len(value) >= 10 and value.isalpha() and value.isascii() and word_share(value) == 0:
        return Grade.WEAK
    return _grade_words(words)


def _grade_words(words: list[str]) -> Grade:
    """Grade a value that has only words: prose, a passphrase, or a word or two."""
    if all(word in vocabulary.PROSE_WORDS or word.endswith(("ed", "ly")) for word in words):
        return Grade.HARMLESS
    is_passphrase = len(words) >= 3 or (len(words) == 1 and len(words[0]) >= 20)
    if is_passphrase and vocabulary.PROSE_WORDS.isdisjoint(words):
        return Grade.WEAK
    return Grade.WORDS
