"""Who a tool is called by. Scripts and the NATS worker call tools too, so this needs no SDK."""

from collections.abc import Callable
from typing import Any, NamedTuple

from brainconnect.brain import Brain
from brainconnect.core.model.actor import Permission

Json = dict[str, Any]


class Caller(NamedTuple):
    """Always the same over stdio, and a token's holder over HTTP."""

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


GetCaller = Callable[[], Caller]
