"""The extraction JSON. A fact that is wrong is dropped alone; anything else refuses the whole."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from brainconnect.core.model.errors import InvalidRequest

_ENTITY_KINDS = ("person", "org", "tool", "event", "place", "concept")


class _Shape(BaseModel, str_strip_whitespace=True):
    pass


def _kind(value: object) -> object:
    return value if value in _ENTITY_KINDS else "concept"


def _no_flag(value: object) -> object:
    return None if isinstance(value, bool) else value


class Entity(_Shape):
    name: str
    kind: Annotated[str, BeforeValidator(_kind)] = "concept"


Named = Annotated[Entity, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)]


class Relation(_Shape):
    src: Named
    rel: str
    dst: Named


class Claim(_Shape):
    text: str = Field(min_length=1, max_length=400)
    confidence: Annotated[float, BeforeValidator(_no_flag)] = Field(ge=0, le=1)
    quote: str | None = Field(None, max_length=4_000)
    location: str | None = Field(None, max_length=4_000)
    entities: list[Named] | None = None
    relations: list[Relation] | None = None


class Extraction(_Shape):
    source_id: int
    claims: list[Any] = Field(max_length=1_000)
    summary: str | None = Field(None, max_length=1_500)
    low_confidence: bool | None = None
    proposed_questions: list[str] | None = Field(None, max_length=100)
    category: str | None = None
    tags: list[str] | None = None


def parse(given: Mapping[str, Any]) -> Extraction:
    try:
        return Extraction.model_validate(given)
    except ValidationError as error:
        raise InvalidRequest(f"The extraction is not usable: {_mistake(error)}.") from None


def claim(given: object) -> Claim:
    try:
        return Claim.model_validate(given)
    except ValidationError as error:
        raise InvalidRequest(f"{_mistake(error)}.") from None


def _mistake(error: ValidationError) -> str:
    """Names the field, and never its value."""
    first = error.errors()[0]
    if not first["loc"]:
        return "it must be a JSON object"
    return f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
