"""Open Brain's tables, namespaces and errors, in terms of entries."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from brainconnect.compat.toolset import (
    RECORDS_NOTE,
    Id,
    ToolsetDefinition,
    find_entry,
    get_client_name,
)
from brainconnect.core.model import text_fields
from brainconnect.core.model.display import take_start
from brainconnect.core.model.entry import THREAD_PREFIX, TIERS
from brainconnect.core.model.errors import BrainError, Forbidden, InvalidRequest
from brainconnect.core.model.listing import Listed, Listing, Tally
from brainconnect.core.model.results import Captured
from brainconnect.core.model.scope import is_personal
from brainconnect.core.model.selection import find_owner
from brainconnect.core.model.text import parse_choice, quote_start
from brainconnect.core.model.text_fields import (
    ALTERNATIVES,
    CONTEXT,
    DETAILS,
    LAST_CONTACT,
    WARMTH,
    WHY,
)
from brainconnect.features.importing.products import open_brain_repo_facts
from brainconnect.features.lanes.records import PART_TAGS
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

SHARED = "shared-kb"
_PREVIEW_CHARACTERS = 500
_LIST_FIELDS = ("alternatives", "key_decisions", "blockers", "next_steps")
_LANE_WRITES = ("session_start", "append_session_event", "session_wrap", "lane_upsert")
_ERROR_CLASSES = {
    "forbidden": "auth_denied",
    "backend_error": "retryable_outage",
    "rate_limited": "retryable_outage",
}
_LANE_ERROR_CLASSES = {
    "invalid_request": "scope_validation",
    "not_found": "scope_validation",
    "conflict": "unsupported_operation",
}


class Table(NamedTuple):
    """A row's fields are its entry's text: an opening, and then labelled lines."""

    source_type: str
    kinds: tuple[str, ...]
    # With two, the opening is `first: second`.
    opening: tuple[str, ...]
    labels: Mapping[str, str] = {}

    def fields(self, text: str) -> Json:
        head, found = text_fields.parse_fields(text, self.labels.values())
        parts = head.split(": ", len(self.opening) - 1)
        given = dict(zip(self.opening, [*parts, ""], strict=False))
        given |= {name: found[label] for name, label in self.labels.items()}
        return {name: _parse_value(name, spelled) for name, spelled in given.items()}

    def text(self, fields: Json) -> str:
        if len(self.opening) > 1:
            require_plain_name(fields[self.opening[0]])
        head = ": ".join(
            filter(None, (_format_value(name, fields.get(name)) for name in self.opening))
        )
        lines = {
            label: _format_value(name, fields.get(name)) for name, label in self.labels.items()
        }
        return text_fields.format_fields(head, lines)


TABLES = {
    "thoughts": Table("thought", ("fact", "preference"), ("content",)),
    "decisions": Table(
        "decision",
        ("decision",),
        ("title",),
        {"rationale": WHY, "context": CONTEXT, "alternatives": ALTERNATIVES},
    ),
    "relationships": Table(
        "relationship",
        ("contact",),
        ("person_name", "context"),
        {
            "relationship_type": "Relationship",
            "notes": "Notes",
            "email": "Email",
            "phone": "Phone",
            "warmth": WARMTH,
            "last_contact": LAST_CONTACT,
            "metadata": DETAILS,
        },
    ),
    "projects": Table("project", ("project",), ("name", "description"), {"status": "Status"}),
    "sessions": Table(
        "session",
        ("session",),
        ("summary",),
        {
            "project": "Project",
            "session_id": "Session",
            "key_decisions": "Decisions",
            "blockers": "Blockers",
            "next_steps": "Next steps",
        },
    ),
}
_SEARCHABLE = TABLES | {
    "entities": Table("entity", ("fact",), ("content",)),
    "session_events": Table("session_event", ("episode",), ("content",)),
}

TableName = Annotated[str, describe_choices(TABLES)]
SearchedTable = Annotated[str, describe_choices(_SEARCHABLE)]
TierName = Annotated[str, describe_choices(TIERS)]
Namespace = Annotated[str, Field(description="Your own, or shared-kb for the trusted entries.")]


def _encode_refusal(tool: str, refusal: BrainError) -> Json:
    classes = _ERROR_CLASSES | (_LANE_ERROR_CLASSES if tool in _LANE_WRITES else {})
    return {
        "error": classes.get(refusal.code, refusal.code),
        "message": str(refusal),
        "code": refusal.code,
        "retryable": refusal.retryable,
    }


TOOLSET = ToolsetDefinition(
    instructions="A memory that people review. Search before you assume, and log what a later "
    f"session will need: it stays in your namespace until a person promotes it. {RECORDS_NOTE}",
    refusal=_encode_refusal,
)


def require_plain_name(name: str) -> None:
    if ": " in name or "\n" in name.strip():
        raise InvalidRequest(
            "A name ends at a colon and a space, or at a line's end; put the rest in another field."
        )


def get_own_namespace(me: Caller) -> str:
    return me.identity or me.brain.whoami().name


def _is_own_namespace(me: Caller, namespace: str) -> bool:
    """A token that was made for a person has that person's namespace besides its own."""
    return namespace == get_own_namespace(me) or namespace == me.brain.whoami().person


def _sees_personal_scope(me: Caller, namespace: str) -> bool:
    who = me.brain.whoami()
    if who.scopes:
        return f"user:{namespace}" in who.scopes
    return who.role == "admin" and me.may("review")


def require_own_namespace(me: Caller, namespace: str) -> str:
    """Whatever is written is its author's own, and a proposal for `shared-kb`."""
    own = get_own_namespace(me)
    if namespace not in ("", SHARED) and not _is_own_namespace(me, namespace):
        raise Forbidden(
            f"You write as {own}, and not into {quote_start(namespace)}; leave the namespace out."
        )
    return own


