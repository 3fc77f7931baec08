"""The type of the functions that `Brain.tools` returns."""

from typing import Any, Protocol, TypeVar

Reply_co = TypeVar("Reply_co", covariant=True)


class AgentTool(Protocol[Reply_co]):
    """A plain function for a model to call. It replies with JSON text, even when it refuses."""

    __name__: str
    # Its name, description and parameters, as OpenAI's strict mode wants a function declared.
    schema: dict[str, Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Reply_co: ...
