"""Lets the person decide on a proposal in a form, which their client shows and no model sees.

The handshake protocols send the form in the middle of the call. Since 2026-07-28 the call returns
it, and the client calls again with the answer. The SDK's `Resolve` hides that difference, but it
would store the proposal once in each round, and make an error of an empty answer.
"""

import copy
import secrets
import threading
from dataclasses import replace
from typing import NamedTuple

from anyio import from_thread
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from pydantic import ValidationError

from brainconnect.brain import Brain
from brainconnect.core.model.display import escape_invisible, to_one_line
from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.inbox import Card, Decision
from brainconnect.core.model.results import Candidate, Captured, Neighbour
from brainconnect.core.model.scope import is_personal

_MOST_FORMS = 3
# A client may cut a longer message short, and the person must see all that they promote.
_MOST_CHARACTERS = 1_500
_MOST_LINES = 20
_QUOTED_CHARACTERS = 300
_FIRST_PROTOCOL_WITH_ROUNDS = "2026-07-28"
_NOTE = "Chosen in a form that the MCP client showed."
# Some clients accept a form with nobody asked, so the choice is required and has no default.
_SCHEMA = {
    "type": "object",
    "properties": {
        "decision": {
            "type": "string",
            "title": "Decision",
            "description": "promote: agents trust it. later: it waits for review. reject: drop it.",
            "enum": ["promote", "later", "reject"],
        }
    },
    "required": ["decision"],
}


class _Form(NamedTuple):
    """A proposal as it was shown."""

    receipt: Captured
    card: Card
    message: str


def act_as_person(agent: Brain) -> Brain | None:
    """Return a stdio server's session with a reviewer's rights, if a form may decide anything.

    A server cannot tell who answered a form, so a remote ledger takes no such decision.
    """
    if agent.remote or not (agent.actor.may("read") and agent.actor.may("propose")):
        return None
    person = copy.copy(agent)
    person.actor = replace(agent.actor, role="reviewer", via="form")
    return person


