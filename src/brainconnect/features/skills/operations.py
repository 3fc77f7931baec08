"""The ledger's part of skills, which also works through a server."""

from dataclasses import replace
from typing import TYPE_CHECKING

from brainconnect.core import config
from brainconnect.core.config.file import absolute_path
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.scope import GLOBAL, Scope, parse_scope
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.skills.records import (
    MOST_FACTS,
    SKILL_STATUSES,
    Skill,
    SkillFiles,
    SkillSummary,
    Wording,
    checked_name,
)

if TYPE_CHECKING:
    from brainconnect.features.skills.facts import Chosen


@operation("read", "reads")
def skills(session: Session, *, status: str | None = None) -> list[SkillSummary]:
    """List the ledger's skills, and which have drifted. Drafts are for reviewers."""
    from brainconnect.features.skills.views import summaries

    wanted = None if status is None else text.parse_choice(status, "status", SKILL_STATUSES)
    with session.ledger.store.read() as tx:
        return [one for one in summaries(tx, session.actor) if wanted in (None, one.status)]


@operation("read", "reads")
def skill(session: Session, name: str, *, version: int | None = None) -> Skill:
    """A skill with its facts and versions: the latest wording, or an approved `version`."""
    from brainconnect.features.skills.views import named, shown

    version = None if version is None else require_count(version, "version", None)
    with session.ledger.store.read() as tx:
        found = shown(tx, session.actor, named(tx, session.actor, name), version)
    if not session.actor.may("review"):
        make_recall_logger(session, "skill")(fact.id for fact in found.facts if fact.text)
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
    from brainconnect.features.skills import facts, revisions, views

    name, claims, tags = checked_name(name), as_list(claims), as_list(tags)
    source: Chosen | Writeup | None
    if from_draft is None:
        source = _facts_for_skill(session, claims, query, tags, scope, limit)
    elif claims or tags or query is not None:
        raise InvalidRequest("A draft brings its own facts; leave out --claim, --query, --tag.")
    else:
        with session.ledger.store.read() as tx:
            source = facts.librarians_draft(
                tx, session.actor, from_draft, _skill_scope(session, scope)
            )
    if source is None:
        raise InvalidRequest(
            "Say which facts the skill is made of, with --claim, --query, --tag or --scope; "
            "or start --from-draft."
        )
    with session.ledger.writing(session.actor) as journal:
        made = revisions.create(journal, name, source, description, as_list(allowed_tools))
        return views.shown(journal.tx, session.actor, made)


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
    from brainconnect.features.skills import markdown, revisions, views

    if document is not None and body is not None:
        raise InvalidRequest("Give the whole SKILL.md or its body, but not both.")
    tools = None if allowed_tools is None else tuple(as_list(allowed_tools))
    if document is not None:
        described, body, listed = markdown.parse_document(name, document)
        description = described if description is None else description
        tools = listed if tools is None else tools
    with session.ledger.writing(session.actor) as journal:
        old = revisions.governed(journal, name, seal)
        wording = Wording(
            old.wording.description if description is None else description,
            old.wording.body if body is None else body,
            old.wording.allowed_tools if tools is None else tools,
            old.wording.basis,
        )
        edited = revisions.edit(journal, old, wording, as_list(claims))
        return views.shown(journal.tx, session.actor, edited)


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
    from brainconnect.features.skills import revisions, views

    with session.ledger.store.read() as tx:
        own = views.named(tx, session.actor, name).scope
    chosen = _facts_for_skill(session, as_list(claims), query, as_list(tags), scope, limit, own)
    with session.ledger.writing(session.actor) as journal:
        old = revisions.governed(journal, name)
        new = revisions.rebuild(journal, old, chosen, afresh=afresh)
        shown = views.shown(journal.tx, session.actor, new)
        told = views.facts_exchanged(journal.tx, old.wording, new.wording)
    return replace(shown, warnings=(*told, *shown.warnings))


@operation("review", "writes")
def add_skill_version(
    session: Session, name: str, seal: str, *, note: str | None = None, reviewer: str | None = None
) -> Skill:
    """Approve the wording that has this seal. `approve_skill` also writes its file."""
    from brainconnect.features.skills import revisions, views

    seal = text.require_text(seal, "seal", limits.LABEL_BYTES)
    with session.ledger.writing(session.actor, by=reviewer, note=note) as journal:
        approved = revisions.approve(journal, revisions.governed(journal, name, seal))
        return views.shown(journal.tx, session.actor, approved)


@operation("review", "writes")
def withdraw_skill(session: Session, name: str) -> Skill:
    """Mark a skill as archived. `archive_skill` also removes its files."""
    from brainconnect.features.skills import revisions, views

    with session.ledger.writing(session.actor) as journal:
        archived = revisions.archive(journal, revisions.governed(journal, name))
        return views.shown(journal.tx, session.actor, archived)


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
    from brainconnect.features.skills.facts import Wanted, choose

    named = _skill_scope(session, scope)
    if not (claims or tags or named or query is not None):
        return None
    searched = named or own_scope or (session.default_scope if query or tags else GLOBAL)
    words = query is not None and mask_secrets(
        text.require_text(query, "query", limits.QUERY_BYTES)
    )
    # Search's memory must not be used inside a write, so the write checks the facts again.
    searcher = session.ledger.searcher
    wanted = Wanted(
        claims=claims,
        query=searcher.prepare(words, "hybrid") if words else None,
        tags=parse_tag_filter(tags),
        scope=named,
        searched=searched if session.actor.sees(searched) else GLOBAL,
        limit=require_count(limit, "limit", MOST_FACTS),
    )
    with session.ledger.store.read() as tx:
        return choose(tx, searcher, session.actor, wanted)


