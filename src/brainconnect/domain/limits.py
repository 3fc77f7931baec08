"""Sizes past which input is refused at once."""

ENTRY_BYTES = 100_000
QUERY_BYTES = 4_000
NOTE_BYTES = 4_000
LABEL_BYTES = 1_000
REQUEST_BYTES = 4_000_000
SOURCE_FILE_BYTES = 100_000_000
SOURCE_TEXT_BYTES = 10_000_000
LABELS = 100
METADATA_DEPTH = 32
RESULTS = 1_000
CARDS = 100
GRAPH_ENTRIES = 200
CODE_FILE_BYTES = 1_000_000
CODE_FILES = 50_000
MCP_LEARNED_FILES = 500
DOC_CHARACTERS = 400
ANCHORS = 20
ANCHOR_CLUES = 5_000
ANCHOR_CHARACTERS = 50_000


def size_in_words(size: int) -> str:
    """Spell a byte count as the docs do: 100 kB, 5 MB."""
    if size >= 1_000_000:
        return f"{size / 1_000_000:.4g} MB"
    return f"{size / 1_000:.4g} kB"
