"""The `review` command, which goes through the queue with one key for each decision."""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import click

from brainconnect.cli.filters import queue_filter
from brainconnect.core.model import refs
from brainconnect.core.model.errors import BrainError, InvalidRequest, StateConflict
from brainconnect.core.model.inbox import Decision
from brainconnect.core.model.results import Candidate
from brainconnect.core.model.tags import quote_tag
from brainconnect.core.operations.identity import status
from brainconnect.core.operations.queue import Where, candidate, cards, queue
from brainconnect.core.operations.review import (
    archive,
    confirm,
    decide,
    edit,
    promote,
    reject,
    rescope,
    retag,
    undo,
)
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.cards import (
    show_anchored,
    show_candidate,
    show_contradiction_count,
    show_outcomes,
    show_promotions,
    show_quote_context,
    show_rivals,
    show_twins,
    warn_of_scope_change,
)
from brainconnect.core.terminal.command import command, command_prefix, is_interactive, open_session
from brainconnect.core.terminal.keys import edit_line, read_key
from brainconnect.core.terminal.output import pluralize, print_result, say
from brainconnect.features.code.anchors.operations import anchor

_HELP = """\
p  promote: make it trusted. For a reported entry: it still holds
r  reject: it stays rejected if it is proposed again
e  edit the text        t  retag        s  rescope
x  replace the old fact with this one
b  keep both: they do not really conflict
c  anchor it to code: the first suggestion, or what you type
a  archive: set it aside, without rejecting it
n  next (or space)      u  undo         q  quit"""
_LONG_QUEUE = 50
# Each item of a menu is chosen with one digit.
_MENU_LENGTH = 9
_SHARED_KEYS = "[e]dit re[t]ag re[s]cope [n]ext [u]ndo [q]uit [?]"


@command("review", "brainconnect review --in-scope repo:acme/api")
@queue_filter
def review_command(where: Where | None, as_json: bool) -> None:
    """Review proposals in the terminal, one key for each.

    Entries that were reported, or whose code has changed, come first; then proposals. Each decision
    is saved at once, so you can stop at any time. With --json, print the queue and decide nothing.
    """
    session = open_session()
    waiting = queue(session, where)
    if as_json:
        print_result([candidate(session, entry_id) for entry_id in waiting], True, print)
        return
    if not waiting:
        say("Nothing waits for review.")
    elif not is_interactive():
        raise InvalidRequest(
            f"review needs a terminal; use `{command_prefix()} pending list`, "
            "then `promote` or `reject`."
        )
    else:
        if len(waiting) > _LONG_QUEUE:
            commands = f"`{command_prefix()} ui`, or `{command_prefix()} promote --source REF`"
            say(f"To decide many at once, use {commands}.", dim=True)
        _ReviewLoop(session, waiting).run()
    if still_open := status(session).ledger["contradictions_open"]:
        show_contradiction_count(still_open)


class _PastDecision(NamedTuple):
    """A decision made in this run, with what `undo` needs to put the queue back."""

    entry_id: int
    outcome: str
    # The new version that an edit made.
    successor_id: int | None = None


