"""`review`: the queue, one key for each decision."""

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
from brainconnect.core.operations import queue as operations_queue
from brainconnect.core.operations.identity import status
from brainconnect.core.operations.queue import Where, candidate, queue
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
from brainconnect.core.terminal import cards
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
            f"review needs a terminal; use `{command_prefix()} pending list`, then `promote` or `reject`."
        )
    else:
        if len(waiting) > _LONG_QUEUE:
            ways = f"`{command_prefix()} ui`, or `{command_prefix()} promote --source REF`"
            say(f"To decide many at once, use {ways}.", dim=True)
        _ReviewLoop(session, waiting).run()
    if still_open := status(session).ledger["contradictions_open"]:
        cards.show_contradiction_count(still_open)


class _PastDecision(NamedTuple):
    """A decision of this sitting, and what to put back on the queue if it is undone."""

    entry_id: int
    outcome: str
    successor_id: int | None = None


class _ReviewLoop:
    def __init__(self, session: Session, waiting: list[int]) -> None:
        self._session = session
        self._waiting = deque(waiting)
        self._made: list[_PastDecision] = []
        self._skipped = 0
        self._seal = ""

    def run(self) -> None:
        with suppress(KeyboardInterrupt, EOFError):
            while self._next() if self._waiting else self._last_chance():
                pass
        tally = Counter(made.outcome for made in self._made)
        done = ", ".join(f"{number} {outcome}" for outcome, number in tally.items())
        left = pluralize(len(self._waiting) + self._skipped, "entry", "entries")
        say(f"\n{done or 'No decisions'}; {left} left.", bold=True)

    def _next(self) -> bool:
        [sealed] = operations_queue.cards(self._session, self._waiting[0])
        card, self._seal = sealed.entry, sealed.seal
        is_doubted = card.complaints or any(one.stale_reason for one in card.anchors)
        if card.status != "pending" and not (card.status == "promoted" and is_doubted):
            self._waiting.popleft()
            return True
        say(f"\n── {len(self._waiting):,} to go " + "─" * 40, dim=True)
        cards.show_candidate(card)
        cards.show_twins(sealed.twins)
        cards.show_rivals(sealed.opponents)
        if "speaker" in card.metadata:
            cards.show_quote_context(sealed.quotes)
        actions = self._actions(card)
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

    def _last_chance(self) -> bool:
        if not self._made or read_key("\nThat was the last. [u]ndo, or any key to finish ") != "u":
            return False
        self._undo(None)
        return True

    def _actions(self, card: Candidate) -> dict[str, Callable[[Candidate], None]]:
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
        if any(not conflict.retired_by for conflict in card.conflicts):
            ways = {"x": self._replace, "b": self._keep_both, "p": self._promote_as_is}
            question = (
                "It conflicts: [x] replace the old, keep [b]oth, or [p] take both out of recall "
            )
            if way := ways.get(read_key(question)):
                way(card)
        else:
            self._promote_as_is(card)

    def _promote_as_is(
        self, card: Candidate, supersedes: list[str] | None = None, keep_both: bool = False
    ) -> None:
        reason = None
        if card.quarantined:
            if (
                read_key("It is quarantined. [O] to override that, any other key to go back ")
                != "O"
            ):
                return
            if not (reason := edit_line("Why is it safe? Empty to go back", "")):
                return
        decided = promote(
            self._session,
            card.id,
            supersedes=supersedes,
            keep_both=keep_both,
            override_reason=reason,
        )
        cards.show_promotions(decided)
        self._done(card, "promoted")

    def _keep_both(self, card: Candidate) -> None:
        self._promote_as_is(card, keep_both=True)

    def _replace(self, card: Candidate) -> None:
        choices = [one.id for one in card.conflicts or (*card.duplicates, *card.related)][:9]
        if not choices:
            say("There is no nearby fact to replace.", fg="yellow")
            return
        # A fact that is merely related is never replaced by one stray key.
        if len(choices) > 1 or not (card.conflicts or card.duplicates):
            for one in () if card.conflicts else card.related:
                cards.warn_of_scope_change(one)
            menu = {str(number): [ref] for number, ref in enumerate(choices, start=1)}
            listed = " ".join(f"[{key}] {ref}" for key, [ref] in menu.items())
            choices = (menu | {"a": choices}).get(read_key(f"Replace {listed} [a]ll "), [])
        if choices:
            self._promote_as_is(card, supersedes=choices)

    def _confirm(self, card: Candidate) -> None:
        if card.anchors:
            # The seal binds it to the code on the card, whatever the files hold by now.
            decision = Decision(ref=card.id, seal=self._seal, action="confirm")
            [decided] = decide(self._session, decision).entries
        else:
            [decided] = confirm(self._session, card.id)
        if decided.held:
            raise StateConflict(decided.held)
        say(" ".join((f"{card.promoted_claim} still holds.", *decided.warnings)))
        self._done(card, "confirmed")

    def _anchor(self, card: Candidate) -> None:
        name = next(iter(card.suggested_anchors), "") or edit_line("PATH or PATH::SYMBOL", "")
        if name:
            cards.show_anchored(anchor(self._session, card.id, name))
            self._made.append(_PastDecision(card.id, "anchored"))

    def _reject(self, card: Candidate) -> None:
        cards.show_outcomes(reject(self._session, _shown_ref(card)))
        self._done(card, "rejected")

    def _archive(self, card: Candidate) -> None:
        cards.show_outcomes(archive(self._session, _shown_ref(card)))
        self._done(card, "archived")

    def _edit(self, card: Candidate) -> None:
        text = edit_line("Text", card.visible_text or card.text)
        if text and text not in (card.text, card.visible_text):
            successor = edit(self._session, _shown_ref(card), text)
            cards.show_outcomes([successor])
            self._waiting[0] = refs.parse_entry_id(successor.id)
            self._made.append(_PastDecision(card.id, "edited", self._waiting[0]))

    def _retag(self, card: Candidate) -> None:
        current = ", ".join(map(quote_tag, card.tags))
        if (tags := edit_line("Tags, with commas between", current)) != current:
            retag(self._session, card.id, tags)
            self._made.append(_PastDecision(card.id, "retagged"))

    def _rescope(self, card: Candidate) -> None:
        if scope := edit_line("Scope", card.scope):
            rescope(self._session, card.id, scope)
            self._made.append(_PastDecision(card.id, "rescoped"))

    def _skip(self, card: Candidate) -> None:
        self._waiting.popleft()
        self._skipped += 1

    def _undo(self, _card: Candidate | None) -> None:
        if not self._made:
            say("Nothing to undo in this sitting.", fg="yellow")
            return
        made = self._made.pop()
        cards.show_outcomes(undo(self._session, made.entry_id))
        rest = [i for i in self._waiting if i not in (made.entry_id, made.successor_id)]
        self._waiting = deque([made.entry_id, *rest])

    def _done(self, card: Candidate, outcome: str) -> None:
        self._waiting.popleft()
        self._made.append(_PastDecision(card.id, outcome))


def _shown_ref(card: Candidate) -> str:
    """Named so, a proposal that a colleague has promoted meanwhile is not decided again."""
    return card.promoted_claim or card.ref


def _format_prompt(card: Candidate) -> str:
    if card.status != "pending":
        first = "[p] still holds [a]rchive"
    elif card.conflicts and all(one.retired_by for one in card.conflicts):
        first = f"[p]romote, retiring {' and '.join(one.id for one in card.conflicts)}"
    elif card.conflicts or card.duplicates:
        first = "[x] replace old [b] keep both [p]romote"
    else:
        first = "[p]romote [x] replace old" if card.related else "[p]romote"
    first += " an[c]hor" if card.suggested_anchors else ""
    return click.style(f"{first} [r]eject\n{_SHARED_KEYS} ", fg="cyan")
