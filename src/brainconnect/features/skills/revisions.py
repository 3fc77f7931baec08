"""Every change to a skill in the ledger: drafting, editing, rebuilding, approving and archiving."""

import secrets
from collections.abc import Sequence

from brainconnect.core.ledger import versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import Forbidden, InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.skills import markdown, views
from brainconnect.features.skills.facts import (
    ChosenFacts,
    find_drift,
    find_failed_scan,
    read_trusted,
    require_one_scope,
    require_trusted_facts,
)
from brainconnect.features.skills.records import MISSING_FACT, Approval, StoredSkill, Wording
from brainconnect.features.skills.storage import (
    parse_storable_name,
    read_skills,
    save_skill,
    screen_wording,
)


def get_skill_to_change(journal: Journal, name: str, seal: str | None = None) -> StoredSkill:
    """Return a skill that the caller may change. With `seal`, it must be as they last saw it."""
    skill = views.get_skill(journal.tx, journal.actor, name)
    _require_may_change(journal, skill.scope)
    if seal is not None and seal != views.make_seal(skill, skill.wording):
        raise StateConflict(
            f"{skill.name} has changed since it was shown; look at it again with "
            f"`brainconnect skill show {skill.name}`."
        )
    return skill


def create(
    journal: Journal,
    name: str,
    source: ChosenFacts | Writeup,
    description: str | None,
    allowed_tools: Sequence[str],
) -> StoredSkill:
    """Store a new skill as a draft, made from chosen facts or from the librarian's write-up."""
    name = parse_storable_name(name)
    if read_skills(journal.tx, name):
        raise StateConflict(
            f"The name {name} is taken; choose another, or use `skill edit` or `skill rebuild`."
        )
    ids = source.ids if isinstance(source, ChosenFacts) else source.claims
    facts = require_trusted_facts(journal.tx, journal.actor, ids)
    scope = require_one_scope(facts, source.scope)
    if isinstance(source, ChosenFacts):
        body = markdown.make_body(name, scope, facts)
    else:
        # A model wrote it from what agents proposed, so nothing in it may run either.
        body = markdown.escape_directives(source.body)
        description = description or source.description
    description = description or markdown.make_description(name, scope)
    wording, _ = screen_wording(
        Wording(description, body, tuple(allowed_tools), _make_basis(facts))
    )
    skill = StoredSkill(
        id=journal.tx.value("next_skill_id"),
        uid=secrets.token_hex(16),
        name=name,
        scope=scope,
        status="draft",
        created_by=journal.by,
        created_at=journal.now,
        updated_at=journal.now,
        wording=wording,
    )
    return _save(journal, "skill_drafted", skill)


def edit(
    journal: Journal, skill: StoredSkill, wording: Wording, refs: Sequence[Ref]
) -> StoredSkill:
    """Give a skill a new wording. With `refs`, it rests on those facts in place of its own."""
    if refs:
        facts = require_trusted_facts(journal.tx, journal.actor, refs)
        require_one_scope(facts, skill.scope)
        wording = wording._replace(basis=_make_basis(facts))
    wording, _ = screen_wording(wording)
    _require_text(wording)
    return _save_wording(journal, "skill_edited", skill, wording, skill.scope)


def rebuild(
    journal: Journal, skill: StoredSkill, chosen: ChosenFacts | None, *, afresh: bool
) -> StoredSkill:
    """Bring a skill in line with its facts, or with those `chosen` in their place."""
    scope = chosen.scope if chosen and chosen.scope != GLOBAL else skill.scope
    # Its versions were approved for that scope's readers alone.
    if skill.approvals and skill.scope not in (scope, GLOBAL):
        raise InvalidRequest(
            f"{skill.name} has versions in {skill.scope}, and cannot move; "
            f"make a new skill for {scope}."
        )
    current: dict[int, Entry | None] = {}
    if chosen:
        ids = chosen.ids
    else:
        for entry_id in skill.wording.basis:
            current[entry_id] = _find_current_version(journal, entry_id, scope)
        ids = [fact.id for fact in current.values() if fact]
    facts = require_trusted_facts(journal.tx, journal.actor, ids)
    if not facts:
        raise StateConflict(
            f"No fact behind {skill.name} is still trusted in its scope; choose others with "
            "--claim, --query, --tag or --scope, or archive it."
        )
    require_one_scope(facts, scope)
    if chosen or afresh or not skill.wording.body:
        body = markdown.make_body(skill.name, scope, facts)
    else:
        body = _patch_body(journal, skill, current)
    description = skill.wording.description
    if description in ("", markdown.make_description(skill.name, skill.scope)):
        description = markdown.make_description(skill.name, scope)
    tools = skill.wording.allowed_tools
    wording, _ = screen_wording(Wording(description, body, tools, _make_basis(facts)))
    return _save_wording(journal, "skill_rebuilt", skill, wording, scope)


