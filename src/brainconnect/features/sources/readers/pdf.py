"""Reads the text layer of a PDF."""

import json
import re
import subprocess
import sys
import unicodedata

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import pdf_process
from brainconnect.features.sources.readers.plain_text import SourceText, make_title, normalize_text

MIME_TYPE = "application/pdf"
SIGNATURE = b"%PDF-"
MOST_MEMORY_BYTES = 800_000_000
_MAX_SECONDS = 120
# The message for each problem that the child process can report.
_PROBLEMS = {
    "encrypted": "The PDF is encrypted; save a copy without a password and add that.",
    "damaged": "The PDF is damaged; download or export it again.",
    "long": "The PDF's text is over the limit of "
    f"{limits.format_size(limits.SOURCE_TEXT_BYTES)}; split it.",
}
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# PDFium puts one of these in place of a hyphen at the end of a line.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe](?:\r\n)?")
_WORD = re.compile(r"[\w\x02-]+")
_MAX_LISTED_PAGES = 10


def read_pdf(data: bytes) -> SourceText:
    """Return a PDF's text, with a warning if some pages have none."""
    # PDF viewers allow some bytes before the signature.
    if SIGNATURE not in data[:1024]:
        raise InvalidRequest(
            "It is labelled as a PDF but is not one; download it again or correct its name."
        )
    pages, title = _read_in_child_process(data)
    text = normalize_text(
        _rejoin_hyphenated_words("\n\n".join(filter(None, pages)).translate(_LIGATURES))
    )
    if not text:
        raise InvalidRequest(
            "The PDF has no text, so it is probably a scan; "
            "give it a text layer, with OCRmyPDF for example, and add it again."
        )
    return SourceText(
        text=text,
        mime_type=MIME_TYPE,
        title=make_title(title),
        original=data,
        warning=_describe_blank_pages(pages),
    )


def _read_in_child_process(data: bytes) -> tuple[list[str], str]:
    """Return the pages' texts and the title, from a process with limited memory and time."""
    child_limits = (str(MOST_MEMORY_BYTES), str(limits.SOURCE_TEXT_BYTES))
    try:
        child = subprocess.run(
            [sys.executable, "-P", pdf_process.__file__, *child_limits],
            input=data,
            capture_output=True,
            timeout=_MAX_SECONDS,
            check=True,
        )
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        raise InvalidRequest(
            f"The PDF cannot be read within the limits of {limits.format_size(MOST_MEMORY_BYTES)}"
            f" of memory and {_MAX_SECONDS} seconds; split it, or export it again."
        ) from None
    reply = json.loads(child.stdout)
    if "problem" in reply:
        raise InvalidRequest(_PROBLEMS[reply["problem"]])
    return reply["pages"], reply["title"]


def _rejoin_hyphenated_words(text: str) -> str:
    """Rejoin words split over two lines, keeping a hyphen that seems to belong to the word."""
    # Drop soft hyphens, and mark every other break inside a word with \x02.
    text = _LINE_END_HYPHEN.sub("\x02", re.sub("\xad(?:\r\n)?", "", text))
    words = set(_WORD.findall(text.lower()))

    def rejoin(word: re.Match[str]) -> str:
        closed = word[0].replace("\x02", "")
        hyphenated = word[0].replace("\x02", "-")
        is_plain = closed.isalpha() and (closed[1:].islower() or closed.isupper())
        return closed if is_plain and hyphenated.lower() not in words else hyphenated

    return _WORD.sub(rejoin, text)


def _describe_blank_pages(pages: list[str]) -> str | None:
    blank = [str(number) for number, text in enumerate(pages, 1) if not text]
    if not blank:
        return None
    listed = ", ".join(blank[:_MAX_LISTED_PAGES])
    if len(blank) > _MAX_LISTED_PAGES:
        listed += ", …"
    return (
        f"{len(blank)} of {len(pages)} pages had no text ({listed}); "
        "if they are scans, give the PDF a text layer and add it again."
    )
