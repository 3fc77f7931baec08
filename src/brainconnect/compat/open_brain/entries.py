"""Reading, changing and promoting Open Brain's entries. Only a reviewer's change takes effect."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import (
    SHARED,
    TABLES,
    Namespace,
    TableName,
    TargetNamespace,
    TierName,
)
from brainconnect.compat.toolset import (
    Id,
    Names,
    ToolTable,
    get_client_name,
    get_lookup_client,
    parse_names,
)
from brainconnect.core.model.entry import TIERS
from brainconnect.core.model.errors import BrainError, Forbidden, InvalidRequest
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.tags import make_project_tag, parse_tags, quote_tag
from brainconnect.core.model.text import parse_choice
from brainconnect.features.notes.records import validate_warmth
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_Lines = list[str] | str | None
# The lowest score of `rate_entry` that counts as useful.
_USEFUL_FROM = 0.5
N = TypeVar("N", bound="Named")


TOOLS = ToolTable()


# The items of the bulk tools. A docstring would be added to the tools' schemas.
class Named(BaseModel):
    table: TableName
    id: Id


class Tiered(Named):
    tier: TierName


@TOOLS.add("entries")
def get_entry(
    caller: Caller,
    table: TableName,
    id: Id,
    render: Annotated[str, describe_choices(("full", "compact"))] = "full",
    max_chars: Annotated[int, Field(ge=80, le=2_000)] = 500,
    namespace: Namespace = "",
) -> Json:
    """Get one entry, whole or as a preview."""
    entry = rows.find_in_table(caller, table, id, namespace, client=get_client_name(caller))
    if parse_choice(render, "render", ("full", "compact")) == "full":
        return rows.encode_row(entry)
    is_truncated = len(entry.text) > max_chars
    return rows.encode_preview(entry, max_chars) | {"content_truncated": is_truncated}


@TOOLS.add("entries")
def resolve_entry(caller: Caller, id: Id, namespace: Namespace = "") -> Json:
    """Say which table and namespace hold an id. An imported entry's old UUID works too."""
    entry = rows.find_in_table(caller, "", id, namespace)
    where = {"table": rows.get_table_name(entry), "source_type": rows.get_source_type(entry)}
    return {"resolved": True, **rows.encode_identity(entry), **where}


@TOOLS.add("revise", "entries")
def update_entry(
    caller: Caller,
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
    metadata: Json | None = None,
) -> Json:
    """Propose an entry's next version, which has a new id. A trusted one stands until review."""
    # Every argument after `id`, except `tags`, is a field of one of the tables.
    changes = {field: value for field, value in locals().items() if value is not None}
    for not_a_field in ("caller", "table", "id", "tags"):
        changes.pop(not_a_field, None)
    table = parse_choice(table, "table", TABLES)
    layout = TABLES[table]
    target = rows.find_in_table(caller, table, id)
    old = _find_own_revision(caller, table, target) or target
    old_fields = layout.parse_text(old.text)
    new_fields = old_fields | changes

    field_names = ", ".join(old_fields)
    if unknown := sorted(changes.keys() - old_fields.keys()):
        raise InvalidRequest(f"{table} has no {unknown[0]}; change one of: {field_names}.")
    if not changes and tags is None:
        raise InvalidRequest(f"Nothing to change; give tags, or one of: {field_names}.")
    if warmth is not None:
        validate_warmth(warmth)
    main_field = layout.opening[0]
    if not str(new_fields[main_field] or "").strip():
        raise InvalidRequest(f"The {main_field} is empty; give at least one word.")

    new_tags = list(old.tags) if tags is None else parse_tags(parse_names(tags))
    if table == "sessions":
        new_tags = _swap_project_tag(new_tags, old_fields["project"], new_fields["project"])
    receipt = caller.brain.revise(
        old.id,
        layout.format_text(new_fields) if changes else old.text,
        tags=[quote_tag(tag) for tag in new_tags],
        key=person_name or name,
        origin=get_client_name(caller),
    )
    needs_review = target.status == "promoted"
    return rows.encode_receipt(receipt, rows.get_own_namespace(caller)) | {
        "table": table,
        "updated": not (needs_review or receipt.quarantined or receipt.status == "rejected"),
        "proposed": needs_review and receipt.status == "pending",
    }


