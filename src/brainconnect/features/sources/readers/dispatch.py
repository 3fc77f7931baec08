"""Picks the reader for a file, a download or a recording."""

import os
from dataclasses import replace
from pathlib import Path

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import NotText
from brainconnect.features.sources.readers import (
    addresses,
    disk,
    images,
    markup,
    pdf,
    plain_text,
    speech,
    subtitles,
    word,
    youtube,
)
from brainconnect.features.sources.readers.plain_text import SourceText, UnsupportedFile

_PLAIN = "text/plain"
_MARKDOWN = "text/markdown"
TYPE_OF_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".rst", ".log", ".csv", ".tsv"), _PLAIN),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc"), _MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), markup.MIME_TYPE),
    **{f".{image_type.removeprefix('image/')}": image_type for image_type in images.SIGNATURES},
    ".jpg": "image/jpeg",
    ".tif": "image/tiff",
    ".pdf": pdf.MIME_TYPE,
    ".docx": word.MIME_TYPE,
    **subtitles.SUFFIXES,
}
# Formats that are known and not read, with what the user can do about each.
_ADVICE_FOR_SUFFIX = {
    **dict.fromkeys(speech.SUFFIXES, "it is a recording, so use `brainconnect transcribe`"),
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages"), "save it as .docx or PDF"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".epub"), "export it as PDF"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "export it as CSV"),
    **dict.fromkeys((".heic", ".avif"), "export it as PNG or JPEG"),
    **dict.fromkeys((".zip", ".tar", ".gz", ".tgz", ".7z"), "unpack it first"),
}


def read_file(path: Path, settings: SourceSettings) -> SourceText:
    """Return a file's text. An error does not name the file, so the caller should."""
    suffix = path.suffix.lower()
    if advice := _ADVICE_FOR_SUFFIX.get(suffix):
        disk.require_regular_file(path)
        raise UnsupportedFile(f"A {suffix} file is not read; {advice}.")
    return read_bytes(disk.read_within_limit(path), TYPE_OF_SUFFIX.get(suffix), settings)


def read_bytes(
    data: bytes, mime_type: str | None, settings: SourceSettings, charset: str | None = None
) -> SourceText:
    """Return the text of a file's or a download's bytes.

    `mime_type` is what their suffix or their server says. Without it, the type is detected from the
    first bytes. `charset` is the server's.
    """
    detected_type = (
        pdf.MIME_TYPE if data.startswith(pdf.SIGNATURE) else images.detect_image_type(data)
    )
    mime_type = mime_type or detected_type
    if mime_type == pdf.MIME_TYPE:
        return pdf.read_pdf(data)
    if mime_type == word.MIME_TYPE:
        return word.read_word(data)
    if mime_type in images.SIGNATURES:
        return images.read_image(data, settings)
    if detected_type:
        raise InvalidRequest(
            f"It is labelled as text but is {detected_type}; "
            f"give the file a name that ends in .{detected_type.partition('/')[2]}."
        )
    if mime_type == markup.MIME_TYPE:
        return markup.read_html(data, charset)
    if mime_type is None:
        return _read_unlabelled(data, charset)
    return _read_text(data, charset, mime_type)


def read_transcript(target: str, settings: SourceSettings) -> SourceText:
    """Return what is said in a YouTube video, or in a subtitle, audio or video file."""
    if video_id := youtube.find_video_id(target):
        return youtube.fetch_captions(video_id)
    if addresses.is_web_url(target):
        raise InvalidRequest(
            "Only YouTube addresses are transcribed; download the file and give its path."
        )
    # Unlike `Path.expanduser`, this leaves alone a name that merely starts with a tilde.
    path = Path(os.path.expanduser(target))  # noqa: PTH111
    if path.suffix.lower() in subtitles.SUFFIXES:
        return read_file(path, settings)
    if path.suffix.lower() in speech.SUFFIXES:
        return speech.read_recording(path, settings)
    disk.require_regular_file(path)
    raise UnsupportedFile(
        "It is neither subtitles nor a recording; give a file such as .srt, .vtt, .mp3 or .mp4."
    )


def _read_unlabelled(data: bytes, charset: str | None) -> SourceText:
    """Read bytes of no known type as plain text, if that is what they are."""
    try:
        return _read_text(data, charset, _PLAIN)
    except NotText:
        raise UnsupportedFile(
            "It is not text, HTML, PDF, DOCX, subtitles or an image; convert it to one of those."
        ) from None


def _read_text(data: bytes, charset: str | None, mime_type: str) -> SourceText:
    decoded = plain_text.decode_plain_text(data, charset)
    read = subtitles.read_subtitles if mime_type in subtitles.SUFFIXES.values() else _read_verbatim
    return replace(read(decoded.text, mime_type), warning=decoded.note)


def _read_verbatim(text: str, mime_type: str) -> SourceText:
    text = plain_text.normalize_text(text)
    if not text:
        raise InvalidRequest("It is empty but for white space; check that it was saved whole.")
    title = plain_text.find_opening_heading(text) if mime_type == _MARKDOWN else None
    return SourceText(text=text, mime_type=mime_type, title=title)
