"""The `capture` and `feedback` commands."""

from typing import Any

import click

from brainconnect.core.model.actor import ACTOR_TYPES
from brainconnect.core.model.entry import FEEDBACK, KINDS
from brainconnect.core.operations.propose import capture, feedback
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import (
    choice_option,
    read_text_argument,
    reason_option,
    scope_option,
)
from brainconnect.core.terminal.output import print_result, say


@command("capture", 'brainconnect capture "The API timeout is 30 seconds." --tag constraint')
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@click.option("--text", help="The text, in place of the argument. - reads standard input.")
@scope_option(
    "--scope",
    "scopes",
    multiple=True,
    help="Where it applies. Default: this repository; for a preference, your own scope.",
)
@click.option(
    "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Repeat it, or use commas."
)
@choice_option("--kind", words=KINDS, default="fact", help="Default: fact.")
@click.option("--valid-from", metavar="DATE", help="When it became true.")
@click.option("--valid-until", metavar="DATE", help="The first moment at which it is not true.")
@click.option("--key", metavar="NAME", help="Its subject; a key has one promoted version.")
@click.option("--reason", metavar="TEXT", help="Why it holds; it becomes a line of the text.")
@click.option("--replaces", metavar="REF", help="The fact that it supersedes when promoted.")
@click.option(
    "--anchor",
    "anchors",
    multiple=True,
    metavar="PATH[::SYMBOL]",
    help="Code that it is about; recall marks it stale when that changes. Repeat for more.",
)
@click.option("--origin", default="cli", metavar="NAME", help="The tool that it comes from.")
@click.option("--source", metavar="REF", help="Cite a source that the ledger already has.")
@click.option("--source-ref", metavar="TEXT", help="Where to check it: a file, a URL, a ticket.")
@click.option("--task-id", metavar="TEXT", help="The task during which it was learned.")
@click.option("--proposed-by", metavar="NAME", help="Who to credit. Default: the origin.")
@choice_option("--proposed-by-type", words=ACTOR_TYPES, default="agent", help="Default: agent.")
def capture_command(
    words: tuple[str, ...], text: str | None, as_json: bool, **options: Any
) -> None:
    """Propose a fact, for a person to review.

    It is not trusted until a person promotes it.
    """
    text = read_text_argument(words, text, "text")
    receipt = capture(open_session(), text, **options)
    print_result(receipt, as_json, lambda _: say(receipt.message))


@command("feedback", 'brainconnect feedback claim_7 --feedback stale --note "Changed in May."')
@click.argument("ref")
@choice_option("--feedback", words=FEEDBACK, required=True, help="Your verdict.")
@reason_option("note", "What a reviewer should know.")
@click.option("--actor", metavar="NAME", help="Who to credit. Default: you.")
@choice_option("--actor-type", words=ACTOR_TYPES, default="human", help="Default: human.")
@click.option("--task-id", metavar="TEXT", help="The task during which it was used.")
def feedback_command(as_json: bool, **options: Any) -> None:
    """Report an entry or a source as useful, stale or wrong.

    An entry reported stale or wrong joins the queue.
    """
    receipt = feedback(open_session(), **options)
    print_result(receipt, as_json, lambda _: say(receipt.message))
