"""Maps what a model measures onto the default model's scale, to which every threshold is tuned.

Each number here is a quartile that `python -m benchmarks.calibration` prints. A value between two
of a model's quartiles maps to the same place between the default model's. Any other model, and an
endpoint, is taken as it is.
"""

from bisect import bisect_right
from typing import NamedTuple

from brainconnect.core.config.settings import FAST_MODEL, EmbedSettings
from brainconnect.core.search.ranking import Ranked

Quartiles = tuple[float, float, float]


class Calibration(NamedTuple):
    """The values that are typical of a model."""

    # Of the best result for a question.
    scores: Quartiles
    strengths: Quartiles
    # Between two notes on one subject.
    cosines: Quartiles

    def scale_cosine(self, cosine: float) -> float:
        """Return the default model's equivalent of a cosine between two entries."""
        return _interpolate(cosine, self.cosines, _DEFAULT.cosines)

    def scale_ranking(self, ranked: list[Ranked]) -> list[Ranked]:
        """Return a hybrid ranking, best first, on the default model's scale. Its order stays."""
        if self is _DEFAULT or not ranked or ranked[0].score <= 0:
            return ranked
        best = ranked[0]
        factor = _interpolate(best.score, self.scores, _DEFAULT.scores) / best.score
        return [
            result._replace(
                parts={name: factor * amount for name, amount in result.parts.items()},
                strength=_interpolate(result.strength, self.strengths, _DEFAULT.strengths),
            )
            for result in ranked
        ]


_DEFAULT = Calibration((0.294, 0.356, 0.56), (0.427, 0.49, 0.58), (0.747, 0.83, 0.914))
_BY_MODEL = {
    FAST_MODEL: Calibration((0.275, 0.342, 0.557), (0.407, 0.47, 0.573), (0.759, 0.831, 0.933)),
    "accurate": Calibration((0.285, 0.382, 0.495), (0.37, 0.45, 0.55), (0.721, 0.807, 0.899)),
    "multilingual": Calibration((0.306, 0.372, 0.527), (0.45, 0.5, 0.57), (0.64, 0.728, 0.795)),
}


def find_calibration(settings: EmbedSettings) -> Calibration:
    """Return the configured model's calibration."""
    return _DEFAULT if settings.base_url else _BY_MODEL.get(settings.model, _DEFAULT)


def _interpolate(value: float, own: Quartiles, default: Quartiles) -> float:
    """Map a value along straight lines through 0, the quartiles and 1."""
    if own is default or not 0 < value < 1:
        return value
    starts, ends = (0, *own, 1), (0, *default, 1)
    low = bisect_right(starts, value) - 1
    share = (value - starts[low]) / (starts[low + 1] - starts[low])
    return ends[low] + share * (ends[low + 1] - ends[low])
