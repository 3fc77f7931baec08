"""Open Brain's tables, namespaces and rows, in terms of entries.

A table is a kind of entry. A namespace is one author's own entries, and `shared-kb` holds the
trusted ones.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from brainconnect.compat.toolset import (
    Id,
    find_entry,
    get_client_name,
)
from brainconnect.core.model import text_fields
from brainconnect.core.model.display import take_start
from brainconnect.core.model.entry import THREAD_PREFIX, TIERS
from brainconnect.core.model.errors import Forbidden, InvalidRequest
from brainconnect.core.model.listing import Listed, Listing, Tally
from brainconnect.core.model.near_facts import list_question_lines
from brainconnect.core.model.refs import parse_entry_id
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
# The tag of a conversation's working set and recovery log, which no search gives.
SCRATCH_TAG = "scratch"
# Where a client accepts only a UUID, an entry's number is written as the last part of this one.
_UUID_START = "00000000-0000-8000-8000-"
_NUMBER_AS_UUID = re.compile(_UUID_START + "([0-9]{12})")
_PREVIEW_CHARACTERS = 500
_LIST_FIELDS = ("alternatives", "key_decisions", "blockers", "next_steps")
_WARMTH_LEVELS = ("1", "2", "3", "4", "5")


class Table(NamedTuple):
    """One of Open Brain's tables. A row's fields are stored in its entry's text.

    The text is an opening line, followed by a labelled line for each other field.
    """

    source_type: str
    kinds: tuple[str, ...]
    # The fields in the opening line. With two, it reads `first: second`.
    opening: tuple[str, ...]
    # The label of each other field.
    labels: Mapping[str, str] = {}

    def parse_text(self, text: str) -> Json:
        """Return the fields of a row, read from its entry's text."""
        head, by_label = text_fields.parse_fields(text, self.labels.values())
        parts = head.split(": ", len(self.opening) - 1)
        # The empty text fills a second field that the opening lacks.
        raw = dict(zip(self.opening, [*parts, ""], strict=False))
        raw |= {name: by_label[label] for name, label in self.labels.items()}
        return {name: _parse_value(name, value) for name, value in raw.items()}

    def format_text(self, fields: Json) -> str:
        """Return the text of the entry that stores these fields."""
        if len(self.opening) > 1:
            require_plain_name(fields[self.opening[0]])
        parts = [_format_value(name, fields.get(name)) for name in self.opening]
        head = ": ".join(part for part in parts if part)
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
# A search may also name these two.
_SEARCHABLE = TABLES | {
    "entities": Table("entity", ("fact",), ("content",)),
    "session_events": Table("session_event", ("episode",), ("content",)),
}

TableName = Annotated[str, describe_choices(TABLES)]
SearchedTable = Annotated[str, describe_choices(_SEARCHABLE)]
TierName = Annotated[str, describe_choices(TIERS)]
TargetNamespace = Annotated[str, describe_choices((SHARED,))]
Namespace = Annotated[str, Field(description="Your own, or shared-kb for the trusted entries.")]


def require_plain_name(name: str) -> None:
    """Refuse a person's or a project's name that could not be read back from the text.

    A colon and a space separate the name from the rest of the entry's opening line.
    """
    if ": " in name or "\n" in name.strip():
        raise InvalidRequest(
            "A name ends at a colon and a space, or at a line's end; put the rest in another field."
        )


def require_shared_target(target_namespace: str) -> None:
    """Refuse to promote into any namespace but `shared-kb`, whose old name is `collab`."""
    parse_choice(target_namespace, "target_namespace", (SHARED, "collab"))


def get_own_namespace(caller: Caller) -> str:
    """Return the caller's namespace, which is the name of their token or user."""
    return caller.identity or caller.brain.whoami().name


def require_own_namespace(caller: Caller, namespace: str) -> str:
    """Return the caller's namespace, and refuse a write into anyone else's.

    Naming `shared-kb` is allowed, since every write is a proposal for it.
    """
    own = get_own_namespace(caller)
    if namespace not in ("", SHARED) and not _is_own_namespace(caller, namespace):
        raise Forbidden(
            f"You write as {own}, and not into {quote_start(namespace)}; leave the namespace out."
        )
    return own


