"""The tools that propose a fact, and report how one held up."""

from typing import Annotated

from mcp.server.mcpserver import Context
from mcp.types import InputRequiredResult
from pydantic import Field

from brainconnect.core.model.entry import FEEDBACK, KINDS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.results import Captured
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import as_list
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import GetCaller, Json
from brainconnect.mcp.declaration import (
    ADDS,
    Lines,
    Ref,
    Scopes,
    Tool,
    find_client_name,
)
from brainconnect.mcp.review_form import ReviewForms


def build_propose_tools(caller: GetCaller) -> list[Tool]:
    """Return `brain_capture` and `brain_feedback`."""
    forms = ReviewForms()

    def brain_capture(
        text: str,
        context: Context,
        harness: Annotated[str, Field(description="Your name.")] = "",
        tags: Annotated[Lines, Field(description="As constraint, gotcha.")] = None,
        scopes: Scopes = None,
        source_ref: Annotated[str, Field(description="file:line or URL.")] = "",
        task_id: str = "",
        kind: Annotated[str, describe_choices(KINDS)] = "fact",
        valid_from: str = "",
        valid_until: str = "",
        reason: str = "",
        alternatives: Annotated[Lines, Field(description="Turned down.")] = None,
        key: Annotated[str, Field(description="A contact's name.")] = "",
        warmth: Annotated[int | None, Field(description="Of a contact, 1 to 5.")] = None,
        replaces: Annotated[Ref, Field(description="The fact that it corrects.")] = "",
        anchor: Annotated[Lines, Field(description="Its code: path[::symbol] or off.")] = None,
        ask: bool = False,
    ) -> Json | InputRequiredResult:
        """Propose one lasting fact, decision or preference that later sessions will need, in a
        sentence that stands alone. No guesses or secrets. Untrusted until a person promotes it. Set
        ask when the user asked you to remember it: they decide in a form."""
        if decided := forms.resume(caller().person, context):
            return _to_reply(decided)
        # The tool list has no room for an argument of its own.
        auto_anchor = [name.strip().lower() for name in as_list(anchor)] != ["off"]
        anchor = anchor if auto_anchor else None
        origin = harness
        if harness in ("", "mcp"):
            origin = find_client_name(caller(), context)
        common: Json = {
            "origin": origin,
            "tags": tags,
            "scopes": scopes,
            "source_ref": source_ref,
            "task_id": task_id,
            "valid_from": valid_from,
            "valid_until": valid_until,
        }
        if key and parse_choice(kind, "kind", KINDS) == "contact":
            if alternatives or anchor:
                raise InvalidRequest("A contact has no alternatives or anchor; leave them out.")
            # `replaces` is not needed: a contact replaces the one with the same key.
            receipt = caller().brain.add_contact(
                key, context=text or None, warmth=warmth, notes=reason or None, **common
            )
        elif warmth is not None:
            raise InvalidRequest("Warmth is for a contact: give the kind contact, and a key.")
        else:
            receipt = caller().brain.capture(
                text,
                kind=kind,
                key=key,
                reason=reason,
                alternatives=alternatives,
                replaces=replaces or None,
                anchors=anchor or None,
                auto_anchor=auto_anchor,
                **common,
            )
        if ask:
            return _to_reply(forms.ask(caller().person, receipt, context))
        return _to_reply(forms.note_question(caller().person, receipt))

    def brain_feedback(
        feedback: Annotated[str, describe_choices(FEEDBACK)],
        context: Context,
        actor_id: str = "mcp",
        claim_id: Ref = "",
        source_id: Ref = "",
        note: str = "",
        task_id: str = "",
    ) -> Json:
        """Report how a recalled fact or a source held up. Call it when one helped, or proved
        stale or wrong; those two ask a person to re-check it."""
        if not (claim_id or source_id):
            raise InvalidRequest("Say what the feedback is about: give claim_id or source_id.")
        ref = claim_id or f"source_{str(source_id).removeprefix('source_')}"
        if actor_id in ("", "mcp"):
            actor_id = find_client_name(caller(), context)
        receipt = caller().brain.feedback(ref, feedback, note=note, actor=actor_id, task_id=task_id)
        return {**to_json(receipt)}

    return [
        Tool(brain_capture, "capture", "Propose", ADDS),
        Tool(brain_feedback, "feedback", "Give feedback", ADDS),
    ]


def _to_reply(result: Captured | InputRequiredResult) -> Json | InputRequiredResult:
    return {"accepted": True, **to_json(result)} if isinstance(result, Captured) else result
