"""The card of two rivals, and the keys that answer which of them holds."""

from functools import partial

import click

from brainconnect.cli.review.sitting import PastDecision, Sitting
from brainconnect.core.model.rivals import RivalPair
from brainconnect.core.operations.queue import cards
from brainconnect.core.operations.review import undo
from brainconnect.core.operations.rivals import settle
from brainconnect.core.terminal.cards import show_outcomes
from brainconnect.core.terminal.output import print_lines
from brainconnect.core.terminal.rivals import format_pair

_HELP = """\
x  the newer replaces the older, which stays in history
o  the older stays, and the newer is rejected
b  both hold, and you are not asked again
n  next (or space)      u  undo         q  quit"""
_PROMPT = "[x] newer replaces older [o]lder stays [b]oth hold\n[n]ext [u]ndo [q]uit [?] "
_LONGEST_TEXT = 600


def review_rivals(sitting: Sitting, pair: RivalPair) -> bool:
    """Show a pair, and carry out one action. Return False if the person quits."""
    session = sitting.session
    refs = pair.older.id, pair.newer.id
    sides = cards(session, refs)
    # An earlier answer may have retired one of them.
    if not all(side.entry.trusted for side in sides):
        sitting.waiting.popleft()
        return True
    sitting.show_progress()
    print_lines(format_pair(pair, longest=_LONGEST_TEXT))

    def keep(ref: str | None) -> None:
        seals = [side.seal for side in sides]
        ruling = settle(session, *refs, keep=ref, keep_both=ref is None, seals=seals)
        show_outcomes(ruling.entries)

        def take_back() -> None:
            show_outcomes(undo(session, decision=ruling.decision))

        sitting.finish(PastDecision((pair,), "settled", take_back))

    answers = {"x": pair.newer.id, "o": pair.older.id, "b": None}
    actions = {key: partial(keep, ref) for key, ref in answers.items()}
    return sitting.act(click.style(_PROMPT, fg="cyan"), actions, _HELP)
