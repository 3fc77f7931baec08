"""The card of one entry, and the keys that decide on it."""

from collections.abc import Callable, Sequence

import click

from brainconnect.cli.review.pager import Pager
from brainconnect.cli.review.sitting import PastDecision, Sitting
from brainconnect.cli.review.splitting import ask_for_parts
from brainconnect.core.model import refs
from brainconnect.core.model.display import collapse_padding
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.inbox import Card, Decision
from brainconnect.core.model.results import Candidate, Neighbour
from brainconnect.core.model.tags import quote_tag
from brainconnect.core.operations.queue import cards
from brainconnect.core.operations.review import (
    archive,
    confirm,
    decide,
    edit,
    promote,
    reject,
    rescope,
    retag,
    split,
    undo,
)
from brainconnect.core.terminal import card_lines
from brainconnect.core.terminal.cards import show_anchored, show_outcomes, show_promotions
from brainconnect.core.terminal.keys import edit_line, read_key
from brainconnect.core.terminal.output import format_lines, print_lines, say
from brainconnect.features.code.anchors.operations import anchor, unanchor

_HELP = """\
p  promote: make it trusted. For a reported entry: it still holds
r  reject: it stays rejected if it is proposed again
e  edit the text        t  retag        s  rescope
x  replace the old fact with this one
k  keep this one: promote it, and reject the older proposals that are its rivals
b  keep both: they do not really conflict
l  split a note into one proposal for each of its facts
m  show more of a long card
c  anchor it to code: the first suggestion, or what you type
d  drop an anchor
a  archive: set it aside, without rejecting it
n  next (or space)      u  undo         q  quit"""
# Each item of a menu is chosen with one digit.
_MENU_LENGTH = 9
_VOUCHING_KEYS = {"p", "x", "b", "k"}
_SHARED_KEYS = "[e]dit re[t]ag re[s]cope [n]ext [u]ndo [q]uit [?]"


def review_entry(sitting: Sitting, entry_id: int) -> bool:
    """Show an entry, and carry out one action. Return False if the person quits."""
    [sealed] = cards(sitting.session, entry_id)
    card = sealed.entry
    if not _needs_decision(card):
        sitting.waiting.popleft()
        return True
    # A later proposal is the likelier to be true, and its card can settle both.
    rival_ids = [rival.id for rival in sealed.opponents if rival.id in sitting.waiting]
    if rival_ids and max(rival_ids) > card.id:
        sitting.put_first([max(rival_ids)])
        return True
    sitting.show_progress()
    pager = _lay_out(sealed)

    def ask() -> bool:
        actions = _EntryActions(sitting, sealed).by_key() | pager.list_actions()
        if pager.has_unread_text:
            # A proposer could otherwise put a line where nobody would see it.
            actions |= dict.fromkeys(actions.keys() & _VOUCHING_KEYS, pager.read_on)
        return sitting.act(_format_prompt(sealed, pager), actions, _HELP)

    return pager.run(ask)


def _lay_out(sealed: Card) -> Pager:
    """Return a card's lines: the fact, and under it all that bears on the decision."""
    card = sealed.entry
    quotes = sealed.quotes if "speaker" in card.metadata else ()
    return Pager(
        format_lines(collapse_padding(card.text), indent=4),
        [*card_lines.format_heading(card), *card_lines.format_need(card.need)],
        card_lines.format_concerns(card),
        card_lines.format_details(card),
        card_lines.format_quote_context(quotes),
        card_lines.format_code(card),
        card_lines.format_neighbours(card),
        card_lines.format_peers(sealed.twins, sealed.opponents),
    )


