"""A memory for AI agents: agents propose, people decide, everyone recalls.

The names in `__all__` are the public API. Every submodule is private and may change.
"""

from brainconnect.api.brain import Brain
from brainconnect.api.inspecting import Where
from brainconnect.domain.errors import (
    BackendError,
    BrainError,
    Forbidden,
    InvalidRequest,
    NotFound,
    SafetyRefused,
    StateConflict,
)
from brainconnect.domain.findings import EngineRun, Finding, Safety
from brainconnect.domain.records import to_json
from brainconnect.domain.reports import (
    Check,
    Diagnosis,
    Erased,
    Health,
    ImportReport,
    Initialised,
    Reindexed,
    Remark,
)
from brainconnect.domain.results import (
    Candidate,
    Captured,
    ClaimDetail,
    Decided,
    Dispute,
    FeedbackReceipt,
    HistoryLine,
    Hit,
    Hits,
    Item,
    Neighbour,
    Pack,
    Source,
)
from brainconnect.domain.scope import Scope

__version__ = "0.1.0"

__all__ = [
    "BackendError",
    "Brain",
    "BrainError",
    "Candidate",
    "Captured",
    "Check",
    "ClaimDetail",
    "Decided",
    "Diagnosis",
    "Dispute",
    "EngineRun",
    "Erased",
    "FeedbackReceipt",
    "Finding",
    "Forbidden",
    "Health",
    "HistoryLine",
    "Hit",
    "Hits",
    "ImportReport",
    "Initialised",
    "InvalidRequest",
    "Item",
    "Neighbour",
    "NotFound",
    "Pack",
    "Reindexed",
    "Remark",
    "Safety",
    "SafetyRefused",
    "Scope",
    "Source",
    "StateConflict",
    "Where",
    "to_json",
]
