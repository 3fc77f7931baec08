"""Reads and writes the rows of skills, and checks the text that goes into them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.records import (
    MAX_DESCRIPTION_CHARACTERS,
    Approval,
    StoredSkill,
    Wording,
    parse_skill_name,
)

# Both queries end with a wording's columns: description, body, allowed_tools and basis.
_WORDING_COLUMNS = 4


def read_skills(tx: Transaction, name: str | None = None) -> list[StoredSkill]:
    """Return every skill in order of name, or the one of that name, whoever may see it."""
    skill_rows = tx.rows("skills", name=name)
    approvals: dict[int, list[Approval]] = defaultdict(list)
    for skill_id, *row in tx.rows("skill_versions", ids=[row[0] for row in skill_rows]):
        approvals[skill_id].append(Approval._make(_group_wording(row)))
    skills = [
        StoredSkill._make([*_group_wording(row), tuple(approvals[row[0]])]) for row in skill_rows
    ]
    return sorted(skills, key=lambda skill: skill.name)


def find_skills_resting_on(tx: Transaction, entry_id: int) -> list[StoredSkill]:
    """Return the skills of which any wording, approved or not, rests on an entry."""
    return [
        skill
        for skill in read_skills(tx)
        if any(entry_id in wording.basis for wording in skill.wordings)
    ]


def save_skill(tx: Transaction, skill: StoredSkill, approvals: Iterable[Approval] = ()) -> None:
    """Write a skill. `approvals` are those of its approvals that are new or changed."""
    tx.run("put_skill", **skill._asdict(), **_to_columns(skill.wording))
    for approval in approvals:
        columns = approval._asdict() | _to_columns(approval.wording)
        tx.run("put_skill_version", skill_id=skill.id, **columns)


def parse_storable_name(value: str) -> str:
    """Return the name for a new skill, or refuse one that is invalid or looks like a secret."""
    name = parse_skill_name(value)
    if mask_secrets(name) != name:
        raise InvalidRequest("The skill's name looks like a secret; use a plain one.")
    return name


def screen_wording(wording: Wording) -> tuple[Wording, Screen]:
    """Return a wording as it may be stored, normalised and with secrets masked, and its scan."""
    description = text.clean_text(wording.description, "description", limits.NOTE_BYTES)
    description = " ".join(description.split())
    if len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise InvalidRequest(
            f"The description is over the limit of {MAX_DESCRIPTION_CHARACTERS:,} characters; "
            "shorten it."
        )
    body = text.clean_text(wording.body, "skill's body", limits.ENTRY_BYTES)
    labels = [text.parse_label(tool, "tool") for tool in wording.allowed_tools]
    tools = tuple(label for label in labels if label)
    if len(tools) > limits.LABELS:
        raise InvalidRequest(f"A skill allows at most {limits.LABELS} tools; give fewer.")

    def scan(screen: Screen) -> Wording:
        return Wording(
            screen.field(description), screen.text(body), screen.field(tools), wording.basis
        )

    screen = Screen("memory_candidate", inspection=run_optional_engines(scan))
    return scan(screen), screen


def _group_wording(row: Sequence[Any]) -> list[Any]:
    """Return a row with its last columns made into one `Wording`."""
    description, body, tools, basis = row[-_WORDING_COLUMNS:]
    wording = Wording(description, body, tuple(json.loads(tools)), dict(json.loads(basis)))
    return [*row[:-_WORDING_COLUMNS], wording]


def _to_columns(wording: Wording) -> dict[str, str]:
    return {
        "description": wording.description,
        "body": wording.body,
        "allowed_tools": json.dumps(wording.allowed_tools),
        "basis": json.dumps(sorted(wording.basis.items())),
    }
