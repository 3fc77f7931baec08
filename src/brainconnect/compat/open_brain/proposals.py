"""Open Brain's thoughts, decisions, sessions, contacts and repository facts."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, field_validator

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import TABLES, TOOLSET, Namespace
from brainconnect.compat.toolset import (
    Names,
    get_client_name,
    get_lookup_client,
    mask_arguments,
    parse_names,
)
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.results import Captured
from brainconnect.core.model.tags import make_project_tag, quote_tag
from brainconnect.core.model.text import parse_choice
from brainconnect.features.importing.products import open_brain_repo_facts
from brainconnect.features.notes.records import Contact
from brainconnect.mcp.arguments import describe_choices, is_placeholder
from brainconnect.mcp.caller import Caller, Json

SourceRefs = list[Json | str] | None
# Of a repository fact, these are kept beside its text.
_UNREVIEWED = ("source_system", "confidence")


class RepoFact(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str
    collection: str
    path: str
    fact_type: Annotated[str, describe_choices(open_brain_repo_facts.FACT_TYPES)]
    fact: str
    source_commit: str
    source_url: str
    verified_at: str
    staleness_policy: Annotated[str, describe_choices(open_brain_repo_facts.POLICIES)]
    symbol: str | None = None
    subject: str | None = None
    source_system: str = "qmd"
    confidence: float = 1
    refresh_hint: str | None = None

    @field_validator("symbol", "subject", "refresh_hint")
    @classmethod
    def _drop_placeholder(cls, value: str | None) -> str | None:
        """A symbol of "null" would give every fact about one file the same key."""
        return None if is_placeholder(value) else value


@TOOLSET.tool("capture")
def log_thought(
    me: Caller,
    content: str,
    tags: Names = None,
    source_refs: SourceRefs = None,
    namespace: Namespace = "",
) -> Json:
    """Propose one durable fact. It is yours alone, and untrusted, until a person promotes it."""
    return _log_entry(me, namespace, content, "fact", tags, source_refs)


@TOOLSET.tool("capture")
def log_decision(
    me: Caller,
    title: str,
    rationale: str,
    alternatives: list[str] | str | None = None,
    context: str = "",
    tags: Names = None,
    source_refs: SourceRefs = None,
    namespace: Namespace = "",
) -> Json:
    """Propose a decision, with why it was made and what was turned down."""
    if not (title.strip() and rationale.strip()):
        raise InvalidRequest("A decision needs its title and its rationale; give both.")
    fields = {"rationale": rationale, "alternatives": alternatives, "context": context}
    text = TABLES["decisions"].text({"title": title, **fields})
    return _log_entry(me, namespace, text, "decision", tags, source_refs)


@TOOLSET.tool("capture", "entries")
def session_save(
    me: Caller,
    summary: str,
    project: str = "",
    session_id: str = "",
    tags: Names = None,
    blockers: list[str] | str | None = None,
    next_steps: list[str] | str | None = None,
    key_decisions: list[str] | str | None = None,
    namespace: Namespace = "",
) -> Json:
    """Save a session's summary. The same session_id again gives its next version."""
    own = rows.require_own_namespace(me, namespace)
    if not summary.strip():
        raise InvalidRequest("The summary is empty; give at least one word.")
    lists = {"blockers": blockers, "next_steps": next_steps, "key_decisions": key_decisions}
    text = TABLES["sessions"].text(
        {"summary": summary, "project": project, "session_id": session_id, **lists}
    )
    tagged = parse_names(tags) + [quote_tag(make_project_tag(project))] * bool(project.strip())
    key = f"{own}/{session_id}" if session_id else None
    return _upsert_entry(me, own, text, kind="session", key=key, tags=tagged)


@TOOLSET.tool("entries")
def session_load(me: Caller, project: str = "", namespace: Namespace = "") -> Json:
    """Get the newest session summary, of a project or of any."""
    tags = quote_tag(make_project_tag(project)) if project.strip() else None
    for newest in rows.list_entries(me, "sessions", namespace, tags=tags, limit=1).entries:
        return rows.encode_row(newest)
    raise NotFound("No session is saved for that; call session_save when you stop.")


