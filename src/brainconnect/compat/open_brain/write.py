"""Open Brain's thoughts, decisions, sessions, contacts and repository facts."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, field_validator

from brainconnect.compat.kit import Words, client, echoed, in_passing, words
from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import KIT, TABLES, Namespace
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.results import Captured
from brainconnect.core.model.tags import make_project_tag, quote_tag
from brainconnect.core.model.text import parse_choice
from brainconnect.features.importing.products import open_brain_repo_facts
from brainconnect.features.notes.records import Contact
from brainconnect.mcp.arguments import is_placeholder
from brainconnect.mcp.caller import Caller, Json, one_of

SourceRefs = list[Json | str] | None
# Of a repository fact, these are kept beside its text.
_UNREVIEWED = ("source_system", "confidence")


class RepoFact(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str
    collection: str
    path: str
    fact_type: Annotated[str, one_of(open_brain_repo_facts.FACT_TYPES)]
    fact: str
    source_commit: str
    source_url: str
    verified_at: str
    staleness_policy: Annotated[str, one_of(open_brain_repo_facts.POLICIES)]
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


@KIT.tool("capture")
def log_thought(
    me: Caller,
    content: str,
    tags: Words = None,
    source_refs: SourceRefs = None,
    namespace: Namespace = "",
) -> Json:
    """Propose one durable fact. It is yours alone, and untrusted, until a person promotes it."""
    return _logged(me, namespace, content, "fact", tags, source_refs)


@KIT.tool("capture")
def log_decision(
    me: Caller,
    title: str,
    rationale: str,
    alternatives: list[str] | str | None = None,
    context: str = "",
    tags: Words = None,
    source_refs: SourceRefs = None,
    namespace: Namespace = "",
) -> Json:
    """Propose a decision, with why it was made and what was turned down."""
    if not (title.strip() and rationale.strip()):
        raise InvalidRequest("A decision needs its title and its rationale; give both.")
    fields = {"rationale": rationale, "alternatives": alternatives, "context": context}
    text = TABLES["decisions"].text({"title": title, **fields})
    return _logged(me, namespace, text, "decision", tags, source_refs)


@KIT.tool("capture", "entries")
def session_save(
    me: Caller,
    summary: str,
    project: str = "",
    session_id: str = "",
    tags: Words = None,
    blockers: list[str] | str | None = None,
    next_steps: list[str] | str | None = None,
    key_decisions: list[str] | str | None = None,
    namespace: Namespace = "",
) -> Json:
    """Save a session's summary. The same session_id again gives its next version."""
    own = rows.require_own(me, namespace)
    if not summary.strip():
        raise InvalidRequest("The summary is empty; give at least one word.")
    lists = {"blockers": blockers, "next_steps": next_steps, "key_decisions": key_decisions}
    text = TABLES["sessions"].text(
        {"summary": summary, "project": project, "session_id": session_id, **lists}
    )
    tagged = words(tags) + [quote_tag(make_project_tag(project))] * bool(project.strip())
    key = f"{own}/{session_id}" if session_id else None
    return _upserted(me, own, text, kind="session", key=key, tags=tagged)


@KIT.tool("entries")
def session_load(me: Caller, project: str = "", namespace: Namespace = "") -> Json:
    """Get the newest session summary, of a project or of any."""
    tags = quote_tag(make_project_tag(project)) if project.strip() else None
    for newest in rows.listed(me, "sessions", namespace, tags=tags, limit=1).entries:
        return rows.row(newest)
    raise NotFound("No session is saved for that; call session_save when you stop.")


