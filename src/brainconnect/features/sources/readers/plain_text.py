"""What all readers share: the record that they return, and decoding and normalizing text."""

import re
from dataclasses import dataclass

from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.system.files import DecodedText, NotText, decode_text

_LINE_END = re.compile("\r\n?|[\u2028\u2029\v\f]")
_NON_TEXT_CHARACTERS = re.compile("[\0\x1a\ufeff\ufffe\uffff\ud800-\udfff]")
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w.+;=-]{1,80};base64,[A-Za-z0-9+/=%]+", re.IGNORECASE)
_OPENING_HEADING = re.compile(r"(?:---\n.*?\n---\n)?\s*# +([^\n]+)", re.DOTALL)
_MAX_TITLE_CHARACTERS = 200


@dataclass(frozen=True, kw_only=True)
class SourceText:
    """What a reader makes of a file, a web page or a recording."""

    # Secrets are not masked yet. Lines end in \n, and a blank line separates paragraphs.
    text: str
    mime_type: str
    # The document's own title, if it has one.
    title: str | None = None
    # The bytes of a PDF, a Word file or an image. Text and recordings have none.
    original: bytes | None = None
    # What the reader could not read, such as scanned pages.
    warning: str | None = None


class UnsupportedFile(InvalidRequest):
    """No reader takes this file. When a folder is read, it counts as skipped and not as failed."""


def decode_plain_text(data: bytes, charset: str | None = None) -> DecodedText:
    """Decode a file or a download, and refuse binary data. `charset` is what its server said."""
    advice = "save it as UTF-8 and add that file."
    try:
        decoded = DecodedText(data.decode(charset)) if charset else decode_text(data)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NotText(f"It is not {charset} text (see line {line}); {advice}") from None
    except (LookupError, UnicodeError):
        raise NotText(f"Its character set is not a known one; {advice}") from None
    if "\0" in decoded.text:
        raise NotText(
            f"It holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark; {advice}"
        )
    return decoded


def normalize_text(text: str) -> str:
    """Return text in NFC with plain line ends, and without non-text characters or inline images.

    Blank space around it goes, but the first line keeps its indent, which in code has meaning.
    """
    text = _LINE_END.sub("\n", _NON_TEXT_CHARACTERS.sub("", text)).replace("\xa0", " ")
    text = _EMBEDDED_IMAGE.sub("embedded-image", text)
    return normalize_unicode("NFC", text).lstrip("\n").rstrip()


def collapse_whitespace(text: str) -> str:
    """Return normalized text on one line, with single spaces."""
    return " ".join(normalize_text(text).split())


def make_title(text: str | None) -> str | None:
    """Return text as a short title on one line, or None if it is blank."""
    return take_start(collapse_whitespace(text or ""), _MAX_TITLE_CHARACTERS) or None


def find_opening_heading(markdown: str) -> str | None:
    """Return the `#` heading that a Markdown text opens with, after any front matter."""
    match = _OPENING_HEADING.match(markdown)
    return make_title(match[1]) if match else None
