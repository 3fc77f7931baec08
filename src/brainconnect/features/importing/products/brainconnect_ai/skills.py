"""A wiki.db's skills."""

from brainconnect.core.model import text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing.products.brainconnect_ai.database import Row, Tables, unpacked
from brainconnect.features.importing.products.brainconnect_ai.history import NOBODY, created
from brainconnect.features.importing.products.reading import moment, prose, required
from brainconnect.features.skills.records import SKILL_STATUSES, ExportedSkill, ExportedSkillVersion


def carried(row: Row, tables: Tables, scope: str) -> ExportedSkill:
    def own(table: str) -> list[Row]:
        return [one for one in tables[table] if one.get("skill_id") == row.get("id")]

    return ExportedSkill(
        name=required(row, "name"),
        description=prose(row, "description"),
        body=prose(row, "body"),
        allowed_tools=_tools(row),
        status=text.parse_choice(row.get("status"), "status", SKILL_STATUSES),
        scope=scope,
        claims=_numbers([one.get("claim_id") for one in own("skill_claims")]),
        versions=tuple(map(_version, own("skill_versions"))),
        created_by=NOBODY,
        created_at=created(row),
        updated_at=moment(row, "reviewed_at"),
    )


def _version(row: Row) -> ExportedSkillVersion:
    return ExportedSkillVersion(
        version=_numbers([row.get("version")])[0],
        description=prose(row, "description"),
        body=prose(row, "body"),
        allowed_tools=_tools(row),
        claims=_numbers(unpacked(row, "claim_ids", list)),
        approved_by=NOBODY,
        approved_at=created(row),
        note=prose(row, "note") or None,
    )


def _tools(row: Row) -> tuple[str, ...]:
    return tuple(map(str, unpacked(row, "allowed_tools", list)))


def _numbers(values: list[object]) -> tuple[int, ...]:
    numbers = tuple(value for value in values if type(value) is int)
    if len(numbers) < len(values):
        raise InvalidRequest("A claim or a version of it is not a whole number; correct the row.")
    return numbers
