"""Prints the receipt for a proposal."""

from brainconnect.core.model.near_facts import list_question_lines
from brainconnect.core.model.results import Captured
from brainconnect.core.terminal.output import say


def show_receipt(receipt: Captured) -> None:
    """Print what became of a proposal, and the trusted facts that it may replace."""
    say(receipt.message)
    for line in list_question_lines(receipt, "run this again with `--replaces ID`"):
        say(line.lstrip(), indent=2 if line.startswith(" ") else 0)
