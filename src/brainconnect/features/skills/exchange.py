"""Exports skills from one ledger, and imports them into another."""

import hashlib
from collections.abc import Mapping
from typing import Any

from brainconnect.core.ledger.drafts import parse_storable_scope
from brainconnect.core.ledger.journal import Journal, mask_label, mask_note
from brainconnect.core.model import text, times
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.facts import find_failed_scan, find_required_scopes
from brainconnect.features.skills.records import (
    MISSING_FACT,
    SKILL_STATUSES,
    Approval,
    ExportedSkill,
    ExportedSkillVersion,
    StoredSkill,
    Wording,
)
from brainconnect.features.skills.storage import (
    parse_storable_name,
    read_skills,
    save_skill,
    screen_wording,
)
from brainconnect.features.skills.views import mask_wording


def export_skills(tx: Transaction, scopes: tuple[str, ...] | None) -> list[ExportedSkill]:
    """Return every skill that lies within the scopes, as must all the facts that it quotes."""
    exported = []
    for skill in read_skills(tx):
        required = find_required_scopes(tx, skill.scope, skill.wordings)
        if all(is_in_scopes(scope, scopes) for scope in required):
            exported.append(_export_skill(tx, skill))
    return exported


def import_skill(
    journal: Journal, skill: ExportedSkill, ids: Mapping[int, int], *, trusted: bool
) -> str | None:
    """Add a skill, or bring the same skill up to date. Return what was left out or changed.

    `ids` maps the sender's entry ids to ours. Without `trusted`, it lands as a draft.
    """
    journal.actor.require("review", "importing a skill")
    incoming = _IncomingSkill(journal, skill, ids)
    try:
        new = incoming.convert(trusted=trusted)
    except InvalidRequest as problem:
        return f"The skill {text.quote_start(mask_secrets(skill.name))} was left out. {problem}"
    required = find_required_scopes(journal.tx, new.scope, new.wordings)
    if not (journal.actor.may_change(new.scope) and all(map(journal.actor.sees, required))):
        return f"The skill {new.name} was left out: this token does not cover its scope."
    if same_name := read_skills(journal.tx, new.name):
        [old] = same_name
        if _is_same_wording(old.wording, new.wording) and not _has_new_decision(old, new):
            return None
        if not _can_replace(old, new):
            return (
                f"The skill {new.name} was left out: this ledger has another of that name, or "
                "another wording of it."
            )
        new = old._replace(
            status=new.status,
            updated_at=new.updated_at,
            wording=new.wording,
            approvals=new.approvals,
        )
    save_skill(journal.tx, new, new.approvals)
    details = {"skill": new.id, "status": new.status, "version": len(new.approvals)}
    journal.append("skill_imported", details)
    if not incoming.notes:
        return None
    return f"The skill {new.name} {'; it '.join(dict.fromkeys(incoming.notes))}."


