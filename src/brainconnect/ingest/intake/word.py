"""A Word document as Markdown."""

import io
import zipfile
from xml.etree import ElementTree

from brainconnect.domain import limits
from brainconnect.domain.errors import InvalidRequest
from brainconnect.ingest.intake.markup import to_markdown
from brainconnect.ingest.intake.material import Material
from brainconnect.ingest.intake.plain import as_title, opening_heading

MIME_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# The container of the old .doc format, which Word also wraps an encrypted document in.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PROPERTIES = "docProps/core.xml"


def read(data: bytes) -> Material:
    if data.startswith(_COMPOUND_FILE):
        raise InvalidRequest(
            "The Word file is encrypted or in the old .doc format; "
            "save it as .docx without a password and add that."
        )
    if not data.startswith(b"PK"):
        raise InvalidRequest(
            "It is labelled as a Word file but is not one; download it again or correct its name."
        )
    try:
        html, title = _html_and_title(data)
    except InvalidRequest:
        raise
    # The zip, XML and Word layers each fail in ways of their own, with no common base class.
    except Exception as error:
        raise InvalidRequest(
            "The Word file is damaged or is another kind of archive; save it again as .docx."
        ) from error
    text = to_markdown(html)
    if not text:
        raise InvalidRequest("The Word file has no text; if it holds scans, add them as images.")
    return Material(
        text=text, mime_type=MIME_TYPE, title=title or opening_heading(text), original=data
    )


def _html_and_title(data: bytes) -> tuple[str, str | None]:
    import mammoth

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _refuse_bomb(archive)
        title = _title(archive)
    result = mammoth.convert_to_html(
        io.BytesIO(data),
        convert_image=lambda image: [],
        style_map="p.Title => h1:fresh",
        include_embedded_style_map=False,
    )
    return result.value, title


def _refuse_bomb(archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > limits.SOURCE_FILE_BYTES:
        limit = limits.size_in_words(limits.SOURCE_FILE_BYTES)
        raise InvalidRequest(f"The Word file unpacks to more than the limit of {limit}; split it.")
    # A part that understates its size fails its checksum here, before it is unpacked in one go.
    methods = {part.compress_type for part in parts}
    if methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED} or archive.testzip():
        raise zipfile.BadZipFile


def _title(archive: zipfile.ZipFile) -> str | None:
    if _PROPERTIES not in archive.namelist():
        return None
    return as_title(ElementTree.fromstring(archive.read(_PROPERTIES)).findtext("{*}title"))
