"""Converts a wiki.db's skills, with their versions."""

from brainconnect.core.model import text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing.products.brainconnect_ai.database import (
    Row,
    Tables,
    read_json_column,
)
from brainconnect.features.importing.products.brainconnect_ai.history import (
    UNKNOWN_ACTOR,
    read_created_at,
)
from brainconnect.features.importing.products.fields import (
    read_required,
    read_text_field,
    read_time,
)
from brainconnect.features.skills.records import SKILL_STATUSES, ExportedSkill, ExportedSkillVersion


def convert_skill(row: Row, tables: Tables, scope: str) -> ExportedSkill:
    """Convert a row of `skills` for `import_skill`."""

    def rows_of_skill(table: str) -> list[Row]:
        return [other for other in tables[table] if other.get("skill_id") == row.get("id")]

    return ExportedSkill(
        name=read_required(row, "name"),
        description=read_text_field(row, "description"),
        body=read_text_field(row, "body"),
        allowed_tools=_read_tools(row),
        status=text.parse_choice(row.get("status"), "status", SKILL_STATUSES),
        scope=scope,
        claims=_require_integers(
            [other.get("claim_id") for other in rows_of_skill("skill_claims")]
        ),
        versions=tuple(map(_convert_version, rows_of_skill("skill_versions"))),
        created_by=UNKNOWN_ACTOR,
        created_at=read_created_at(row),
        updated_at=read_time(row, "reviewed_at"),
    )


def _convert_version(row: Row) -> ExportedSkillVersion:
    return ExportedSkillVersion(
        version=_require_integers([row.get("version")])[0],
        description=read_text_field(row, "description"),
        body=read_text_field(row, "body"),
        allowed_tools=_read_tools(row),
        claims=_require_integers(read_json_column(row, "claim_ids", list)),
        approved_by=UNKNOWN_ACTOR,
        approved_at=read_created_at(row),
        note=read_text_field(row, "note") or None,
    )


def _read_tools(row: Row) -> tuple[str, ...]:
    return tuple(map(str, read_json_column(row, "allowed_tools", list)))


def _require_integers(values: list[object]) -> tuple[int, ...]:
    numbers = tuple(value for value in values if type(value) is int)
    if len(numbers) < len(values):
        raise InvalidRequest("A claim or a version of it is not a whole number; correct the row.")
    return numbers
