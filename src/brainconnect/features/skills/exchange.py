"""Skills on their way out of a ledger, and into another."""

import hashlib
from collections.abc import Mapping
from typing import Any

from brainconnect.core.ledger.drafts import parse_storable_scope
from brainconnect.core.ledger.journal import Journal, mask_label, mask_note
from brainconnect.core.model import text, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.facts import scopes_behind, unsafe
from brainconnect.features.skills.records import (
    MISSING_FACT,
    SKILL_STATUSES,
    Approval,
    ExportedSkill,
    ExportedSkillVersion,
    StoredSkill,
    Wording,
)
from brainconnect.features.skills.storage import keep, kept, screened, storable_name
from brainconnect.features.skills.views import masked_wording


def export_skills(tx: Transaction, scopes: tuple[str, ...] | None) -> list[ExportedSkill]:
    """Every skill that lies within the scopes, together with all the facts that it quotes."""
    return [
        _outgoing(tx, skill)
        for skill in kept(tx)
        if all(is_in_scopes(one, scopes) for one in scopes_behind(tx, skill.scope, skill.wordings))
    ]


def import_skill(
    journal: Journal, skill: ExportedSkill, ids: Mapping[int, int], *, trusted: bool
) -> str | None:
    """Add a skill, or bring the same skill up to date. Returns what was left out or changed.

    `ids` maps the sender's entry ids to ours. Without `trusted`, it lands as a draft.
    """
    journal.actor.require("review", "importing a skill")
    arrival = _Arrival(journal, skill, ids)
    try:
        new = arrival.skill(trusted=trusted)
    except InvalidRequest as problem:
        return f"The skill {text.quote_start(mask_secrets(skill.name))} was left out. {problem}"
    behind = scopes_behind(journal.tx, new.scope, new.wordings)
    if not (journal.actor.may_change(new.scope) and all(map(journal.actor.sees, behind))):
        return f"The skill {new.name} was left out: this token does not cover its scope."
    for old in kept(journal.tx, new.name):
        if _gist(old.wording) == _gist(new.wording) and not _adds_to(old, new):
            return None
        if not _continues(old, new):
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
    keep(journal.tx, new, new.approvals)
    details = {"skill": new.id, "status": new.status, "version": len(new.approvals)}
    journal.append("skill_imported", details)
    return f"The skill {new.name} {'; it '.join(arrival.notes)}." if arrival.notes else None


class _Arrival:
    """Turns what was sent into what may be kept, and notes each difference."""

    def __init__(self, journal: Journal, sent: ExportedSkill, ids: Mapping[int, int]) -> None:
        self._journal, self._sent, self._ids = journal, sent, ids
        self.notes: dict[str, None] = {}

    def skill(self, *, trusted: bool) -> StoredSkill:
        sent, name = self._sent, storable_name(self._sent.name)
        created_at = self._time(sent.created_at)
        identity = sent.uid or hashlib.sha256(f"{name} {created_at}".encode()).hexdigest()[:32]
        draft = StoredSkill(
            id=self._journal.tx.value("next_skill_id"),
            uid=mask_label(identity, "skill's uid") or name,
            name=name,
            scope=parse_storable_scope(sent.scope),
            status="draft",
            created_by=mask_label(sent.created_by, "name") or "import",
            created_at=created_at,
            updated_at=self._time(sent.updated_at or created_at),
            wording=self._wording(sent),
        )
        status = text.parse_choice(sent.status, "skill's status", SKILL_STATUSES)
        if not trusted:
            if status != "draft" or sent.versions:
                self.notes["is a draft here; --promote brings its status and versions"] = None
            return draft
        approvals = self._approvals()
        last = approvals[-1].wording if approvals else None
        # No version may stand in for a wording that it does not have.
        if status == "approved" and (last is None or _gist(last) != _gist(draft.wording)):
            self.notes["is a draft here, since no approved version has its wording"] = None
            status = "draft"
        if last and unsafe(self._journal.tx, last):
            self.notes["is a draft with no versions here, since the safety scan stops it"] = None
            return draft
        return draft._replace(status=status, approvals=approvals)

    def _approvals(self) -> tuple[Approval, ...]:
        versions = sorted(self._sent.versions, key=lambda one: one.version)
        if [one.version for one in versions] != list(range(1, len(versions) + 1)):
            self.notes["has its versions numbered afresh"] = None
        return tuple(
            Approval(
                number,
                mask_label(one.approved_by, "name") or self._journal.by,
                self._time(one.approved_at),
                mask_note(one.note),
                self._wording(one),
            )
            for number, one in enumerate(versions, 1)
        )

    def _wording(self, sent: ExportedSkill | ExportedSkillVersion) -> Wording:
        facts = self._journal.tx.entries_by_id(self._ids.get(i, MISSING_FACT) for i in sent.claims)
        basis = {}
        for theirs in sent.claims:
            if fact := facts.get(self._ids.get(theirs, MISSING_FACT)):
                then = sent.rescoped.get(theirs)
                basis[fact.id] = parse_storable_scope(then) if then else fact.scope
            else:
                basis[MISSING_FACT] = parse_storable_scope(self._sent.scope)
                self.notes["rests on a fact that did not come with it"] = None
        wording, screen = screened(Wording(sent.description, sent.body, sent.allowed_tools, basis))
        if screen.report and screen.report.redacted:
            self.notes["had a secret, which is masked"] = None
        return wording

    def _time(self, value: str) -> str:
        return times.parse(value, "skill's date") or self._journal.now


def _gist(wording: Wording) -> tuple[object, ...]:
    """A fact's scope is left out: it may change between two imports of one file."""
    return (*wording[:-1], sorted(wording.basis))


def _adds_to(old: StoredSkill, new: StoredSkill) -> bool:
    is_newly_archived = new.status == "archived" != old.status and old.updated_at <= new.updated_at
    return len(new.approvals) > len(old.approvals) or is_newly_archived


def _continues(old: StoredSkill, new: StoredSkill) -> bool:
    """Whether taking the new in place of the old loses no wording and no decision made here."""
    ours, theirs = ([_gist(one.wording) for one in skill.approvals] for skill in (old, new))
    return (
        (old.uid == new.uid or _gist(old.wording) == _gist(new.wording))
        and (old.status != "archived" or new.status == "archived")
        and ours == theirs[: len(ours)]
        and _gist(old.wording) in map(_gist, new.wordings)
    )


def _outgoing(tx: Transaction, skill: StoredSkill) -> ExportedSkill:
    facts = tx.entries_by_id({i for wording in skill.wordings for i in wording.basis})

    def fields(wording: Wording) -> dict[str, Any]:
        description, body, allowed_tools, basis = masked_wording(wording)
        return {
            "description": description,
            "body": body,
            "allowed_tools": allowed_tools,
            "claims": tuple(basis),
            "rescoped": {
                i: was for i, was in basis.items() if i in facts and facts[i].scope != was
            },
        }

    return ExportedSkill(
        name=skill.name,
        uid=skill.uid,
        **fields(skill.wording),
        status=skill.status,
        scope=skill.scope,
        versions=tuple(
            ExportedSkillVersion(
                version=one.version,
                **fields(one.wording),
                approved_by=one.approved_by,
                approved_at=one.approved_at,
                note=mask_note(one.note),
            )
            for one in skill.approvals
        ),
        created_by=skill.created_by,
        created_at=skill.created_at,
        updated_at=skill.updated_at,
    )
