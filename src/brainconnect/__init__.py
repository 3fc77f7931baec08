"""A memory for AI agents: agents propose, people decide, everyone recalls.

The names in `__all__` are the public API. Every submodule is private and may change.
"""

from brainconnect.api.brain import Brain
from brainconnect.api.inspecting import Where
from brainconnect.domain.access import Call, Exposure, Identity, Status, Token
from brainconnect.domain.errors import (
    BackendError,
    BrainError,
    Forbidden,
    InvalidRequest,
    NotFound,
    RateLimited,
    SafetyRefused,
    StateConflict,
)
from brainconnect.domain.findings import EngineRun, Finding, Safety
from brainconnect.domain.graph import Graph, Link
from brainconnect.domain.inbox import Card, Clash, Decision, Group, Inbox, Peer, Quote, Ruling
from brainconnect.domain.overview import Day, Overview, Proposer, Use, Waiting
from brainconnect.domain.records import to_json
from brainconnect.domain.reports import (
    Check,
    Diagnosis,
    Erased,
    Health,
    ImportReport,
    Initialised,
    LintFinding,
    LintReport,
    Reindexed,
    Remark,
    Transferred,
)
from brainconnect.domain.results import (
    Advice,
    Answer,
    Candidate,
    Captured,
    ClaimDetail,
    Decided,
    Dispute,
    Excerpt,
    FeedbackReceipt,
    HistoryLine,
    Hit,
    Hits,
    Item,
    Neighbour,
    Pack,
    Reader,
    Source,
)
from brainconnect.domain.scope import Scope
from brainconnect.ingest.documents import File

__version__ = "0.1.0"

__all__ = [
    "Advice",
    "Answer",
    "BackendError",
    "Brain",
    "BrainError",
    "Call",
    "Candidate",
    "Captured",
    "Card",
    "Check",
    "ClaimDetail",
    "Clash",
    "Day",
    "Decided",
    "Decision",
    "Diagnosis",
    "Dispute",
    "EngineRun",
    "Erased",
    "Excerpt",
    "Exposure",
    "FeedbackReceipt",
    "File",
    "Finding",
    "Forbidden",
    "Graph",
    "Group",
    "Health",
    "HistoryLine",
    "Hit",
    "Hits",
    "Identity",
    "ImportReport",
    "Inbox",
    "Initialised",
    "InvalidRequest",
    "Item",
    "Link",
    "LintFinding",
    "LintReport",
    "Neighbour",
    "NotFound",
    "Overview",
    "Pack",
    "Peer",
    "Proposer",
    "Quote",
    "RateLimited",
    "Reader",
    "Reindexed",
    "Remark",
    "Ruling",
    "Safety",
    "SafetyRefused",
    "Scope",
    "Source",
    "StateConflict",
    "Status",
    "Token",
    "Transferred",
    "Use",
    "Waiting",
    "Where",
    "to_json",
]
