"""The text in a picture, read by Tesseract."""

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
SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/tiff": rb"II\*\x00|MM\x00\*",
    "image/bmp": rb"BM.{4}\x00{4}",
    "image/webp": rb"RIFF.{4}WEBP",
}


def detect_image_type(data: bytes) -> str | None:
    return next((kind for kind, start in SIGNATURES.items() if re.match(start, data, re.S)), None)


def read_image(data: bytes, settings: SourceSettings) -> SourceText:
    # Tesseract takes anything that is not an image for a list of paths and URLs to open.
    mime_type = detect_image_type(data)
    if not mime_type:
        raise InvalidRequest(
            "It is labelled as an image but is not one; download it again or correct its name."
        )
    text = normalize_text(_recognised(data, _tesseract(settings))).strip()
    if not text:
        raise InvalidRequest("No text was found in the image; try a sharper or larger one.")
    return SourceText(text=text, mime_type=mime_type, original=data)


def _tesseract(settings: SourceSettings) -> str:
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


def _recognised(data: bytes, program: str) -> str:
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
