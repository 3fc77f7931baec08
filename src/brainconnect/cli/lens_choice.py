"""The lens that a person chose with `lens use`. Only the command line knows of it."""

from collections.abc import Sequence

from brainconnect.api.brain import Brain


def active_lens() -> str | None:
    """Its scope, `lens:NAME`."""
    return None


def scopes_to_read(brain: Brain, named: Sequence[str]) -> tuple[str, ...]:
    lens = None if named else active_lens()
    return (brain.default_scope, lens) if lens else tuple(named)


def scope_to_write(named: str | None) -> str | None:
    return named or active_lens()