def approve(journal: Journal, skill: StoredSkill) -> StoredSkill:
    """Make the latest wording a new version, unless the skill is approved already."""
    if changes := find_drift(journal.tx, skill.wording):
        raise StateConflict(views.describe_drift(journal.tx, skill.name, changes))
    _require_text(skill.wording)
    if screen := find_failed_scan(journal.tx, skill.wording):
        rules = ", ".join(dict.fromkeys(finding.rule for finding in screen.blocking_findings))
        raise SafetyRefused(
            f"The safety scan stops {skill.name} ({rules}); reword it with "
            f"`brainconnect skill edit {skill.name}`.",
            screen.report,
        )
    if skill.status == "approved":
        return skill
    version = len(skill.approvals) + 1
    approval = Approval(version, journal.by, journal.now, journal.note, skill.wording)
    skill = skill._replace(status="approved", approvals=(*skill.approvals, approval))
    return _save(journal, "skill_approved", skill, approval)


def archive(journal: Journal, skill: StoredSkill) -> StoredSkill:
    """Mark a skill as archived, unless it is already."""
    if skill.status == "archived":
        return skill
    return _save(journal, "skill_archived", skill._replace(status="archived"))


def _find_current_version(journal: Journal, entry_id: int, scope: str) -> Entry | None:
    """Return the fact itself while it is trusted, or else the trusted version that replaced it.

    Return None if there is neither, or if it is outside the skill's scope.
    """
    if entry_id == MISSING_FACT:
        return None
    live = versions.find_live_version(journal.tx, journal.tx.entry(entry_id))
    candidate_ids = [entry_id, live.id] if live else [entry_id]
    trusted = read_trusted(journal.tx, candidate_ids)
    for candidate_id in candidate_ids:
        if fact := trusted.get(candidate_id):
            return fact if fact.scope in (scope, GLOBAL) else None
    return None


def _patch_body(journal: Journal, skill: StoredSkill, current: dict[int, Entry | None]) -> str:
    """Return the body with only the changed facts' items replaced, so that a person's words stay.

    `current` has the current version, if any, of each fact that the skill rests on.
    """
    body = skill.wording.body
    in_body = {entry_id for entry_id, fact in current.items() if fact and fact.id == entry_id}
    for entry_id, successor in current.items():
        if entry_id in in_body:
            continue
        old = journal.tx.entries_by_id([entry_id]).get(entry_id)
        # Erasing has already taken its item out.
        if old and old.status == "erased":
            continue
        new_text = successor.text if successor and successor.id not in in_body else None
        patched = (
            markdown.replace_fact_item(body, mask_secrets(old.text), new_text) if old else None
        )
        if patched is None:
            raise StateConflict(
                f"{skill.name} does not quote {old.ref if old else 'a missing fact'} word for "
                "word, so no rule can correct it; add --afresh to write the body anew, or reword "
                f"it and name its facts with `brainconnect skill edit {skill.name} --claim REF`."
            )
        body = patched
        if successor:
            in_body.add(successor.id)
    return body


def _save_wording(
    journal: Journal, action: str, skill: StoredSkill, wording: Wording, scope: str
) -> StoredSkill:
    """Store a new wording, which then needs approval. Do nothing if it is the same."""
    if wording == skill.wording and scope == skill.scope:
        return skill
    changed = skill._replace(wording=wording, scope=scope)
    # Only an approval brings an archived skill back.
    if skill.status != "archived":
        changed = changed._replace(status="draft")
    return _save(journal, action, changed)


def _save(
    journal: Journal, action: str, skill: StoredSkill, *new_approvals: Approval
) -> StoredSkill:
    """Store a skill, and add an event named `action` to the history."""
    _require_may_change(journal, skill.scope)
    skill = skill._replace(updated_at=journal.now)
    save_skill(journal.tx, skill, new_approvals)
    details = {
        "skill": skill.id,
        "version": len(skill.approvals),
        "claims": sorted(skill.wording.basis),
    }
    journal.append(action, details)
    return skill


def _make_basis(facts: Sequence[Entry]) -> dict[int, str]:
    return {fact.id: fact.scope for fact in facts}


def _require_text(wording: Wording) -> None:
    for part, text in (("description", wording.description), ("body", wording.body)):
        if not text:
            raise InvalidRequest(f"A skill needs a {part}; give one with `skill edit`.")


def _require_may_change(journal: Journal, scope: str) -> None:
    journal.actor.require("review", "changing a skill")
    if not journal.actor.may_change(scope):
        raise Forbidden(
            f"Changing a skill in {scope} takes a token that lists it; make one with "
            f"--scope {journal.actor.scopes[0]}, or ask a reviewer who has it."
        )
