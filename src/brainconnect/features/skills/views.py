"""What a caller is shown of skills. Drafts, and text that no longer holds, are for reviewers."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping

from brainconnect.core.ledger.journal import mask_note
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.rivals import MAY_REPLACE
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills import markdown
from brainconnect.features.skills.facts import (
    find_drift,
    find_failed_scan,
    find_required_scopes,
    find_successor,
    read_doubts,
    read_former_text,
    read_trusted,
)
from brainconnect.features.skills.records import (
    MISSING_FACT,
    Approval,
    Skill,
    SkillFact,
    SkillStatus,
    SkillSummary,
    SkillVersion,
    StoredSkill,
    Wording,
    parse_skill_name,
)
from brainconnect.features.skills.storage import read_skills

# How many changed facts a message names.
_MAX_NAMED_CHANGES = 5
_QUOTED_CHARACTERS = 80
_SUCCESSOR_CHARACTERS = 320


def get_skill(tx: Transaction, actor: Actor, name: str) -> StoredSkill:
    """Return a skill as far as the actor may see it, or raise `NotFound`."""
    name = parse_skill_name(name)
    skill = next(_read_visible_skills(tx, actor, name), None)
    if skill is None:
        raise NotFound(f"There is no skill named {name}; see `brainconnect skill list`.")
    return skill


def summarize_skills(tx: Transaction, actor: Actor) -> Iterator[SkillSummary]:
    """Yield a summary of each skill that the actor may see."""
    for skill in _read_visible_skills(tx, actor):
        changes: dict[int, str] = {}
        for wording in _list_wordings_in_use(skill):
            changes |= find_drift(tx, wording)
        drift = bool(changes)
        is_readable = actor.may("review") or not _explain_withheld(tx, skill, skill.wording, drift)
        has_document = is_readable and bool(skill.approvals)
        ids = {entry_id for wording in _list_wordings_in_use(skill) for entry_id in wording.basis}
        facts = _build_facts(tx, actor, sorted(ids - changes.keys()), {})
        yield SkillSummary(
            name=skill.name,
            status=skill.status,
            drift=drift,
            claims=len(skill.wording.basis),
            description=mask_secrets(skill.wording.description) if is_readable else "",
            scope=skill.scope,
            version=len(skill.approvals),
            uid=skill.uid,
            sha256=hash_version(skill, skill.approvals[-1]) if has_document else "",
            doubts=(*_describe_changes(tx, actor, changes), *describe_doubts(facts)),
            facts=facts,
        )


def build_skill(
    tx: Transaction, actor: Actor, skill: StoredSkill, version: int | None = None
) -> Skill:
    """Return the record of an approved version, or else of the latest wording.

    `skill` must come from `get_skill`, which decides whether the actor may see it.
    """
    if version is None:
        wording = skill.wording
        if skill.approvals and wording == skill.approvals[-1].wording:
            version = len(skill.approvals)
    else:
        wording = _get_version(tx, actor, skill, version)
    changes = find_drift(tx, wording)
    why_withheld = _explain_withheld(tx, skill, wording, bool(changes))
    is_readable = actor.may("review") or not why_withheld
    readable = mask_wording(wording) if is_readable else Wording("", "", (), wording.basis)
    warnings = []
    if changes:
        warnings.append(describe_drift(tx, skill.name, changes))
    elif why_withheld:
        warnings.append(why_withheld)
    warnings += markdown.describe_side_effects(readable)
    return Skill(
        name=skill.name,
        uid=skill.uid,
        scope=skill.scope,
        status=skill.status,
        version=version,
        drift=bool(changes),
        withheld=bool(why_withheld),
        description=readable.description,
        body=readable.body,
        allowed_tools=readable.allowed_tools,
        document=markdown.format_document(skill.name, readable) if is_readable else "",
        seal=make_seal(skill, wording) if actor.may("review") else "",
        facts=_build_facts(tx, actor, list(wording.basis), changes),
        versions=tuple(_build_version(tx, actor, skill, approval) for approval in skill.approvals),
        warnings=tuple(warnings),
    )


def hash_version(skill: StoredSkill, approval: Approval) -> str:
    """Return the hash of the SKILL.md that is written for an approved version."""
    document = markdown.format_document(skill.name, mask_wording(approval.wording))
    return markdown.hash_document(document)


def make_seal(skill: StoredSkill, wording: Wording) -> str:
    """Return a hash of a wording, with which a reviewer says what they have read.

    It guards them against a change that they have not seen. It is no credential.
    """
    description, body, tools, basis = wording
    sealed = [skill.uid, skill.scope, description, body, tools, sorted(basis.items())]
    return hashlib.sha256(json.dumps(sealed).encode()).hexdigest()[:20]


def mask_wording(wording: Wording) -> Wording:
    """Return a wording with any secret in it masked."""
    return wording._replace(
        description=mask_secrets(wording.description),
        body=mask_secrets(wording.body),
        allowed_tools=tuple(map(mask_secrets, wording.allowed_tools)),
    )


def describe_drift(tx: Transaction, name: str, changes: Mapping[int, str]) -> str:
    """Return a message that says which facts have changed, and what to do."""
    phrases = [f"{_name_fact(tx, entry_id)} is {change}" for entry_id, change in changes.items()]
    if len(phrases) > _MAX_NAMED_CHANGES:
        phrases = [*phrases[:_MAX_NAMED_CHANGES], f"and {len(phrases) - _MAX_NAMED_CHANGES} more"]
    return (
        f"{name} has drifted: {', '.join(phrases)}; run `brainconnect skill rebuild {name}`, "
        "and approve the result."
    )


def describe_doubts(facts: Iterable[SkillFact]) -> tuple[str, ...]:
    """Return a sentence for each doubted fact. It quotes the fact, since a SKILL.md has no ids."""
    return tuple(
        f"{_quote_fact(fact.id, fact.text)}: {'; '.join(doubts)}"
        for fact in facts
        if (doubts := [doubt for doubt in fact.doubts if not doubt.startswith(MAY_REPLACE)])
    )


def describe_fact_changes(tx: Transaction, old: Wording, new: Wording) -> list[str]:
    """Return a sentence for the facts that a new wording drops, and one for those that it adds."""
    dropped = old.basis.keys() - new.basis.keys()
    added = new.basis.keys() - old.basis.keys()
    sentences = []
    for verb, ids in (("Dropped", dropped), ("Added", added)):
        if ids:
            names = ", ".join(_name_fact(tx, entry_id) for entry_id in sorted(ids))
            sentences.append(f"{verb} {names}.")
    return sentences


def _describe_changes(tx: Transaction, actor: Actor, changes: Mapping[int, str]) -> Iterator[str]:
    """Yield a sentence for each changed fact, with its successor if it has one."""
    for entry_id, change in changes.items():
        sentence = (
            f"{_quote_fact(_name_fact(tx, entry_id), read_former_text(tx, entry_id))}: {change}"
        )
        if successor := find_successor(tx, actor, entry_id):
            sentence += (
                f"; now {successor.ref}: “{to_one_line(successor.text, _SUCCESSOR_CHARACTERS)}”"
            )
        yield sentence


def _quote_fact(ref: str, text: str | None) -> str:
    return f"{ref}, “{to_one_line(text, _QUOTED_CHARACTERS)}”" if text else ref


def _read_visible_skills(
    tx: Transaction, actor: Actor, name: str | None = None
) -> Iterator[StoredSkill]:
    """Yield the skills that the actor may see. Only a reviewer sees a wording that is a draft."""
    for skill in read_skills(tx, name):
        if not actor.may("review"):
            if not skill.approvals:
                continue
            status: SkillStatus = "archived" if skill.status == "archived" else "approved"
            skill = skill._replace(status=status, wording=skill.approvals[-1].wording)
        if _may_see(tx, actor, skill.scope, *_list_wordings_in_use(skill)):
            yield skill


def _list_wordings_in_use(skill: StoredSkill) -> list[Wording]:
    """Return the latest wording and, if that is a draft, the approved one that agents still get."""
    wordings = [skill.wording]
    if skill.approvals and skill.approvals[-1].wording != skill.wording:
        wordings.append(skill.approvals[-1].wording)
    return wordings


def _may_see(tx: Transaction, actor: Actor, scope: str, *wordings: Wording) -> bool:
    return actor.sees_everyone or all(map(actor.sees, find_required_scopes(tx, scope, wordings)))


def _get_version(tx: Transaction, actor: Actor, skill: StoredSkill, version: int) -> Wording:
    """Return the wording of an approved version. Only a reviewer may have any but the last."""
    approvals = skill.approvals if actor.may("review") else skill.approvals[-1:]
    for approval in approvals:
        if approval.version == version and _may_see(tx, actor, skill.scope, approval.wording):
            return approval.wording
    raise NotFound(
        f"{skill.name} has no version {version}; see `brainconnect skill show {skill.name}`."
    )


def _explain_withheld(
    tx: Transaction, skill: StoredSkill, wording: Wording, has_drifted: bool
) -> str | None:
    """Return why no agent may be given this wording, or None if they may."""
    if skill.status == "archived":
        return (
            f"{skill.name} is archived; `brainconnect skill approve {skill.name}` brings it back."
        )
    if has_drifted:
        return f"{skill.name} has drifted."
    if find_failed_scan(tx, wording, with_engines=False):
        return (
            f"The safety scan finds a secret or an injected order in {skill.name}; "
            f"reword it with `brainconnect skill edit {skill.name}`."
        )
    return None


def _build_facts(
    tx: Transaction, actor: Actor, ids: list[int], changes: Mapping[int, str]
) -> tuple[SkillFact, ...]:
    trusted = read_trusted(tx, ids)
    doubts = read_doubts(tx, actor, trusted.values())
    return tuple(
        SkillFact(
            id=_name_fact(tx, entry_id),
            text=trusted[entry_id].text if entry_id in trusted else None,
            change=changes.get(entry_id),
            doubts=doubts.get(entry_id, ()),
        )
        for entry_id in ids
    )


def _build_version(
    tx: Transaction, actor: Actor, skill: StoredSkill, approval: Approval
) -> SkillVersion:
    # A note may quote any of that version's facts.
    may_see_note = actor.may("review") and _may_see(tx, actor, skill.scope, approval.wording)
    return SkillVersion(
        version=approval.version,
        approved_by=approval.approved_by,
        approved_at=approval.approved_at,
        note=mask_note(approval.note) if may_see_note else None,
    )


def _name_fact(tx: Transaction, entry_id: int) -> str:
    return "an imported fact" if entry_id == MISSING_FACT else tx.entry(entry_id).ref
