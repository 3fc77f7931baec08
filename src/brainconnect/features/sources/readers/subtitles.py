"""A subtitle file as a transcript."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.plain_text import (
    SourceText,
    collapse_whitespace,
    normalize_text,
)

SUFFIXES = {
    ".srt": "application/x-subrip",
    ".vtt": "text/vtt",
    ".ass": "text/x-ssa",
    ".ssa": "text/x-ssa",
    ".ttml": "application/ttml+xml",
    ".sami": "application/x-sami",
}
_CUE = re.compile(r"^[ \t\d:.,]+-->.*(?:\n.+)*", re.MULTILINE)
# pysubs2 takes quadratic time on a run of either of these.
_OPEN_ANGLE = re.compile(r"<(?![^<>]*>)")
_BLANK_LINES = re.compile(r"\n\s*\n")
_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]+)? ([^<>]+)>")
_PAUSE_SECONDS = 3
_ROLLING_GAP_SECONDS = 0.05
_MOST_ROLLING_LINES = 20
# A paragraph ends at the first full stop past the shorter span, or failing that at the longer.
_PARAGRAPH_SECONDS, _LONGEST_PARAGRAPH_SECONDS = 25, 60
_SENTENCE_ENDS = tuple(".?!…。？！")


def read_subtitles(text: str, mime_type: str) -> SourceText:
    import pysubs2

    text = normalize_text(text)
    if text.startswith("WEBVTT"):
        text = _bare_webvtt(text)
    if mime_type in (SUFFIXES[".srt"], SUFFIXES[".vtt"]):
        text = _OPEN_ANGLE.sub("&lt;", text)
    try:
        events = pysubs2.SSAFile.from_string(_BLANK_LINES.sub("\n\n", text)).events
    # Its parsers let their own slips on a malformed line through.
    except (pysubs2.Pysubs2Error, ValueError, LookupError, SyntaxError, TypeError):
        raise InvalidRequest(
            "It holds no subtitles that can be read; export it again as .srt or .vtt, "
            "or name it .txt if it is plain text."
        ) from None
    for event in events:
        event.text = _escape_open_braces(event.text)
    transcript = join_into_paragraphs(
        Cue(event.start / 1000, event.end / 1000, html.unescape(event.plaintext))
        for event in events
        if event.is_text
    )
    if not transcript:
        raise InvalidRequest("The subtitles have no text; check that they were exported whole.")
    return SourceText(text=transcript, mime_type=mime_type)


def _escape_open_braces(text: str) -> str:
    """Escape each `{` that is never closed, from which pysubs2 would search to the text's end."""
    tagged, brace, rest = text.rpartition("}")
    return tagged + brace + rest.replace("{", "&#123;")


def _bare_webvtt(text: str) -> str:
    """pysubs2 reads notes and cue names as speech and word times as cues, and drops speakers."""
    cues = "\n\n".join(_CUE.findall(text))
    return "WEBVTT\n\n" + _VOICE.sub(r"\1: ", _WORD_TIME.sub("", cues))


class Cue(NamedTuple):
    start: float
    end: float
    text: str


def join_into_paragraphs(cues: Iterable[Cue]) -> str:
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
        lines = [line for line in map(collapse_whitespace, cue.text.splitlines()) if line]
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
