"""`promote`, `reject` and the other decisions."""

from functools import partial
from typing import Any

import click

from brainconnect import Brain, Decided, Erased, InvalidRequest, Where
from brainconnect.cli import cards
from brainconnect.cli.command import (
    at_terminal,
    command,
    one_text,
    open_brain,
    reviewer_option,
    scope_option,
    word_option,
)
from brainconnect.cli.filters import queue_filter, refs_or_filter
from brainconnect.cli.keys import read_key
from brainconnect.cli.output import emit, say, warn
from brainconnect.domain.entry import CONFIDENCE, TIERS
from brainconnect.domain.refs import entry_id

_refs = click.argument("refs", nargs=-1, metavar="[REF]...")
_all = click.option("--all", "everything", is_flag=True, help="Every proposal in the queue.")
_reason = click.option("--reason", help="Why, for the history.")


@command(
    "promote",
    "brainconnect promote candidate_7 --supersedes claim_3\n"
    "brainconnect promote --in-scope repo:acme/api --proposed-by import",
)
@_refs
@_all
@partial(queue_filter, scope_flags=("--in-scope",))
@scope_option("--scope", help="The scope to give them. Default: the one proposed.")
@word_option("--confidence", words=CONFIDENCE, default="high", help="Default: high.")
@click.option("--supersedes", multiple=True, metavar="REF", help="Replace this fact, in one step.")
@click.option("--keep-both", is_flag=True, help="Dismiss any suspected conflict.")
@click.option("--note", help="Why, for the history.")
@reviewer_option
@click.option("--safety-override", is_flag=True, help="Promote it although it is quarantined.")
@click.option("--override-reason", help="Why the quarantined text is safe.")
def promote(
    refs: tuple[str, ...],
    where: Where | None,
    everything: bool,
    safety_override: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Make proposals trusted.

    Name them, or pick them with a filter. If one conflicts with a trusted fact, a terminal asks
    what to do. Without a terminal a contradiction opens, and both stay out of recall until it is
    resolved.
    """
    chosen = refs_or_filter(refs, where, everything)
    if safety_override != (options["override_reason"] is not None):
        raise InvalidRequest("An override takes both --safety-override and --override-reason WHY.")
    if isinstance(chosen, Where) and options["scope"] is not None and not chosen.scopes:
        raise InvalidRequest(
            "--scope moves entries and does not pick them; pick with --in-scope, "
            "and add --scope only to move what that picks."
        )
    brain = open_brain()
    settled = options["supersedes"] or options["keep_both"]
    if at_terminal() and not (as_json or settled):
        chosen, decided = _ask_about_conflicts(brain, chosen, options)
        if decided and not chosen:
            return
    emit(brain.promote(chosen, **options), as_json, cards.promotions)


def _ask_about_conflicts(
    brain: Brain, chosen: tuple[str, ...] | Where, options: dict[str, Any]
) -> tuple[tuple[str, ...] | Where, list[Decided]]:
    """Promote each conflicting proposal as the person says. Returns the rest, and those done."""
    by_filter = isinstance(chosen, Where)
    ids = brain.queue(chosen) if isinstance(chosen, Where) else list(map(entry_id, chosen))
    decided: list[Decided] = []
    for number in dict.fromkeys(ids):
        card = brain.candidate(number)
        old = [conflict.id for conflict in card.conflicts if conflict.id != card.replaces]
        moved = options["scope"] not in (None, card.scope)
        if card.status != "pending" or not old or moved or (by_filter and card.quarantined):
            continue
        cards.candidate_card(card)
        ways: dict[str, dict[str, Any]] = {
            "x": {"supersedes": old},
            "b": {"keep_both": True},
            "o": {},
        }
        question = "[x] replace the old, keep [b]oth, [o]pen a contradiction, or [q]uit "
        while (key := read_key(question)) not in ways:
            if key == "q":
                raise click.Abort
        decided += brain.promote(number, **options | ways[key])
        cards.promotions(decided[-1:])
    if isinstance(chosen, Where):
        return chosen, decided
    done = {entry_id(one.id) for one in decided}
    return tuple(ref for ref in chosen if entry_id(ref) not in done), decided


@command("reject", 'brainconnect reject candidate_7 candidate_8 --reason "Not true."')
@_refs
@_all
@queue_filter
@_reason
@reviewer_option
def reject(
    refs: tuple[str, ...], where: Where | None, everything: bool, as_json: bool, **options: Any
) -> None:
    """Turn entries down.

    The same text proposed again stays rejected.
    """
    chosen = refs_or_filter(refs, where, everything)
    emit(open_brain().reject(chosen, **options), as_json, cards.outcomes)


@command("edit", 'brainconnect edit 7 "The API timeout is 60 seconds."')
@click.argument("ref")
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@click.option("--text", help="The text, in place of the argument. - reads standard input.")
@click.option("--note", help="Why, for the history.")
@reviewer_option
def edit(ref: str, words: tuple[str, ...], text: str | None, as_json: bool, **options: Any) -> None:
    """Reword an entry, keeping the old text in its history."""
    text = one_text(words, text, "text")
    emit(open_brain().edit(ref, text, **options), as_json, _outcome)


@command("retag", "brainconnect retag claim_7 constraint gotcha")
@click.argument("ref")
@click.argument("tags", nargs=-1, metavar="[TAG]...")
@reviewer_option
def retag(as_json: bool, **options: Any) -> None:
    """Replace an entry's tags."""
    emit(open_brain().retag(**options), as_json, _outcome)


@command("rescope", "brainconnect rescope claim_7 global")
@click.argument("ref")
@click.argument("scope")
@reviewer_option
def rescope(as_json: bool, **options: Any) -> None:
    """Move an entry to another scope."""
    emit(open_brain().rescope(**options), as_json, _outcome)


@command("rate", "brainconnect rate claim_7 --tier hot --confidence verified")
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@word_option("--confidence", words=CONFIDENCE, help="Profiles ask for a minimum.")
@word_option("--tier", words=TIERS, help="It settles near ties in recall, and orders a brief.")
@reviewer_option
def rate(as_json: bool, **options: Any) -> None:
    """Change a promoted entry's confidence or tier."""
    emit(open_brain().rate(**options), as_json, _show_ratings)


@command("confirm", "brainconnect confirm claim_7")
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@click.option("--note", help="Why, for the history.")
@reviewer_option
def confirm(as_json: bool, **options: Any) -> None:
    """Say that an entry reported stale or wrong still holds.

    If its anchored code has changed, it is tied to the new code; if that is gone, it is untied.
    """
    emit(open_brain().confirm(**options), as_json, cards.confirmations)


@command("anchor", "brainconnect anchor claim_7 src/api/client.py::Client.send")
@click.argument("ref")
@click.argument("anchors", nargs=-1, required=True, metavar="PATH[::SYMBOL]...")
@reviewer_option
def anchor(as_json: bool, **options: Any) -> None:
    """Tie an entry to code, so that it goes stale with it.

    Recall marks it stale once that code has changed.
    """
    emit(open_brain().anchor(**options), as_json, cards.anchored)


@command("unanchor", "brainconnect unanchor claim_7 src/api/client.py::Client.send")
@click.argument("ref")
@click.argument("anchors", nargs=-1, metavar="[PATH[::SYMBOL]]...")
@reviewer_option
def unanchor(as_json: bool, **options: Any) -> None:
    """Untie an entry from code.

    Name the anchors to drop, or none to drop them all.
    """
    emit(open_brain().unanchor(**options), as_json, cards.anchored)


@command("archive", "brainconnect archive claim_7\nbrainconnect archive --scope repo:acme/old-api")
@_refs
@scope_option("--scope", help="Archive everything in exactly this scope.")
@_reason
@reviewer_option
def archive(as_json: bool, **options: Any) -> None:
    """Take entries out of recall; `undo` brings them back."""
    emit(open_brain().archive(**options), as_json, cards.outcomes)


@command("undo", "brainconnect undo\nbrainconnect undo claim_7")
@click.argument("ref", required=False)
def undo(ref: str | None, as_json: bool) -> None:
    """Take back your last decision, or the last one about REF."""
    brain = open_brain()
    changed = brain.undo(ref)
    if changed and not as_json:
        history = brain.claim(changed[0].id).history
        undone = {line.details.get("undoes") for line in history if line.at == history[-1].at}
        for line in [line for line in history if line.seq in undone][:1]:
            say(f"Undid the decision of {line.at} ({line.action.replace('_', ' ')}).", bold=True)
    emit(changed, as_json, cards.outcomes)


@command("erase", "brainconnect erase claim_7 --yes")
@click.argument("ref")
@click.option("--yes", is_flag=True, help="Confirm: this cannot be undone.")
def erase(ref: str, yes: bool, as_json: bool) -> None:
    """Remove an entry's text for good.

    It goes from every table, index and log.
    """
    if not yes:
        raise InvalidRequest("Erasing cannot be undone; add --yes, or use `archive`, which can be.")
    emit(open_brain().erase(ref), as_json, _show_erased)


def _outcome(decided: Decided) -> None:
    cards.outcomes([decided])


def _show_ratings(rated: list[Decided]) -> None:
    for one in rated:
        hidden = " Most profiles leave it out." if one.confidence == "low" else ""
        say(f"{one.id} has {one.confidence} confidence and is {one.tier}.{hidden}")


def _show_erased(erased: Erased) -> None:
    say(f"{erased.id} is erased.")
    warn(f"The backup {path} still holds it; delete it." for path in erased.backups)
    warn(erased.warnings)
    warn(f"It came from {path}; importing that again brings it back." for path in erased.files)
    warn(
        f"{ref} has the same text or another version of it; check it."
        for ref in erased.other_entries
    )
