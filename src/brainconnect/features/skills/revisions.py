"""Making, changing and approving skills."""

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
from brainconnect.features.skills import facts as skills_facts
from brainconnect.features.skills import markdown, views
from brainconnect.features.skills.facts import Chosen, by_ref, scope_for
from brainconnect.features.skills.records import MISSING_FACT, Approval, StoredSkill, Wording
from brainconnect.features.skills.storage import keep, kept, screened, storable_name


def create(
    journal: Journal,
    name: str,
    source: Chosen | Writeup,
    description: str | None,
    allowed_tools: Sequence[str],
) -> StoredSkill:
    name = storable_name(name)
    if kept(journal.tx, name):
        raise StateConflict(
            f"The name {name} is taken; choose another, or use `skill edit` or `skill rebuild`."
        )
    ids = source.ids if isinstance(source, Chosen) else source.claims
    facts = by_ref(journal.tx, journal.actor, ids)
    scope = scope_for(facts, source.scope)
    if isinstance(source, Chosen):
        body = markdown.body_of(name, scope, facts)
    else:
        # A model wrote it from what agents proposed, so it is no more than text either.
        body, description = markdown.inert(source.body), description or source.description
    description = description or markdown.description_of(name, scope)
    skill = StoredSkill(
        id=journal.tx.value("next_skill_id"),
        uid=secrets.token_hex(16),
        name=name,
        scope=scope,
        status="draft",
        created_by=journal.by,
        created_at=journal.now,
        updated_at=journal.now,
        wording=screened(Wording(description, body, tuple(allowed_tools), _basis(facts)))[0],
    )
    return _saved(journal, "skill_drafted", skill)


def governed(journal: Journal, name: str, seal: str | None = None) -> StoredSkill:
    """A skill that the caller may change, and that is as they last saw it."""
    skill = views.named(journal.tx, journal.actor, name)
    _require_charge(journal, skill.scope)
    if seal is not None and seal != views.seal(skill, skill.wording):
        raise StateConflict(
            f"{skill.name} has changed since it was shown; look at it again with "
            f"`brainconnect skill show {skill.name}`."
        )
    return skill


def edit(
    journal: Journal, skill: StoredSkill, wording: Wording, refs: Sequence[Ref]
) -> StoredSkill:
    """With `refs`, the skill rests on those in place of its own."""
    if refs:
        facts = by_ref(journal.tx, journal.actor, refs)
        scope_for(facts, skill.scope)
        wording = wording._replace(basis=_basis(facts))
    wording = screened(wording)[0]
    _require_words(wording)
    return _reworded(journal, "skill_edited", skill, wording, skill.scope)


def rebuild(
    journal: Journal, skill: StoredSkill, chosen: Chosen | None, *, afresh: bool
) -> StoredSkill:
    """Bring a skill in line with its facts, or with those `chosen` in their place."""
    scope = chosen.scope if chosen and chosen.scope != GLOBAL else skill.scope
    # Its versions were approved for that scope's readers alone.
    if skill.approvals and skill.scope not in (scope, GLOBAL):
        raise InvalidRequest(
            f"{skill.name} has versions in {skill.scope}, and cannot move; "
            f"make a new skill for {scope}."
        )
    heirs = {} if chosen else {i: _heir(journal, i, scope) for i in skill.wording.basis}
    ids = chosen.ids if chosen else [heir.id for heir in heirs.values() if heir]
    facts = by_ref(journal.tx, journal.actor, ids)
    if not facts:
        raise StateConflict(
            f"No fact behind {skill.name} is still trusted in its scope; choose others with "
            "--claim, --query, --tag or --scope, or archive it."
        )
    scope_for(facts, scope)
    if chosen or afresh or not skill.wording.body:
        body = markdown.body_of(skill.name, scope, facts)
    else:
        body = _patched(journal, skill, heirs)
    description = skill.wording.description
    if description in ("", markdown.description_of(skill.name, skill.scope)):
        description = markdown.description_of(skill.name, scope)
    wording = screened(Wording(description, body, skill.wording.allowed_tools, _basis(facts)))[0]
    return _reworded(journal, "skill_rebuilt", skill, wording, scope)


