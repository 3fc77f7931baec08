"""A first test of a prompt, which spares nearly all of them the cost of loading the rules."""

# Every wish that `detection.py` knows has one of these.
_CUES = (
    "remember", "forget", "memor", "always", "ever", "now on", "here on", "forward", "future",
    "a rule", "later", "next time", "all my", "all project", "all repo", "in mind",
    "a note",
)  # fmt: skip


def may_hold_wish(prompt: str) -> bool:
    """Return False if a prompt certainly asks for nothing to be remembered."""
    lowered = prompt.lower()
    return any(cue in lowered for cue in _CUES)