class _EntryActions:
    """What the keys do to one entry."""

    def __init__(self, sitting: Sitting, sealed: Card) -> None:
        self._sitting = sitting
        self._session = sitting.session
        self._card = sealed.entry
        self._seal = sealed.seal
        self._suggested_parts = sealed.parts
        self._older_rivals = _list_older_proposals(sealed)

    def by_key(self) -> dict[str, Callable[[], None]]:
        actions: dict[str, Callable[[], None]] = {
            "p": self._confirm,
            "r": self._reject,
            "e": self._edit,
            "t": self._retag,
            "s": self._rescope,
            "a": self._archive,
            "c": self._anchor,
            "d": self._unanchor,
        }
        if self._card.status == "pending":
            actions |= {
                "p": self._promote,
                "x": self._replace,
                "b": self._keep_both,
                "l": self._split,
            }
        if self._older_rivals:
            actions["k"] = self._keep_only_this
        return actions

    def _keep_only_this(self) -> None:
        """Promote a proposal and reject its older rivals, as one step for `u`."""
        decisions = self._sitting.decisions
        count = len(decisions)
        self._promote()
        if len(decisions) == count:
            return
        show_outcomes(reject(self._session, self._older_rivals))
        ids = tuple(map(refs.parse_entry_id, self._older_rivals))

        def take_back() -> None:
            show_outcomes(undo(self._session, ids[0]))

        self._sitting.finish(PastDecision(ids, "rejected", take_back, with_previous=True))

    def _promote(self) -> None:
        """Promote a proposal, asking first about any conflict that promotion would leave open."""
        if all(fact.retired_by or fact.suspected for fact in self._card.conflicts):
            self._promote_as_is()
            return
        actions = {"x": self._replace, "b": self._keep_both, "p": self._promote_as_is}
        question = "It conflicts: [x] replace the old, keep [b]oth, or [p] take both out of recall "
        if action := actions.get(read_key(question)):
            action()

    def _promote_as_is(self, supersedes: list[str] | None = None, keep_both: bool = False) -> None:
        reason = None
        if self._card.quarantined:
            key = read_key("It is quarantined. [O] to override that, any other key to go back ")
            if key != "O":
                return
            reason = edit_line("Why is it safe? Empty to go back", "")
            if not reason:
                return
        decided = promote(
            self._session,
            self._card.id,
            supersedes=supersedes,
            keep_both=keep_both,
            override_reason=reason,
        )
        show_promotions(decided)
        self._finish("promoted")

    def _keep_both(self) -> None:
        self._promote_as_is(keep_both=True)

    def _replace(self) -> None:
        """Promote a proposal in place of the facts that it conflicts with, or else resembles."""
        rivals = _list_rivals(self._card)
        neighbours = rivals or self._card.related
        old_ids = [neighbour.id for neighbour in neighbours[:_MENU_LENGTH]]
        if not old_ids:
            say("There is no nearby fact to replace.", fg="yellow")
            return
        if not rivals:
            say("No fact here looks like an older version of this one.", fg="yellow")
        # A fact that is merely related is never replaced by one stray key.
        if len(old_ids) > 1 or not (self._card.conflicts or self._card.duplicates):
            if not self._card.conflicts:
                for related in self._card.related:
                    print_lines(card_lines.format_scope_warning(related))
            old_ids = _ask_which("Replace", old_ids)
        if old_ids:
            self._promote_as_is(supersedes=old_ids)

    def _confirm(self) -> None:
        """Say that a promoted entry which was reported, or whose code changed, still holds."""
        if self._card.anchors:
            # The seal binds it to the code on the card, whatever the files hold by now.
            decision = Decision(ref=self._card.id, seal=self._seal, action="confirm")
            [decided] = decide(self._session, decision).entries
        else:
            [decided] = confirm(self._session, self._card.id)
        if decided.held:
            raise StateConflict(decided.held)
        say(" ".join((f"{self._card.promoted_claim} still holds.", *decided.warnings)))
        self._finish("confirmed")

    def _anchor(self) -> None:
        if self._card.suggested_anchors:
            name = self._card.suggested_anchors[0]
        else:
            name = edit_line("PATH or PATH::SYMBOL", "")
        if name:
            show_anchored(anchor(self._session, self._card.id, name))
            self._note("anchored")

    def _unanchor(self) -> None:
        names = [detail.name for detail in self._card.anchors if not detail.is_passage]
        if not names:
            say("It has no anchor to code.", fg="yellow")
            return
        if len(names) > 1:
            names = _ask_which("Drop", names[:_MENU_LENGTH])
        if names:
            show_anchored(unanchor(self._session, self._card.id, names))
            self._note("unanchored")

    def _reject(self) -> None:
        show_outcomes(reject(self._session, _shown_ref(self._card)))
        self._finish("rejected")

    def _archive(self) -> None:
        show_outcomes(archive(self._session, _shown_ref(self._card)))
        self._finish("archived")

    def _edit(self) -> None:
        text = edit_line("Text", self._card.visible_text or self._card.text)
        if text and text not in (self._card.text, self._card.visible_text):
            successor = edit(self._session, _shown_ref(self._card), text)
            show_outcomes([successor])
            successor_id = refs.parse_entry_id(successor.id)
            self._sitting.replace_first([successor_id])
            self._note("edited", successor_id)

    def _split(self) -> None:
        """Split a note. If no parts were suggested, the ledger's refusal says why."""
        texts = ask_for_parts(self._suggested_parts)
        if self._suggested_parts and not texts:
            return
        parts = split(self._session, self._card.ref, texts or None, seal=self._seal).entries
        show_outcomes(parts)
        ids = [refs.parse_entry_id(part.id) for part in parts if part.status == "pending"]
        # A part may repeat a proposal that was waiting already, and that outlasts an undo.
        new_ids = [each for each in ids if each not in self._sitting.waiting]
        self._sitting.replace_first(ids)
        self._note("split", *new_ids)

    def _retag(self) -> None:
        current = ", ".join(map(quote_tag, self._card.tags))
        tags = edit_line("Tags, with commas between", current)
        if tags != current:
            retag(self._session, self._card.id, tags)
            self._note("retagged")

    def _rescope(self) -> None:
        if scope := edit_line("Scope", self._card.scope):
            rescope(self._session, self._card.id, scope)
            self._note("rescoped")

    def _finish(self, outcome: str) -> None:
        self._sitting.finish(PastDecision((self._card.id,), outcome, self._take_back))

    def _note(self, outcome: str, *successor_ids: int) -> None:
        """Remember a decision after which the entry still waits."""
        decision = PastDecision((self._card.id,), outcome, self._take_back, successor_ids)
        self._sitting.decisions.append(decision)

    def _take_back(self) -> None:
        show_outcomes(undo(self._session, self._card.id))


