"""Skills: what is kept of one, what callers are shown, and how one travels between ledgers."""

import re
from collections.abc import Mapping
from dataclasses import field
from typing import Literal, NamedTuple, get_args

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import optional, record
from brainconnect.core.model.text import parse_label, quote_start

SkillStatus = Literal["draft", "approved", "archived"]
SKILL_STATUSES: tuple[SkillStatus, ...] = get_args(SkillStatus)

MOST_FACTS = 200
DESCRIPTION_CHARACTERS = 1_024
# Stands for a fact that stayed behind when its skill was imported. No entry has this id.
MISSING_FACT = 0

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_NAME_CHARACTERS = 64
# brainconnect-ai's own skill, and what Windows does not allow as a folder.
_RESERVED = re.compile(r"wiki-maintainer|con|prn|aux|nul|(?:com|lpt)[0-9]")


class Wording(NamedTuple):
    """All that an approval vouches for."""

    description: str
    body: str
    allowed_tools: tuple[str, ...]
    # The id of each fact behind it, with the scope that the fact had then.
    basis: Mapping[int, str]


class Approval(NamedTuple):
    version: int
    approved_by: str
    approved_at: str
    note: str | None
    wording: Wording


class StoredSkill(NamedTuple):
    """Its `wording` is the latest. That is the last approval's, unless it is a draft."""

    id: int
    uid: str
    name: str
    scope: str
    status: SkillStatus
    created_by: str
    created_at: str
    updated_at: str
    wording: Wording
    approvals: tuple[Approval, ...] = ()

    @property
    def wordings(self) -> tuple[Wording, ...]:
        return (*(one.wording for one in self.approvals), self.wording)


@record
class SkillSummary:
    name: str
    status: SkillStatus
    # On this machine. A server cannot tell, and says false.
    installed: bool = False
    drift: bool
    # How many facts it rests on.
    claims: int
    description: str
    scope: str
    # The last approved version, or 0.
    version: int
    uid: str
    # Of the last approved SKILL.md. Empty if there is none, or the caller may not have it.
    sha256: str
    installed_version: int | None = optional(None)
    # The installed file is not the last approved version.
    outdated: bool = optional(False)


@record
class SkillFact:
    id: str
    # Given while the fact is trusted.
    text: str | None
    # Such as superseded, disputed or erased. None while the fact is as it was.
    change: str | None


@record
class SkillVersion:
    version: int
    approved_by: str
    approved_at: str
    note: str | None


@record
class Skill:
    """One wording of a skill. `version` is its number, or None while it waits for approval."""

    name: str
    uid: str
    scope: str
    status: SkillStatus
    version: int | None
    drift: bool
    # No agent is given it: it has drifted, is archived or fails the scan. The first warning says.
    withheld: bool
    description: str
    body: str
    allowed_tools: tuple[str, ...]
    # The whole SKILL.md. Empty if the caller may not have the text.
    document: str
    # Stands for all of the above. An approval takes it, and so binds to what was read.
    seal: str
    facts: tuple[SkillFact, ...]
    versions: tuple[SkillVersion, ...]
    warnings: tuple[str, ...]


@record
class SkillFiles:
    """What was done about a skill's files on this machine."""

    name: str
    version: int | None = None
    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@record
class ExportedSkillVersion:
    version: int
    description: str
    body: str
    allowed_tools: tuple[str, ...] = ()
    claims: tuple[int, ...] = ()
    # The scope that a fact had then, for those facts that have another now.
    rescoped: Mapping[int, str] = field(default_factory=dict)
    approved_by: str
    approved_at: str
    note: str | None = optional(None)


@record
class ExportedSkill:
    """A skill as it travels between ledgers. Its entry ids are the sender's."""

    name: str
    # The same in every ledger. Without one, the name and `created_at` stand for it.
    uid: str | None = optional(None)
    description: str
    body: str
    allowed_tools: tuple[str, ...] = ()
    status: SkillStatus = "draft"
    scope: str = GLOBAL
    claims: tuple[int, ...] = ()
    rescoped: Mapping[int, str] = field(default_factory=dict)
    versions: tuple[ExportedSkillVersion, ...] = ()
    created_by: str = "import"
    created_at: str
    updated_at: str | None = optional(None)


def checked_name(value: str) -> str:
    """A skill's name is also its folder's, on every system."""
    name = parse_label(value, "skill's name") or ""
    if not _NAME.fullmatch(name) or len(name) > _NAME_CHARACTERS:
        raise InvalidRequest(
            f"{quote_start(name)} cannot name a skill; use up to {_NAME_CHARACTERS} lower-case letters "
            "and digits, with hyphens between words, such as release-checklist."
        )
    if _RESERVED.fullmatch(name):
        raise InvalidRequest(f"The name {name} is reserved; choose another.")
    return name
