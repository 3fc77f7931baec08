"""Tells an agent that its own proposals match a prompt, and how to read them.

A hook never gives their text, which nobody has checked.
"""

from collections.abc import Sequence

from brainconnect.core.model.entry import Entry

MOST_NAMED = 3


def format_notice(proposals: Sequence[Entry]) -> str:
    """Return one line with the call that reads these proposals, or nothing if there are none."""
    if not proposals:
        return ""
    first, *others = (proposal.ref for proposal in proposals)
    call = f'brain_recall(query="{first}", include_pending=true)'
    if not others:
        return f"1 unreviewed proposal matches this prompt: read it with {call}."
    return (
        f"{len(proposals)} unreviewed proposals match this prompt: read them with {call}, and "
        f"likewise {' and '.join(others)}."
    )


def drop_quoted(proposals: Sequence[Entry], turns: Sequence[Entry]) -> list[Entry]:
    """Leave out the proposals that were taken from these sentences, which the agent is given."""
    return [
        proposal
        for proposal in proposals
        if not any(proposal.text.casefold() in turn.text.casefold() for turn in turns)
    ]
