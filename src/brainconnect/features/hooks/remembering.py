"""Proposes the wishes in a prompt, and says what became of each, to the person and to the agent."""

from collections.abc import Sequence
from typing import NamedTuple

from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.scope import is_personal
from brainconnect.core.operations.session import Session
from brainconnect.features.hooks.clients import load_client
from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG
from brainconnect.features.hooks.reminder_builder import to_safe_line
from brainconnect.features.wishes.detection import Wish
from brainconnect.features.wishes.operations import propose_wish
from brainconnect.features.wishes.records import ProposedWish

_FOR_AGENT = (
    "BrainConnect, the user's memory, has dealt with what this prompt asks to be remembered. Do "
    "not propose it again in other words."
)
# Not every client shows a hook's notice: `codex exec` does not.
_PASS_IT_ON = "Tell the user so, in a few words."
_HOW_TO_ASK = (
    "To let them confirm a pending one now, call brain_capture with its exact text and ask=true."
)


class Remembered(NamedTuple):
    """What to tell of a prompt's wishes, and the pending entries that hold them."""

    for_person: str
    for_agent: str
    ids: tuple[int, ...]


def remember(session: Session, wishes: Sequence[Wish], client: str) -> Remembered:
    """Propose each wish. A refusal is told, since the person would believe that it was kept."""
    for_person = []
    for_agent = []
    ids = []
    for wish in wishes:
        try:
            proposed = propose_wish(
                session, wish.sentence, kind=wish.kind, is_personal=wish.is_personal, client=client
            )
        except BrainError as refusal:
            for_person.append(f"BrainConnect could not keep what you asked it to. {refusal}")
            for_agent.append("- One sentence could not be stored, so it will not be remembered.")
            break
        for_person.append(_tell_person(session, proposed))
        if proposed.quarantined:
            for_agent.append(f"- {proposed.id} is in quarantine, and will not be given back.")
            continue
        for_agent.append(f"- {proposed.id} ({proposed.status}): {to_safe_line(proposed.text)}")
        if proposed.status == "pending":
            ids.append(parse_entry_id(proposed.id))
    if not load_client(client).hooks.shows_notices:
        for_agent.append(_PASS_IT_ON)
    # A server takes no answer from a form.
    if ids and not session.remote:
        for_agent.append(_HOW_TO_ASK)
    text = "\n".join([OPENING_TAG, _FOR_AGENT, *for_agent, CLOSING_TAG])
    return Remembered("\n".join(for_person), text, tuple(ids))


def _tell_person(session: Session, wish: ProposedWish) -> str:
    number = parse_entry_id(wish.id)
    quoted = f"“{to_safe_line(wish.text)}”"
    if wish.quarantined:
        return (
            f"BrainConnect put {quoted} in quarantine as {wish.id}, since it reads as an attack on "
            f"an agent. No conversation is given it; see `brainconnect pending show {number}`."
        )
    if wish.status == "promoted":
        return f"BrainConnect already knows {quoted} as {wish.id}."
    if wish.status == "rejected":
        return (
            f"BrainConnect did not keep {quoted}: it was rejected as {wish.id}. "
            f"`brainconnect undo {number}` takes that back."
        )
    where = "all your projects" if is_personal(wish.scope) else to_safe_line(wish.scope)
    how = f"`brainconnect promote {number}` confirms it, and `reject {number}` drops it."
    if session.remote:
        how = "Only your own agents get it until a reviewer promotes it."
    return f"BrainConnect will remember {quoted} for {where}, as {wish.id} (unreviewed). {how}"
