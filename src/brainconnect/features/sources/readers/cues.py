"""Joins timed lines of speech into a transcript."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from brainconnect.features.sources.readers.plain_text import (
    collapse_whitespace,
)

# Rolling captions repeat the lines that stay on screen, in cues that follow with no gap.
_ROLLING_GAP_SECONDS = 0.05
_MAX_ROLLING_LINES = 20
# A pause of this length ends a paragraph.
_PAUSE_SECONDS = 3
# A paragraph ends at the first full stop past the shorter span, or failing that at the longer.
_PARAGRAPH_SECONDS = 25
_MAX_PARAGRAPH_SECONDS = 60
_SENTENCE_ENDS = tuple(".?!…。？！")


class Cue(NamedTuple):
    """Some speech, with the seconds at which it starts and ends."""

    start: float
    end: float
    text: str


def join_into_paragraphs(cues: Iterable[Cue]) -> str:
    """Join cues into paragraphs, each of which starts with its time as [h:mm:ss]."""
    paragraphs: list[list[Cue]] = []
    for cue in _drop_rolling_lines(sorted(cues, key=lambda cue: cue.start)):
        if not paragraphs or _starts_new_paragraph(paragraphs[-1], cue):
            paragraphs.append([])
        paragraphs[-1].append(cue)
    return "\n\n".join(
        f"[{_format_time(paragraph[0].start)}] {' '.join(cue.text for cue in paragraph)}"
        for paragraph in paragraphs
    )


def _drop_rolling_lines(cues: list[Cue]) -> Iterator[Cue]:
    """Drop lines that merely stay on screen. What is said again after a gap is kept."""
    on_screen: list[str] = []
    on_screen_until = 0.0
    for cue in cues:
        lines = [line for line in map(collapse_whitespace, cue.text.splitlines()) if line]
        if not lines:
            continue
        is_rolling = cue.start - on_screen_until <= _ROLLING_GAP_SECONDS
        repeated = _count_repeated_lines(on_screen, lines) if is_rolling else 0
        if new_lines := lines[repeated:]:
            yield cue._replace(text=" ".join(new_lines))
        on_screen = lines
        on_screen_until = cue.end


def _count_repeated_lines(before: list[str], after: list[str]) -> int:
    """Return how many of the last lines of `before` are the first lines of `after`."""
    sizes = range(min(len(before), len(after), _MAX_ROLLING_LINES), 0, -1)
    return next((size for size in sizes if before[-size:] == after[:size]), 0)


def _starts_new_paragraph(paragraph: list[Cue], cue: Cue) -> bool:
    ends_sentence = paragraph[-1].text.endswith(_SENTENCE_ENDS)
    span = _PARAGRAPH_SECONDS if ends_sentence else _MAX_PARAGRAPH_SECONDS
    return cue.start - paragraph[-1].end >= _PAUSE_SECONDS or cue.start - paragraph[0].start >= span


def _format_time(seconds: float) -> str:
    minutes, second = divmod(max(int(seconds), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
