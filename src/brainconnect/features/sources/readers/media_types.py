"""The media types that are read, and the suffixes by which each is known."""

from brainconnect.features.sources.readers import images, pdf

PLAIN = "text/plain"
MARKDOWN = "text/markdown"
HTML = "text/html"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

SUBTITLE_SUFFIXES = {
    ".srt": "application/x-subrip",
    ".vtt": "text/vtt",
    ".ass": "text/x-ssa",
    ".ssa": "text/x-ssa",
    ".ttml": "application/ttml+xml",
    ".sami": "application/x-sami",
}
RECORDING_SUFFIXES = (
    ".aac .aif .aiff .amr .avi .flac .m4a .m4b .m4v .mkv .mov .mp3 .mp4 .mpeg .mpg .oga .ogg "
    ".opus .wav .webm .wma .wmv"
).split()
TYPE_OF_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".rst", ".log", ".csv", ".tsv"), PLAIN),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc"), MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **{f".{image_type.removeprefix('image/')}": image_type for image_type in images.SIGNATURES},
    ".jpg": "image/jpeg",
    ".tif": "image/tiff",
    ".pdf": pdf.MIME_TYPE,
    ".docx": WORD,
    **SUBTITLE_SUFFIXES,
}
