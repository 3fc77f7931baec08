"""The kinds of entry, and the rules that differ between them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    # A statement waits in the review queue, is checked for conflicts and joins its repeats.
    # The other kinds record what happened, which can happen twice and contradicts nothing.
    statement: bool


KINDS = {
    "fact": Kind(statement=True),
    "decision": Kind(statement=True),
    "preference": Kind(statement=True),
    "contact": Kind(statement=True),
    "project": Kind(statement=True),
    "session": Kind(statement=False),
    "episode": Kind(statement=False),
}
STATEMENT_KINDS = tuple(name for name, kind in KINDS.items() if kind.statement)