class _ReviewLoop:
    """Shows each waiting entry in turn, and carries out the key that the person presses.

    An action that leaves the entry at the head of the queue, such as a retag, has it shown again.
    """

    def __init__(self, session: Session, waiting: list[int]) -> None:
        self._session = session
        self._waiting = deque(waiting)
        self._decisions: list[_PastDecision] = []
        self._skipped = 0
        # Identifies the card as it was shown, so that a decision applies only to that.
        self._seal = ""

    def run(self) -> None:
        """Review until the queue is empty or the person quits, and print a summary."""
        with suppress(KeyboardInterrupt, EOFError):
            keep_going = True
            while keep_going:
                keep_going = self._review_next() if self._waiting else self._offer_last_undo()
        tally = Counter(decision.outcome for decision in self._decisions)
        done = ", ".join(f"{number} {outcome}" for outcome, number in tally.items())
        left = pluralize(len(self._waiting) + self._skipped, "entry", "entries")
        say(f"\n{done or 'No decisions'}; {left} left.", bold=True)

    def _review_next(self) -> bool:
        """Show the first entry, and carry out one action. Return False if the person quits."""
        [sealed] = cards(self._session, self._waiting[0])
        card = sealed.entry
        self._seal = sealed.seal
        if not _needs_decision(card):
            self._waiting.popleft()
            return True
        say(f"\n── {len(self._waiting):,} to go " + "─" * 40, dim=True)
        show_candidate(card)
        show_twins(sealed.twins)
        show_rivals(sealed.opponents)
        if "speaker" in card.metadata:
            show_quote_context(sealed.quotes)
        actions = self._list_actions(card)
        while (key := read_key(_format_prompt(card))) != "q":
            if key not in actions:
                if len(key) == 1:
                    say(_HELP, indent=2, dim=True)
                continue
            try:
                actions[key](card)
            except BrainError as refusal:
                say(f"error: {refusal}", fg="red")
            except KeyboardInterrupt:
                say("\nCancelled.", fg="yellow")
            return True
        return False

    def _offer_last_undo(self) -> bool:
        """Let the person undo the final decision. Return whether they did."""
        if not self._decisions:
            return False
        if read_key("\nThat was the last. [u]ndo, or any key to finish ") != "u":
            return False
        self._undo(None)
        return True

    def _list_actions(self, card: Candidate) -> dict[str, Callable[[Candidate], None]]:
        """Return what each key does for this entry."""
        actions: dict[str, Callable[[Candidate], None]] = {
            "p": self._confirm,
            "r": self._reject,
            "e": self._edit,
            "t": self._retag,
            "s": self._rescope,
            "a": self._archive,
            "c": self._anchor,
            "n": self._skip,
            " ": self._skip,
            "u": self._undo,
        }
        if card.status == "pending":
            actions |= {"p": self._promote, "x": self._replace, "b": self._keep_both}
        return actions

    def _promote(self, card: Candidate) -> None:
        """Promote a proposal, asking first about any conflict that promotion would leave open."""
        if all(conflict.retired_by for conflict in card.conflicts):
            self._promote_as_is(card)
            return
        actions = {"x": self._replace, "b": self._keep_both, "p": self._promote_as_is}
        question = "It conflicts: [x] replace the old, keep [b]oth, or [p] take both out of recall "
        if action := actions.get(read_key(question)):
            action(card)

    def _promote_as_is(
        self, card: Candidate, supersedes: list[str] | None = None, keep_both: bool = False
    ) -> None:
        reason = None
        if card.quarantined:
            key = read_key("It is quarantined. [O] to override that, any other key to go back ")
            if key != "O":
                return
            reason = edit_line("Why is it safe? Empty to go back", "")
            if not reason:
                return
        decided = promote(
            self._session,
            card.id,
            supersedes=supersedes,
            keep_both=keep_both,
            override_reason=reason,
        )
        show_promotions(decided)
        self._finish_entry(card, "promoted")

    def _keep_both(self, card: Candidate) -> None:
        self._promote_as_is(card, keep_both=True)

    def _replace(self, card: Candidate) -> None:
        """Promote a proposal in place of the facts that it conflicts with, or else resembles."""
        neighbours = card.conflicts or (*card.duplicates, *card.related)
        old_ids = [neighbour.id for neighbour in neighbours[:_MENU_LENGTH]]
        if not old_ids:
            say("There is no nearby fact to replace.", fg="yellow")
            return
        # A fact that is merely related is never replaced by one stray key.
        if len(old_ids) > 1 or not (card.conflicts or card.duplicates):
            if not card.conflicts:
                for related in card.related:
                    warn_of_scope_change(related)
            old_ids = _ask_which_to_replace(old_ids)
        if old_ids:
            self._promote_as_is(card, supersedes=old_ids)

    def _confirm(self, card: Candidate) -> None:
        """Say that a promoted entry which was reported, or whose code changed, still holds."""
        if card.anchors:
            # The seal binds it to the code on the card, whatever the files hold by now.
            decision = Decision(ref=card.id, seal=self._seal, action="confirm")
            [decided] = decide(self._session, decision).entries
        else:
            [decided] = confirm(self._session, card.id)
        if decided.held:
            raise StateConflict(decided.held)
        say(" ".join((f"{card.promoted_claim} still holds.", *decided.warnings)))
        self._finish_entry(card, "confirmed")

    def _anchor(self, card: Candidate) -> None:
        if card.suggested_anchors:
            name = card.suggested_anchors[0]
        else:
            name = edit_line("PATH or PATH::SYMBOL", "")
        if name:
            show_anchored(anchor(self._session, card.id, name))
            self._decisions.append(_PastDecision(card.id, "anchored"))

    def _reject(self, card: Candidate) -> None:
        show_outcomes(reject(self._session, _shown_ref(card)))
        self._finish_entry(card, "rejected")

    def _archive(self, card: Candidate) -> None:
        show_outcomes(archive(self._session, _shown_ref(card)))
        self._finish_entry(card, "archived")

    def _edit(self, card: Candidate) -> None:
        text = edit_line("Text", card.visible_text or card.text)
        if text and text not in (card.text, card.visible_text):
            successor = edit(self._session, _shown_ref(card), text)
            show_outcomes([successor])
            self._waiting[0] = refs.parse_entry_id(successor.id)
            self._decisions.append(_PastDecision(card.id, "edited", self._waiting[0]))

    def _retag(self, card: Candidate) -> None:
        current = ", ".join(map(quote_tag, card.tags))
        tags = edit_line("Tags, with commas between", current)
        if tags != current:
            retag(self._session, card.id, tags)
            self._decisions.append(_PastDecision(card.id, "retagged"))

    def _rescope(self, card: Candidate) -> None:
        if scope := edit_line("Scope", card.scope):
            rescope(self._session, card.id, scope)
            self._decisions.append(_PastDecision(card.id, "rescoped"))

    def _skip(self, card: Candidate) -> None:
        self._waiting.popleft()
        self._skipped += 1

    def _undo(self, _card: Candidate | None) -> None:
        if not self._decisions:
            say("Nothing to undo in this sitting.", fg="yellow")
            return
        last = self._decisions.pop()
        show_outcomes(undo(self._session, last.entry_id))
        rest = [
            entry_id
            for entry_id in self._waiting
            if entry_id not in (last.entry_id, last.successor_id)
        ]
        self._waiting = deque([last.entry_id, *rest])

    def _finish_entry(self, card: Candidate, outcome: str) -> None:
        self._waiting.popleft()
        self._decisions.append(_PastDecision(card.id, outcome))