@KIT.tool("add_contact")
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
    tags: Words = None,
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Propose a contact, or the next version of one. Fields that you leave out are kept."""
    own = rows.require_own(me, namespace)
    rows.require_plain_name(name)
    known = _people(me, name, True, limits.RESULTS, 0, in_passing(me)) if me.may("read") else []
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
        tags=words(tags),
        origin=client(me),
    )
    earlier = [one.id for one in known if one.name.casefold() == name.strip().casefold()]
    action = "updated" if earlier else "created"
    return rows.written(receipt, own) | {"person_name": echoed(name.strip()), "action": action}


@KIT.tool("contacts", "entries")
def find_person(
    me: Caller,
    query: str,
    mode: Annotated[str, one_of(("name", "semantic"))] = "name",
    limit: int = 5,
    offset: int = 0,
    namespace: Namespace = "",
) -> list[Json]:
    """Find contacts by a part of their name, or by what is known of them."""
    page = {"limit": limit, "offset": offset}
    if parse_choice(mode, "mode", ("name", "semantic")) == "semantic":
        found = rows.listed(me, "relationships", namespace, query, **page)
    else:
        named = _people(me, query, namespace != rows.SHARED, limit, offset, in_passing(me))
        refs = [one.id for one in named]
        found = rows.listed(me, "relationships", namespace, refs=refs, limit=limit)
    return list(map(rows.row, found.entries))


@KIT.tool("capture", "entries")
def upsert_repo_fact(me: Caller, metadata: RepoFact, namespace: Namespace = "") -> Json:
    """Propose a fact about one place in a repository, or its next version at a later commit."""
    own, about = (
        rows.require_own(me, namespace),
        open_brain_repo_facts.checked(metadata.model_dump()),
    )
    return _upserted(
        me,
        own,
        open_brain_repo_facts.spelled(about),
        kind="fact",
        key=open_brain_repo_facts.key(about),
        tags=[open_brain_repo_facts.TAG, about["fact_type"]],
        scopes=open_brain_repo_facts.scope(about),
        source_ref=about["source_url"],
        metadata={name: about[name] for name in _UNREVIEWED},
    )


@KIT.tool("entries")
def list_repo_facts(
    me: Caller,
    repo: str = "",
    collection: str = "",
    path: str = "",
    fact_type: Annotated[str, one_of(open_brain_repo_facts.FACT_TYPES)] = "",
    subject: str = "",
    limit: int = 50,
    offset: int = 0,
    namespace: Namespace = "",
) -> list[Json]:
    """List the facts about places in repositories, the newest first."""
    kind = fact_type and parse_choice(fact_type, "fact_type", open_brain_repo_facts.FACT_TYPES)
    parts = open_brain_repo_facts.parts_of(repo, collection, path, kind, subject)
    found = rows.listed(me, "entities", namespace, holding=parts, limit=limit, offset=offset)
    return list(map(repo_fact_row, found.entries))


def repo_fact_row(one: Listed) -> Json:
    given = {name: (one.metadata or {}).get(name) for name in _UNREVIEWED}
    about = given | open_brain_repo_facts.read(one.text) | {"source_url": one.source_ref}
    return {**rows.row(one), "entity_type": "repo_fact", "metadata": about}


def cited(source_refs: SourceRefs) -> str | None:
    """The first, as the line that a reviewer is shown."""
    for first in source_refs or ():
        spelled = first if isinstance(first, str) else json.dumps(first, ensure_ascii=False)
        return spelled.encode()[: limits.LABEL_BYTES].decode(errors="ignore")
    return None


def _logged(
    me: Caller, namespace: str, text: str, kind: str, tags: Words, source_refs: SourceRefs
) -> Json:
    own = rows.require_own(me, namespace)
    receipt = me.brain.capture(
        text,
        kind=kind,
        tags=words(tags),
        source_ref=cited(source_refs),
        metadata={"source_refs": source_refs} if source_refs else None,
        origin=client(me),
        own_copy=True,
    )
    return rows.written(receipt, own) | {"source_refs": echoed(source_refs or [])}


def _upserted(
    me: Caller, own: str, text: str, *, kind: str, key: str | None, **fields: Any
) -> Json:
    """Revise the caller's waiting version, if any. A promoted one gives way by its key."""
    scopes = fields.pop("scopes", None)
    lookup: Json = {"key": key, "kinds": kind, "scopes": scopes, "client": in_passing(me)}
    earlier = me.brain.entries(include_pending=True, **lookup).entries if key else ()
    waiting = [one for one in earlier if one.status == "pending" and one.author == own]
    receipt: Captured
    if waiting:
        receipt = me.brain.revise(waiting[0].id, text, origin=client(me), **fields)
    else:
        fields |= {"kind": kind, "key": key, "scopes": scopes}
        receipt = me.brain.capture(text, origin=client(me), own_copy=True, **fields)
    return rows.written(receipt, own) | {"merged": bool(earlier) or receipt.repeat}


def _people(
    me: Caller, part: str, include_pending: bool, limit: int, offset: int, by: str
) -> list[Contact]:
    found = me.brain.contacts(
        part, include_pending=include_pending, limit=limit, offset=offset, client=by
    )
    return list(found.contacts)