@TOOLSET.tool("add_contact")
def upsert_person(
    me: Caller,
    name: str,
    context: str | None = None,
    relationship_type: str | None = None,
    warmth: int | None = None,
    last_contact: str | None = None,
    email: str | None = None,
    phone: str | None = None,
    notes: str | None = None,
    tags: Names = None,
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Propose a contact, or the next version of one. Fields that you leave out are kept."""
    own = rows.require_own_namespace(me, namespace)
    rows.require_plain_name(name)
    known = (
        _find_contacts(me, name, True, limits.RESULTS, 0, get_lookup_client(me))
        if me.may("read")
        else []
    )
    receipt = me.brain.add_contact(
        name,
        context=context,
        relationship=relationship_type,
        warmth=warmth,
        last_contact=last_contact,
        email=email,
        phone=phone,
        notes=notes,
        metadata=metadata,
        tags=parse_names(tags),
        origin=get_client_name(me),
    )
    earlier = [one.id for one in known if one.name.casefold() == name.strip().casefold()]
    action = "updated" if earlier else "created"
    return rows.encode_receipt(receipt, own) | {
        "person_name": mask_arguments(name.strip()),
        "action": action,
    }


@TOOLSET.tool("contacts", "entries")
def find_person(
    me: Caller,
    query: str,
    mode: Annotated[str, describe_choices(("name", "semantic"))] = "name",
    limit: int = 5,
    offset: int = 0,
    namespace: Namespace = "",
) -> list[Json]:
    """Find contacts by a part of their name, or by what is known of them."""
    page = {"limit": limit, "offset": offset}
    if parse_choice(mode, "mode", ("name", "semantic")) == "semantic":
        found = rows.list_entries(me, "relationships", namespace, query, **page)
    else:
        named = _find_contacts(
            me, query, namespace != rows.SHARED, limit, offset, get_lookup_client(me)
        )
        refs = [one.id for one in named]
        found = rows.list_entries(me, "relationships", namespace, refs=refs, limit=limit)
    return list(map(rows.encode_row, found.entries))


@TOOLSET.tool("capture", "entries")
def upsert_repo_fact(me: Caller, metadata: RepoFact, namespace: Namespace = "") -> Json:
    """Propose a fact about one place in a repository, or its next version at a later commit."""
    own, about = (
        rows.require_own_namespace(me, namespace),
        open_brain_repo_facts.check_fact(metadata.model_dump()),
    )
    return _upsert_entry(
        me,
        own,
        open_brain_repo_facts.format_fact(about),
        kind="fact",
        key=open_brain_repo_facts.make_key(about),
        tags=[open_brain_repo_facts.TAG, about["fact_type"]],
        scopes=open_brain_repo_facts.make_scope(about),
        source_ref=about["source_url"],
        metadata={name: about[name] for name in _UNREVIEWED},
    )


@TOOLSET.tool("entries")
def list_repo_facts(
    me: Caller,
    repo: str = "",
    collection: str = "",
    path: str = "",
    fact_type: Annotated[str, describe_choices(open_brain_repo_facts.FACT_TYPES)] = "",
    subject: str = "",
    limit: int = 50,
    offset: int = 0,
    namespace: Namespace = "",
) -> list[Json]:
    """List the facts about places in repositories, the newest first."""
    kind = fact_type and parse_choice(fact_type, "fact_type", open_brain_repo_facts.FACT_TYPES)
    parts = open_brain_repo_facts.list_search_terms(repo, collection, path, kind, subject)
    found = rows.list_entries(me, "entities", namespace, holding=parts, limit=limit, offset=offset)
    return list(map(encode_repo_fact, found.entries))


def encode_repo_fact(one: Listed) -> Json:
    given = {name: (one.metadata or {}).get(name) for name in _UNREVIEWED}
    about = given | open_brain_repo_facts.parse_fact(one.text) | {"source_url": one.source_ref}
    return {**rows.encode_row(one), "entity_type": "repo_fact", "metadata": about}


def format_first_source_ref(source_refs: SourceRefs) -> str | None:
    """The first, as the line that a reviewer is shown."""
    for first in source_refs or ():
        spelled = first if isinstance(first, str) else json.dumps(first, ensure_ascii=False)
        return spelled.encode()[: limits.LABEL_BYTES].decode(errors="ignore")
    return None


def _log_entry(
    me: Caller, namespace: str, text: str, kind: str, tags: Names, source_refs: SourceRefs
) -> Json:
    own = rows.require_own_namespace(me, namespace)
    receipt = me.brain.capture(
        text,
        kind=kind,
        tags=parse_names(tags),
        source_ref=format_first_source_ref(source_refs),
        metadata={"source_refs": source_refs} if source_refs else None,
        origin=get_client_name(me),
        own_copy=True,
    )
    return rows.encode_receipt(receipt, own) | {"source_refs": mask_arguments(source_refs or [])}


def _upsert_entry(
    me: Caller, own: str, text: str, *, kind: str, key: str | None, **fields: Any
) -> Json:
    """Revise the caller's waiting version, if any. A promoted one gives way by its key."""
    scopes = fields.pop("scopes", None)
    lookup: Json = {"key": key, "kinds": kind, "scopes": scopes, "client": get_lookup_client(me)}
    earlier = me.brain.entries(include_pending=True, **lookup).entries if key else ()
    waiting = [one for one in earlier if one.status == "pending" and one.author == own]
    receipt: Captured
    if waiting:
        receipt = me.brain.revise(waiting[0].id, text, origin=get_client_name(me), **fields)
    else:
        fields |= {"kind": kind, "key": key, "scopes": scopes}
        receipt = me.brain.capture(text, origin=get_client_name(me), own_copy=True, **fields)
    return rows.encode_receipt(receipt, own) | {"merged": bool(earlier) or receipt.repeat}


def _find_contacts(
    me: Caller, part: str, include_pending: bool, limit: int, offset: int, by: str
) -> list[Contact]:
    found = me.brain.contacts(
        part, include_pending=include_pending, limit=limit, offset=offset, client=by
    )
    return list(found.contacts)
