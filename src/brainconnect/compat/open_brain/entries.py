"""Reading, changing and promoting Open Brain's entries. Only a reviewer's change takes effect."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import (
    SHARED,
    TABLES,
    TOOLSET,
    Namespace,
    TableName,
    TierName,
)
from brainconnect.compat.toolset import Id, Names, get_client_name, get_lookup_client, parse_names
from brainconnect.core.model.entry import TIERS
from brainconnect.core.model.errors import BrainError, Forbidden, InvalidRequest
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.tags import make_project_tag, parse_tags, quote_tag
from brainconnect.core.model.text import parse_choice
from brainconnect.features.notes.records import validate_warmth
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_Lines = list[str] | str | None
_USEFUL_FROM = 0.5
N = TypeVar("N", bound="Named")


class Named(BaseModel):
    table: TableName
    id: Id


class Tiered(Named):
    tier: TierName


@TOOLSET.tool("entries")
def get_entry(
    me: Caller,
    table: TableName,
    id: Id,
    render: Annotated[str, describe_choices(("full", "compact"))] = "full",
    max_chars: Annotated[int, Field(ge=80, le=2_000)] = 500,
    namespace: Namespace = "",
) -> Json:
    """Get one entry, whole or as a preview."""
    found = rows.find_in_table(me, table, id, namespace, client=get_client_name(me))
    if parse_choice(render, "render", ("full", "compact")) == "full":
        return rows.encode_row(found)
    return rows.encode_preview(found, max_chars) | {
        "content_truncated": len(found.text) > max_chars
    }


@TOOLSET.tool("entries")
def resolve_entry(me: Caller, id: Id, namespace: Namespace = "") -> Json:
    """Say which table and namespace hold an id. An imported entry's old UUID works too."""
    found = rows.find_in_table(me, "", id, namespace)
    where = {"table": rows.get_table_name(found), "source_type": rows.get_source_type(found)}
    return {"resolved": True, **rows.encode_identity(found), **where}


@TOOLSET.tool("revise", "entries")
def update_entry(
    me: Caller,
    table: TableName,
    id: Id,
    content: str | None = None,
    title: str | None = None,
    rationale: str | None = None,
    context: str | None = None,
    alternatives: _Lines = None,
    person_name: str | None = None,
    relationship_type: str | None = None,
    warmth: int | None = None,
    last_contact: str | None = None,
    email: str | None = None,
    phone: str | None = None,
    notes: str | None = None,
    name: str | None = None,
    description: str | None = None,
    status: str | None = None,
    summary: str | None = None,
    project: str | None = None,
    key_decisions: _Lines = None,
    blockers: _Lines = None,
    next_steps: _Lines = None,
    tags: Names = None,
) -> Json:
    """Propose an entry's next version, which has a new id. A trusted one stands until review."""
    given = {field: value for field, value in locals().items() if value is not None}
    changes = {field: given[field] for field in given.keys() - {"me", "table", "id", "tags"}}
    shape = TABLES[table := parse_choice(table, "table", TABLES)]
    named = rows.find_in_table(me, table, id)
    # A second update builds on the first, which has not been reviewed yet.
    own: Json = rows.build_filters(me, table) | {
        "replacing": named.id,
        "client": get_lookup_client(me),
    }
    waiting = (one for one in me.brain.entries(**own).entries if one.status == "pending")
    old = next((one for one in waiting if one.author == rows.get_own_namespace(me)), named)
    fields = shape.fields(old.text)
    if foreign := sorted(changes.keys() - fields.keys()):
        raise InvalidRequest(f"{table} has no {foreign[0]}; change one of: {', '.join(fields)}.")
    if not changes and tags is None:
        raise InvalidRequest(f"Nothing to change; give tags, or one of: {', '.join(fields)}.")
    if warmth is not None:
        validate_warmth(warmth)
    if not str((fields | changes)[shape.opening[0]] or "").strip():
        raise InvalidRequest(f"The {shape.opening[0]} is empty; give at least one word.")
    tagged = list(old.tags) if tags is None else parse_tags(parse_names(tags))
    if table == "sessions":
        was, now = (make_project_tag(one["project"] or "") for one in (fields, fields | changes))
        tagged = [tag for tag in tagged if tag != was] + [now] * (now != make_project_tag(""))
    text = shape.text(fields | changes) if changes else old.text
    tagged = list(map(quote_tag, tagged))
    receipt = me.brain.revise(
        old.id, text, tags=tagged, key=person_name or name, origin=get_client_name(me)
    )
    is_proposed = named.status == "promoted"
    return rows.encode_receipt(receipt, rows.get_own_namespace(me)) | {
        "table": table,
        "updated": not (is_proposed or receipt.quarantined or receipt.status == "rejected"),
        "proposed": is_proposed and receipt.status == "pending",
    }


@TOOLSET.tool("retract", "entries", may_decide=True)
def archive_entry(me: Caller, table: TableName, id: Id) -> Json:
    """Take back an entry of your own. For a trusted one, this proposes it to a reviewer."""
    found = rows.find_in_table(me, table, id)
    named = {"id": found.id, "table": table}
    if me.may("review"):
        me.brain.archive(found.id, reviewer=get_client_name(me))
        return named | {"archived": True, "proposed": False}
    receipt = me.brain.retract(found.id, origin=get_client_name(me))
    outcome = {"archived": not receipt.awaits_review, "proposed": receipt.awaits_review}
    return named | outcome | {"message": receipt.message}


