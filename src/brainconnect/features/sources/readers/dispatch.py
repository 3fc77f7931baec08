"""Picks the reader for a file, a download or a recording."""

import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest, describe_missing_extra
from brainconnect.core.system import models
from brainconnect.core.system.files import NotText
from brainconnect.features.sources.readers import disk, images, media_types, pdf, plain_text, urls
from brainconnect.features.sources.readers.plain_text import SourceText, UnsupportedFile

# Formats that are known and not read, with what the user can do about each.
_ADVICE_FOR_SUFFIX = {
    **dict.fromkeys(
        media_types.RECORDING_SUFFIXES, "it is a recording, so use `brainconnect transcribe`"
    ),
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
    return read_bytes(
        disk.read_within_limit(path), media_types.TYPE_OF_SUFFIX.get(suffix), settings
    )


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
    if mime_type == media_types.WORD:
        from brainconnect.features.sources.readers import word  # Slow to load: mammoth.

        return word.read_word(data)
    if mime_type in images.SIGNATURES:
        return images.read_image(data, settings)
    if detected_type:
        raise InvalidRequest(
            f"It is labelled as text but is {detected_type}; "
            f"give the file a name that ends in .{detected_type.partition('/')[2]}."
        )
    if mime_type == media_types.HTML:
        from brainconnect.features.sources.readers import markup  # Slow to load: Beautiful Soup.

        return markup.read_html(data, charset)
    if mime_type is None:
        return _read_unlabelled(data, charset)
    return _read_text(data, charset, mime_type)


def read_transcript(target: str, settings: SourceSettings) -> SourceText:
    """Return what is said in a YouTube video, or in a subtitle, audio or video file."""
    if video_id := urls.find_video_id(target):
        from brainconnect.features.sources.readers import youtube  # Slow to load: requests.

        return youtube.fetch_captions(video_id)
    if urls.is_web_url(target):
        raise InvalidRequest(
            "Only YouTube addresses are transcribed; download the file and give its path."
        )
    # Unlike `Path.expanduser`, this leaves alone a name that merely starts with a tilde.
    path = Path(os.path.expanduser(target))  # noqa: PTH111
    if path.suffix.lower() in media_types.SUBTITLE_SUFFIXES:
        return read_file(path, settings)
    if path.suffix.lower() in media_types.RECORDING_SUFFIXES:
        return _read_recording(path, settings)
    disk.require_regular_file(path)
    raise UnsupportedFile(
        "It is neither subtitles nor a recording; give a file such as .srt, .vtt, .mp3 or .mp4."
    )


def _read_recording(path: Path, settings: SourceSettings) -> SourceText:
    disk.require_regular_file(path)
    models.switch_off_telemetry()
    if not (find_spec("av") and find_spec("onnx_asr")):
        raise InvalidRequest(describe_missing_extra("Transcribing a recording", "media"))
    from brainconnect.features.sources.readers import speech  # Needs the `media` extra.

    return speech.read_recording(path, settings)


def _read_unlabelled(data: bytes, charset: str | None) -> SourceText:
    """Read bytes of no known type as plain text, if that is what they are."""
    try:
        return _read_text(data, charset, media_types.PLAIN)
    except NotText:
        raise UnsupportedFile(
            "It is not text, HTML, PDF, DOCX, subtitles or an image; convert it to one of those."
        ) from None


def _read_text(data: bytes, charset: str | None, mime_type: str) -> SourceText:
    decoded = plain_text.decode_plain_text(data, charset)
    if mime_type in media_types.SUBTITLE_SUFFIXES.values():
        from brainconnect.features.sources.readers import subtitles  # Slow to load: pysubs2.

        source_text = subtitles.read_subtitles(decoded.text, mime_type)
    else:
        source_text = _read_verbatim(decoded.text, mime_type)
    return replace(source_text, warning=decoded.note)


def _read_verbatim(text: str, mime_type: str) -> SourceText:
    text = plain_text.normalize_text(text)
    if not text:
        raise InvalidRequest("It is empty but for white space; check that it was saved whole.")
    title = plain_text.find_opening_heading(text) if mime_type == media_types.MARKDOWN else None
    return SourceText(text=text, mime_type=mime_type, title=title)
