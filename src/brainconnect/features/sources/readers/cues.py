"""Joins timed lines of speech into paragraphs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from brainconnect.features.sources.readers.plain import one_line

_PAUSE_SECONDS = 3
_ROLLING_GAP_SECONDS = 0.05
_MOST_ROLLING_LINES = 20
# A paragraph ends at the first full stop past the shorter span, or failing that at the longer.
_PARAGRAPH_SECONDS, _LONGEST_PARAGRAPH_SECONDS = 25, 60
_SENTENCE_ENDS = tuple(".?!…。？！")


class Cue(NamedTuple):
    start: float
    end: float
    text: str


def as_paragraphs(cues: Iterable[Cue]) -> str:
    """Each paragraph starts with its time, as [h:mm:ss]."""
    paragraphs: list[list[Cue]] = []
    for cue in _without_rolling_lines(sorted(cues, key=lambda cue: cue.start)):
        if not paragraphs or _ends_before(paragraphs[-1], cue):
            paragraphs.append([])
        paragraphs[-1].append(cue)
    return "\n\n".join(
        f"[{_clock(paragraph[0].start)}] {' '.join(cue.text for cue in paragraph)}"
        for paragraph in paragraphs
    )


def _without_rolling_lines(cues: list[Cue]) -> Iterator[Cue]:
    """Drop lines that merely stay on screen. What is said again after a gap is kept."""
    shown: list[str] = []
    shown_until = 0.0
    for cue in cues:
        lines = [line for line in map(one_line, cue.text.splitlines()) if line]
        if not lines:
            continue
        is_rolling = cue.start - shown_until <= _ROLLING_GAP_SECONDS
        if fresh := lines[_overlap(shown, lines) if is_rolling else 0 :]:
            yield cue._replace(text=" ".join(fresh))
        shown, shown_until = lines, cue.end


def _overlap(before: list[str], after: list[str]) -> int:
    sizes = range(min(len(before), len(after), _MOST_ROLLING_LINES), 0, -1)
    return next((size for size in sizes if before[-size:] == after[:size]), 0)


def _ends_before(paragraph: list[Cue], cue: Cue) -> bool:
    is_closed = paragraph[-1].text.endswith(_SENTENCE_ENDS)
    span = _PARAGRAPH_SECONDS if is_closed else _LONGEST_PARAGRAPH_SECONDS
    return cue.start - paragraph[-1].end >= _PAUSE_SECONDS or cue.start - paragraph[0].start >= span


def _clock(seconds: float) -> str:
    minutes, second = divmod(max(int(seconds), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
