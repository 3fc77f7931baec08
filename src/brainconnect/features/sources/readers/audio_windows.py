"""Cuts a recording's sound into windows that are short enough for the speech model."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy import float32
from numpy.typing import NDArray

Samples = NDArray[float32]
SAMPLE_RATE = 16_000
# In samples. Whisper takes 30 seconds at a time, and a window is cut at the quietest step of its
# last five seconds.
_WINDOW = 30 * SAMPLE_RATE
_EARLIEST_CUT = 25 * SAMPLE_RATE
_STEP = SAMPLE_RATE // 5


def split_into_windows(frames: Iterable[Samples]) -> Iterator[tuple[float, Samples]]:
    """Yield stretches of sound that Whisper can take, each with the second at which it starts.

    The times in a transcript are those of these windows, so they are accurate only to about 30
    seconds.
    """
    buffered: list[Samples] = []
    start = size = 0
    for frame in frames:
        buffered.append(frame)
        size += len(frame)
        while size > _WINDOW:
            samples = np.concatenate(buffered)
            loudness = abs(samples[_EARLIEST_CUT:_WINDOW]).reshape(-1, _STEP).mean(axis=1)
            cut = _EARLIEST_CUT + int(loudness.argmin()) * _STEP + _STEP // 2
            yield start / SAMPLE_RATE, samples[:cut]
            buffered = [samples[cut:]]
            start += cut
            size -= cut
    if size:
        yield start / SAMPLE_RATE, np.concatenate(buffered)