def build_filters(caller: Caller, table: str = "", namespace: str = "") -> Json:
    """Return the arguments of `Brain.entries` that pick a table in a namespace.

    An empty `table` stands for all of `TABLES`, and an empty `namespace` for all that the caller
    may read.
    """
    filters: Json = {
        "all_projects": True,
        "include_pending": namespace != SHARED,
        "shared_only": namespace == SHARED,
        "without_tags": PART_TAGS,
        "kinds": [kind for layout in TABLES.values() for kind in layout.kinds],
    }
    if table:
        table = parse_choice(table, "table", _SEARCHABLE)
        filters["kinds"] = _SEARCHABLE[table].kinds
        if table == "session_events":
            filters["without_tags"] = (*PART_TAGS, SCRATCH_TAG)
        if table == "entities":
            filters["tags"] = open_brain_repo_facts.TAG
    if namespace not in ("", "all", SHARED):
        is_own = _is_own_namespace(caller, namespace)
        if not (is_own or caller.may("review")):
            raise Forbidden(
                f"Only a reviewer reads {quote_start(namespace)}; use yours, or {SHARED}."
            )
        filters["owner"] = namespace
        if not is_own and _sees_personal_scope(caller, namespace):
            filters["scopes"] = [caller.brain.default_scope, f"user:{namespace}"]
    return filters


def list_entries(
    caller: Caller, table: str, namespace: str, query: str = "", **filters: Any
) -> Listing:
    """List or search a table in a namespace. `filters` are as for `Brain.entries`."""
    filters = build_filters(caller, table, namespace) | filters
    return caller.brain.entries(query, **filters, client=get_client_name(caller))


def find_in_table(
    caller: Caller, table: str, id: Id, namespace: str = "", **filters: Any
) -> Listed:
    """Return the entry with this id, or its latest version.

    Open Brain keeps an id through updates, whereas here each version has its own.
    """
    filters = build_filters(caller, table, namespace) | {"follow": True} | filters
    return find_entry(caller, decode_uuid(id), **filters)


def encode_uuid(ref: str) -> str:
    """Return a UUID that stands for an entry, and that every tool takes as its id."""
    return f"{_UUID_START}{parse_entry_id(ref):012}"


def decode_uuid(id: Id) -> Id:
    """Return the entry's number if `encode_uuid` made this id, and else the id as it is."""
    match = _NUMBER_AS_UUID.fullmatch(str(id).strip())
    return int(match[1]) if match else id


def warn_of_unused(**arguments: object) -> Json:
    """Return a warning for each of these arguments that was given, since none has an effect."""
    names = [name for name, value in arguments.items() if value is not None]
    return {"warnings": [f"The rule is fixed here, so {name} was not used." for name in names]}


def get_table_name(entry: Listed) -> str:
    """Return the name of the table that an entry's kind belongs to."""
    return next(name for name, table in _SEARCHABLE.items() if entry.kind in table.kinds)


def get_source_type(entry: Listed) -> str:
    """Return Open Brain's word for one row of the entry's table, such as "thought"."""
    if open_brain_repo_facts.TAG in entry.tags:
        return "entity"
    return _SEARCHABLE[get_table_name(entry)].source_type


def get_namespace(entry: Listed | Tally) -> str:
    """Return `shared-kb` for a promoted entry that is not personal, and else its owner's name."""
    is_shared = entry.status == "promoted" and not is_personal(entry.scope)
    return SHARED if is_shared else find_owner(entry.scope, entry.author)


def encode_identity(entry: Listed) -> Json:
    """Return the fields that every row has: its id, its namespace, and how far to trust it."""
    fields: Json = {"id": entry.id, "namespace": get_namespace(entry), "trusted": entry.trusted}
    if entry.contradicted:
        fields["contradicted"] = True
    if entry.stale:
        fields |= {"stale": True, "stale_reason": entry.stale_reason}
    if entry.doubts:
        fields["doubts"] = list(entry.doubts)
    return fields


