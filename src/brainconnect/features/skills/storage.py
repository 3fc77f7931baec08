"""Skills as rows, and the checks on what goes into them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.records import (
    DESCRIPTION_CHARACTERS,
    Approval,
    StoredSkill,
    Wording,
    checked_name,
)


def kept(tx: Transaction, name: str | None = None) -> list[StoredSkill]:
    """Every skill, or the one of that name, whoever may see it."""
    rows = tx.rows("skills", name=name)
    approvals: dict[int, list[Approval]] = defaultdict(list)
    for row in tx.rows("skill_versions", ids=[row[0] for row in rows]):
        approvals[row[0]].append(Approval._make([*row[1:-4], _wording(row)]))
    found = (
        StoredSkill._make([*row[:-4], _wording(row), tuple(approvals[row[0]])]) for row in rows
    )
    return sorted(found, key=lambda skill: skill.name)


def keep(tx: Transaction, skill: StoredSkill, approvals: Iterable[Approval] = ()) -> None:
    """Write a skill, and those of its approvals that are new or changed."""
    tx.run("put_skill", **skill._asdict(), **_columns(skill.wording))
    for one in approvals:
        tx.run("put_skill_version", skill_id=skill.id, **one._asdict(), **_columns(one.wording))


def storable_name(value: str) -> str:
    name = checked_name(value)
    if mask_secrets(name) != name:
        raise InvalidRequest("The skill's name looks like a secret; use a plain one.")
    return name


def screened(wording: Wording) -> tuple[Wording, Screen]:
    """The wording in its one spelling and with its secrets masked, and what the scan saw."""
    description = " ".join(
        text.clean_text(wording.description, "description", limits.NOTE_BYTES).split()
    )
    if len(description) > DESCRIPTION_CHARACTERS:
        raise InvalidRequest(
            f"The description is over the limit of {DESCRIPTION_CHARACTERS:,} characters; "
            "shorten it."
        )
    body = text.clean_text(wording.body, "skill's body", limits.ENTRY_BYTES)
    tools = tuple(filter(None, (text.parse_label(one, "tool") for one in wording.allowed_tools)))
    if len(tools) > limits.LABELS:
        raise InvalidRequest(f"A skill allows at most {limits.LABELS} tools; give fewer.")

    def through(screen: Screen) -> Wording:
        return Wording(
            screen.field(description), screen.text(body), screen.field(tools), wording.basis
        )

    screen = Screen("memory_candidate", inspection=run_optional_engines(through))
    return through(screen), screen


def _wording(row: Sequence[Any]) -> Wording:
    description, body, tools, basis = row[-4:]
    return Wording(description, body, tuple(json.loads(tools)), dict(json.loads(basis)))


def _columns(wording: Wording) -> dict[str, str]:
    return {
        "description": wording.description,
        "body": wording.body,
        "allowed_tools": json.dumps(wording.allowed_tools),
        "basis": json.dumps(sorted(wording.basis.items())),
    }
