"""A skill as it is stored, as callers are shown it, and as it is exported."""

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

MAX_FACTS = 200
MAX_DESCRIPTION_CHARACTERS = 1_024
# Stands for a fact that stayed behind when its skill was imported. No entry has this id.
MISSING_FACT = 0

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_MAX_NAME_CHARACTERS = 64
# A name that another program's skill has, and those that Windows does not allow for a folder.
_RESERVED_NAME = re.compile(r"wiki-maintainer|con|prn|aux|nul|(?:com|lpt)[0-9]")


class Wording(NamedTuple):
    """A skill's text and the facts behind it: all that an approval vouches for."""

    description: str
    body: str
    allowed_tools: tuple[str, ...]
    # The id of each fact behind it, with the scope that the fact had then.
    basis: Mapping[int, str]


class Approval(NamedTuple):
    """One approved version of a skill. Versions are numbered from 1."""

    version: int
    approved_by: str
    approved_at: str
    note: str | None
    wording: Wording


class StoredSkill(NamedTuple):
    """A skill as the ledger keeps it, whoever may see it."""

    id: int
    uid: str
    name: str
    scope: str
    status: SkillStatus
    created_by: str
    created_at: str
    updated_at: str
    # The latest. It is the last approval's, unless the skill has been edited since.
    wording: Wording
    approvals: tuple[Approval, ...] = ()

    @property
    def wordings(self) -> tuple[Wording, ...]:
        """Every approved wording, and then the latest."""
        return (*(approval.wording for approval in self.approvals), self.wording)


@record
class SkillFact:
    """A fact that a skill rests on."""

    id: str
    # Given while the fact is trusted.
    text: str | None
    # Such as superseded, disputed or erased. None while the fact is as it was.
    change: str | None
    # As recall gives them. They withhold nothing.
    doubts: tuple[str, ...] = optional(())


@record
class SkillSummary:
    """A skill as one line of a list."""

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
    # A sentence for each fact that has changed or is in doubt. A doubt withholds nothing.
    doubts: tuple[str, ...] = optional(())
    # Those of the latest wording and the approved one, for a checkout to tell which are stale.
    facts: tuple[SkillFact, ...] = optional(())

    @property
    def is_out_of_date(self) -> bool:
        """Whether the installed copy is of a skill that has drifted, moved on or been archived."""
        has_moved_on = self.installed_version != self.version or self.status == "archived"
        return self.installed and (self.drift or has_moved_on)


@record
class SkillVersion:
    """Who approved a version of a skill, and when."""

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
    # No agent gets it: it has drifted, is archived or fails the scan. The first warning says which.
    withheld: bool
    description: str
    body: str
    allowed_tools: tuple[str, ...]
    # The whole SKILL.md. Empty if the caller may not have the text.
    document: str
    # A hash of the wording. An approval takes it, and so applies only to what was read.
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
    """An approved version in an `ExportedSkill`."""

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


def parse_skill_name(value: str) -> str:
    """Return a skill's name, or refuse one that could not name its folder on every system."""
    name = parse_label(value, "skill's name") or ""
    if not _NAME.fullmatch(name) or len(name) > _MAX_NAME_CHARACTERS:
        raise InvalidRequest(
            f"{quote_start(name)} cannot name a skill; use up to {_MAX_NAME_CHARACTERS} lower-case "
            "letters and digits, with hyphens between words, such as release-checklist."
        )
    if _RESERVED_NAME.fullmatch(name):
        raise InvalidRequest(f"The name {name} is reserved; choose another.")
    return name
