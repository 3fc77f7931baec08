"""The `brainconnect anchor` and `brainconnect unanchor` commands."""

from typing import Any

import click

from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import reviewer_option
from brainconnect.core.terminal.output import print_result
from brainconnect.features.code.anchors.operations import anchor, unanchor


@command("anchor", "brainconnect anchor claim_7 src/api/client.py::Client.send")
@click.argument("ref")
@click.argument("anchors", nargs=-1, required=True, metavar="PATH[::SYMBOL]...")
@reviewer_option
def anchor_command(as_json: bool, **options: Any) -> None:
    """Tie an entry to code, so that it goes stale with it.

    Recall marks it stale once that code has changed.
    """
    print_result(anchor(open_session(), **options), as_json, cards.show_anchored)


@command("unanchor", "brainconnect unanchor claim_7 src/api/client.py::Client.send")
@click.argument("ref")
@click.argument("anchors", nargs=-1, metavar="[PATH[::SYMBOL]]...")
@reviewer_option
def unanchor_command(as_json: bool, **options: Any) -> None:
    """Untie an entry from code.

    Name the anchors to drop, or none to drop them all.
    """
    print_result(unanchor(open_session(), **options), as_json, cards.show_anchored)
