"""The ledger's part of skills, which also works through a server."""

from dataclasses import replace
from typing import TYPE_CHECKING

from brainconnect.api.operation import (
    Many,
    Session,
    count,
    operation,
    recall_log,
    several,
)
from brainconnect.domain import limits, text
from brainconnect.domain.advice import Writeup
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.refs import Ref
from brainconnect.domain.scope import GLOBAL, Scope, parse_scope
from brainconnect.domain.skills import (
    MOST_FACTS,
    SKILL_STATUSES,
    Skill,
    SkillSummary,
    Wording,
    checked_name,
)
from brainconnect.domain.tags import parse_tag_filter
from brainconnect.safety.screen import masked

if TYPE_CHECKING:
    from brainconnect.ledger.skills.choosing import Chosen


@operation("read", "reads")
def skills(session: Session, *, status: str | None = None) -> list[SkillSummary]:
    """List the ledger's skills, and which have drifted. Drafts are for reviewers."""
    from brainconnect.ledger.skills.showing import summaries

    wanted = None if status is None else text.choice(status, "status", SKILL_STATUSES)
    with session.ledger.store.read() as tx:
        return [one for one in summaries(tx, session.actor) if wanted in (None, one.status)]


@operation("read", "reads")
def skill(session: Session, name: str, *, version: int | None = None) -> Skill:
    """A skill with its facts and versions: the latest wording, or an approved `version`."""
    from brainconnect.ledger.skills.showing import named, shown

    version = None if version is None else count(version, "version", None)
    with session.ledger.store.read() as tx:
        found = shown(tx, session.actor, named(tx, session.actor, name), version)
    if not session.actor.may("review"):
        recall_log(session, "skill")(fact.id for fact in found.facts if fact.text)
    return found


# This and `rebuild_skill` search before they write, so they are not one transaction.
@operation("review", "upkeep")
def new_skill(
    session: Session,
    name: str,
    *,
    claims: Many[Ref] | None = None,
    query: str | None = None,
    tags: Many[str] | None = None,
    scope: str | Scope | None = None,
    limit: int = 12,
    from_draft: str | None = None,
    description: str | None = None,
    allowed_tools: Many[str] | None = None,
) -> Skill:
    """Draft a skill by rule from trusted facts, or from the librarian's draft of that name.

    It takes the `claims`, and the facts that match a `query` (its best `limit`) or `tags`.
    A `scope` alone stands for all of its facts.
    """
    from brainconnect.ledger.skills import changing, choosing, showing

    name, claims, tags = checked_name(name), several(claims), several(tags)
    source: Chosen | Writeup | None
    if from_draft is None:
        source = _facts_for_skill(session, claims, query, tags, scope, limit)
    elif claims or tags or query is not None:
        raise InvalidRequest("A draft brings its own facts; leave out --claim, --query, --tag.")
    else:
        with session.ledger.store.read() as tx:
            source = choosing.librarians_draft(
                tx, session.actor, from_draft, _skill_scope(session, scope)
            )
    if source is None:
        raise InvalidRequest(
            "Say which facts the skill is made of, with --claim, --query, --tag or --scope; "
            "or start --from-draft."
        )
    with session.ledger.writing(session.actor) as journal:
        made = changing.create(journal, name, source, description, several(allowed_tools))
        return showing.shown(journal.tx, session.actor, made)