@operation("read", "local")
def list_skills(session: Session, *, status: str | None = None) -> list[SkillSummary]:
    """Like `skills`, and say which are installed on this machine."""
    from brainconnect.features.skills.files import installed

    def as_here(one: SkillSummary) -> SkillSummary:
        copy = installed(one.name)
        if (version := copy.version_of(one.uid)) is None:
            return one
        is_current = copy.has(one.sha256)
        return replace(one, installed=True, installed_version=version, outdated=not is_current)

    return list(map(as_here, skills(session, status=status)))


@operation("review", "local")
def approve_skill(
    session: Session, name: str, seal: str, *, note: str | None = None, reviewer: str | None = None
) -> SkillFiles:
    """Approve the wording that has this seal, and write it to the home's `.claude/skills`."""
    from brainconnect.features.skills import files

    copy = files.in_home(session.settings.home, checked_name(name))
    copy.require_room(skill(session, name))
    approved = add_skill_version(session, name, seal, note=note, reviewer=reviewer)
    written, warnings = copy.write(approved), list(approved.warnings)
    in_use = files.installed(approved.name)
    if in_use.version_of(approved.uid) and not in_use.holds(approved):
        warnings.append(
            f"An older version is installed; run `brainconnect skill install {approved.name}`."
        )
    return SkillFiles(
        name=approved.name, version=approved.version, written=(written,), warnings=(*warnings,)
    )


@operation("read", "local")
def install_skill(session: Session, name: str) -> SkillFiles:
    """Write the last approved version, from the ledger, to Claude Code's own skills folder."""
    from brainconnect.features.skills import files

    latest = skill(session, name)
    name = latest.name
    if not latest.versions:
        raise StateConflict(
            f"{name} is not approved; read it and run `brainconnect skill approve {name}`."
        )
    last = latest.versions[-1].version
    approved = latest if latest.version == last else skill(session, name, version=last)
    if approved.withheld:
        is_mended = not latest.withheld
        raise StateConflict(
            f"Version {last} of {name} no longer holds; run `brainconnect skill approve "
            f"{name}` for the wording that waits."
            if is_mended
            else approved.warnings[0]
        )
    target, own = files.installed(name), files.in_home(session.settings.home, name)
    target.require_room(approved)
    written, warnings = [target.write(approved)], list(approved.warnings)
    if obstacle := own.obstacle(approved):
        warnings.append(f"The ledger's text was installed, and not this: {obstacle}")
    elif own.version_of(approved.uid) != last or not own.holds(approved):
        written.append(own.write(approved))
    if approved is not latest:
        warnings.append(f"An edit waits for approval; this is version {last}, without it.")
    if approved.scope != GLOBAL:
        warnings.append(f"It is about {approved.scope}, but every project will see it.")
    return SkillFiles(name=name, version=last, written=(*written,), warnings=(*warnings,))


@operation("read", "local")
def uninstall_skill(session: Session, name: str) -> SkillFiles:
    """Remove this machine's copies of a skill. One that was changed by hand stays."""
    result = _remove_copies(session, checked_name(name), None)
    if not result.removed:
        if result.warnings:
            raise StateConflict(result.warnings[0])
        raise NotFound(f"We wrote no copy of {result.name} here; see `brainconnect skill list`.")
    return result


@operation("review", "local")
def archive_skill(session: Session, name: str) -> SkillFiles:
    """Take a skill out of use, and remove this machine's copies. Its versions are kept."""
    archived = withdraw_skill(session, name)
    return _remove_copies(session, archived.name, archived.uid)


@operation("review", "local")
def edit_skill_from(session: Session, name: str, path: config.PathLike) -> Skill:
    """Take a SKILL.md as an edit. A copy that we wrote then gets its approved text back."""
    from brainconnect.features.skills import files

    file = absolute_path(path)
    edited = edit_skill(session, name, document=files.read(file))
    for copy in files.copies(session.settings.home, edited.name):
        # After a restore, the file may be of a version that the ledger no longer has.
        version = min(copy.version_of(edited.uid) or 0, len(edited.versions))
        if version and copy.file.samefile(file):
            copy.write(skill(session, name, version=version))
            told = f"{copy.file} is version {version} until the edit is approved."
            edited = replace(edited, warnings=(*edited.warnings, told))
    return edited


def _remove_copies(session: Session, name: str, uid: str | None) -> SkillFiles:
    from brainconnect.features.skills.files import copies

    removed, left = [], []
    for copy in copies(session.settings.home, name):
        if (mark := copy.mark) and uid in (None, mark.uid):
            if copy.remove():
                removed.append(str(copy.file))
            else:
                left.append(f"{copy.file} has been changed by hand; delete it yourself.")
    return SkillFiles(name=name, removed=(*removed,), warnings=(*left,))
