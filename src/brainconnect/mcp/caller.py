"""Who is calling a tool. Scripts and the NATS worker use this too, so it needs no MCP SDK."""

from collections.abc import Callable
from typing import Any, NamedTuple

from brainconnect.brain import Brain
from brainconnect.core.model.actor import Permission

Json = dict[str, Any]


class Caller(NamedTuple):
    """The caller of one tool call. Over stdio it never changes; over HTTP it holds a token."""

    brain: Brain
    may: Callable[[Permission], bool]
    # What the client calls itself, or is called in its URL. Attribution only.
    name: str | None = None
    # Whose token it is, if the server has looked that up already.
    identity: str | None = None
    # Whether the tool runs on the client's machine, with its files.
    is_local: bool = False
    # Makes a link to the server's viewer.
    viewer: Callable[[], str] | None = None
    # Acts as the person at the client, on their own ledger. Only their answer to a form may use it.
    person: Brain | None = None


# Tools are built once, so they ask for the caller on each call.
GetCaller = Callable[[], Caller]
