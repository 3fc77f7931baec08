"""Small files of each kind, made on the spot."""

import io
import struct
import zipfile
import zlib
from xml.sax.saxutils import escape

import pypdfium2

_OFFICE = "http://schemas.openxmlformats.org"


def pdf(*pages: str, title: str = "", trailer: str = "") -> bytes:
    """Western European text, a line for each line. An empty page stands for a scanned one."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding "
        "<< /BaseEncoding /WinAnsiEncoding /Differences [1 /fi] >> >>",
        f"<< /Title <FEFF{title.encode('utf-16-be').hex()}> >>",
    ]
    for page in pages:
        lines = page.replace("ﬁ", "\x01").splitlines()
        shown = " ".join(f"<{line.encode('cp1252').hex()}> Tj T*" for line in lines)
        stream = f"BT /F 12 Tf 16 TL 50 740 Td {shown} ET"
        width = max([612, *(100 + 12 * len(line) for line in lines)])
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width} 792] "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R {trailer} >>\n"
    return f"{body}{table}{end}startxref\n{len(body)}\n%%EOF\n".encode()


def docx(*paragraphs: str) -> bytes:
    """A paragraph that starts with "# " becomes a heading."""
    heading = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>'
    body = "".join(
        f"<w:p>{heading if text.startswith('# ') else ''}"
        f"<w:r><w:t>{escape(text.removeprefix('# '))}</w:t></w:r></w:p>"
        for text in paragraphs
    )
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>',
            "word/document.xml": f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def zipped(parts: dict[str, str]) -> bytes:
    """The same parts always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def png(text: str) -> bytes:
    """A picture of a few lines of text."""
    with pypdfium2.PdfDocument(pdf(text)) as document:
        bitmap = document[0].render(scale=3, crop=(0, 640, 0, 0), grayscale=True)
        rows = b"".join(b"\0" + row.tobytes() for row in bitmap.to_numpy())
        header = struct.pack(">IIBBBBB", bitmap.width, bitmap.height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    )
