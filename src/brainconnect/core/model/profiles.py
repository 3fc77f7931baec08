"""Recall profiles: named filters that suit different readers, such as a worker or a reviewer."""

from brainconnect.core.model.entry import CONFIDENCE, Confidence
from brainconnect.core.model.scope import GLOBAL, SCOPE_TYPES, Scope
from brainconnect.core.model.serialization import positional_record

_ALL_TYPES = frozenset({GLOBAL, *SCOPE_TYPES})


@positional_record
class Profile:
    """Which entries a reader gets, by least confidence, tags and type of scope."""

    minimum: Confidence
    # An entry must have one of these as a tag or as its kind. If empty, any entry will do.
    tags: tuple[str, ...] = ()
    scope_types: frozenset[str] = _ALL_TYPES

    @property
    def confidences(self) -> tuple[Confidence, ...]:
        """The confidence levels from `minimum` up."""
        least = CONFIDENCE[self.minimum]
        return tuple(name for name, value in CONFIDENCE.items() if value >= least)

    def sees(self, scope: str) -> bool:
        """Return whether the profile includes scopes of this one's type."""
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