class ReviewForms:
    """The forms of one connection, which stands for one conversation."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked_about: set[str] = set()
        # The proposals of which the agent has been asked whether they replace a fact.
        self._questioned: set[str] = set()
        self._was_dismissed = False
        # By a random key, which the client sends back with the answer.
        self._unanswered: dict[str, _Form] = {}

    def ask(
        self, person: Brain | None, receipt: Captured, context: Context
    ) -> Captured | InputRequiredResult:
        """Ask about a proposal, if that can be done. Return its receipt, or the form to send."""
        if receipt.status != "pending":
            return receipt
        if person is None:
            return _leave_pending(receipt, "A server's proposals are decided in its review queue.")
        if not _can_show_forms(context):
            return _leave_pending(receipt, "This client shows no forms.")
        [card] = person.cards(receipt.candidate_id)
        form = _Form(replace(receipt, nearest=(), question=None), card, _write_message(card.entry))
        reason = _find_obstacle(form) or self._ask_agent_first(receipt)
        if reason := reason or self._take_turn(receipt.candidate_id):
            return _leave_pending(receipt, reason)

        if (context.protocol_version or "") >= _FIRST_PROTOCOL_WITH_ROUNDS:
            key = secrets.token_hex(16)
            self._unanswered[key] = form
            question = ElicitRequestFormParams(message=form.message, requested_schema=_SCHEMA)
            return InputRequiredResult(input_requests={key: ElicitRequest(params=question)})
        answer: ElicitResult | None = None
        try:
            send = context.session.elicit_form
            answer = from_thread.run(send, form.message, _SCHEMA, context.request_id)
        except (MCPError, ValidationError):
            return _leave_pending(receipt, "The client gave no answer to the form.")
        finally:
            # The form failed, or the person interrupted the call.
            self._was_dismissed |= answer is None
        return self._carry_out(person, form, answer)

    def resume(self, person: Brain | None, context: Context) -> Captured | None:
        """Carry out the answer that a call brings, or return None if it answers no form of ours."""
        if person is None:
            return None
        for key, answer in (context.input_responses or {}).items():
            form = self._unanswered.pop(key, None)
            if form and isinstance(answer, ElicitResult):
                return self._carry_out(person, form, answer)
        return None

    def note_question(self, person: Brain | None, receipt: Captured) -> Captured:
        """Return a receipt, and remember that the agent has been asked its question."""
        if person and receipt.question:
            self._questioned.add(receipt.candidate_id)
        return receipt

    def _ask_agent_first(self, receipt: Captured) -> str | None:
        """Return why a form must wait. There is only one, so it should say what is replaced."""
        ref = receipt.candidate_id
        has_turn = not self._was_dismissed and len(self._asked_about) < _MOST_FORMS
        if not (receipt.nearest and has_turn) or ref in self._questioned:
            return None
        self._questioned.add(ref)
        return "The user is not asked yet: repeat this call, with `replaces` if it outdates a fact."

    def _take_turn(self, ref: str) -> str | None:
        """Count a form, or return why the person is not to be asked."""
        with self._lock:
            if self._was_dismissed:
                return "The user has dismissed a form, so is not asked again."
            if ref in self._asked_about:
                return "The user has been asked about it already."
            if len(self._asked_about) == _MOST_FORMS:
                return f"The user is asked only {_MOST_FORMS} times in a conversation."
            self._asked_about.add(ref)
        return None

    def _carry_out(self, person: Brain, form: _Form, answer: ElicitResult) -> Captured:
        if answer.action != "accept":
            self._was_dismissed = True
            return _leave_pending(form.receipt, "The user dismissed the form; do not ask again.")
        entry, seal = form.card.entry, form.card.seal
        match (answer.content or {}).get("decision"):
            case "promote":
                replaced, kept = _divide_conflicts(entry)
                decision = Decision(
                    ref=entry.ref,
                    seal=seal,
                    action="promote",
                    supersedes=tuple(fact.id for fact in replaced),
                    keeps=tuple(fact.id for fact in kept),
                )
            case "reject":
                decision = Decision(ref=entry.ref, seal=seal, action="reject")
            case "later":
                return _leave_pending(form.receipt, "The user will decide later.")
            case _:
                return _leave_pending(form.receipt, "The form came back with no decision.")
        try:
            [decided] = person.decide(decision, note=_NOTE).entries
        except BrainError as refusal:
            return _leave_pending(form.receipt, f"The user's choice was not saved. {refusal}")
        message = f"The user {decided.status} it, as {decided.id} in {decided.scope}."
        if decided.held:
            message = f"The user's choice was not carried out. {decided.held}"
        elif decided.supersedes:
            message += f" It replaces {', '.join(decided.supersedes)}."
        return replace(form.receipt, status=decided.status, message=message, conflicts=())


def _can_show_forms(context: Context) -> bool:
    """Return whether the client has said so. Before there were modes, it named none."""
    capabilities = context.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def _find_obstacle(form: _Form) -> str | None:
    """Return why a form would not do for this entry, if there is a reason."""
    entry = form.card.entry
    if entry.quarantined:
        return "What is in quarantine is decided only at the command line."
    if not KINDS[entry.kind].statement:
        return f"An entry of the kind {entry.kind} needs no review."
    if len(form.message) > _MOST_CHARACTERS or form.message.count("\n") >= _MOST_LINES:
        return "It is too long for a form."
    return None


def _leave_pending(receipt: Captured, reason: str) -> Captured:
    return replace(receipt, message=f"{receipt.message} {reason}")


def _divide_conflicts(entry: Candidate) -> tuple[list[Neighbour], list[Neighbour]]:
    """Return the facts that promoting an entry replaces, and those that it is an exception to.

    A fact of another scope stays, since it holds in other places too. One that the judge only
    suspects is in neither list: the pair becomes a question for `review`.
    """
    certain = [fact for fact in entry.conflicts if not fact.suspected]
    replaced = [fact for fact in certain if fact.retired_by or fact.scope == entry.scope]
    return replaced, [fact for fact in certain if fact not in replaced]


def _quote(fact: Neighbour) -> str:
    return f"{fact.id} in {fact.scope}: {to_one_line(fact.text, _QUOTED_CHARACTERS)}"


def _write_message(entry: Candidate) -> str:
    """Show all that promoting an entry would vouch for. Its text cannot pass for our own lines."""
    replaced, kept = _divide_conflicts(entry)
    pointers = dict.fromkeys(filter(None, (source.quote_or_pointer for source in entry.sources)))
    details = [
        ("Scope", entry.scope + (" (all your projects)" if is_personal(entry.scope) else "")),
        *(("Replaces", _quote(fact)) for fact in replaced),
        *(("Keeps, though it differs", _quote(fact)) for fact in kept),
        *(("May outdate", _quote(fact)) for fact in entry.conflicts if fact.suspected),
        ("Key", entry.key),
        ("Tags", ", ".join(entry.tags)),
        ("Valid from", entry.valid_from),
        ("Valid until", entry.valid_until),
        ("About", ", ".join(anchor.name for anchor in entry.anchors)),
        ("Source", ", ".join(pointers)),
        ("Task", entry.task_id),
    ]
    return "\n".join(
        [
            f"Should your agents trust this {entry.kind} from now on?",
            *(f"> {line}" for line in escape_invisible(entry.text).splitlines()),
            *(f"{label}: {to_one_line(text, _MOST_CHARACTERS)}" for label, text in details if text),
        ]
    )
