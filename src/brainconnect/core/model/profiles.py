"""Profiles: named views of the ledger for different readers."""

from dataclasses import dataclass

from brainconnect.core.model.entry import CONFIDENCE, Confidence
from brainconnect.core.model.scope import GLOBAL, SCOPE_TYPES, Scope

_ALL_TYPES = frozenset({GLOBAL, *SCOPE_TYPES})


@dataclass(frozen=True)
class Profile:
    minimum: Confidence
    # An entry needs any one of these as a tag or as its kind. Empty asks for none.
    tags: tuple[str, ...] = ()
    scope_types: frozenset[str] = _ALL_TYPES

    @property
    def confidences(self) -> tuple[Confidence, ...]:
        return tuple(name for name, n in CONFIDENCE.items() if n >= CONFIDENCE[self.minimum])

    def sees(self, scope: str) -> bool:
        return Scope.of(scope).scope_type in self.scope_types


DEFAULT_PROFILE = "manager_brief"
PROFILES = {
    "manager_brief": Profile("medium", scope_types=_ALL_TYPES - {"worker"}),
    "worker_brief": Profile(
        "medium",
        ("constraint", "known-failure", "gotcha", "interface", "output-requirement"),
        _ALL_TYPES - {"manager"},
    ),
    "reviewer_brief": Profile(
        "medium", ("decision", "constraint", "known-failure", "risk", "criteria")
    ),
    "implementation_constraints": Profile("high", ("constraint", "decision")),
    "user_preferences": Profile("medium", ("preference",), frozenset({GLOBAL, "user"})),
    "known_failures": Profile("low", ("known-failure", "failure", "gotcha")),
    "model_performance": Profile(
        "low", ("model-performance",), frozenset({GLOBAL, "model", "worker"})
    ),
}
