"""The graph of concepts. The field names are public."""

from typing import Literal

from brainconnect.domain.records import optional, record

# `derived` was parsed from code, and nobody reviewed it. `asserted` comes from entries.
Origin = Literal["derived", "asserted"]


@record
class Concept:
    """`trusted` means that a trusted entry names it. A derived one never is."""

    # `path::symbol`, `path` or `folder/` for code, and otherwise its name.
    id: str
    name: str
    # The parser's type first, then those that entries give it.
    types: tuple[str, ...]
    origin: Origin
    scope: str
    trusted: bool
    # Those of its types that neither the parser nor a trusted entry's text gives it.
    untrusted_types: tuple[str, ...] = optional(())
    path: str | None = optional(None)
    line: int | None = optional(None)
    end_line: int | None = optional(None)
    doc: str = optional("")
    # The entries that declare it.
    claims: tuple[str, ...] = optional(())


@record
class Edge:
    """Both ends are concepts' ids. A derived edge has a place, and an asserted one an entry."""

    source: str
    relation: str
    target: str
    origin: Origin
    trusted: bool
    path: str | None = optional(None)
    line: int | None = optional(None)
    claim: str | None = optional(None)
    weight: float = optional(1.0)
