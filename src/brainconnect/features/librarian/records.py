"""The records of the librarian's operations. Their field names are public."""

from typing import Literal

from brainconnect.core.model.entry import Recommendation
from brainconnect.core.model.results import Candidate
from brainconnect.core.model.serialization import record

# The adviser's name on advice that a rule gave, and no model.
BY_RULE = "deterministic"
WriteupKind = Literal["page", "skill"]


@record
class Triage:
    """How many proposals have each recommendation."""

    promote: int
    reject: int
    hold: int
    untriaged: int


@record
class Triaged:
    """A proposal with its latest advice. `model` names the adviser."""

    id: int
    text: str
    scope: str
    # For a draft, the confidence with which it was extracted.
    confidence: float | None
    origin: str | None
    source_id: int | None
    source_title: str | None
    recommendation: Recommendation
    reason: str | None
    triage_confidence: float | None
    model: str
    triaged_at: str


@record
class Case:
    """An open contradiction, with both sides as a model may read them."""

    id: int
    first: Candidate
    second: Candidate


@record
class Topic:
    """Trusted facts about one name, whose write-up is missing or out of date."""

    kind: WriteupKind
    scope: str
    name: str
    claims: tuple[int, ...]
    facts: tuple[str, ...]


@record
class Writeup:
    """A model's draft of a page or a skill. It is `stale` once one of its facts is not trusted."""

    kind: WriteupKind
    scope: str
    name: str
    description: str
    body: str
    claims: tuple[int, ...]
    model: str
    created_at: str
    stale: bool
    trusted: bool = False