def _shown_ref(card: Candidate) -> str:
    """Return the reference that the card showed: `candidate_N`, or `claim_N` once promoted.

    With `candidate_N`, a proposal that a colleague has promoted meanwhile is not decided again.
    """
    return card.promoted_claim or card.ref


def _list_rivals(card: Candidate) -> Sequence[Neighbour]:
    """Return the facts that a proposal could plausibly replace."""
    similar = (*card.duplicates, *card.related)
    return card.conflicts or [neighbour for neighbour in similar if neighbour.is_rival]


def _list_older_proposals(sealed: Card) -> list[str]:
    """Return the rival proposals that a card shows, and that were made before its own."""
    shown = sealed.opponents[: card_lines.LISTED_PEERS]
    return [f"candidate_{rival.id}" for rival in shown if rival.id < sealed.entry.id]


def _format_prompt(sealed: Card, pager: Pager) -> str:
    """Return the list of keys, with those that suit this entry first."""
    card = sealed.entry
    if pager.has_unread_text:
        keys = ""
    elif card.status != "pending":
        keys = "[p] still holds [a]rchive"
    elif card.conflicts and all(conflict.retired_by for conflict in card.conflicts):
        keys = f"[p]romote, retiring {' and '.join(conflict.id for conflict in card.conflicts)}"
    elif card.conflicts or card.duplicates:
        keys = "[x] replace old [b] keep both [p]romote"
    elif _list_rivals(card):
        keys = "[p]romote [x] replace old"
    else:
        keys = "[p]romote"
    if (older := _list_older_proposals(sealed)) and not pager.has_unread_text:
        keys = f"[k]eep this, rejecting {' and '.join(older)} {keys}"
    if sealed.parts:
        keys += " sp[l]it"
    if card.suggested_anchors:
        keys += " an[c]hor"
    if any(detail.is_default for detail in card.anchors):
        keys += " [d]rop anchor"
    keys = f"{pager.label} {keys.strip()}".strip()
    return click.style(f"{keys} [r]eject\n{_SHARED_KEYS} ", fg="cyan")


def _needs_decision(card: Candidate) -> bool:
    """Return whether an entry still waits. Someone may have decided it since the queue was read."""
    if card.status == "promoted":
        return bool(card.complaints) or any(detail.reported_by for detail in card.anchors)
    return card.status == "pending"


def _ask_which(verb: str, names: list[str]) -> list[str]:
    """Show a numbered menu, and return the one name chosen, all of them, or none."""
    menu = {str(number): ref for number, ref in enumerate(names, start=1)}
    listed = " ".join(f"[{key}] {ref}" for key, ref in menu.items())
    key = read_key(f"{verb} {listed} [a]ll ")
    if key == "a":
        return names
    return [menu[key]] if key in menu else []
