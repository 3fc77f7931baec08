"""A subtitle file as a transcript."""

import html
import re

from brainconnect.domain.errors import InvalidRequest
from brainconnect.ingest.intake.cues import Cue, as_paragraphs
from brainconnect.ingest.intake.material import Material
from brainconnect.ingest.intake.plain import tidy

SUFFIXES = {
    ".srt": "application/x-subrip",
    ".vtt": "text/vtt",
    ".ass": "text/x-ssa",
    ".ssa": "text/x-ssa",
    ".ttml": "application/ttml+xml",
    ".sami": "application/x-sami",
}
_CUE = re.compile(r"^[ \t\d:.,]+-->.*(?:\n.+)*", re.MULTILINE)
_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]+)? ([^<>]+)>")


def read(text: str, mime_type: str) -> Material:
    import pysubs2

    text = tidy(text)
    if text.startswith("WEBVTT"):
        text = _bare_webvtt(text)
    try:
        events = pysubs2.SSAFile.from_string(text).events
    # Its parsers let their own slips on a malformed line through.
    except (pysubs2.Pysubs2Error, ValueError, LookupError, SyntaxError, TypeError):
        raise InvalidRequest(
            "It holds no subtitles that can be read; export it again as .srt or .vtt, "
            "or name it .txt if it is plain text."
        ) from None
    transcript = as_paragraphs(
        Cue(event.start / 1000, event.end / 1000, html.unescape(event.plaintext))
        for event in events
        if event.is_text
    )
    if not transcript:
        raise InvalidRequest("The subtitles have no text; check that they were exported whole.")
    return Material(text=transcript, mime_type=mime_type)


def _bare_webvtt(text: str) -> str:
    """pysubs2 reads notes and cue names as speech and word times as cues, and drops speakers."""
    cues = "\n\n".join(_CUE.findall(text))
    return "WEBVTT\n\n" + _VOICE.sub(r"\1: ", _WORD_TIME.sub("", cues))
