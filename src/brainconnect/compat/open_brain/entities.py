"""Open Brain's entity graph. An entity or a link is a keyed fact, and so starts as a proposal."""

import hashlib
import json
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.entries import archive_entry
from brainconnect.compat.open_brain.proposals import upsert_entry
from brainconnect.compat.open_brain.rows import Namespace, Table
from brainconnect.compat.toolset import Id, ToolTable, get_lookup_client, mask_arguments
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.text import parse_choice
from brainconnect.core.model.text_fields import DETAILS
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_ENTITY_TAG = "graph-entity"
_LINK_TAG = "graph-link"
_ENTITY = Table(
    "entity",
    ("fact",),
    ("name",),
    {"entity_type": "Type", "canonical_id": "Canonical id", "metadata": DETAILS},
)
_LINK = Table(
    "link",
    ("fact",),
    ("content",),
    {
        **{
            f"{side}_{field}": f"{side.capitalize()} {field}"
            for side in ("from", "to")
            for field in ("type", "id", "name")
        },
        "relation": "Relation",
        "weight": "Weight",
        "metadata": DETAILS,
    },
)
_TABLE_NAMES = {table.source_type: name for name, table in rows.TABLES.items()}
_RELATIONS = (
    *("adjacent", "artifact", "blocked_by", "caused_by", "contradicts", "decided_by"),
    *("depends_on", "duplicates", "implemented_by", "mentions", "relates_to", "same_lane"),
    *("supersedes", "supplements"),
)
# The end of a link that a node is at, for each direction.
_ENDS = {"both": ("from", "to"), "outgoing": ("from",), "incoming": ("to",)}
_Relation = Annotated[str, describe_choices(_RELATIONS)]

TOOLS = ToolTable()


class _Node(NamedTuple):
    """One end of a link. The link's tags hold its `key`."""

    type: str
    id: str
    name: str | None
    key: str