@TOOLSET.tool("retract", "entries", may_decide=True)
def bulk_archive(me: Caller, entries: Annotated[list[Named], Field(max_length=100)]) -> Json:
    """Do archive_entry for each."""
    return _apply_to_each(entries, "archived", lambda one: archive_entry(me, one.table, one.id))


@TOOLSET.tool("feedback", "entries", may_decide=True)
def set_tier(me: Caller, table: TableName, id: Id, tier: TierName) -> Json:
    """Ask for a trusted entry to be hot, warm or cold. A reviewer's call sets it."""
    found, tier = _find_promoted(me, table, id), parse_choice(tier, "tier", TIERS)
    named = {"id": found.id, "table": table}
    if me.may("review"):
        me.brain.rate(found.id, tier=tier, reviewer=get_client_name(me))
        return named | {"tier": tier, "updated": True, "proposed": False}
    if is_change := tier != found.tier:
        verdict = "useful" if TIERS.index(tier) < TIERS.index(found.tier) else "irrelevant"
        me.brain.feedback(
            found.id, verdict, note=f"Asks for the tier {tier}.", actor=get_client_name(me)
        )
    message = "Recorded as feedback; only a reviewer sets a tier." if is_change else "It is so."
    return named | {"tier": found.tier, "updated": False, "proposed": is_change, "message": message}


@TOOLSET.tool("feedback", "entries", may_decide=True)
def bulk_set_tier(me: Caller, entries: Annotated[list[Tiered], Field(max_length=100)]) -> Json:
    """Do set_tier for each."""
    return _apply_to_each(entries, "updated", lambda one: set_tier(me, one.table, one.id, one.tier))


@TOOLSET.tool("feedback", "entries")
def rate_entry(
    me: Caller, table: TableName, id: Id, score: Annotated[float, Field(ge=0, le=1)]
) -> Json:
    """Report how useful a trusted entry was, from 0 to 1."""
    found = _find_promoted(me, table, id)
    verdict = "useful" if score >= _USEFUL_FROM else "irrelevant"
    me.brain.feedback(found.id, verdict, actor=get_client_name(me))
    return {
        "id": found.id,
        "table": table,
        "usefulness_score": rows.find_in_table(me, table, id).usefulness,
    }


@TOOLSET.tool("promote", "entries", may_decide=True)
def promote_entry(
    me: Caller,
    table: TableName,
    id: Id,
    reason: str = "",
    target_namespace: Annotated[str, describe_choices((SHARED,))] = SHARED,
    dry_run: bool = False,
) -> Json:
    """Make a proposal trusted. Call it only when the person has said so of that very entry."""
    _require_reviewer(me)
    parse_choice(target_namespace, "target_namespace", (SHARED, "collab"))
    # Only the very text that the person saw.
    found = rows.find_in_table(me, table, id, follow=False)
    origin = {
        "source_namespace": rows.get_namespace(found),
        "source_table": table,
        "source_id": found.id,
        "source_agent": found.author,
        "target_namespace": SHARED,
        "dry_run": dry_run,
    }
    if found.status == "promoted":
        return origin | {"status": "duplicate", "id": found.id, "trusted": found.trusted}
    if dry_run:
        return origin | {"status": "dry_run", "id": found.id, "trusted": False}
    [made] = me.brain.promote(found.id, note=reason, reviewer=get_client_name(me))
    disputes = [
        f"It opened contradiction {one.id}, so neither side is trusted until a person resolves it."
        for one in made.contradictions
        if one.status == "open"
    ]
    outcome = {"id": made.id, "trusted": made.trusted, "warnings": [*made.warnings, *disputes]}
    return origin | {"status": "promoted"} | outcome


@TOOLSET.tool("promote", "entries", may_decide=True)
def promote_shared(
    me: Caller,
    table: Annotated[str, describe_choices(("thoughts", "decisions"))],
    id: Id,
    reason: str,
    target_namespace: Annotated[str, describe_choices((SHARED,))] = SHARED,
    dry_run: bool = True,
) -> Json:
    """As promote_entry, for a thought or a decision. It previews unless told not to."""
    table = parse_choice(table, "table", ("thoughts", "decisions"))
    if not reason.strip():
        raise InvalidRequest("The reason is empty; say why it should be trusted.")
    return promote_entry(me, table, id, reason, target_namespace, dry_run)


@TOOLSET.tool("archive", "entries", may_decide=True)
def demote_entry(me: Caller, table: TableName, id: Id) -> Json:
    """Archive a trusted entry."""
    _require_reviewer(me)
    return archive_entry(me, table, _find_promoted(me, table, id).id) | {"status": "demoted"}


def _require_reviewer(me: Caller) -> None:
    """The operation would refuse too, but a preview or a fall-back would not reach it."""
    if not me.may("review"):
        raise Forbidden("Only a reviewer may do that; ask a person to run `brainconnect review`.")


def _find_promoted(me: Caller, table: str, id: Id) -> Listed:
    if (found := rows.find_in_table(me, table, id)).status != "promoted":
        raise InvalidRequest(f"{found.id} is a proposal; do this once a person has promoted it.")
    return found


def _apply_to_each(entries: list[N], outcome: str, act: Callable[[N], Json]) -> Json:
    done, failed = [], []
    for one in entries:
        try:
            done.append(act(one))
        except BrainError as refusal:
            failed.append({"id": one.id, "message": str(refusal)})
    counts = {name: sum(one[name] for one in done) for name in (outcome, "proposed")}
    return {"requested": len(entries), **counts, "failed": failed}