def build_filters(me: Caller, table: str = "", namespace: str = "") -> Json:
    """The arguments of `entries` that pick a table, or the five, in a namespace."""
    filters: Json = {
        "all_projects": True,
        "include_pending": namespace != SHARED,
        "shared_only": namespace == SHARED,
        "without_tags": PART_TAGS,
        "kinds": [kind for one in TABLES.values() for kind in one.kinds],
    }
    if table:
        filters["kinds"] = _SEARCHABLE[table := parse_choice(table, "table", _SEARCHABLE)].kinds
        filters |= {"tags": open_brain_repo_facts.TAG} if table == "entities" else {}
    if namespace not in ("", "all", SHARED):
        is_own = _is_own_namespace(me, namespace)
        if not (is_own or me.may("review")):
            raise Forbidden(
                f"Only a reviewer reads {quote_start(namespace)}; use yours, or {SHARED}."
            )
        filters["owner"] = namespace
        if not is_own and _sees_personal_scope(me, namespace):
            filters["scopes"] = [me.brain.default_scope, f"user:{namespace}"]
    return filters


def list_entries(
    me: Caller, table: str, namespace: str, query: str = "", **filters: Any
) -> Listing:
    return me.brain.entries(
        query, **build_filters(me, table, namespace) | filters, client=get_client_name(me)
    )


def find_in_table(me: Caller, table: str, id: Id, namespace: str = "", **filters: Any) -> Listed:
    """Open Brain keeps an id through updates, so an old one leads to the latest version."""
    return find_entry(me, id, **build_filters(me, table, namespace) | {"follow": True} | filters)


def get_table_name(one: Listed) -> str:
    return next(name for name, table in _SEARCHABLE.items() if one.kind in table.kinds)


def get_source_type(one: Listed) -> str:
    return (
        "entity"
        if open_brain_repo_facts.TAG in one.tags
        else _SEARCHABLE[get_table_name(one)].source_type
    )


def get_namespace(one: Listed | Tally) -> str:
    is_shared = one.status == "promoted" and not is_personal(one.scope)
    return SHARED if is_shared else find_owner(one.scope, one.author)


def _get_creator(one: Listed) -> str:
    """An imported row's author is whoever imported it."""
    return one.proposed_by if one.external_id else one.author


def encode_identity(one: Listed) -> Json:
    """What every row says of where it stands."""
    return {
        "id": one.id,
        "namespace": get_namespace(one),
        "trusted": one.trusted,
        **({"contradicted": True} if one.contradicted else {}),
        **({"stale": True, "stale_reason": one.stale_reason} if one.stale else {}),
    }


def _parse_entry_fields(one: Listed) -> Json:
    fields = _SEARCHABLE[get_table_name(one)].fields(one.text)
    if one.kind == "session":
        # A lane's wrap-up opens with the lane's name, and has its project as a tag alone.
        opening = f"Lane {(one.thread or '').removeprefix(THREAD_PREFIX)}: "
        tagged = (tag.removeprefix("project:") for tag in one.tags if tag.startswith("project:"))
        fields["summary"] = (fields["summary"] or "").removeprefix(opening)
        fields["project"] = fields["project"] or next(tagged, None)
    return fields


def encode_row(one: Listed) -> Json:
    return {
        **encode_identity(one),
        **_parse_entry_fields(one),
        "tags": one.tags,
        "tier": one.tier,
        "usefulness_score": one.usefulness,
        "access_count": one.times_recalled,
        "last_accessed_at": one.last_recalled_at,
        "created_by": _get_creator(one),
        "created_at": one.at,
        "updated_at": one.reviewed_at or one.recorded_at,
        "archived_at": None,
        "source_refs": (one.metadata or {}).get("source_refs") or [*filter(None, [one.source_ref])],
    }


def encode_preview(one: Listed, most: int = _PREVIEW_CHARACTERS) -> Json:
    return {
        "source_type": get_source_type(one),
        **encode_identity(one),
        "content_preview": take_start(one.text, most),
        "tags": one.tags,
        "created_at": one.at,
        "tier": one.tier,
        "usefulness": one.usefulness,
    }


def encode_source_ref(one: Listed) -> Json:
    return {
        "source": "brain",
        "type": get_source_type(one),
        **encode_identity(one),
        "created_by": _get_creator(one),
        "created_at": one.at,
        "last_updated_at": one.reviewed_at or one.recorded_at,
        "label": take_start(one.text.partition("\n")[0], 80),
        "preview": take_start(one.text, 200),
    }


def encode_receipt(receipt: Captured, own: str) -> Json:
    return {
        "id": receipt.candidate_id,
        "namespace": SHARED if receipt.status == "promoted" else own,
        "status": receipt.status,
        # A write is acknowledged before the model has seen it.
        "embedded": False,
        "merged": receipt.repeat,
        "message": receipt.message,
        **({"quarantined": True} if receipt.quarantined else {}),
    }


def _parse_value(name: str, spelled: str) -> Any:
    if name in _LIST_FIELDS:
        return text_fields.parse_list(spelled)
    if name == "metadata":
        return text_fields.parse_details(spelled)
    return int(spelled) if name == "warmth" and spelled in tuple("12345") else spelled or None


def _format_value(name: str, value: Any) -> str:
    if name in _LIST_FIELDS:
        return text_fields.format_list([value] if isinstance(value, str) else value or (), name)
    if name == "metadata":
        return text_fields.merge_details("", value)
    return text_fields.clean_value(None if value is None else str(value), name)