@TOOLS.add("capture", "entries")
def upsert_entity(
    caller: Caller,
    entity_type: str,
    name: str,
    canonical_id: str = "",
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Propose a named thing, such as a host, or its next version. Metadata is merged by key."""
    own = rows.require_own_namespace(caller, namespace)
    if not (entity_type.strip() and name.strip()):
        raise InvalidRequest("An entity needs its entity_type and its name; give both.")
    key = _make_entity_key({"entity_type": entity_type, "name": name})
    earlier = [
        entry
        for entry in _list(caller, _ENTITY_TAG, key=key)
        if entry.status == "promoted" or entry.author == own
    ]
    old = _ENTITY.parse_text(earlier[0].text if earlier else "")
    fields = {
        "name": name,
        "entity_type": entity_type,
        "canonical_id": canonical_id or old["canonical_id"],
        "metadata": old["metadata"] | (metadata or {}),
    }
    text = _ENTITY.format_text(fields)
    reply = upsert_entry(caller, own, text, kind="fact", key=key, tags=[_ENTITY_TAG])
    return {**mask_arguments(fields), **reply, "is_new": not reply["merged"]}


@TOOLS.add("entries")
def get_entity(caller: Caller, id: Id) -> Json:
    """Get one entity."""
    return _encode_entity(_find_entity(caller, id))


@TOOLS.add("entries")
def list_entities(
    caller: Caller,
    entity_type: str = "",
    name: Annotated[str, Field(description="A part of the name.")] = "",
    canonical_id: str = "",
    limit: Annotated[int, Field(ge=1, le=250)] = 50,
    offset: Annotated[int, Field(ge=0)] = 0,
    namespace: Namespace = "",
) -> list[Json]:
    """List entities, the newest first."""
    parts = [entity_type, name, canonical_id]
    found = [
        row
        for row in map(_encode_entity, _list(caller, _ENTITY_TAG, namespace, holding=parts))
        if name.casefold() in row["name"].casefold()
        and entity_type in ("", row["entity_type"])
        and canonical_id in ("", row["canonical_id"])
    ]
    return found[offset : offset + limit]


@TOOLS.add("retract", "entries", may_decide=True)
def archive_entity(caller: Caller, id: Id) -> Json:
    """Do archive_entry for an entity, and for its links."""
    entity = _find_entity(caller, id)
    links = _list_links(caller, _make_entity_key(_encode_entity(entity)), _ENDS["both"])
    replies = [archive_entry(caller, "thoughts", entry.id) for entry in (entity, *links)]
    return replies[0] | {"links_archived": sum(reply["archived"] for reply in replies[1:])}


@TOOLS.add("capture", "entries")
def link_entities(
    caller: Caller,
    from_type: str,
    from_id: Id,
    to_type: str,
    to_id: Id,
    relation: _Relation,
    weight: Annotated[float, Field(ge=0, le=100)] = 1,
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Propose a link between two entities or entries. It changes neither of them."""
    own = rows.require_own_namespace(caller, namespace)
    relation = parse_choice(relation, "relation", _RELATIONS)
    start, end = _find_node(caller, from_type, from_id), _find_node(caller, to_type, to_id)
    if start.key == end.key:
        raise InvalidRequest("Both ends are the same; link two different ones.")
    fields = {"relation": relation, "weight": float(weight), "metadata": metadata}
    for side, node in (("from", start), ("to", end)):
        fields |= {f"{side}_type": node.type, f"{side}_id": node.id, f"{side}_name": node.name}
    sentence = f"{start.name or start.id} {relation.replace('_', ' ')} {end.name or end.id}."
    reply = upsert_entry(
        caller,
        own,
        _LINK.format_text({"content": sentence, **fields}),
        kind="fact",
        key=_make_key(_LINK_TAG, start.key, relation, end.key),
        tags=[_LINK_TAG, f"from:{start.key}", f"to:{end.key}"],
    )
    return {**mask_arguments(fields), **reply, "is_new": not reply["merged"]}


@TOOLS.add("retract", "entries", may_decide=True)
def unlink_entities(
    caller: Caller,
    from_type: str,
    from_id: Id,
    to_type: str,
    to_id: Id,
    relation: _Relation,
    namespace: Namespace = "",
) -> Json:
    """Do archive_entry for a link."""
    rows.require_own_namespace(caller, namespace)
    relation = parse_choice(relation, "relation", _RELATIONS)
    start, end = _find_node(caller, from_type, from_id), _find_node(caller, to_type, to_id)
    links = _list(caller, _LINK_TAG, key=_make_key(_LINK_TAG, start.key, relation, end.key))
    if not links:
        raise NotFound("There is no such link; call adjacent_context to list them.")
    replies = [archive_entry(caller, "thoughts", link.id) for link in links]
    return replies[-1] | {"unlinked": all(reply["archived"] for reply in replies)}


@TOOLS.add("entries")
def adjacent_context(
    caller: Caller,
    type: str,
    id: Id,
    relation: _Relation = "",
    direction: Annotated[str, describe_choices(_ENDS)] = "both",
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
    namespace: Namespace = "",
) -> Json:
    """List the links of an entity or an entry, the newest first."""
    sides = _ENDS[parse_choice(direction, "direction", _ENDS)]
    wanted = (parse_choice(relation, "relation", _RELATIONS),) if relation else _RELATIONS
    node = _find_node(caller, type, id)
    links = [_encode_link(link, node) for link in _list_links(caller, node.key, sides, namespace)]
    links = [link for link in links if link["relation"] in wanted][:limit]
    return {"links": links, "count": len(links)}


@TOOLS.add("entries")
def hydrate_entities(
    caller: Caller,
    id: Id = "",
    entity_type: str = "",
    only_missing_embedding: bool = True,
    limit: Annotated[int, Field(ge=1, le=500)] = 100,
    namespace: Namespace = "",
) -> Json:
    """Count entities. There is nothing else to do, since the server embeds each by itself."""
    if not only_missing_embedding:
        raise InvalidRequest("To embed entries again, an admin runs `brainconnect reindex`.")
    found = (
        [get_entity(caller, id)]
        if id
        else list_entities(caller, entity_type, "", "", limit, 0, namespace)
    )
    message = "Nothing was done: entities are embedded in the background."
    return {"matched": len(found), "hydrated": 0, "failed": [], "message": message}


def _list(caller: Caller, tag: str, namespace: str = "", **filters: Any) -> tuple[Listed, ...]:
    """Return all the entities or links that match, the newest first."""
    filters = rows.build_filters(caller, "thoughts", namespace) | {"tags": tag} | filters
    listing = caller.brain.entries(
        limit=limits.RESULTS, client=get_lookup_client(caller), **filters
    )
    if listing.total > limits.RESULTS:
        raise InvalidRequest(f"More than {limits.RESULTS:,} match; give a filter or a namespace.")
    return listing.entries


def _list_links(
    caller: Caller, node_key: str, sides: tuple[str, ...], namespace: str = ""
) -> tuple[Listed, ...]:
    return _list(caller, _LINK_TAG, namespace, tags=[f"{side}:{node_key}" for side in sides])


def _find_entity(caller: Caller, id: Id) -> Listed:
    return rows.find_in_table(caller, "thoughts", id, tags=_ENTITY_TAG)


def _find_node(caller: Caller, node_type: str, id: Id) -> _Node:
    """Return one end of a link. An entity keeps its links in every version, and an entry in one."""
    node_type = parse_choice(node_type, "type", ("entity", *_TABLE_NAMES))
    if node_type == "entity":
        row = get_entity(caller, id)
        return _Node(node_type, row["id"], row["name"], _make_entity_key(row))
    entry = rows.find_in_table(caller, _TABLE_NAMES[node_type], id)
    # Its text stays out of the link, which may have more readers than the entry has.
    return _Node(node_type, entry.id, None, f"entry-{parse_entry_id(entry.id)}")


def _make_entity_key(fields: Json) -> str:
    entity_type, name = (str(fields[field]).strip() for field in ("entity_type", "name"))
    return _make_key(_ENTITY_TAG, entity_type, name.casefold())


def _make_key(tag: str, *parts: str) -> str:
    return f"{tag}-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]}"


def _encode_entity(entry: Listed) -> Json:
    return _encode_record(entry) | _ENTITY.parse_text(entry.text)


def _encode_link(entry: Listed, node: _Node) -> Json:
    """Return a link as a row, as it is seen from one of its ends."""
    row = _encode_record(entry) | _LINK.parse_text(entry.text)
    near, far = ("from", "to") if f"from:{node.key}" in entry.tags else ("to", "from")
    # A reviewer's edit may have left words in place of the number.
    with suppress(TypeError, ValueError):
        row["weight"] = float(row["weight"])
    return row | {
        f"{near}_id": node.id,
        "direction": "outgoing" if near == "from" else "incoming",
        "linked_type": row[f"{far}_type"],
        "linked_id": row[f"{far}_id"],
        "linked_name": row[f"{far}_name"],
    }


def _encode_record(entry: Listed) -> Json:
    return rows.encode_identity(entry) | {
        "created_by": entry.author,
        "created_at": entry.at,
        "updated_at": entry.reviewed_at or entry.recorded_at,
    }
