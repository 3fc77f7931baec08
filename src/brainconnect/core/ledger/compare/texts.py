"""Compares texts that have headings or several sentences, a sentence at a time."""

import re
from itertools import product
from typing import NamedTuple

from brainconnect.core.ledger.compare import lexicon
from brainconnect.core.ledger.compare.comparison import LOOK_ALIKE, RELATED, Comparison
from brainconnect.core.ledger.compare.distinctions import find_small_difference
from brainconnect.core.ledger.compare.sameness import is_certainly_same
from brainconnect.core.ledger.compare.sentences import compare_sentences
from brainconnect.core.ledger.compare.tokens import keep_content, tokenize

# "Heading: and a sentence", as import writes it. "Port: 80" is a statement of its own.
_HEADING = re.compile(r"([^\n:]{1,200}): (?=\S+\s+\S+\s+\S)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=。)|\n+")
_POINTS_BACK = re.compile(r"(?i)\b(?:its?|they|their|this|these|those|he|she|here|there|then)\b")
_LONGEST_TEXT = 3_000
# A sentence taken out of its passage must say enough to be about one thing, its value included.
_SELF_CONTAINED_WORDS = 3


class _Passage(NamedTuple):
    heading: frozenset[str]
    sentences: list[str]


def compare_texts(old: str, new: str) -> Comparison:
    """Return the verdict on two texts. A very long one is not compared, and so is `related`."""
    if old == new:
        return Comparison("duplicate", "the same text")
    if max(len(old), len(new)) > _LONGEST_TEXT:
        return RELATED
    comparison = _compare_passages(_split(old), _split(new))
    if comparison.verdict == "duplicate":
        return find_small_difference(old, new) or comparison
    if comparison.verdict == "related" and is_certainly_same(old, new):
        return Comparison("duplicate", "the same, in other words")
    return comparison


def _split(text: str) -> _Passage:
    heading = _HEADING.match(text)
    body = text[heading.end() :] if heading else text
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(body) if sentence.strip()]
    return _Passage(_collect_keys(heading[1] if heading else ""), sentences or [text])


def _compare_passages(old: _Passage, new: _Passage) -> Comparison:
    if old.heading != new.heading and (
        (old.heading and new.heading) or (old.heading | new.heading) & lexicon.QUALIFIERS
    ):
        return RELATED
    if len(old.sentences) == len(new.sentences) == 1:
        comparison = compare_sentences(old.sentences[0], new.sentences[0])
        if comparison.verdict != "conflict":
            return comparison
    elif old.sentences == new.sentences:
        return Comparison("duplicate", "the same sentences")
    elif sorted(old.sentences) == sorted(new.sentences):
        return Comparison("related", f"{LOOK_ALIKE} the order")
    for was, now in _pair_sentences(old.sentences, new.sentences):
        comparison = compare_sentences(was, now)
        if comparison.verdict == "conflict" and _are_about_one_thing(old, was, new, now):
            return comparison
    return RELATED


def _pair_sentences(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Return the pairs of sentences that may be one statement.

    What comes before a sentence can change its subject, so of two passages only the first
    sentences that differ are paired. A lone sentence is paired with each of the other's.
    """
    if min(len(old), len(new)) == 1:
        pairs = list(product(old, new))
    else:
        pairs = [(was, now) for was, now in zip(old, new, strict=False) if was != now][:1]
    return [(was, now) for was, now in pairs if was not in new and now not in old]


def _are_about_one_thing(old: _Passage, was: str, new: _Passage, now: str) -> bool:
    """Return whether nothing around two conflicting sentences could make both true."""
    old_rest = [sentence for sentence in old.sentences if sentence != was]
    new_rest = [sentence for sentence in new.sentences if sentence != now]
    # Under a lead-in such as "The ports are:", each line is one item of several.
    if any(sentence.endswith(":") for sentence in old_rest + new_rest):
        return False
    if old.heading == new.heading and old_rest == new_rest:
        return True
    # If each goes on in its own way, each may go on to name its own case.
    if set(old_rest) - set(new_rest) and set(new_rest) - set(old_rest):
        return False
    own_words = _collect_keys(" ".join(old_rest)) ^ _collect_keys(" ".join(new_rest))
    if (own_words - _collect_keys(was)) & lexicon.QUALIFIERS or _POINTS_BACK.search(was):
        return False
    return len(keep_content(tokenize(was))) >= _SELF_CONTAINED_WORDS


def _collect_keys(text: str) -> frozenset[str]:
    return frozenset(map(lexicon.word_key, re.findall(r"\w+", text)))
