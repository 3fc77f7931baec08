"""The errors that a caller can get. Each has a stable code, which the interfaces translate."""

from typing import TYPE_CHECKING, ClassVar, Literal, get_args

if TYPE_CHECKING:
    from brainconnect.core.model.findings import Safety

Code = Literal[
    "invalid_request",
    "forbidden",
    "not_found",
    "conflict",
    "safety_refused",
    "rate_limited",
    "backend_error",
]
CODES: tuple[Code, ...] = get_args(Code)


class BrainError(Exception):
    """A refusal whose message names the cause and the next step."""

    code: ClassVar[Code] = "backend_error"
    retryable: ClassVar[bool] = False


class InvalidRequest(BrainError):
    """The input is wrong; a corrected call can succeed."""

    code = "invalid_request"


class TooLarge(InvalidRequest):
    """A request that is over the size limit, which HTTP answers with 413."""


class Forbidden(BrainError):
    """The caller's role does not allow this; no change of input helps."""

    code = "forbidden"


class Unauthenticated(Forbidden):
    """The token is missing, unknown, expired or revoked. `holder` is its name, if it has one."""

    def __init__(self, message: str, holder: str = "") -> None:
        super().__init__(message)
        self.holder = holder


class NotFound(BrainError):
    """The reference names nothing in this ledger."""

    code = "not_found"


class StateConflict(BrainError):
    """The entry is not in the state this decision needs, often because someone else decided."""

    code = "conflict"


class SafetyRefused(BrainError):
    """A safety finding blocks the promotion."""

    code = "safety_refused"

    def __init__(self, message: str, safety: "Safety | None" = None) -> None:
        super().__init__(message)
        self.safety = safety


class RateLimited(BrainError):
    """The caller is over a server's limit. `retry_after` is how many seconds to wait."""

    code = "rate_limited"
    retryable = True

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BackendError(BrainError):
    """The database, the disk, the configuration or the embedding model is not usable."""

    retryable = True


class ModelUnavailable(BackendError):
    """There is no usable embedding model just now. Search carries on by keyword."""


class ModelChanged(ModelUnavailable):
    """The stored vectors came from another model, so they cannot be compared with this one's."""


class ModelChanging(ModelChanged):
    """The ledger is moving to this model in the background, so nobody need do anything."""


class Busy(BackendError):
    """Another process kept the write lock for longer than this one would wait."""


class Unresponsive(BackendError):
    """The database's server has stopped answering."""


def describe_missing_extra(need: str, extra: str) -> str:
    """Return the message for a feature, `need`, whose optional dependencies are missing."""
    return (
        f"{need} needs the {extra} extra; install BrainConnect again from its folder, with any "
        f'other extras that you use: uv tool install ".[{extra}]"'
    )