def _shown_ref(card: Candidate) -> str:
    """Return the reference that the card showed: `candidate_N`, or `claim_N` once promoted.

    With `candidate_N`, a proposal that a colleague has promoted meanwhile is not decided again.
    """
    return card.promoted_claim or card.ref


def _format_prompt(card: Candidate) -> str:
    """Return the list of keys, with those that suit this entry first."""
    if card.status != "pending":
        keys = "[p] still holds [a]rchive"
    elif card.conflicts and all(conflict.retired_by for conflict in card.conflicts):
        keys = f"[p]romote, retiring {' and '.join(conflict.id for conflict in card.conflicts)}"
    elif card.conflicts or card.duplicates:
        keys = "[x] replace old [b] keep both [p]romote"
    elif card.related:
        keys = "[p]romote [x] replace old"
    else:
        keys = "[p]romote"
    if card.suggested_anchors:
        keys += " an[c]hor"
    return click.style(f"{keys} [r]eject\n{_SHARED_KEYS} ", fg="cyan")


def _needs_decision(card: Candidate) -> bool:
    """Return whether an entry still waits. Someone may have decided it since the queue was read."""
    if card.status == "promoted":
        return bool(card.complaints) or any(detail.stale_reason for detail in card.anchors)
    return card.status == "pending"


def _ask_which_to_replace(entry_ids: list[str]) -> list[str]:
    """Show a numbered menu, and return the one entry chosen, all of them, or none."""
    menu = {str(number): ref for number, ref in enumerate(entry_ids, start=1)}
    listed = " ".join(f"[{key}] {ref}" for key, ref in menu.items())
    key = read_key(f"Replace {listed} [a]ll ")
    if key == "a":
        return entry_ids
    return [menu[key]] if key in menu else []
