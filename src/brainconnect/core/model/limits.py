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
RULE_BYTES = 10_000
RULE_SECONDS = 20
RULE_MEMORY_BYTES = 1_000_000_000
RULE_ROWS = 100_000
# For all rules together: less than a client waits for a server.
VERIFICATION_SECONDS = 100
VERIFICATIONS_AT_ONCE = 2
CHANGED_NAMES = 20_000
# Readers' tokenizers differ. English prose takes about four bytes a token; JSON and CJK take less.
BYTES_PER_TOKEN = 3


def format_size(size: int) -> str:
    """Spell a byte count as the docs do: 100 kB, 5 MB."""
    if size >= 1_000_000:
        return f"{size / 1_000_000:.4g} MB"
    return f"{size / 1_000:.4g} kB"
