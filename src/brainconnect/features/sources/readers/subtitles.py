"""A subtitle file as a transcript."""

import html
import re

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.cues import Cue, as_paragraphs
from brainconnect.features.sources.readers.material import Material
from brainconnect.features.sources.readers.plain import tidy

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


def read(text: str, mime_type: str) -> Material:
    import pysubs2

    text = tidy(text)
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
    transcript = as_paragraphs(
        Cue(event.start / 1000, event.end / 1000, html.unescape(event.plaintext))
        for event in events
        if event.is_text
    )
    if not transcript:
        raise InvalidRequest("The subtitles have no text; check that they were exported whole.")
    return Material(text=transcript, mime_type=mime_type)


def _escape_open_braces(text: str) -> str:
    """Escape each `{` that is never closed, from which pysubs2 would search to the text's end."""
    tagged, brace, rest = text.rpartition("}")
    return tagged + brace + rest.replace("{", "&#123;")


def _bare_webvtt(text: str) -> str:
    """pysubs2 reads notes and cue names as speech and word times as cues, and drops speakers."""
    cues = "\n\n".join(_CUE.findall(text))
    return "WEBVTT\n\n" + _VOICE.sub(r"\1: ", _WORD_TIME.sub("", cues))