@TOOLS.add("retract", "entries", may_decide=True)
def archive_entry(caller: Caller, table: TableName, id: Id) -> Json:
    """Take back an entry of your own. For a trusted one, this proposes it to a reviewer."""
    entry = rows.find_in_table(caller, table, id)
    reply = {"id": entry.id, "table": table}
    if caller.may("review"):
        caller.brain.archive(entry.id, reviewer=get_client_name(caller))
        return reply | {"archived": True, "proposed": False}
    receipt = caller.brain.retract(entry.id, origin=get_client_name(caller))
    outcome = {"archived": not receipt.awaits_review, "proposed": receipt.awaits_review}
    return reply | outcome | {"message": receipt.message}


@TOOLS.add("retract", "entries", may_decide=True)
def bulk_archive(caller: Caller, entries: Annotated[list[Named], Field(max_length=100)]) -> Json:
    """Do archive_entry for each."""
    return _apply_to_each(
        entries, "archived", lambda item: archive_entry(caller, item.table, item.id)
    )


@TOOLS.add("feedback", "entries", may_decide=True)
def set_tier(caller: Caller, table: TableName, id: Id, tier: TierName) -> Json:
    """Ask for a trusted entry to be hot, warm or cold. A reviewer's call sets it."""
    entry = _find_promoted(caller, table, id)
    tier = parse_choice(tier, "tier", TIERS)
    reply = {"id": entry.id, "table": table}
    if caller.may("review"):
        caller.brain.rate(entry.id, tier=tier, reviewer=get_client_name(caller))
        return reply | {"tier": tier, "updated": True, "proposed": False}
    is_change = tier != entry.tier
    if is_change:
        # Asking for a hotter tier counts as finding the entry useful.
        verdict = "useful" if TIERS.index(tier) < TIERS.index(entry.tier) else "irrelevant"
        caller.brain.feedback(
            entry.id, verdict, note=f"Asks for the tier {tier}.", actor=get_client_name(caller)
        )
    message = "Recorded as feedback; only a reviewer sets a tier." if is_change else "It is so."
    return reply | {"tier": entry.tier, "updated": False, "proposed": is_change, "message": message}


@TOOLS.add("feedback", "entries", may_decide=True)
def bulk_set_tier(caller: Caller, entries: Annotated[list[Tiered], Field(max_length=100)]) -> Json:
    """Do set_tier for each."""
    return _apply_to_each(
        entries, "updated", lambda item: set_tier(caller, item.table, item.id, item.tier)
    )


@TOOLS.add("feedback", "entries")
def rate_entry(
    caller: Caller, table: TableName, id: Id, score: Annotated[float, Field(ge=0, le=1)]
) -> Json:
    """Report how useful a trusted entry was, from 0 to 1."""
    entry = _find_promoted(caller, table, id)
    verdict = "useful" if score >= _USEFUL_FROM else "irrelevant"
    caller.brain.feedback(entry.id, verdict, actor=get_client_name(caller))
    return {
        "id": entry.id,
        "table": table,
        "usefulness_score": rows.find_in_table(caller, table, id).usefulness,
    }


