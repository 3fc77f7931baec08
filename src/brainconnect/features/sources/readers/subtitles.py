"""Reads a subtitle file as a transcript."""

import html
import re

import pysubs2

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.cues import Cue, join_into_paragraphs
from brainconnect.features.sources.readers.media_types import SUBTITLE_SUFFIXES
from brainconnect.features.sources.readers.plain_text import (
    SourceText,
    normalize_text,
)

_WEBVTT_CUE = re.compile(r"^[ \t\d:.,]+-->.*(?:\n.+)*", re.MULTILINE)
# pysubs2 takes quadratic time on a run of either of these.
_OPEN_ANGLE = re.compile(r"<(?![^<>]*>)")
_BLANK_LINES = re.compile(r"\n\s*\n")
_WEBVTT_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")
_WEBVTT_SPEAKER = re.compile(r"<v(?:\.[^\s<>]+)? ([^<>]+)>")


def read_subtitles(text: str, mime_type: str) -> SourceText:
    """Return the text of a subtitle file as a transcript."""
    text = normalize_text(text)
    if text.startswith("WEBVTT"):
        text = _simplify_webvtt(text)
    if mime_type in (SUBTITLE_SUFFIXES[".srt"], SUBTITLE_SUFFIXES[".vtt"]):
        text = _OPEN_ANGLE.sub("&lt;", text)
    try:
        events = pysubs2.SSAFile.from_string(_BLANK_LINES.sub("\n\n", text)).events
    # On a malformed line, its parsers raise built-in errors as well as their own.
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


def _simplify_webvtt(text: str) -> str:
    """Reduce WebVTT to its cues, with each speaker's name as part of the text.

    pysubs2 would read notes and cue names as speech and word times as cues, and drop the speakers.
    """
    cues = "\n\n".join(_WEBVTT_CUE.findall(text))
    return "WEBVTT\n\n" + _WEBVTT_SPEAKER.sub(r"\1: ", _WEBVTT_WORD_TIME.sub("", cues))


def _escape_open_braces(text: str) -> str:
    """Escape each `{` that is never closed, from which pysubs2 would search to the text's end."""
    tagged, brace, rest = text.rpartition("}")
    return tagged + brace + rest.replace("{", "&#123;")