@operation("review", "writes")
def edit_skill(
    session: Session,
    name: str,
    *,
    document: str | None = None,
    description: str | None = None,
    body: str | None = None,
    allowed_tools: Many[str] | None = None,
    claims: Many[Ref] | None = None,
    seal: str | None = None,
) -> Skill:
    """Change a skill's wording, which then needs approval. The approved version stays.

    `document` is a whole SKILL.md, and `claims` are the facts that it rests on from now on.
    """
    from brainconnect.ledger.skills import changing, markdown, showing

    if document is not None and body is not None:
        raise InvalidRequest("Give the whole SKILL.md or its body, but not both.")
    tools = None if allowed_tools is None else tuple(several(allowed_tools))
    if document is not None:
        described, body, listed = markdown.parsed(name, document)
        description = described if description is None else description
        tools = listed if tools is None else tools
    with session.ledger.writing(session.actor) as journal:
        old = changing.governed(journal, name, seal)
        wording = Wording(
            old.wording.description if description is None else description,
            old.wording.body if body is None else body,
            old.wording.allowed_tools if tools is None else tools,
            old.wording.basis,
        )
        edited = changing.edit(journal, old, wording, several(claims))
        return showing.shown(journal.tx, session.actor, edited)


@operation("review", "upkeep")
def rebuild_skill(
    session: Session,
    name: str,
    *,
    claims: Many[Ref] | None = None,
    query: str | None = None,
    tags: Many[str] | None = None,
    scope: str | Scope | None = None,
    limit: int = 12,
    afresh: bool = False,
) -> Skill:
    """Put each changed fact's successor in its place, and drop those that have none.

    With `afresh`, or with other facts chosen as for `new_skill`, the body is written anew.
    """
    from brainconnect.ledger.skills import changing, showing

    with session.ledger.store.read() as tx:
        own = showing.named(tx, session.actor, name).scope
    chosen = _facts_for_skill(session, several(claims), query, several(tags), scope, limit, own)
    with session.ledger.writing(session.actor) as journal:
        old = changing.governed(journal, name)
        new = changing.rebuild(journal, old, chosen, afresh=afresh)
        shown = showing.shown(journal.tx, session.actor, new)
        told = showing.facts_exchanged(journal.tx, old.wording, new.wording)
    return replace(shown, warnings=(*told, *shown.warnings))


@operation("review", "writes")
def add_skill_version(
    session: Session, name: str, seal: str, *, note: str | None = None, reviewer: str | None = None
) -> Skill:
    """Approve the wording that has this seal. `approve_skill` also writes its file."""
    from brainconnect.ledger.skills import changing, showing

    seal = text.required(seal, "seal", limits.LABEL_BYTES)
    with session.ledger.writing(session.actor, by=reviewer, note=note) as journal:
        approved = changing.approve(journal, changing.governed(journal, name, seal))
        return showing.shown(journal.tx, session.actor, approved)


@operation("review", "writes")
def withdraw_skill(session: Session, name: str) -> Skill:
    """Mark a skill as archived. `archive_skill` also removes its files."""
    from brainconnect.ledger.skills import changing, showing

    with session.ledger.writing(session.actor) as journal:
        archived = changing.archive(journal, changing.governed(journal, name))
        return showing.shown(journal.tx, session.actor, archived)


def _skill_scope(session: Session, scope: str | Scope | None) -> str | None:
    return None if scope is None else session.actor.require_scope(parse_scope(scope))


def _facts_for_skill(
    session: Session,
    claims: list[Ref],
    query: str | None,
    tags: list[str],
    scope: str | Scope | None,
    limit: int,
    own_scope: str | None = None,
) -> "Chosen | None":
    from brainconnect.ledger.skills.choosing import Wanted, choose

    named = _skill_scope(session, scope)
    if not (claims or tags or named or query is not None):
        return None
    searched = named or own_scope or (session.default_scope if query or tags else GLOBAL)
    words = query is not None and masked(text.required(query, "query", limits.QUERY_BYTES))
    # Search's memory must not be used inside a write, so the write checks the facts again.
    finder = session.ledger.finder
    wanted = Wanted(
        claims=claims,
        query=finder.prepare(words, "hybrid") if words else None,
        tags=parse_tag_filter(tags),
        scope=named,
        searched=searched if session.actor.sees(searched) else GLOBAL,
        limit=count(limit, "limit", MOST_FACTS),
    )
    with session.ledger.store.read() as tx:
        return choose(tx, finder, session.actor, wanted)
