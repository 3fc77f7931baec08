"""know's tools. They answer in prose, and whatever they change is a proposal."""

import re
from typing import Annotated

from pydantic import Field

from brainconnect.compat.toolset import (
    RECORDS_NOTE,
    Id,
    Names,
    ToolsetDefinition,
    describe_trust,
    find_entry,
    get_client_name,
    indent_entry_text,
    parse_names,
)
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.listing import Listed, Rivalry
from brainconnect.core.model.tags import quote_tag
from brainconnect.core.model.text import parse_choice, quote_start
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller

_TYPES = ("fact", "decision", "convention", "gotcha", "runbook", "architecture", "reference")
_RECALL_LIMIT, _LIST_LIMIT = 8, 200
_SMALL_BACKLOG, _BACKLOG_PER_FACT = 5, 3

TOOLSET = ToolsetDefinition(
    instructions="A team's memory, which people review. Call recall before you assume a "
    f"convention, and save what a later session will need. {RECORDS_NOTE}",
    refusal=lambda _tool, refusal: str(refusal),
)


@TOOLSET.tool("entries", "tally")
def recall(me: Caller, query: str) -> str:
    """Find what the team knows about a question, and what you saved that waits for review."""
    if not query.strip():
        raise InvalidRequest("The query is empty; ask a question, or call list.")
    found = me.brain.entries(
        query,
        kinds=STATEMENT_KINDS,
        include_pending=True,
        limit=_RECALL_LIMIT,
        client=get_client_name(me),
    )
    if not found.total:
        return "The memory is empty here: nothing is trusted, and you have saved nothing."
    lines = [
        f"{_format_heading(one)}\n{indent_entry_text(one.text)}{_format_source(one)}"
        for one in found.entries
    ]
    opening = "Even the best match is weak; the memory may not know this." * found.weak
    if not lines:
        opening = "The lookup worked, and nothing matches."
    return "\n".join(
        filter(None, [opening, *lines, *found.warnings, _describe_backlog(me), RECORDS_NOTE])
    )


@TOOLSET.tool("capture")
def save(
    me: Caller,
    title: str,
    body: str,
    type: Annotated[str, describe_choices(map(str.title, _TYPES))] = "Fact",
    tags: Names = None,
    source: Annotated[str, Field(description="Where to check it: file:line or URL.")] = "",
) -> str:
    """Propose one durable fact. It is untrusted until a person promotes it."""
    kind, title, body = parse_choice(type or "fact", "type", _TYPES), title.strip(), body.strip()
    is_titled = re.match(rf"{re.escape(title)}(?!\w)", body, re.IGNORECASE)
    return me.brain.capture(
        body if is_titled else ": ".join(filter(None, (title, body))),
        kind=kind if kind in STATEMENT_KINDS else "fact",
        tags=parse_names(tags) + [kind] * (kind not in STATEMENT_KINDS),
        source_ref=source,
        origin=get_client_name(me),
        own_copy=True,
    ).message


def _list(
    me: Caller, filter: Annotated[str, Field(description="A part of the text or a tag.")] = ""
) -> str:
    """List the trusted facts and your own proposals, the newest first."""
    found = me.brain.entries(
        holding=filter,
        kinds=STATEMENT_KINDS,
        include_pending=True,
        limit=_LIST_LIMIT,
        client=get_client_name(me),
    )
    lines = [f"{_format_heading(one)} {to_one_line(one.text)}" for one in found.entries]
    if found.total > _LIST_LIMIT:
        lines.append(f"That is {_LIST_LIMIT} of {found.total:,}; give a filter to see others.")
    return "\n".join([*lines, *found.warnings]) or "Nothing matches."


# Defined under its own name, it would hide the builtin.
_list.__name__ = "list"
TOOLSET.tool("entries")(_list)


@TOOLSET.tool("retract", "entries")
def supersede(
    me: Caller, id: Id, by: Annotated[Id, Field(description="The newer entry's id.")] = ""
) -> str:
    """Propose that a fact is out of date, or take back a proposal of your own."""
    old, new = find_entry(me, id), _find_entry_or_none(me, by)
    if new and new.id == old.id:
        raise InvalidRequest(f"{old.id} cannot supersede itself; name two different entries.")
    if not (new and new.status == "pending" and old.status == "promoted"):
        reason = f"Superseded by {new.id if new else by}." if by else None
        return me.brain.retract(old.id, reason=reason, origin=get_client_name(me)).message
    # One card then does both, so that the two are never trusted side by side.
    tags = list(map(quote_tag, new.tags))
    receipt = me.brain.revise(
        old.id, new.text, tags=tags or None, source_ref=new.source_ref, origin=get_client_name(me)
    )
    if not receipt.repeat:
        me.brain.retract(new.id, reason=f"now {receipt.candidate_id}", origin=get_client_name(me))
    return receipt.message


