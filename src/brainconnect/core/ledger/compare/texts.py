"""Compares texts that have headings or several sentences, a sentence at a time."""

import re
from functools import lru_cache
from itertools import product

from brainconnect.core.ledger.compare import LOOK_ALIKE, RELATED, Comparison, lexicon
from brainconnect.core.ledger.compare.alignment import judge
from brainconnect.core.ledger.compare.distinctions import find_small_difference
from brainconnect.core.ledger.compare.statement import parse_statement

# "Heading: and a sentence", as import writes it. "Port: 80" is a statement of its own.
_HEADING = re.compile(r"([^\n:]{1,200}): (?=\S+\s+\S+\s+\S)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=。)|\n+")
_LONGEST_TEXT = 3_000
_LONGEST_SENTENCE = 400
# A sentence taken out of a passage must say enough to be about one thing.
_SELF_CONTAINED_WORDS = 2
_MOST_UNMATCHED = 4


def compare_passages(old: str, new: str) -> Comparison:
    if old == new:
        return Comparison("duplicate", "the same text")
    if max(len(old), len(new)) > _LONGEST_TEXT:
        return RELATED
    comparison = _compare_sentences(old, new)
    if comparison.verdict == "duplicate":
        return find_small_difference(old, new) or comparison
    return comparison


def _compare_sentences(old: str, new: str) -> Comparison:
    (old_heading, before), (new_heading, after) = _split(old), _split(new)
    same_heading = old_heading == new_heading
    if not same_heading and (
        (old_heading and new_heading) or (old_heading | new_heading) & lexicon.QUALIFIERS
    ):
        return RELATED
    if len(before) == len(after) == 1:
        return _judged(before[0], after[0])
    gone, come = [s for s in before if s not in after], [s for s in after if s not in before]
    if not gone and not come:
        if before != after:
            return Comparison("related", f"{LOOK_ALIKE} the order")
        return Comparison("duplicate", "the same sentences")
    # Two passages that share nothing else set up different scenes, in which like words differ.
    if min(len(before), len(after)) > 1 and (
        len(gone) == len(before) or (before[0] in gone and before[0].endswith(":"))
    ):
        return RELATED
    for one, other in product(gone, come):
        comparison = _judged(one, other)
        if comparison.verdict == "conflict" and _stands_alone(one) and _stands_alone(other):
            return comparison
    return RELATED


def _split(text: str) -> tuple[frozenset[str], list[str]]:
    heading = _HEADING.match(text)
    sentences = _SENTENCE_END.split(text[heading.end() :] if heading else text)
    return (
        frozenset(map(lexicon.word_key, re.findall(r"\w+", heading[1]) if heading else ())),
        [sentence.strip() for sentence in sentences if sentence.strip()] or [text],
    )


def _judged(old: str, new: str) -> Comparison:
    if max(len(old), len(new)) > _LONGEST_SENTENCE:
        return RELATED
    # No verdict allows much that is unmatched on both sides, and most pairs have a lot of it.
    one, other = _rough_words(old), _rough_words(new)
    if min(len(one - other), len(other - one)) > _MOST_UNMATCHED:
        return RELATED
    return judge(parse_statement(old), parse_statement(new))


@lru_cache(maxsize=8_192)
def _rough_words(sentence: str) -> frozenset[str]:
    words = re.findall(r"\w[\w./-]*\w|\w", sentence.casefold())
    return frozenset(lexicon.word_key(word) for word in words if word not in lexicon.GLUE)


def _stands_alone(sentence: str) -> bool:
    if re.match(r"(?i)(?:it|they|this|these|that|he|she)\b", sentence):
        return False
    statement = parse_statement(sentence)
    return statement.has_verb and len(statement.content) >= _SELF_CONTAINED_WORDS
