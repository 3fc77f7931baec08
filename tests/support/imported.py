"""What the tests of other products' importers share."""

import hashlib
from contextlib import suppress
from pathlib import Path

from brainconnect import NotFound

SECRET = "made-up-value-123"
LEAK = f"Deploy with export DB_PASSWORD={SECRET} set."


def entries(brain):
    """The first entries, by their text. Numbers may have gaps."""
    found = {}
    for number in range(1, 16):
        with suppress(NotFound):
            entry = brain.claim(number)
            found[entry.text] = entry
    return found


def standing(brain):
    return {text: entry.status for text, entry in entries(brain).items()}


def counts(shares):
    totals = {}
    for share in shares:
        totals[share.what] = totals.get(share.what, 0) + share.count
    return totals


def fingerprints(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
