"""Runs the published model under the trained layer, through ONNX Runtime."""

import math
import re
from pathlib import Path

from brainconnect.core.judge import files
from brainconnect.core.judge.checkpoint import NOTE_TOKENS, Checkpoint
from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.safety.text_model import open_session

_GRAPH = Path(__file__).with_name("layer.onnx")
_CODE = re.compile(r"`[^`]*`")
_LETTER = re.compile(r"[^\W\d_]")
_LAST_LATIN_LETTER = "\u024f"
_MOST_OTHER_LETTERS = 0.2
# A word by itself, and not a piece of a path or an identifier.
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,40}(?=[.,;:!?]?(?!\S))")
_ONLY_IN_ENGLISH = frozenset("the and are not with from that this our uses must should".split())
# A short note in a neighbouring language has too few other words to tell by.
_NOT_IN_ENGLISH = frozenset(
    "auf das der een el est het il ist la le les nicht que una und une".split()
)
# The vocabulary is in order of frequency in English text.
_COMMON_TOKENS = 30_000
_LEAST_COMMON_WORDS = 0.6


class PairModel:
    """Scores a pair of short English texts."""

    def __init__(self, folder: Path) -> None:
        try:
            if (folder / files.WEIGHTS).stat().st_size != files.WEIGHTS_BYTES:
                raise ValueError("These are other weights.")
            self._checkpoint = Checkpoint(folder)
            self._session = open_session(_GRAPH, threads=1, weights=self._checkpoint.weights)
        # The errors of the tokenizer and of ONNX Runtime share no narrower class.
        except Exception as error:
            raise ModelUnavailable(
                f"The files in {folder} are damaged, or are not revision {files.REVISION[:7]} of "
                f"{files.MODEL}; replace them, or set enabled = false under [judge]."
            ) from error

    def score(self, old: str, new: str) -> float:
        """Return the probability that `new` outdates `old`. Each is read as far as it `fits`."""
        words = self._checkpoint.embed_pair(old, new)
        (logits,) = self._session.run(None, {"words": words[None]})
        return 1 / (1 + math.exp(-logits[0]))

    def fits(self, text: str) -> bool:
        """Return whether the model reads the whole of a text."""
        return len(self._checkpoint.token_ids(text)) <= NOTE_TOKENS

    def can_read(self, text: str) -> bool:
        """Return whether a text seems to be English, which is all that the model knows."""
        prose = _CODE.sub(" ", text).lower()
        letters = _LETTER.findall(prose)
        other_letters = sum(letter > _LAST_LATIN_LETTER for letter in letters)
        if other_letters > _MOST_OTHER_LETTERS * len(letters):
            return False
        words = _PLAIN_WORD.findall(prose)
        if not _ONLY_IN_ENGLISH.isdisjoint(words):
            return True
        if not _NOT_IN_ENGLISH.isdisjoint(words):
            return False
        common = sum(map(self._is_common, words))
        # A terse English note may well name a tool or two.
        return len(words) - common <= 2 or common >= _LEAST_COMMON_WORDS * len(words)

    def _is_common(self, word: str) -> bool:
        ids = self._checkpoint.token_ids(word)
        return len(ids) == 1 and ids[0] < _COMMON_TOKENS