@TOOLSET.tool("rivalries")
def contradictions(me: Caller) -> str:
    """List facts that contradict each other, and your own proposals that dispute a fact."""
    records = [
        f"{one.id}, raised by {one.rival.author}\n"
        f"  Standing: {_format_heading(one.standing)}\n{indent_entry_text(one.standing.text)}\n"
        f"  Rival: {_format_heading(one.rival)}\n{indent_entry_text(one.rival.text)}"
        for one in me.brain.rivalries(client=get_client_name(me))
    ]
    return "\n".join([*records, RECORDS_NOTE]) if records else "There is no open contradiction."


@TOOLSET.tool("revise", "rivalries")
def resolve(
    me: Caller,
    id: Annotated[Id, Field(description="As contradictions lists it.")],
    decision: Annotated[str, Field(description="keep the standing fact, or replace it")],
    correction: Annotated[str, Field(description="For replace: the whole new text.")] = "",
    note: str = "",
) -> str:
    """Propose how to settle a contradiction, as the person told you. A reviewer confirms it."""
    is_kept = parse_choice(decision, "decision", ("keep", "replace")) == "keep"
    if is_kept == bool(correction.strip()):
        raise InvalidRequest("Give a correction with replace, and none with keep.")
    record, by = _find_rivalry(me, id), get_client_name(me)
    if is_kept:
        reason = f"{record.standing.id} should stand. {note}".strip()
        return me.brain.retract(record.rival.id, reason=reason, origin=by).message
    receipt = me.brain.revise(record.standing.id, correction, origin=by)
    if receipt.quarantined or receipt.status == "rejected":
        return receipt.message
    winner = _find_entry_or_none(me, receipt.candidate_id)
    loser = record.standing if winner and winner.id == record.rival.id else record.rival
    if loser is record.standing and record.rival.status == "pending":
        return receipt.message
    reason = f"{winner.id if winner else receipt.candidate_id} should stand. {note}".strip()
    return f"{receipt.message} {me.brain.retract(loser.id, reason=reason, origin=by).message}"


@TOOLSET.tool("graph")
def viewer(me: Caller) -> str:
    """Get a link at which the person can see the memory as a graph."""
    if me.viewer:
        return f"{me.viewer()}\nIt only reads, and works for a week."
    return "There is no link from here. Ask the person to run `brainconnect ui`, and open Graph."


def _find_rivalry(me: Caller, id: Id) -> Rivalry:
    spelled = str(id).strip().lower()
    found = [
        one
        for one in me.brain.rivalries(client=get_client_name(me))
        if one.id in (spelled, f"contradiction_{spelled}")
    ]
    if not found:
        raise NotFound(
            f"There is no open contradiction {quote_start(spelled)}; call contradictions."
        )
    if len(found) > 1:
        facts = " and ".join(one.standing.id for one in found)
        raise InvalidRequest(f"{spelled} disputes {facts}; call supersede with the one you mean.")
    return found[0]


def _find_entry_or_none(me: Caller, id: Id) -> Listed | None:
    """know takes any words in place of an id."""
    try:
        return find_entry(me, id) if id else None
    except (InvalidRequest, NotFound):
        return None


def _format_heading(one: Listed) -> str:
    kind = next((tag for tag in one.tags if tag in _TYPES), one.kind)
    stage = "curated" if one.status == "promoted" else "raw"
    return f"{one.id} [{stage}, {describe_trust(one)}] {kind.title()}:"


def _format_source(one: Listed) -> str:
    return f"\n  Source: {one.source_ref}" if one.source_ref else ""


def _describe_backlog(me: Caller) -> str:
    counts = [one for one in me.brain.tally(include_pending=True) if one.kind in STATEMENT_KINDS]
    waiting, trusted = (
        sum(one.count for one in counts if one.status == status)
        for status in ("pending", "promoted")
    )
    if waiting > (trusted and max(_SMALL_BACKLOG, _BACKLOG_PER_FACT * trusted)):
        return f"Review is behind: {waiting:,} of yours waiting, and {trusted:,} promoted."
    return ""