def encode_row(entry: Listed) -> Json:
    """Return an entry as a whole row of its table."""
    cited = [entry.source_ref] if entry.source_ref else []
    return {
        **encode_identity(entry),
        **_parse_entry_fields(entry),
        "tags": entry.tags,
        "tier": entry.tier,
        "usefulness_score": entry.usefulness,
        "access_count": entry.times_recalled,
        "last_accessed_at": entry.last_recalled_at,
        "created_by": _get_creator(entry),
        "created_at": entry.at,
        "updated_at": entry.reviewed_at or entry.recorded_at,
        "archived_at": None,
        "source_refs": (entry.metadata or {}).get("source_refs") or cited,
    }


def encode_preview(entry: Listed, max_characters: int = _PREVIEW_CHARACTERS) -> Json:
    """Return an entry as an item of a list, with only the start of its text."""
    return {
        "source_type": get_source_type(entry),
        **encode_identity(entry),
        "content_preview": take_start(entry.text, max_characters),
        "tags": entry.tags,
        "created_at": entry.at,
        "tier": entry.tier,
        "usefulness": entry.usefulness,
    }


def encode_source_ref(entry: Listed) -> Json:
    """Return the citation that a search result carries."""
    return {
        "source": "brain",
        "type": get_source_type(entry),
        **encode_identity(entry),
        "created_by": _get_creator(entry),
        "created_at": entry.at,
        "last_updated_at": entry.reviewed_at or entry.recorded_at,
        "label": take_start(entry.text.partition("\n")[0], 80),
        "preview": take_start(entry.text, 200),
    }


def encode_receipt(receipt: Captured, own: str) -> Json:
    """Return the reply to a write. `own` is the caller's namespace."""
    reply = {
        "id": receipt.candidate_id,
        "namespace": SHARED if receipt.status == "promoted" else own,
        "status": receipt.status,
        # A write is acknowledged before its embedding is computed.
        "embedded": False,
        "merged": receipt.repeat,
        "message": receipt.message,
    }
    if question := list_question_lines(receipt, "call `update_entry` with its id and this text"):
        reply["message"] = "\n".join([receipt.message, *question])
    if receipt.quarantined:
        reply["quarantined"] = True
    return reply


def _is_own_namespace(caller: Caller, namespace: str) -> bool:
    """Return whether a namespace is the caller's, or that of the person their token is for."""
    return namespace == get_own_namespace(caller) or namespace == caller.brain.whoami().person


def _sees_personal_scope(caller: Caller, namespace: str) -> bool:
    """Return whether the caller may read the `user:` scope of this namespace's owner."""
    identity = caller.brain.whoami()
    if identity.scopes:
        return f"user:{namespace}" in identity.scopes
    return identity.role == "admin" and caller.may("review")


def _get_creator(entry: Listed) -> str:
    """Return who wrote an entry. For an imported one, `author` is only who imported it."""
    return entry.proposed_by if entry.external_id else entry.author


def _parse_entry_fields(entry: Listed) -> Json:
    fields = _SEARCHABLE[get_table_name(entry)].parse_text(entry.text)
    if entry.kind == "session":
        # A lane's wrap-up opens with the lane's name, and has its project as a tag alone.
        opening = f"Lane {(entry.thread or '').removeprefix(THREAD_PREFIX)}: "
        tagged = (tag.removeprefix("project:") for tag in entry.tags if tag.startswith("project:"))
        fields["summary"] = (fields["summary"] or "").removeprefix(opening)
        fields["project"] = fields["project"] or next(tagged, None)
    return fields


def _parse_value(name: str, text: str) -> Any:
    if name in _LIST_FIELDS:
        return text_fields.parse_list(text)
    if name == "metadata":
        return text_fields.parse_details(text)
    if name == "warmth" and text in _WARMTH_LEVELS:
        return int(text)
    return text or None


def _format_value(name: str, value: Any) -> str:
    if name in _LIST_FIELDS:
        items = [value] if isinstance(value, str) else value
        return text_fields.format_list(items or (), name)
    if name == "metadata":
        return text_fields.merge_details("", value)
    return text_fields.clean_value(None if value is None else str(value), name)