@TOOLS.add("capture", "entries", may_decide=True)
def promote_entry(
    caller: Caller,
    table: TableName,
    id: Id,
    reason: str = "",
    target_namespace: TargetNamespace = SHARED,
    dry_run: bool = False,
) -> Json:
    """A reviewer's call makes a proposal trusted; anyone else's leaves it a proposal.

    Call it only when the person has said so of that very entry.
    """
    if not caller.may("propose"):
        raise Forbidden("This token only reads; ask a person to run `brainconnect review`.")
    rows.require_shared_target(target_namespace)
    # A later version is not followed: only the text that the person saw may be promoted.
    entry = rows.find_in_table(caller, table, id, follow=False)
    origin = {
        "source_namespace": rows.get_namespace(entry),
        "source_table": table,
        "source_id": entry.id,
        "source_agent": entry.author,
        "target_namespace": SHARED,
        "dry_run": dry_run,
    }
    if entry.status == "promoted":
        message = f"{entry.id} has been promoted already."
        outcome = {"id": entry.id, "trusted": entry.trusted, "message": message}
        return origin | {"status": "duplicate"} | outcome
    if not caller.may("review"):
        message = f"{entry.id} is a proposal, and stays untrusted until a reviewer promotes it."
        return origin | {"status": "proposed", "id": entry.id, "trusted": False, "message": message}
    if dry_run:
        return origin | {"status": "dry_run", "id": entry.id, "trusted": False}
    [promoted] = caller.brain.promote(entry.id, note=reason, reviewer=get_client_name(caller))
    disputes = [
        f"It opened contradiction {dispute.id}, so neither side is trusted "
        "until a person resolves it."
        for dispute in promoted.contradictions
        if dispute.status == "open"
    ]
    outcome = {
        "id": promoted.id,
        "new_id": promoted.id,
        "trusted": promoted.trusted,
        "warnings": [*promoted.warnings, *disputes],
    }
    return origin | {"status": "promoted"} | outcome


@TOOLS.add("promote", "entries", may_decide=True)
def promote_shared(
    caller: Caller,
    table: Annotated[str, describe_choices(("thoughts", "decisions"))],
    id: Id,
    reason: str,
    target_namespace: TargetNamespace = SHARED,
    dry_run: bool = True,
) -> Json:
    """As promote_entry, for a thought or a decision. It previews unless told not to."""
    _require_reviewer(caller)
    table = parse_choice(table, "table", ("thoughts", "decisions"))
    if not reason.strip():
        raise InvalidRequest("The reason is empty; say why it should be trusted.")
    return promote_entry(caller, table, id, reason, target_namespace, dry_run)


@TOOLS.add("archive", "entries", may_decide=True)
def demote_entry(caller: Caller, table: TableName, id: Id) -> Json:
    """Archive a trusted entry."""
    _require_reviewer(caller)
    entry = _find_promoted(caller, table, id)
    return archive_entry(caller, table, entry.id) | {
        "status": "demoted",
        "archived_id": entry.id,
        "source_id": entry.id,
        "source_namespace": entry.author,
    }


def _require_reviewer(caller: Caller) -> None:
    """Refuse anyone but a reviewer.

    The operation would refuse too, but a preview, or the fallback to a proposal, never reaches it.
    """
    if not caller.may("review"):
        raise Forbidden("Only a reviewer may do that; ask a person to run `brainconnect review`.")


def _find_promoted(caller: Caller, table: str, id: Id) -> Listed:
    entry = rows.find_in_table(caller, table, id)
    if entry.status != "promoted":
        raise InvalidRequest(f"{entry.id} is a proposal; do this once a person has promoted it.")
    return entry


def _find_own_revision(caller: Caller, table: str, entry: Listed) -> Listed | None:
    """Return the caller's unreviewed revision of an entry, on which a second update builds."""
    filters = rows.build_filters(caller, table)
    listing = caller.brain.entries(replacing=entry.id, client=get_lookup_client(caller), **filters)
    for revision in listing.entries:
        if revision.status == "pending" and revision.author == rows.get_own_namespace(caller):
            return revision
    return None


def _swap_project_tag(tags: list[str], old: str | None, new: str | None) -> list[str]:
    """Return a session's tags with the old project's tag replaced by the new one's, if any."""
    old_tag = make_project_tag(old or "")
    new_tag = make_project_tag(new or "")
    swapped = [tag for tag in tags if tag != old_tag]
    if new_tag != make_project_tag(""):
        swapped.append(new_tag)
    return swapped


def _apply_to_each(items: list[N], outcome: str, action: Callable[[N], Json]) -> Json:
    """Run a tool on each item, and count the replies in which `outcome` or "proposed" is true."""
    replies = []
    failed = []
    for item in items:
        try:
            replies.append(action(item))
        except BrainError as refusal:
            failed.append({"id": item.id, "message": str(refusal)})
    return {
        "requested": len(items),
        outcome: sum(reply[outcome] for reply in replies),
        "proposed": sum(reply["proposed"] for reply in replies),
        "failed": failed,
    }
