"""Converts a Word document to Markdown."""

import io
import zipfile
from xml.etree import ElementTree

import mammoth

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import media_types
from brainconnect.features.sources.readers.markup import convert_to_markdown, refuse_too_many_tags
from brainconnect.features.sources.readers.plain_text import (
    SourceText,
    find_opening_heading,
    make_title,
)

# The container of the old .doc format, which Word also wraps an encrypted document in.
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PROPERTIES_PART = "docProps/core.xml"
_XML_SUFFIXES = (".xml", ".rels")
MOST_MARKUP_BYTES = 30_000_000


def read_word(data: bytes) -> SourceText:
    """Return the text of a .docx file as Markdown."""
    if data.startswith(_COMPOUND_FILE_SIGNATURE):
        raise InvalidRequest(
            "The Word file is encrypted or in the old .doc format; "
            "save it as .docx without a password and add that."
        )
    if not data.startswith(b"PK"):
        raise InvalidRequest(
            "It is labelled as a Word file but is not one; download it again or correct its name."
        )
    try:
        html, title = _convert_to_html(data)
    except InvalidRequest:
        raise
    # The zip, XML and Word layers each fail in ways of their own, with no common base class.
    except Exception as error:
        raise InvalidRequest(
            "The Word file is damaged or is another kind of archive; save it again as .docx."
        ) from error
    text = convert_to_markdown(html)
    if not text:
        raise InvalidRequest("The Word file has no text; if it holds scans, add them as images.")
    return SourceText(
        text=text,
        mime_type=media_types.WORD,
        title=title or find_opening_heading(text),
        original=data,
    )


def _convert_to_html(data: bytes) -> tuple[str, str | None]:
    """Return the document as HTML without pictures, and its title if it has one."""
    markup = _copy_markup(data)
    with zipfile.ZipFile(markup) as archive:
        title = _read_title(archive)
    result = mammoth.convert_to_html(
        markup,
        convert_image=lambda image: [],
        style_map="p.Title => h1:fresh",
        include_embedded_style_map=False,
    )
    return result.value, title


def _copy_markup(data: bytes) -> io.BytesIO:
    """Copy the XML parts into an archive of their own, or refuse more than can be read.

    The Word library holds every element in memory, and unpacks any part that another one names.
    """
    copy = io.BytesIO()
    tags = attributes = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as checked:
        parts = [
            part for part in archive.infolist() if part.filename.lower().endswith(_XML_SUFFIXES)
        ]
        if sum(part.file_size for part in parts) > MOST_MARKUP_BYTES:
            limit = limits.format_size(MOST_MARKUP_BYTES)
            raise InvalidRequest(
                f"The Word file unpacks to more than the limit of {limit}, without its pictures; "
                "split it, or export it as PDF."
            )
        for part in parts:
            xml = _unpack_part(archive, part)
            tags += xml.count(b"<")
            attributes += xml.count(b"=")
            refuse_too_many_tags(max(tags, attributes), "The Word file")
            checked.writestr(part.filename, xml)
    return copy


def _unpack_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """Unpack no more of a part than its stated size. One that understates it fails its checksum."""
    # Word uses no other method, and the others cannot be unpacked a little at a time.
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(part) as file:
        xml = file.read(part.file_size)
    # Nor does it declare entities, which can multiply the text. Dropping NULs covers UTF-16.
    if b"<!ENTITY" in xml.replace(b"\0", b""):
        raise zipfile.BadZipFile
    return xml


def _read_title(archive: zipfile.ZipFile) -> str | None:
    if _PROPERTIES_PART not in archive.namelist():
        return None
    return make_title(ElementTree.fromstring(archive.read(_PROPERTIES_PART)).findtext("{*}title"))
