"""Compares texts that have headings or several sentences, a sentence at a time."""

import re
from functools import lru_cache
from itertools import product

from brainconnect.core.ledger.compare import lexicon
from brainconnect.core.ledger.compare.alignment import compare_statements
from brainconnect.core.ledger.compare.comparison import LOOK_ALIKE, RELATED, Comparison
from brainconnect.core.ledger.compare.distinctions import find_small_difference
from brainconnect.core.ledger.compare.statement import parse_statement

# "Heading: and a sentence", as import writes it. "Port: 80" is a statement of its own.
_HEADING = re.compile(r"([^\n:]{1,200}): (?=\S+\s+\S+\s+\S)")
# "Redis: port: 6379" is read whole, but its heading tells it from another note's property too.
_HEADING_OF_PROPERTY = re.compile(r"([^\n:]{1,200}): \S+: ")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=。)|\n+")
_LONGEST_TEXT = 3_000
_LONGEST_SENTENCE = 400
# A sentence taken out of a passage must say enough to be about one thing.
_SELF_CONTAINED_WORDS = 2
_MOST_UNMATCHED = 4


def compare_texts(old: str, new: str) -> Comparison:
    """Return the verdict on two texts. A very long one is not compared, and so is `related`."""
    if old == new:
        return Comparison("duplicate", "the same text")
    if max(len(old), len(new)) > _LONGEST_TEXT:
        return RELATED
    comparison = _compare_by_sentence(old, new)
    if comparison.verdict == "duplicate":
        return find_small_difference(old, new) or comparison
    return comparison


def _compare_by_sentence(old: str, new: str) -> Comparison:
    """Compare the sentences that each text has and the other lacks, looking for a conflict."""
    old_heading, before = _split_heading_and_sentences(old)
    new_heading, after = _split_heading_and_sentences(new)
    if old_heading != new_heading and (old_heading | new_heading) & lexicon.QUALIFIERS:
        return RELATED
    old_subject, new_subject = (
        _find_heading_keys(_HEADING.match(text) or _HEADING_OF_PROPERTY.match(text))
        for text in (old, new)
    )
    if old_subject and new_subject and old_subject != new_subject:
        return RELATED
    if len(before) == len(after) == 1:
        return _compare_sentence(before[0], after[0])
    removed = [sentence for sentence in before if sentence not in after]
    added = [sentence for sentence in after if sentence not in before]
    if not removed and not added:
        if before != after:
            return Comparison("related", f"{LOOK_ALIKE} the order")
        return Comparison("duplicate", "the same sentences")
    # Two passages that share nothing else have different contexts, so their sentences may differ.
    if min(len(before), len(after)) > 1 and (
        len(removed) == len(before) or (before[0] in removed and before[0].endswith(":"))
    ):
        return RELATED
    for old_sentence, new_sentence in product(removed, added):
        comparison = _compare_sentence(old_sentence, new_sentence)
        if (
            comparison.verdict == "conflict"
            and _is_self_contained(old_sentence)
            and _is_self_contained(new_sentence)
        ):
            return comparison
    return RELATED


def _split_heading_and_sentences(text: str) -> tuple[frozenset[str], list[str]]:
    """Return the keys of the words in a text's heading, if it has one, and its sentences."""
    heading = _HEADING.match(text)
    body = text[heading.end() :] if heading else text
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(body) if sentence.strip()]
    return _find_heading_keys(heading), sentences or [text]


def _find_heading_keys(heading: re.Match[str] | None) -> frozenset[str]:
    return frozenset(map(lexicon.word_key, re.findall(r"\w+", heading[1] if heading else "")))


def _compare_sentence(old: str, new: str) -> Comparison:
    if max(len(old), len(new)) > _LONGEST_SENTENCE:
        return RELATED
    # A quick test before parsing: with this many unmatched words on each side, no rule applies.
    old_keys, new_keys = _find_content_keys(old), _find_content_keys(new)
    if min(len(old_keys - new_keys), len(new_keys - old_keys)) > _MOST_UNMATCHED:
        return RELATED
    return compare_statements(parse_statement(old), parse_statement(new))


@lru_cache(maxsize=8_192)
def _find_content_keys(sentence: str) -> frozenset[str]:
    words = re.findall(r"\w[\w./-]*\w|\w", sentence.casefold())
    return frozenset(lexicon.word_key(word) for word in words if word not in lexicon.GLUE)


def _is_self_contained(sentence: str) -> bool:
    """Return whether a sentence can be understood without the rest of its passage."""
    if re.match(r"(?i)(?:it|they|this|these|that|he|she)\b", sentence):
        return False
    statement = parse_statement(sentence)
    return statement.has_verb and len(statement.content) >= _SELF_CONTAINED_WORDS
