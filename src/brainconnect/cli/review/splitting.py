"""The dialogue in which a person settles the parts that a note is split into."""

from collections.abc import Sequence

import click

from brainconnect.core.model.display import collapse_padding, escape_invisible, to_one_line
from brainconnect.core.terminal.keys import edit_line, read_key
from brainconnect.core.terminal.output import say

_PART_KEYS = "[y] keep [e]dit [d]rop [j]oin to the next [a]ll the rest as they are [q] cancel "
_SHOWN_CHARACTERS = 600


def ask_for_parts(suggested: Sequence[str]) -> list[str]:
    """Go through the suggested parts, and return those to propose, or none to cancel."""
    ahead = list(suggested)
    kept: list[str] = []
    while ahead:
        say(f"Part {len(kept) + 1} of {len(kept) + len(ahead)}", bold=True)
        # Each part gets a card of its own before it can be promoted, and that has all its text.
        say(to_one_line(collapse_padding(ahead[0]), _SHOWN_CHARACTERS), indent=4)
        match read_key(click.style(_PART_KEYS, fg="cyan")):
            case "y" | "\n":
                kept.append(ahead.pop(0))
            case "e":
                ahead[0] = edit_line("Text", escape_invisible(ahead[0])) or ahead[0]
            case "d":
                del ahead[0]
            case "j":
                ahead[:2] = [" ".join(ahead[:2])]
            case "a":
                return kept + ahead
            case "q":
                return []
    return kept
