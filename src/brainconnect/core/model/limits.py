"""Limits on the size of inputs, results and work, in one place."""

# Texts, files and requests.
ENTRY_BYTES = 100_000
QUERY_BYTES = 4_000
NOTE_BYTES = 4_000
LABEL_BYTES = 1_000
REQUEST_BYTES = 4_000_000
# A file that is added in the web page, which waits for its import.
UPLOAD_BYTES = 500_000
SOURCE_FILE_BYTES = 100_000_000
SOURCE_TEXT_BYTES = 10_000_000
# The most tags, scopes or other short values in one list.
LABELS = 100
METADATA_DEPTH = 32
# The most parts that one note is split into.
PARTS = 100
# The most facts that are retagged, moved, archived or restored as one decision.
CHANGED_FACTS = 1_000

# The most that one call returns.
RESULTS = 1_000
CARDS = 100
GRAPH_ENTRIES = 200

# Learning a repository's code.
CODE_FILE_BYTES = 1_000_000
CODE_FILES = 50_000
MCP_LEARNED_FILES = 500
# How much of a symbol's docstring is kept.
DOC_CHARACTERS = 400

# Anchors: how many an entry has, the words in one search for moved code, and the code kept of each.
ANCHORS = 20
ANCHOR_CLUES = 5_000
ANCHOR_CHARACTERS = 50_000

# Rules about code.
RULE_BYTES = 10_000
RULE_SECONDS = 20
# Enforced only on Linux. On macOS and Windows, only the time limit bounds a rule.
RULE_MEMORY_BYTES = 1_000_000_000
RULE_ROWS = 100_000
# For all rules together. It is less than a client waits for a server.
VERIFICATION_SECONDS = 100
VERIFICATIONS_AT_ONCE = 2
# The most changed files or symbols in one check of a change.
CHANGED_NAMES = 20_000

# Readers' tokenizers differ. English prose takes about four bytes a token; JSON and CJK take less.
BYTES_PER_TOKEN = 3


def format_size(size: int) -> str:
    """Return a number of bytes as the docs write it: 100 kB, 5 MB."""
    if size >= 1_000_000:
        return f"{size / 1_000_000:.4g} MB"
    return f"{size / 1_000:.4g} kB"
