"""Open Brain's thoughts, decisions, sessions, contacts and repository facts."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, field_validator

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import TABLES, Namespace
from brainconnect.compat.toolset import (
    Names,
    ToolTable,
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
from brainconnect.mcp.arguments import describe_choices, is_placeholder
from brainconnect.mcp.caller import Caller, Json

SourceRefs = list[Json | str] | None
# These fields of a repository fact are kept in metadata, and not in the text that is reviewed.
# They are therefore null once the fact is trusted.
_UNREVIEWED = ("source_system", "confidence")
# The Python client tags each write with a new key, of no use here: the same text is stored once.
_IDEMPOTENCY_TAG = "idempotency:"


TOOLS = ToolTable()


# The argument of `upsert_repo_fact`. A docstring would be added to the tool's schema.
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
        """Treat "null" as absent, or every fact about one file would get the same key."""
        return None if is_placeholder(value) else value


@TOOLS.add("capture")
def log_thought(
    caller: Caller,
    content: str,
    tags: Names = None,
    source_refs: SourceRefs = None,
    namespace: Namespace = "",
) -> Json:
    """Propose one durable fact. It is yours alone, and untrusted, until a person promotes it."""
    return _log_entry(caller, namespace, content, "fact", tags, source_refs)


@TOOLS.add("capture")
def log_decision(
    caller: Caller,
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
    text = TABLES["decisions"].format_text({"title": title, **fields})
    return _log_entry(caller, namespace, text, "decision", tags, source_refs)


@TOOLS.add("capture", "entries")
def session_save(
    caller: Caller,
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
    own = rows.require_own_namespace(caller, namespace)
    if not summary.strip():
        raise InvalidRequest("The summary is empty; give at least one word.")
    lists = {"blockers": blockers, "next_steps": next_steps, "key_decisions": key_decisions}
    text = TABLES["sessions"].format_text(
        {"summary": summary, "project": project, "session_id": session_id, **lists}
    )
    tag_names = parse_names(tags)
    if project.strip():
        tag_names.append(quote_tag(make_project_tag(project)))
    # Without an id, the text names it, so that a summary which is sent twice is stored once.
    key = f"{own}/{session_id or hashlib.sha256(text.encode()).hexdigest()[:16]}"
    reply = upsert_entry(caller, own, text, kind="session", key=key, tags=tag_names)
    return reply | {"session_id": mask_arguments(session_id) or None}


@TOOLS.add("entries")
def session_load(caller: Caller, project: str = "", namespace: Namespace = "") -> Json:
    """Get the newest session summary, of a project or of any."""
    tags = quote_tag(make_project_tag(project)) if project.strip() else None
    listing = rows.list_entries(caller, "sessions", namespace, tags=tags, limit=1)
    if not listing.entries:
        raise NotFound("No session is saved for that; call session_save when you stop.")
    return rows.encode_row(listing.entries[0])


@TOOLS.add("add_contact")
def upsert_person(
    caller: Caller,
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
    own = rows.require_own_namespace(caller, namespace)
    rows.require_plain_name(name)
    is_known = caller.may("read") and _has_contact(caller, name)
    receipt = caller.brain.add_contact(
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
        origin=get_client_name(caller),
    )
    action = "updated" if is_known else "created"
    return rows.encode_receipt(receipt, own) | {
        "person_name": mask_arguments(name.strip()),
        "action": action,
    }


@TOOLS.add("contacts", "entries")
def find_person(
    caller: Caller,
    query: str,
    mode: Annotated[str, describe_choices(("name", "semantic"))] = "name",
    limit: int = 5,
    offset: int = 0,
    namespace: Namespace = "",
) -> list[Json]:
    """Find contacts by a part of their name, or by what is known of them."""
    page = {"limit": limit, "offset": offset}
    if parse_choice(mode, "mode", ("name", "semantic")) == "semantic":
        listing = rows.list_entries(caller, "relationships", namespace, query, **page)
    else:
        by_name = caller.brain.contacts(
            query,
            include_pending=namespace != rows.SHARED,
            limit=limit,
            offset=offset,
            client=get_lookup_client(caller),
        )
        refs = [contact.id for contact in by_name.contacts]
        listing = rows.list_entries(caller, "relationships", namespace, refs=refs, limit=limit)
    return list(map(rows.encode_row, listing.entries))


@TOOLS.add("capture", "entries")
def upsert_repo_fact(
    caller: Caller, metadata: RepoFact, namespace: Namespace = "", validation: Json | None = None
) -> Json:
    """Propose a fact about one place in a repository, or its next version at a later commit."""
    own = rows.require_own_namespace(caller, namespace)
    fact = open_brain_repo_facts.check_fact(metadata.model_dump())
    reply = upsert_entry(
        caller,
        own,
        open_brain_repo_facts.format_fact(fact),
        kind="fact",
        key=open_brain_repo_facts.make_key(fact),
        tags=[open_brain_repo_facts.TAG, fact["fact_type"]],
        scopes=open_brain_repo_facts.make_scope(fact),
        source_ref=fact["source_url"],
        metadata={name: fact[name] for name in _UNREVIEWED},
    )
    return reply | rows.warn_of_unused(validation=validation)


@TOOLS.add("entries")
def list_repo_facts(
    caller: Caller,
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
    if fact_type:
        fact_type = parse_choice(fact_type, "fact_type", open_brain_repo_facts.FACT_TYPES)
    terms = open_brain_repo_facts.list_search_terms(repo, collection, path, fact_type, subject)
    listing = rows.list_entries(
        caller, "entities", namespace, holding=terms, limit=limit, offset=offset
    )
    return list(map(encode_repo_fact, listing.entries))


def encode_repo_fact(entry: Listed) -> Json:
    """Return a repository fact as a row, with its fields under `metadata`."""
    unreviewed = {name: (entry.metadata or {}).get(name) for name in _UNREVIEWED}
    fact = (
        unreviewed | open_brain_repo_facts.parse_fact(entry.text) | {"source_url": entry.source_ref}
    )
    return {**rows.encode_row(entry), "entity_type": "repo_fact", "metadata": fact}


def format_first_source_ref(source_refs: SourceRefs) -> str | None:
    """Return the first reference as one label, or None if there is none.

    That is the one which a reviewer is shown, and which a trusted entry keeps.
    """
    if not source_refs:
        return None
    first = source_refs[0]
    text = first if isinstance(first, str) else json.dumps(first, ensure_ascii=False)
    return text.encode()[: limits.LABEL_BYTES].decode(errors="ignore")


def _log_entry(
    caller: Caller, namespace: str, text: str, kind: str, tags: Names, source_refs: SourceRefs
) -> Json:
    """Propose a thought or a decision, and return the tool's reply."""
    own = rows.require_own_namespace(caller, namespace)
    receipt = caller.brain.capture(
        text,
        kind=kind,
        tags=[tag for tag in parse_names(tags) if not tag.startswith(_IDEMPOTENCY_TAG)],
        source_ref=format_first_source_ref(source_refs),
        metadata={"source_refs": source_refs} if source_refs else None,
        origin=get_client_name(caller),
        own_copy=True,
    )
    return rows.encode_receipt(receipt, own) | {"source_refs": mask_arguments(source_refs or [])}


