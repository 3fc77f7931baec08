"""Rules for personal data. These only warn, since contacts are made of it."""

import re

from brainconnect.core.safety.rule import ScanRule


def _passes_luhn(match: re.Match[str]) -> bool:
    """Return whether a number has the check digit that every payment card has."""
    digits = [int(char) for char in reversed(match[0]) if char.isdigit()]
    total = sum(digits[::2])
    for digit in digits[1::2]:
        doubled = 2 * digit
        total += doubled // 10 + doubled % 10
    return total % 10 == 0


RULES = (
    ScanRule(
        "email",
        "pii",
        "medium",
        "An e-mail address",
        ("@",),
        # Not `git@host`, `user@host:path` or the user of a URL.
        r"(?<![\w.+:/█-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,24}\b(?!:\S|\.\w)",
    ),
    ScanRule("ssn", "pii", "high", "A US social security number", ("-",), r"\b\d{3}-\d\d-\d{4}\b"),
    ScanRule(
        "payment_card",
        "pii",
        "high",
        "A payment card number",
        ("3", "4", "5", "6"),
        r"(?<![\w.-])[3-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})(?![\w-])",
        _passes_luhn,
    ),
    ScanRule(
        "phone", "pii", "low", "A phone number", ("+",), r"(?<![\w+:])\+\d(?:[ ()-]{0,2}\d){8,14}\b"
    ),
)
