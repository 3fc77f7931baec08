"""The operations on skills.

Those marked `local` read or write files on the caller's machine. The others touch only the ledger,
and so also run on a server.
"""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core import config
from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.scope import GLOBAL, Scope, parse_scope
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session, make_recall_logger
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.invocation import absolute_path
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.skills import files, markdown, revisions, views
from brainconnect.features.skills.facts import (
    ChosenFacts,
    FactRequest,
    choose_facts,
    find_librarian_draft,
)
from brainconnect.features.skills.records import (
    MAX_FACTS,
    SKILL_STATUSES,
    Skill,
    SkillFact,
    SkillFiles,
    SkillSummary,
    Wording,
    parse_skill_name,
)


def _add_doubt_warnings(session: Session, arguments: Arguments, call_next: CallNext) -> Skill:
    """Mark the facts that are stale in the caller's checkout, and warn of each doubted fact."""
    result: Skill = call_next(arguments)
    stale = _find_stale_facts(session, result.facts)
    facts = tuple(mark_stale(fact, stale.get(fact.id)) for fact in result.facts)
    return replace(result, facts=facts, warnings=(*result.warnings, *views.describe_doubts(facts)))


def _add_stale_doubts(
    session: Session, arguments: Arguments, call_next: CallNext
) -> list[SkillSummary]:
    """Add to each skill's doubts the facts that are stale in the caller's checkout."""
    summaries: list[SkillSummary] = call_next(arguments)
    stale = _find_stale_facts(session, (fact for each in summaries for fact in each.facts))
    marked = []
    for summary in summaries:
        known = views.describe_doubts(summary.facts)
        changes = (sentence for sentence in summary.doubts if sentence not in known)
        facts = tuple(mark_stale(fact, stale.get(fact.id)) for fact in summary.facts)
        doubts = (*changes, *views.describe_doubts(facts))
        marked.append(replace(summary, facts=facts, doubts=doubts))
    return marked


def _find_stale_facts(session: Session, facts: Iterable[SkillFact]) -> dict[str, str]:
    """Return why each of these facts is stale in the caller's checkout, by its reference."""
    refs = {parse_entry_id(fact.id): fact.id for fact in facts if fact.text}
    return {refs[entry_id]: why for entry_id, why in find_stale_reasons(session, refs).items()}


@operation("read", "reads", at_client=_add_stale_doubts)
def skills(session: Session, *, status: str | None = None) -> list[SkillSummary]:
    """List the ledger's skills, and which have drifted. Drafts are for reviewers."""
    if status is not None:
        status = text.parse_choice(status, "status", SKILL_STATUSES)
    with session.ledger.store.read() as tx:
        summaries = views.summarize_skills(tx, session.actor)
        return [summary for summary in summaries if status in (None, summary.status)]


@operation("read", "reads", at_client=_add_doubt_warnings)
def skill(session: Session, name: str, *, version: int | None = None) -> Skill:
    """A skill with its facts and versions: the latest wording, or an approved `version`."""
    if version is not None:
        version = require_count(version, "version", None)
    with session.ledger.store.read() as tx:
        stored = views.get_skill(tx, session.actor, name)
        result = views.build_skill(tx, session.actor, stored, version)
    if not session.actor.may("review"):
        log_recalled = make_recall_logger(session, "skill")
        log_recalled(fact.id for fact in result.facts if fact.text)
    return result


# This and `rebuild_skill` search before they write, so they are not one transaction.
@operation("review", "upkeep", at_client=_add_doubt_warnings)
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
    name = parse_skill_name(name)
    claims = as_list(claims)
    tags = as_list(tags)
    source: ChosenFacts | Writeup | None
    if from_draft is None:
        source = _choose_facts(session, claims, query, tags, scope, limit)
    elif claims or tags or query is not None:
        raise InvalidRequest("A draft brings its own facts; leave out --claim, --query, --tag.")
    else:
        named_scope = _parse_named_scope(session, scope)
        with session.ledger.store.read() as tx:
            source = find_librarian_draft(tx, session.actor, from_draft, named_scope)
    if source is None:
        raise InvalidRequest(
            "Say which facts the skill is made of, with --claim, --query, --tag or --scope; "
            "or start --from-draft."
        )
    with session.ledger.writing(session.actor) as journal:
        draft = revisions.create(journal, name, source, description, as_list(allowed_tools))
        return views.build_skill(journal.tx, session.actor, draft)


