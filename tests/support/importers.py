"""What the tests of other products' importers share."""

import hashlib
from contextlib import suppress
from pathlib import Path

from brainconnect import NotFound

SECRET = "made-up-value-123"
LEAK = f"Deploy with export DB_PASSWORD={SECRET} set."


def entries_by_text(brain):
    """The first entries, by their text. Numbers may have gaps."""
    found = {}
    for number in range(1, 16):
        with suppress(NotFound):
            entry = brain.claim(number)
            found[entry.text] = entry
    return found


def statuses_by_text(brain):
    """Return the status of each of the first entries, by its text."""
    return {text: entry.status for text, entry in entries_by_text(brain).items()}


def sum_shares(shares):
    """Return the total count of each kind of thing in an import's report."""
    totals = {}
    for share in shares:
        totals[share.what] = totals.get(share.what, 0) + share.count
    return totals


def hash_files(folder):
    """Return the hash of each file in a folder, to show that none was changed."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
