"""Whether a statement is too thin to help a reader who has only its text."""

import re

_FEWEST_WORDS = 3
_DANGLING = re.compile(
    r"(?i)(?:it|they|he|she)\b(?! (?:is|takes) .*\b(?:to|that)\b)"
    r"|(?:this|that|these|those)(?= (?:is|are|was|were|has|have|does|did|should|needs?|works?)\b)"
)
_FILLER = re.compile(r"(?i)\b(?:stuff|somehow|some things|or something|or whatever)\b")


def why_vague(text: str) -> str | None:
    if dangling := _DANGLING.match(text):
        return f"It opens with “{dangling[0]}” and does not say what that is."
    if filler := _FILLER.search(text):
        return f"It says “{filler[0]}” where a detail belongs."
    # Other scripts may put no spaces between words, and "Port: 80" says enough.
    if text.isascii() and len(text.split()) < _FEWEST_WORDS and not re.search(r"[\d:=/]", text):
        return f"It has fewer than {_FEWEST_WORDS} words."
    return None
