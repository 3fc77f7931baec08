"""Decides whether a fact that a search found is near enough to a proposal to be shown with it."""

from collections.abc import Iterable

from brainconnect.core.model.entry import Citation
from brainconnect.core.search.terms import list_content_words, split_words

COMPARED_CHARACTERS = 2_000
# On the judge's training pairs, 97% of outdated notes are this close to their successor.
_LEAST_COSINE = 0.3
# Any other fact must share two words, or one that is this much of the shorter text.
_LEAST_SHARE_OF_WORDS = 0.2
# A document's passage with this many words has a few in common with most notes on its project, and
# is as close to them as a short fact is to its successor. So it needs more of either, or both.
_PASSAGE_WORDS = 12
_PASSAGE_COSINE = 0.5
_PASSAGE_SHARE_ALONE = 0.4
_PASSAGE_SHARE_WITH_COSINE = 0.25
# The stems of words that a note on any subject may have.
_SUBJECTLESS = frozenset({"use", "instead", "now", "never", "alway", "onli"})


def is_related(
    proposed: str, fact: str, citations: Iterable[Citation], cosine: float | None
) -> bool:
    """Return whether a fact may be on a proposal's subject. With no model, `cosine` is None."""
    proposed, fact = proposed[:COMPARED_CHARACTERS], fact[:COMPARED_CHARACTERS]
    cosine = cosine or 0.0
    is_imported = any(citation.origin == "import" for citation in citations)
    if is_imported and len(fact_words := list_content_words(fact)) >= _PASSAGE_WORDS:
        shared, share = _measure_overlap(list_content_words(proposed), fact_words)
        return (
            cosine >= _PASSAGE_COSINE
            or (cosine >= _LEAST_COSINE and share >= _PASSAGE_SHARE_WITH_COSINE)
            or (shared > 1 and share >= _PASSAGE_SHARE_ALONE)
        )
    shared, share = _measure_overlap(_list_terms(proposed), _list_terms(fact))
    # A document's short line that says little is fairly close to anything.
    least_cosine = _PASSAGE_COSINE if is_imported and not shared else _LEAST_COSINE
    return cosine >= least_cosine or shared > 1 or share >= _LEAST_SHARE_OF_WORDS


def _list_terms(text: str) -> set[str]:
    return {term for word in split_words(text) if not word.stop for term in word.terms}


def _measure_overlap(first: set[str], second: set[str]) -> tuple[int, float]:
    """Return how many words two texts share, and what part of the shorter that is."""
    shared = len((first & second) - _SUBJECTLESS)
    return shared, shared / max(1, min(len(first), len(second)))
