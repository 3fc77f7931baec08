"""The `capture` and `feedback` commands."""

from dataclasses import replace
from typing import Any

import click

from brainconnect.core.model.actor import ACTOR_TYPES
from brainconnect.core.model.entry import FEEDBACK, KINDS
from brainconnect.core.model.errors import BrainError, StateConflict
from brainconnect.core.model.results import Candidate, Captured
from brainconnect.core.model.tags import parse_tags
from brainconnect.core.operations.propose import capture, feedback
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import (
    choice_option,
    read_text_argument,
    reason_option,
    scope_option,
)
from brainconnect.core.terminal.output import print_result, say
from brainconnect.core.terminal.receipts import show_receipt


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
@click.option(
    "--no-anchor",
    "auto_anchor",
    flag_value=False,
    default=True,
    help="Do not anchor it to the code that its text names.",
)
@click.option("--origin", default="cli", metavar="NAME", help="The tool that it comes from.")
@click.option("--source", metavar="REF", help="Cite a source that the ledger already has.")
@click.option("--source-ref", metavar="TEXT", help="Where to check it: a file, a URL, a ticket.")
@click.option("--task-id", metavar="TEXT", help="The task during which it was learned.")
@click.option("--proposed-by", metavar="NAME", help="Who to credit. Default: the origin.")
@choice_option(
    "--proposed-by-type", words=ACTOR_TYPES, help="Default: agent; with --promote, human."
)
@click.option("--promote", is_flag=True, help="Trust it at once, as its reviewer.")
def capture_command(
    words: tuple[str, ...], text: str | None, promote: bool, as_json: bool, **options: Any
) -> None:
    """Propose a fact, for a person to review.

    It is not trusted until a person promotes it. A person can do both at once, with --promote.
    """
    text = read_text_argument(words, text, "text")
    options["proposed_by_type"] = options["proposed_by_type"] or ("human" if promote else "agent")
    session = open_session()
    receipt = capture(session, text, **options)
    if promote and receipt.status != "promoted":
        _promote_captured(session, receipt, options, as_json=as_json)
    else:
        print_result(receipt, as_json, show_receipt)


def _promote_captured(
    session: Session, receipt: Captured, options: dict[str, Any], *, as_json: bool
) -> None:
    """Promote what was just captured. With `as_json`, print its receipt as `capture` would."""
    # A plain capture has no use for the reviewer's code.
    from brainconnect.cli.promote import promote_and_show
    from brainconnect.core.operations.queue import candidate
    from brainconnect.core.operations.review import promote

    ref = receipt.candidate_id
    if receipt.status == "rejected":
        raise StateConflict(f"That was rejected as {ref}; `brainconnect undo {ref}` takes it back.")
    try:
        if receipt.repeat and _holds_more(candidate(session, ref), receipt, options):
            raise StateConflict(f"It holds more; see `brainconnect pending show {ref}`.")
        if not as_json:
            promote_and_show(session, (ref,), {}, as_json=False)
            return
        [fact] = promote(session, ref)
    except BrainError as refusal:
        refusal.args = (f"It waits as {ref}, and was not promoted. {refusal}",)
        raise
    message = " ".join([f"Promoted as {fact.id} in {fact.scope}.", *fact.warnings])
    promoted = replace(receipt, status=fact.status, message=message, nearest=(), question=None)
    print_result(promoted, as_json, print)


def _holds_more(earlier: Candidate, receipt: Captured, options: dict[str, Any]) -> bool:
    """Return whether promoting an earlier proposal of the same text would vouch for more."""
    pointers = {source.quote_or_pointer for source in earlier.sources}
    asked_for = {anchor.name for anchor in earlier.anchors if not anchor.is_default}
    return bool(
        (earlier.replaces and not (options["replaces"] or options["key"]))
        or (earlier.key and not (options["key"] or options["replaces"]))
        or set(earlier.tags).difference(parse_tags(options["tags"]))
        or asked_for.difference(receipt.anchors)
        or pointers - {None, options["source_ref"]}
    )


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
