"""What a caller is shown of skills. Drafts, and text that no longer holds, are for reviewers."""

import hashlib
import json
from collections.abc import Iterator, Mapping

from brainconnect.core.ledger.journal import mask_note
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import NotFound
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills import facts, markdown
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
    checked_name,
)
from brainconnect.features.skills.storage import kept

_NAMED_CHANGES = 5


def named(tx: Transaction, actor: Actor, name: str) -> StoredSkill:
    name = checked_name(name)
    for skill in _in_view(tx, actor, name):
        return skill
    raise NotFound(f"There is no skill named {name}; see `brainconnect skill list`.")


def summaries(tx: Transaction, actor: Actor) -> Iterator[SkillSummary]:
    for skill in _in_view(tx, actor):
        drift = any(facts.changes(tx, wording) for wording in _in_use(skill))
        is_readable = actor.may("review") or not _held_back(tx, skill, skill.wording, drift)
        yield SkillSummary(
            name=skill.name,
            status=skill.status,
            drift=drift,
            claims=len(skill.wording.basis),
            description=mask_secrets(skill.wording.description) if is_readable else "",
            scope=skill.scope,
            version=len(skill.approvals),
            uid=skill.uid,
            sha256=digest_of(skill, skill.approvals[-1]) if skill.approvals and is_readable else "",
        )


def digest_of(skill: StoredSkill, approval: Approval) -> str:
    return markdown.digest(markdown.document(skill.name, masked_wording(approval.wording)))


def shown(tx: Transaction, actor: Actor, skill: StoredSkill, version: int | None = None) -> Skill:
    """An approved version of a skill that came from `named`, or else its latest wording."""
    wording = skill.wording if version is None else _version(tx, actor, skill, version)
    if version is None and skill.approvals and wording == skill.approvals[-1].wording:
        version = len(skill.approvals)
    changes = facts.changes(tx, wording)
    held_back = _held_back(tx, skill, wording, bool(changes))
    is_readable = actor.may("review") or not held_back
    holding = facts.trusted(tx, wording.basis)
    text = masked_wording(wording) if is_readable else Wording("", "", (), wording.basis)
    why = drift_in_words(tx, skill.name, changes) if changes else held_back
    return Skill(
        name=skill.name,
        uid=skill.uid,
        scope=skill.scope,
        status=skill.status,
        version=version,
        drift=bool(changes),
        withheld=bool(held_back),
        description=text.description,
        body=text.body,
        allowed_tools=text.allowed_tools,
        document=markdown.document(skill.name, text) if is_readable else "",
        seal=seal(skill, wording) if actor.may("review") else "",
        facts=tuple(
            SkillFact(
                id=_ref(tx, i),
                text=holding[i].text if i in holding else None,
                change=changes.get(i),
            )
            for i in wording.basis
        ),
        versions=tuple(
            SkillVersion(
                version=one.version,
                approved_by=one.approved_by,
                approved_at=one.approved_at,
                # A note may quote any of that version's facts.
                note=mask_note(one.note)
                if actor.may("review") and _sees(tx, actor, skill.scope, one.wording)
                else None,
            )
            for one in skill.approvals
        ),
        warnings=(*filter(None, [why]), *markdown.powers(text)),
    )


def seal(skill: StoredSkill, wording: Wording) -> str:
    """It guards a reviewer against a change that they have not seen. It is no credential."""
    sealed = [skill.uid, skill.scope, *wording[:-1], sorted(wording.basis.items())]
    return hashlib.sha256(json.dumps(sealed).encode()).hexdigest()[:20]


def drift_in_words(tx: Transaction, name: str, changes: Mapping[int, str]) -> str:
    told = [f"{_ref(tx, entry_id)} is {change}" for entry_id, change in changes.items()]
    if len(told) > _NAMED_CHANGES:
        told[_NAMED_CHANGES:] = [f"and {len(told) - _NAMED_CHANGES} more"]
    return (
        f"{name} has drifted: {', '.join(told)}; run `brainconnect skill rebuild {name}`, "
        "and approve the result."
    )


def facts_exchanged(tx: Transaction, old: Wording, new: Wording) -> list[str]:
    ways = {"Dropped": old.basis.keys() - new.basis, "Added": new.basis.keys() - old.basis}
    return [
        f"{way} {', '.join(_ref(tx, entry_id) for entry_id in sorted(ids))}."
        for way, ids in ways.items()
        if ids
    ]


def _in_view(tx: Transaction, actor: Actor, name: str | None = None) -> Iterator[StoredSkill]:
    for skill in kept(tx, name):
        if not actor.may("review"):
            if not skill.approvals:
                continue
            status: SkillStatus = "archived" if skill.status == "archived" else "approved"
            skill = skill._replace(status=status, wording=skill.approvals[-1].wording)
        if _sees(tx, actor, skill.scope, *_in_use(skill)):
            yield skill


def _in_use(skill: StoredSkill) -> list[Wording]:
    """The latest wording, and the approved one that is installed meanwhile."""
    approved = [one.wording for one in skill.approvals[-1:] if one.wording != skill.wording]
    return [skill.wording, *approved]


def _sees(tx: Transaction, actor: Actor, scope: str, *wordings: Wording) -> bool:
    return actor.sees_everyone or all(map(actor.sees, facts.scopes_behind(tx, scope, wordings)))


def _version(tx: Transaction, actor: Actor, skill: StoredSkill, version: int) -> Wording:
    for one in skill.approvals if actor.may("review") else skill.approvals[-1:]:
        if one.version == version and _sees(tx, actor, skill.scope, one.wording):
            return one.wording
    raise NotFound(
        f"{skill.name} has no version {version}; see `brainconnect skill show {skill.name}`."
    )


def _held_back(tx: Transaction, skill: StoredSkill, wording: Wording, drift: bool) -> str | None:
    """Why no agent may be given this wording."""
    if skill.status == "archived":
        return (
            f"{skill.name} is archived; `brainconnect skill approve {skill.name}` brings it back."
        )
    if drift:
        return f"{skill.name} has drifted."
    if facts.unsafe(tx, wording, with_engines=False):
        return (
            f"The safety scan finds a secret or an injected order in {skill.name}; "
            f"reword it with `brainconnect skill edit {skill.name}`."
        )
    return None


def masked_wording(wording: Wording) -> Wording:
    tools = tuple(map(mask_secrets, wording.allowed_tools))
    return Wording(
        mask_secrets(wording.description), mask_secrets(wording.body), tools, wording.basis
    )


def _ref(tx: Transaction, entry_id: int) -> str:
    return "an imported fact" if entry_id == MISSING_FACT else tx.entry(entry_id).ref