class _IncomingSkill:
    """Turns an exported skill into one that may be stored, and notes each difference."""

    def __init__(self, journal: Journal, sent: ExportedSkill, ids: Mapping[int, int]) -> None:
        self._journal = journal
        self._sent = sent
        self._ids = ids
        # Each completes the sentence "The skill NAME ...".
        self.notes: list[str] = []

    def convert(self, *, trusted: bool) -> StoredSkill:
        """Return the skill to store. Only a trusted one keeps its status and versions."""
        sent = self._sent
        draft = self._convert_to_draft()
        status = text.parse_choice(sent.status, "skill's status", SKILL_STATUSES)
        if not trusted:
            if status != "draft" or sent.versions:
                self.notes.append("is a draft here; --promote brings its status and versions")
            return draft
        approvals = self._convert_versions()
        last_approved = approvals[-1].wording if approvals else None
        # No version may stand in for a wording that it does not have.
        is_backed = last_approved is not None and _is_same_wording(last_approved, draft.wording)
        if status == "approved" and not is_backed:
            self.notes.append("is a draft here, since no approved version has its wording")
            status = "draft"
        if last_approved and find_failed_scan(self._journal.tx, last_approved):
            self.notes.append("is a draft with no versions here, since the safety scan stops it")
            return draft
        return draft._replace(status=status, approvals=approvals)

    def _convert_to_draft(self) -> StoredSkill:
        sent = self._sent
        name = parse_storable_name(sent.name)
        created_at = self._parse_time(sent.created_at)
        uid = sent.uid or hashlib.sha256(f"{name} {created_at}".encode()).hexdigest()[:32]
        return StoredSkill(
            id=self._journal.tx.value("next_skill_id"),
            uid=mask_label(uid, "skill's uid") or name,
            name=name,
            scope=parse_storable_scope(sent.scope),
            status="draft",
            created_by=mask_label(sent.created_by, "name") or "import",
            created_at=created_at,
            updated_at=self._parse_time(sent.updated_at or created_at),
            wording=self._convert_wording(sent),
        )

    def _convert_versions(self) -> tuple[Approval, ...]:
        versions = sorted(self._sent.versions, key=lambda sent: sent.version)
        if [sent.version for sent in versions] != list(range(1, len(versions) + 1)):
            self.notes.append("has its versions numbered afresh")
        return tuple(
            Approval(
                version=number,
                approved_by=mask_label(sent.approved_by, "name") or self._journal.by,
                approved_at=self._parse_time(sent.approved_at),
                note=mask_note(sent.note),
                wording=self._convert_wording(sent),
            )
            for number, sent in enumerate(versions, 1)
        )

    def _convert_wording(self, sent: ExportedSkill | ExportedSkillVersion) -> Wording:
        """Return a wording that rests on our ids for its facts, with its secrets masked."""
        our_ids = {their_id: self._ids.get(their_id, MISSING_FACT) for their_id in sent.claims}
        facts = self._journal.tx.entries_by_id(our_ids.values())
        basis = {}
        for their_id, our_id in our_ids.items():
            if fact := facts.get(our_id):
                former_scope = sent.rescoped.get(their_id)
                basis[fact.id] = parse_storable_scope(former_scope) if former_scope else fact.scope
            else:
                basis[MISSING_FACT] = parse_storable_scope(self._sent.scope)
                self.notes.append("rests on a fact that did not come with it")
        wording, screen = screen_wording(
            Wording(sent.description, sent.body, sent.allowed_tools, basis)
        )
        if screen.report and screen.report.redacted:
            self.notes.append("had a secret, which is masked")
        return wording

    def _parse_time(self, value: str) -> str:
        return times.parse(value, "skill's date") or self._journal.now


def _is_same_wording(first: Wording, second: Wording) -> bool:
    """Compare all but the facts' scopes, which may change between two imports of one file."""
    return (
        first.description == second.description
        and first.body == second.body
        and first.allowed_tools == second.allowed_tools
        and first.basis.keys() == second.basis.keys()
    )


def _has_new_decision(old: StoredSkill, new: StoredSkill) -> bool:
    """Return whether `new` brings an approval, or an archiving, that `old` lacks."""
    is_newly_archived = (
        new.status == "archived" and old.status != "archived" and old.updated_at <= new.updated_at
    )
    return len(new.approvals) > len(old.approvals) or is_newly_archived


def _can_replace(old: StoredSkill, new: StoredSkill) -> bool:
    """Return whether taking `new` in place of `old` loses no wording and no decision made here."""
    is_same_skill = old.uid == new.uid or _is_same_wording(old.wording, new.wording)
    stays_archived = old.status != "archived" or new.status == "archived"
    keeps_versions = len(old.approvals) <= len(new.approvals) and all(
        _is_same_wording(ours.wording, theirs.wording)
        for ours, theirs in zip(old.approvals, new.approvals, strict=False)
    )
    keeps_latest = any(_is_same_wording(old.wording, wording) for wording in new.wordings)
    return is_same_skill and stays_archived and keeps_versions and keeps_latest


def _export_skill(tx: Transaction, skill: StoredSkill) -> ExportedSkill:
    facts = tx.entries_by_id({entry_id for wording in skill.wordings for entry_id in wording.basis})
    return ExportedSkill(
        name=skill.name,
        uid=skill.uid,
        **_export_wording(skill.wording, facts),
        status=skill.status,
        scope=skill.scope,
        versions=tuple(
            ExportedSkillVersion(
                version=approval.version,
                **_export_wording(approval.wording, facts),
                approved_by=approval.approved_by,
                approved_at=approval.approved_at,
                note=mask_note(approval.note),
            )
            for approval in skill.approvals
        ),
        created_by=skill.created_by,
        created_at=skill.created_at,
        updated_at=skill.updated_at,
    )


def _export_wording(wording: Wording, facts: Mapping[int, Entry]) -> dict[str, Any]:
    """Return the fields that an exported skill and each of its versions have in common."""
    description, body, allowed_tools, basis = mask_wording(wording)
    return {
        "description": description,
        "body": body,
        "allowed_tools": allowed_tools,
        "claims": tuple(basis),
        "rescoped": {
            entry_id: former_scope
            for entry_id, former_scope in basis.items()
            if entry_id in facts and facts[entry_id].scope != former_scope
        },
    }
