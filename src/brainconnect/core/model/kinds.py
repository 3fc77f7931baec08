"""The kinds of entry, and the rules that differ between them."""

import re
from dataclasses import dataclass

from brainconnect.core.model.scope import Scope

THREAD_PREFIX = "lane:"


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


def project_name(scope: str) -> str | None:
    """From a repository's scope, which every clone shares whatever its folder is called."""
    if (parts := Scope.of(scope)).scope_type != "repo":
        return None
    _, has_owner, name = parts.scope_id.rpartition("/")
    return name if has_owner else re.sub(r"-[0-9a-f]{8}$", "", name)
