"""`Judge`, which loads the model on first use and gives a verdict on two notes."""

import threading
from typing import TYPE_CHECKING, NamedTuple

from brainconnect.core.config.settings import EmbedSettings, JudgeSettings
from brainconnect.core.judge import files, layer, parts
from brainconnect.core.model.errors import ModelUnavailable

if TYPE_CHECKING:
    from brainconnect.core.judge.pair_model import PairModel

# A stored verdict holds for one version. Raise the number when a change of code changes verdicts.
VERSION = f"2-{layer.DIGEST}-{layer.THRESHOLD}"


class Verdict(NamedTuple):
    """Whether a new note outdates an old one."""

    probability: float
    outdates: bool
    # The clause of the old note that differs; empty unless `outdates`.
    clause: str = ""


class Judge:
    """Judges pairs of notes. Threads may share one, and each call takes one core."""

    def __init__(self, settings: JudgeSettings, embed: EmbedSettings) -> None:
        """Touch nothing yet. `embed` says whether models may be downloaded."""
        self._settings = settings
        self._embed = embed
        self._model: PairModel | None = None
        self._loading = threading.Lock()

    def is_present(self) -> bool:
        """Return whether the judge is switched on and its files are on disk."""
        return self._settings.enabled and files.locate(self._settings) is not None

    def explain_missing(self) -> str:
        """Return a message that says why `is_present` is false, and what to do."""
        if not self._settings.enabled:
            return "The judge is switched off; set enabled = true under [judge]."
        return files.explain_missing(self._settings, self._embed)

    def download(self) -> None:
        """Fetch the files with a notice, if they are wanted, missing and allowed.

        A failure raises `ModelUnavailable`.
        """
        if self._settings.enabled:
            files.download(self._settings, self._embed)

    def load(self) -> "PairModel":
        """Load the model once, or raise `ModelUnavailable`. This never downloads."""
        with self._loading:
            if self._model is None:
                folder = files.locate(self._settings) if self._settings.enabled else None
                if folder is None:
                    raise ModelUnavailable(self.explain_missing())
                from brainconnect.core.judge.pair_model import PairModel  # Slow to load.

                self._model = PairModel(folder)
            return self._model

    def judge(self, old: str, new: str) -> Verdict:
        """Return whether someone who acts on `old` would be wrong, given `new`.

        Lists and long texts are judged by their closest parts. What is not English gets 0.
        """
        model = self.load()
        scored = [
            (model.score(old_part, new_part), old_part, new_part)
            for old_part, new_part in parts.pair_closest(old, new, model.fits)
            if model.can_read(old_part) and model.can_read(new_part)
        ]
        probability, old_part, new_part = max(scored, default=(0.0, "", ""))
        if probability < layer.THRESHOLD:
            return Verdict(probability, outdates=False)
        clause, *others = parts.split_clauses(old_part)
        if others:
            clause = max(clause, *others, key=lambda one: model.score(one, new_part))
        return Verdict(probability, outdates=True, clause=clause)
