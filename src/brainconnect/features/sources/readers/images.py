"""Reads the text in a picture, with the OCR program Tesseract."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.plain_text import (
    SourceText,
    UnsupportedFile,
    normalize_text,
)

OCR_SECONDS = 120
# A pattern for the first bytes of each type of image.
SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/tiff": rb"II\*\x00|MM\x00\*",
    "image/bmp": rb"BM.{4}\x00{4}",
    "image/webp": rb"RIFF.{4}WEBP",
}


def detect_image_type(data: bytes) -> str | None:
    """Return an image's media type from its first bytes, or None if it is no known image."""
    for mime_type, signature in SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return mime_type
    return None


def read_image(data: bytes, settings: SourceSettings) -> SourceText:
    """Return the text that Tesseract finds in an image."""
    # Tesseract takes anything that is not an image for a list of paths and URLs to open.
    mime_type = detect_image_type(data)
    if not mime_type:
        raise InvalidRequest(
            "It is labelled as an image but is not one; download it again or correct its name."
        )
    text = normalize_text(_run_tesseract(data, _find_tesseract(settings))).strip()
    if not text:
        raise InvalidRequest("No text was found in the image; try a sharper or larger one.")
    return SourceText(text=text, mime_type=mime_type, original=data)


def _find_tesseract(settings: SourceSettings) -> str:
    if not settings.ocr:
        raise UnsupportedFile("Reading images is switched off; set ocr = true under [extract].")
    if program := shutil.which(str(Path(settings.tesseract_cmd or "tesseract").expanduser())):
        return program
    if settings.tesseract_cmd:
        raise InvalidRequest(
            f"There is no program {settings.tesseract_cmd}; correct tesseract_cmd under [extract]."
        )
    raise UnsupportedFile(
        "Reading images needs Tesseract; install it (apt install tesseract-ocr, "
        "brew install tesseract) or set tesseract_cmd under [extract]."
    )


def _run_tesseract(data: bytes, program: str) -> str:
    try:
        return subprocess.run(
            [program, "stdin", "stdout"],
            input=data,
            capture_output=True,
            # Its threads spin while they wait, which on a busy machine is many times slower.
            env={"OMP_THREAD_LIMIT": "1", **os.environ},
            timeout=OCR_SECONDS,
            check=True,
        ).stdout.decode(errors="replace")
    except subprocess.TimeoutExpired:
        raise InvalidRequest(
            f"Tesseract took over {OCR_SECONDS} seconds; crop the image or scale it down."
        ) from None
    except (subprocess.CalledProcessError, OSError):
        raise InvalidRequest(
            "Tesseract could not read the image; if it is damaged, export it again, "
            "and check that `tesseract --list-langs` shows eng."
        ) from None
