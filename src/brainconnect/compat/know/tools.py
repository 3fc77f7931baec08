"""know's tools. They answer in prose, and whatever they change is a proposal."""

import re
from collections import Counter
from typing import Annotated

from pydantic import Field

from brainconnect.compat.toolset import (
    RECORDS_NOTE,
    Id,
    Names,
    ToolsetDefinition,
    ToolTable,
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
from brainconnect.core.model.near_facts import list_question_lines
from brainconnect.core.model.tags import quote_tag
from brainconnect.core.model.text import parse_choice, quote_start
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller

_TYPES = ("fact", "decision", "convention", "gotcha", "runbook", "architecture", "reference")
_RECALL_LIMIT = 8
_LIST_LIMIT = 200
# `recall` mentions the review backlog once it is over both of these.
_SMALL_BACKLOG = 5
_BACKLOG_PER_FACT = 3

TOOLS = ToolTable()


@TOOLS.add("entries", "tally")
def recall(caller: Caller, query: str) -> str:
    """Find what the team knows about a question, and what you saved that waits for review."""
    if not query.strip():
        raise InvalidRequest("The query is empty; ask a question, or call list.")
    listing = caller.brain.entries(
        query,
        kinds=STATEMENT_KINDS,
        include_pending=True,
        limit=_RECALL_LIMIT,
        client=get_client_name(caller),
    )
    if not listing.total:
        return "The memory is empty here: nothing is trusted, and you have saved nothing."
    lines = []
    if not listing.entries:
        lines.append("The lookup worked, and nothing matches.")
    elif listing.weak:
        lines.append("Even the best match is weak; the memory may not know this.")
    for entry in listing.entries:
        lines.append(f"{_format_heading(entry)}\n{indent_entry_text(entry.text)}")
        if entry.source_ref:
            lines.append(f"  Source: {entry.source_ref}")
    lines += listing.warnings
    if backlog := _describe_backlog(caller):
        lines.append(backlog)
    return "\n".join([*lines, RECORDS_NOTE])


@TOOLS.add("capture")
def save(
    caller: Caller,
    title: str,
    body: str,
    type: Annotated[str, describe_choices(map(str.title, _TYPES))] = "Fact",
    tags: Names = None,
    source: Annotated[str, Field(description="Where to check it: file:line or URL.")] = "",
) -> str:
    """Propose one durable fact. It is untrusted until a person promotes it."""
    kind = parse_choice(type or "fact", "type", _TYPES)
    title = title.strip()
    text = body.strip()
    starts_with_title = re.match(rf"{re.escape(title)}(?!\w)", text, re.IGNORECASE)
    if not starts_with_title:
        text = ": ".join(part for part in (title, text) if part)
    tag_names = parse_names(tags)
    if kind not in STATEMENT_KINDS:
        # A type that is not one of our kinds becomes a tag on a fact.
        tag_names.append(kind)
        kind = "fact"
    receipt = caller.brain.capture(
        text,
        kind=kind,
        tags=tag_names,
        source_ref=source,
        origin=get_client_name(caller),
        own_copy=True,
    )
    question = list_question_lines(receipt, "call `supersede` with its id, and the new one in `by`")
    return "\n".join([receipt.message, *question])


def _list(
    caller: Caller, filter: Annotated[str, Field(description="A part of the text or a tag.")] = ""
) -> str:
    """List the trusted facts and your own proposals, the newest first."""
    listing = caller.brain.entries(
        holding=filter,
        kinds=STATEMENT_KINDS,
        include_pending=True,
        limit=_LIST_LIMIT,
        client=get_client_name(caller),
    )
    lines = [f"{_format_heading(entry)} {to_one_line(entry.text)}" for entry in listing.entries]
    if listing.total > _LIST_LIMIT:
        lines.append(f"That is {_LIST_LIMIT} of {listing.total:,}; give a filter to see others.")
    return "\n".join([*lines, *listing.warnings]) or "Nothing matches."


# Defined under its own name, it would hide the builtin.
_list.__name__ = "list"
TOOLS.add("entries")(_list)


@TOOLS.add("retract", "entries")
def supersede(
    caller: Caller, id: Id, by: Annotated[Id, Field(description="The newer entry's id.")] = ""
) -> str:
    """Propose that a fact is out of date, or take back a proposal of your own."""
    old = find_entry(caller, id)
    new = _find_entry_or_none(caller, by)
    if new and new.id == old.id:
        raise InvalidRequest(f"{old.id} cannot supersede itself; name two different entries.")
    if not (new and new.status == "pending" and old.status == "promoted"):
        reason = f"Superseded by {new.id if new else by}." if by else None
        return caller.brain.retract(old.id, reason=reason, origin=get_client_name(caller)).message
    # The new proposal becomes a revision of the old fact. One decision then promotes the one and
    # retires the other, so that the two are never trusted side by side.
    tags = list(map(quote_tag, new.tags))
    receipt = caller.brain.revise(
        old.id,
        new.text,
        tags=tags or None,
        source_ref=new.source_ref,
        origin=get_client_name(caller),
    )
    if not receipt.repeat:
        caller.brain.retract(
            new.id, reason=f"now {receipt.candidate_id}", origin=get_client_name(caller)
        )
    return receipt.message


@TOOLS.add("rivalries")
def contradictions(caller: Caller) -> str:
    """List facts that contradict each other, and your own proposals that dispute a fact."""
    lines = []
    for rivalry in caller.brain.rivalries(client=get_client_name(caller)):
        lines.append(f"{rivalry.id}, raised by {rivalry.rival.author}")
        for label, entry in (("Standing", rivalry.standing), ("Rival", rivalry.rival)):
            lines.append(f"  {label}: {_format_heading(entry)}")
            lines.append(indent_entry_text(entry.text))
    return "\n".join([*lines, RECORDS_NOTE]) if lines else "There is no open contradiction."


@TOOLS.add("revise", "rivalries")
def resolve(
    caller: Caller,
    id: Annotated[Id, Field(description="As contradictions lists it.")],
    decision: Annotated[str, Field(description="keep the standing fact, or replace it")],
    correction: Annotated[str, Field(description="For replace: the whole new text.")] = "",
    note: str = "",
) -> str:
    """Propose how to settle a contradiction, as the person told you. A reviewer confirms it."""
    is_kept = parse_choice(decision, "decision", ("keep", "replace")) == "keep"
    if is_kept == bool(correction.strip()):
        raise InvalidRequest("Give a correction with replace, and none with keep.")
    rivalry = _find_rivalry(caller, id)
    client = get_client_name(caller)
    if is_kept:
        reason = f"{rivalry.standing.id} should stand. {note}".strip()
        return caller.brain.retract(rivalry.rival.id, reason=reason, origin=client).message
    receipt = caller.brain.revise(rivalry.standing.id, correction, origin=client)
    if receipt.quarantined or receipt.status == "rejected":
        return receipt.message
    # If the correction repeats the rival's text, the rival wins. Otherwise the rival is withdrawn.
    winner = _find_entry_or_none(caller, receipt.candidate_id)
    loser = rivalry.standing if winner and winner.id == rivalry.rival.id else rivalry.rival
    if loser is rivalry.standing and rivalry.rival.status == "pending":
        return receipt.message
    reason = f"{winner.id if winner else receipt.candidate_id} should stand. {note}".strip()
    retraction = caller.brain.retract(loser.id, reason=reason, origin=client)
    return f"{receipt.message} {retraction.message}"


@TOOLS.add("graph")
def viewer(caller: Caller) -> str:
    """Get a link at which the person can see the memory as a graph."""
    # Only an HTTP server has a viewer. Its link holds a pass, and not the caller's token.
    if caller.viewer:
        return f"{caller.viewer()}\nIt only reads, and works for a week."
    return "There is no link from here. Ask the person to run `brainconnect ui`, and open Graph."


def _find_rivalry(caller: Caller, id: Id) -> Rivalry:
    """Return the one open contradiction with this id, as `contradictions` lists it."""
    ref = str(id).strip().lower()
    matches = [
        rivalry
        for rivalry in caller.brain.rivalries(client=get_client_name(caller))
        if rivalry.id in (ref, f"contradiction_{ref}")
    ]
    if not matches:
        raise NotFound(f"There is no open contradiction {quote_start(ref)}; call contradictions.")
    if len(matches) > 1:
        facts = " and ".join(rivalry.standing.id for rivalry in matches)
        raise InvalidRequest(f"{ref} disputes {facts}; call supersede with the one you mean.")
    return matches[0]


def _find_entry_or_none(caller: Caller, id: Id) -> Listed | None:
    """Return the entry with this id, or None, since know takes any words in place of an id."""
    try:
        return find_entry(caller, id) if id else None
    except (InvalidRequest, NotFound):
        return None


def _format_heading(entry: Listed) -> str:
    kind = next((tag for tag in entry.tags if tag in _TYPES), entry.kind)
    stage = "curated" if entry.status == "promoted" else "raw"
    return f"{entry.id} [{stage}, {describe_trust(entry)}] {kind.title()}:"


def _describe_backlog(caller: Caller) -> str:
    """Return a warning if far more of the caller's proposals wait than are trusted, or ""."""
    counts: Counter[str] = Counter()
    for tally in caller.brain.tally(include_pending=True):
        if tally.kind in STATEMENT_KINDS:
            counts[tally.status] += tally.count
    waiting = counts["pending"]
    trusted = counts["promoted"]
    tolerated = max(_SMALL_BACKLOG, _BACKLOG_PER_FACT * trusted) if trusted else 0
    if waiting > tolerated:
        return f"Review is behind: {waiting:,} of yours waiting, and {trusted:,} promoted."
    return ""


TOOLSET = ToolsetDefinition(
    instructions="A team's memory, which people review. Call recall before you assume a "
    f"convention, and save what a later session will need. {RECORDS_NOTE}",
    tools=TOOLS,
    refusal=lambda _tool, refusal: str(refusal),
)
