"""Finds secrets in files that did not come through the ledger's own scan."""

from brainconnect.core.safety import baseline


def first_secret(content: bytes) -> str | None:
    """What kind of secret a file holds and where, in words that do not repeat it."""
    if b"\0" in content:
        return None
    text = content.decode(errors="replace")
    found = [(f.span[0], f.message) for f in baseline.find(text) if f.kind == "secret" and f.span]
    if not found:
        return None
    start, what = min(found)
    line = text.count("\n", 0, start) + 1
    return f"{what} is on line {line}; remove it, and revoke it if it was real."
