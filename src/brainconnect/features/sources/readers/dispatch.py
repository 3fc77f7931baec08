"""Picks the reader for a file or a download."""

from dataclasses import replace
from pathlib import Path

from brainconnect.core.config.settings import IntakeSettings
from brainconnect.core.model.decoding import NotText
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import (
    disk,
    images,
    markup,
    pdf,
    plain,
    speech,
    subtitles,
    word,
)
from brainconnect.features.sources.readers.material import Material, UnknownType

_PLAIN, _MARKDOWN = "text/plain", "text/markdown"
TYPE_OF_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".rst", ".log", ".csv", ".tsv"), _PLAIN),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc"), _MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), markup.MIME_TYPE),
    **{f".{kind.removeprefix('image/')}": kind for kind in images.SIGNATURES},
    ".jpg": "image/jpeg",
    ".tif": "image/tiff",
    ".pdf": pdf.MIME_TYPE,
    ".docx": word.MIME_TYPE,
    **subtitles.SUFFIXES,
}
_ADVICE_FOR_SUFFIX = {
    **dict.fromkeys(speech.SUFFIXES, "it is a recording, so use `brainconnect transcribe`"),
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages"), "save it as .docx or PDF"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".epub"), "export it as PDF"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "export it as CSV"),
    **dict.fromkeys((".heic", ".avif"), "export it as PNG or JPEG"),
    **dict.fromkeys((".zip", ".tar", ".gz", ".tgz", ".7z"), "unpack it first"),
}


def read_file(path: Path, settings: IntakeSettings) -> Material:
    """The file's text. A refusal leaves it to the caller to name the file."""
    suffix = path.suffix.lower()
    if advice := _ADVICE_FOR_SUFFIX.get(suffix):
        disk.size_of(path)
        raise UnknownType(f"A {suffix} file is not read; {advice}.")
    return read_bytes(disk.contents(path), TYPE_OF_SUFFIX.get(suffix), settings)


def read_bytes(
    data: bytes, mime_type: str | None, settings: IntakeSettings, charset: str | None = None
) -> Material:
    """`mime_type` is what the bytes are labelled as. Without a label, they speak for themselves."""
    evident = pdf.MIME_TYPE if data.startswith(pdf.SIGNATURE) else images.type_of(data)
    mime_type = mime_type or evident
    if mime_type == pdf.MIME_TYPE:
        return pdf.read(data)
    if mime_type == word.MIME_TYPE:
        return word.read(data)
    if mime_type in images.SIGNATURES:
        return images.read(data, settings)
    if evident:
        raise InvalidRequest(
            f"It is labelled as text but is {evident}; "
            f"give the file a name that ends in .{evident.partition('/')[2]}."
        )
    if mime_type == markup.MIME_TYPE:
        return markup.read(data, charset)
    if mime_type is None:
        return _unlabelled(data, charset)
    return _read_text(data, charset, mime_type)


def _unlabelled(data: bytes, charset: str | None) -> Material:
    try:
        return _read_text(data, charset, _PLAIN)
    except NotText:
        raise UnknownType(
            "It is not text, HTML, PDF, DOCX, subtitles or an image; convert it to one of those."
        ) from None


def _read_text(data: bytes, charset: str | None, mime_type: str) -> Material:
    decoded = plain.decode(data, charset)
    read = subtitles.read if mime_type in subtitles.SUFFIXES.values() else _as_written
    return replace(read(decoded.text, mime_type), warning=decoded.note)


def _as_written(text: str, mime_type: str) -> Material:
    text = plain.tidy(text)
    if not text:
        raise InvalidRequest("It is empty but for white space; check that it was saved whole.")
    title = plain.opening_heading(text) if mime_type == _MARKDOWN else None
    return Material(text=text, mime_type=mime_type, title=title)