@operation("review", "writes", at_client=_add_doubt_warnings)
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
    if document is not None and body is not None:
        raise InvalidRequest("Give the whole SKILL.md or its body, but not both.")
    tools = None if allowed_tools is None else tuple(as_list(allowed_tools))
    if document is not None:
        parsed = markdown.parse_document(name, document)
        body = parsed.body
        if description is None:
            description = parsed.description
        if tools is None:
            tools = parsed.allowed_tools
    with session.ledger.writing(session.actor) as journal:
        old = revisions.get_skill_to_change(journal, name, seal)
        wording = Wording(
            description=old.wording.description if description is None else description,
            body=old.wording.body if body is None else body,
            allowed_tools=old.wording.allowed_tools if tools is None else tools,
            basis=old.wording.basis,
        )
        edited = revisions.edit(journal, old, wording, as_list(claims))
        return views.build_skill(journal.tx, session.actor, edited)


@operation("review", "upkeep", at_client=_add_doubt_warnings)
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
    with session.ledger.store.read() as tx:
        own_scope = views.get_skill(tx, session.actor, name).scope
    chosen = _choose_facts(session, as_list(claims), query, as_list(tags), scope, limit, own_scope)
    with session.ledger.writing(session.actor) as journal:
        old = revisions.get_skill_to_change(journal, name)
        new = revisions.rebuild(journal, old, chosen, afresh=afresh)
        result = views.build_skill(journal.tx, session.actor, new)
        fact_changes = views.describe_fact_changes(journal.tx, old.wording, new.wording)
    return replace(result, warnings=(*fact_changes, *result.warnings))


@operation("review", "writes", at_client=_add_doubt_warnings)
def add_skill_version(
    session: Session, name: str, seal: str, *, note: str | None = None, reviewer: str | None = None
) -> Skill:
    """Approve the wording that has this seal. `approve_skill` also writes its file."""
    seal = text.require_text(seal, "seal", limits.LABEL_BYTES)
    with session.ledger.writing(session.actor, by=reviewer, note=note) as journal:
        approved = revisions.approve(journal, revisions.get_skill_to_change(journal, name, seal))
        return views.build_skill(journal.tx, session.actor, approved)


@operation("review", "writes")
def withdraw_skill(session: Session, name: str) -> Skill:
    """Mark a skill as archived. `archive_skill` also removes its files."""
    with session.ledger.writing(session.actor) as journal:
        archived = revisions.archive(journal, revisions.get_skill_to_change(journal, name))
        return views.build_skill(journal.tx, session.actor, archived)


@operation("read", "local")
def list_skills(session: Session, *, status: str | None = None) -> list[SkillSummary]:
    """Like `skills`, and say which are installed on this machine."""
    return [_add_installed_state(summary) for summary in skills(session, status=status)]


@operation("review", "local")
def approve_skill(
    session: Session, name: str, seal: str, *, note: str | None = None, reviewer: str | None = None
) -> SkillFiles:
    """Approve the wording that has this seal, and write it to the home's `.claude/skills`."""
    in_home = files.locate_home_copy(session.settings.home, parse_skill_name(name))
    in_home.require_no_obstacle(skill(session, name))
    approved = add_skill_version(session, name, seal, note=note, reviewer=reviewer)
    written = in_home.write(approved)
    warnings = list(approved.warnings)
    installed = files.locate_installed_copy(approved.name)
    if installed.read_version(approved.uid) and not installed.holds(approved):
        warnings.append(
            f"An older version is installed; run `brainconnect skill install {approved.name}`."
        )
    return SkillFiles(
        name=approved.name, version=approved.version, written=(written,), warnings=tuple(warnings)
    )


