"""Finds the facts of a conversation that its own next turns made untrue, by fixing a bug."""

import re
from collections.abc import Sequence

from brainconnect.core.ledger.compare import lexicon
from brainconnect.core.model.prose import split_sentences
from brainconnect.features.curation.agreement import collect_words
from brainconnect.features.transcripts.episodes import NewEpisode

# An assistant sends several messages while it works on one prompt.
_TURNS_TO_A_FIX = 12
_TELLS_OF_A_FIX = re.compile(
    r"(?i)\b(?:fixed|patched|corrected|resolved|no longer|added support|now [a-z]+s)\b"
)
_LEAST_SHARED_WORDS = 2
_LONGEST_REPORT = 10_000


def find_fixed_bugs(episodes: Sequence[NewEpisode]) -> set[str]:
    """Return the facts among these turns' sentences that the assistant soon says it has fixed."""
    fixed = set()
    for position, episode in enumerate(episodes):
        facts = [
            each.text for each in episode.sentences if each.kind == "fact" and not each.is_wish
        ]
        if not facts:
            continue
        fixes = [
            _collect_content(sentence)
            for later in episodes[position + 1 : position + 1 + _TURNS_TO_A_FIX]
            if later.turn.speaker == "assistant" and later.turn.log == episode.turn.log
            for sentence in split_sentences(later.turn.text[:_LONGEST_REPORT])
            if _TELLS_OF_A_FIX.search(sentence)
        ]
        for fact in facts:
            if any(len(_collect_content(fact) & fix) >= _LEAST_SHARED_WORDS for fix in fixes):
                fixed.add(fact)
    return fixed


def _collect_content(sentence: str) -> frozenset[str]:
    return frozenset(filter(str.isalnum, collect_words(sentence))) - lexicon.GLUE