def approve(journal: Journal, skill: StoredSkill) -> StoredSkill:
    """Approving what is approved already adds nothing."""
    if changes := skills_facts.changes(journal.tx, skill.wording):
        raise StateConflict(views.drift_in_words(journal.tx, skill.name, changes))
    _require_words(skill.wording)
    if screen := skills_facts.unsafe(journal.tx, skill.wording):
        found = ", ".join(dict.fromkeys(one.rule for one in screen.blocking_findings))
        raise SafetyRefused(
            f"The safety scan stops {skill.name} ({found}); reword it with "
            f"`brainconnect skill edit {skill.name}`.",
            screen.report,
        )
    if skill.status == "approved":
        return skill
    added = Approval(len(skill.approvals) + 1, journal.by, journal.now, journal.note, skill.wording)
    skill = skill._replace(status="approved", approvals=(*skill.approvals, added))
    return _saved(journal, "skill_approved", skill, added)


def archive(journal: Journal, skill: StoredSkill) -> StoredSkill:
    if skill.status == "archived":
        return skill
    return _saved(journal, "skill_archived", skill._replace(status="archived"))


def _heir(journal: Journal, entry_id: int, scope: str) -> Entry | None:
    """The fact itself while it holds, else the trusted version that took its place."""
    if entry_id == MISSING_FACT:
        return None
    current = versions.find_live_version(journal.tx, journal.tx.entry(entry_id))
    holding = skills_facts.trusted(journal.tx, [entry_id, *([current.id] if current else [])])
    heir = holding.get(entry_id) or holding.get(current.id if current else entry_id)
    return heir if heir and heir.scope in (scope, GLOBAL) else None


def _patched(journal: Journal, skill: StoredSkill, heirs: dict[int, Entry | None]) -> str:
    """Change only the items of the facts that changed, so that a person's own words stay."""
    body = skill.wording.body
    listed = {heir.id for entry_id, heir in heirs.items() if heir and heir.id == entry_id}
    for entry_id, heir in heirs.items():
        if entry_id in listed:
            continue
        old = journal.tx.entries_by_id([entry_id]).get(entry_id)
        if old and old.status == "erased":
            continue
        successor = heir.text if heir and heir.id not in listed else None
        changed = (
            markdown.with_item_replaced(body, mask_secrets(old.text), successor) if old else None
        )
        if changed is None:
            raise StateConflict(
                f"{skill.name} does not quote {old.ref if old else 'a missing fact'} word for "
                "word, so no rule can correct it; add --afresh to write the body anew, or reword "
                f"it and name its facts with `brainconnect skill edit {skill.name} --claim REF`."
            )
        body = changed
        listed.update([heir.id] if heir else [])
    return body


def _reworded(
    journal: Journal, action: str, skill: StoredSkill, wording: Wording, scope: str
) -> StoredSkill:
    if (wording, scope) == (skill.wording, skill.scope):
        return skill
    changed = skill._replace(wording=wording, scope=scope)
    # Only an approval brings an archived skill back.
    if skill.status != "archived":
        changed = changed._replace(status="draft")
    return _saved(journal, action, changed)


def _saved(journal: Journal, action: str, skill: StoredSkill, *added: Approval) -> StoredSkill:
    _require_charge(journal, skill.scope)
    skill = skill._replace(updated_at=journal.now)
    keep(journal.tx, skill, added)
    facts, version = sorted(skill.wording.basis), len(skill.approvals)
    journal.append(action, {"skill": skill.id, "version": version, "claims": facts})
    return skill


def _basis(facts: Sequence[Entry]) -> dict[int, str]:
    return {fact.id: fact.scope for fact in facts}


def _require_words(wording: Wording) -> None:
    for what, words in (("description", wording.description), ("body", wording.body)):
        if not words:
            raise InvalidRequest(f"A skill needs a {what}; give one with `skill edit`.")


def _require_charge(journal: Journal, scope: str) -> None:
    journal.actor.require("review", "changing a skill")
    if not journal.actor.may_change(scope):
        raise Forbidden(
            f"Changing a skill in {scope} takes a token that lists it; make one with "
            f"--scope {journal.actor.scopes[0]}, or ask a reviewer who has it."
        )