def upsert_entry(
    caller: Caller, own: str, text: str, *, kind: str, key: str, **fields: Any
) -> Json:
    """Revise the caller's pending entry with this key, or else propose a new one.

    A trusted entry with the same key is superseded when the new one is promoted.
    """
    scopes = fields.pop("scopes", None)
    lookup: Json = {
        "key": key,
        "kinds": kind,
        "scopes": scopes,
        "client": get_lookup_client(caller),
    }
    earlier = caller.brain.entries(include_pending=True, **lookup).entries
    waiting = [entry for entry in earlier if entry.status == "pending" and entry.author == own]
    receipt: Captured
    if waiting:
        receipt = caller.brain.revise(waiting[0].id, text, origin=get_client_name(caller), **fields)
    else:
        fields |= {"kind": kind, "key": key, "scopes": scopes}
        receipt = caller.brain.capture(
            text, origin=get_client_name(caller), own_copy=True, **fields
        )
    return rows.encode_receipt(receipt, own) | {"merged": bool(earlier) or receipt.repeat}


def _has_contact(caller: Caller, name: str) -> bool:
    """Return whether the caller can see a contact, trusted or pending, of exactly this name."""
    similar = caller.brain.contacts(
        name, include_pending=True, limit=limits.RESULTS, client=get_lookup_client(caller)
    )
    return any(contact.name.casefold() == name.strip().casefold() for contact in similar.contacts)
