"""The child process that reads one PDF: its bytes come in, and its text goes out as JSON.

A small PDF can unpack to gigabytes, and PDFium has no limits of its own. This file is run by its
path and imports nothing of ours, so that it starts quickly.
"""

import json
import os
import sys
from contextlib import closing, suppress
from typing import Any

if sys.platform == "linux":
    import resource  # Windows does not have it.


def read_pages(data: bytes, max_characters: int) -> dict[str, Any]:
    """Return `pages` and `title`, or a `problem`: encrypted, damaged or long."""
    import pypdfium2  # Only in the child: the parent imports this module for its path.

    pages = []
    title = ""
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            for page in document:
                with closing(page):
                    pages.append(page.get_textpage().get_text_bounded().strip())
                max_characters -= len(pages[-1])
                if max_characters < 0:
                    return {"problem": "long"}
            with suppress(UnicodeDecodeError):
                title = document.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        return {"problem": "encrypted" if error.err_code in locked else "damaged"}
    return {"pages": pages, "title": title}


def limit_memory(size: int) -> None:
    """Cap this process's memory where the system enforces that, and leave no core dump."""
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # It fails only if a lower limit is in force already.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


if __name__ == "__main__":
    # PDFium's bindings may load numpy, which reserves memory for each core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    limit_memory(int(sys.argv[1]))
    json.dump(read_pages(sys.stdin.buffer.read(), int(sys.argv[2])), sys.stdout)