@operation("read", "local")
def install_skill(session: Session, name: str) -> SkillFiles:
    """Write the last approved version, from the ledger, to Claude Code's own skills folder."""
    latest = skill(session, name)
    name = latest.name
    if not latest.versions:
        raise StateConflict(
            f"{name} is not approved; read it and run `brainconnect skill approve {name}`."
        )
    version = latest.versions[-1].version
    has_waiting_edit = latest.version != version
    approved = skill(session, name, version=version) if has_waiting_edit else latest
    if approved.withheld:
        if latest.withheld:
            raise StateConflict(approved.warnings[0])
        raise StateConflict(
            f"Version {version} of {name} no longer holds; run `brainconnect skill approve "
            f"{name}` for the wording that waits."
        )

    installed = files.locate_installed_copy(name)
    installed.require_no_obstacle(approved)
    written = [installed.write(approved)]
    warnings = list(approved.warnings)
    in_home = files.locate_home_copy(session.settings.home, name)
    if obstacle := in_home.find_obstacle(approved):
        warnings.append(f"The ledger's text was installed, and not this: {obstacle}")
    elif in_home.read_version(approved.uid) != version or not in_home.holds(approved):
        written.append(in_home.write(approved))
    if has_waiting_edit:
        warnings.append(f"An edit waits for approval; this is version {version}, without it.")
    if approved.scope != GLOBAL:
        warnings.append(f"It is about {approved.scope}, but every project will see it.")
    return SkillFiles(name=name, version=version, written=tuple(written), warnings=tuple(warnings))


@operation("read", "local")
def uninstall_skill(session: Session, name: str) -> SkillFiles:
    """Remove this machine's copies of a skill. One that was changed by hand stays."""
    result = _remove_copies(session, parse_skill_name(name), None)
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
    file = absolute_path(path)
    edited = edit_skill(session, name, document=files.read_skill_file(file))
    for copy in files.locate_copies(session.settings.home, edited.name):
        # After a restore, the file may be of a version that the ledger no longer has.
        version = min(copy.read_version(edited.uid) or 0, len(edited.versions))
        if version and copy.file.samefile(file):
            copy.write(skill(session, name, version=version))
            warning = f"{copy.file} is version {version} until the edit is approved."
            edited = replace(edited, warnings=(*edited.warnings, warning))
    return edited


def _parse_named_scope(session: Session, scope: str | Scope | None) -> str | None:
    return None if scope is None else session.actor.require_scope(parse_scope(scope))


def _choose_facts(
    session: Session,
    claims: list[Ref],
    query: str | None,
    tags: list[str],
    scope: str | Scope | None,
    limit: int,
    own_scope: str | None = None,
) -> ChosenFacts | None:
    """Return the facts that the arguments choose, or None if they ask for none.

    Search's caches must not be used inside a write, so this only reads, and the write checks the
    facts again. `own_scope` is that of a skill which is being rebuilt.
    """
    named_scope = _parse_named_scope(session, scope)
    if not (claims or tags or named_scope or query is not None):
        return None
    search_scope = named_scope or own_scope
    if not search_scope:
        search_scope = session.default_scope if query or tags else GLOBAL
    searcher = session.ledger.searcher
    search_query = None
    if query is not None:
        words = mask_secrets(text.require_text(query, "query", limits.QUERY_BYTES))
        search_query = searcher.prepare(words, "hybrid")
    request = FactRequest(
        claims=claims,
        query=search_query,
        tags=parse_tag_filter(tags),
        named_scope=named_scope,
        search_scope=search_scope if session.actor.sees(search_scope) else GLOBAL,
        limit=require_count(limit, "limit", MAX_FACTS),
    )
    with session.ledger.store.read() as tx:
        return choose_facts(tx, searcher, session.actor, request)


def _add_installed_state(summary: SkillSummary) -> SkillSummary:
    installed = files.locate_installed_copy(summary.name)
    version = installed.read_version(summary.uid)
    if version is None:
        return summary
    is_current = installed.has_hash(summary.sha256)
    return replace(summary, installed=True, installed_version=version, outdated=not is_current)


def _remove_copies(session: Session, name: str, uid: str | None) -> SkillFiles:
    """Remove the copies that we wrote of a skill. With no `uid`, another ledger's go too."""
    removed = []
    warnings = []
    for copy in files.locate_copies(session.settings.home, name):
        marker = copy.read_marker()
        if marker and uid in (None, marker.uid):
            if copy.remove():
                removed.append(str(copy.file))
            else:
                warnings.append(f"{copy.file} has been changed by hand; delete it yourself.")
    return SkillFiles(name=name, removed=tuple(removed), warnings=tuple(warnings))
