"""Keeps what a person marked as private out of the later turns that repeat it."""

import re

from brainconnect.core.model.private_text import PRIVATE_MARK, split_private

# A shorter text could be anywhere by chance, and a longer one is not repeated word for word.
_PHRASE_LENGTHS = range(4, 300)
_MOST_PHRASES = 200
_WORD = re.compile(r"\w(?:[\w@.+-]{0,200}\w)?")


class PrivateWords:
    """The private spans of one log so far. They are held only in memory."""

    def __init__(self) -> None:
        # How many spans have been seen.
        self.count = 0
        self._phrases: dict[str, None] = {}
        # The numbers, addresses and codes in them, which give a span away on their own.
        self._values: set[str] = set()

    def hide(self, text: str, *, is_typed: bool) -> str:
        """Return a text without its private spans, or repeats of those that the person typed."""
        text, spans = split_private(text)
        for span in spans if is_typed else ():
            self._remember(span)
        if self._phrases:
            longest_first = sorted(self._phrases, key=len, reverse=True)
            pattern = rf"(?i)(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"
            text = re.sub(pattern, PRIVATE_MARK, text)
        if self._values:
            text = _WORD.sub(
                lambda word: PRIVATE_MARK if word[0].lower() in self._values else word[0], text
            )
        return text

    def _remember(self, span: str) -> None:
        self.count += 1
        for line in span.splitlines():
            phrase = line.strip(" \t.")
            if len(phrase) in _PHRASE_LENGTHS and len(self._phrases) < _MOST_PHRASES:
                self._phrases[phrase] = None
        words = _WORD.findall(span.lower())
        self._values |= {word for word in words if len(word) >= 4 and re.search(r"[\d@]", word)}
