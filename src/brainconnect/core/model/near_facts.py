"""Writes the facts of a capture's receipt as text, for the interfaces that reply in text."""

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.results import Captured, NearFact

_LINE_CHARACTERS = 300


def list_question_lines(receipt: Captured, how: str) -> list[str]:
    """Return the question about a receipt's facts and a line for each. `how` is how to answer."""
    if not receipt.question:
        return []
    lines = [f"Does it make one of these facts outdated? If so, {how}."]
    for fact in receipt.shown_facts:
        notes = (fact.date, *fact.doubts) if isinstance(fact, NearFact) else fact.doubts
        remarks = f" ({'; '.join(notes)})" if notes else ""
        lines.append(f"  {fact.id}: {to_one_line(fact.text, _LINE_CHARACTERS)}{remarks}")
    return lines
