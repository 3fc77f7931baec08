"""Concepts, edges, and the results of the graph's operations. The field names are public."""

from collections.abc import Mapping
from typing import Literal

from brainconnect.core.model.reports import Remark
from brainconnect.core.model.results import Item
from brainconnect.core.model.serialization import optional, record

# `derived` was parsed from code, and nobody reviewed it. `asserted` comes from entries.
Origin = Literal["derived", "asserted"]
Relevance = Literal["exact", "semantic", "both", "neighbor"]


@record
class Concept:
    """A node of the graph: a folder, file or symbol, or a name that entries use.

    `trusted` means that a trusted entry names it. A derived concept is never trusted.
    """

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
    """A relation between two concepts, given by their ids.

    A derived edge has a `path` and a `line`, and an asserted one has its entry as `claim`.
    """

    source: str
    relation: str
    target: str
    origin: Origin
    trusted: bool
    path: str | None = optional(None)
    line: int | None = optional(None)
    claim: str | None = optional(None)
    weight: float = optional(1.0)


@record
class Match:
    """A concept with its most telling edges, out of `edge_count`, and the facts about it."""

    concept: Concept
    edges: tuple[Edge, ...]
    edge_count: int
    facts: tuple[Item, ...]
    # How a question led to it: `exact` is by its words, and `semantic` by its meaning.
    relevance: Relevance | None = optional(None)
    score: float | None = optional(None)


@record
class Asked:
    """The concepts that answer a question, best first. With a depth, `edges` joins them."""

    question: str
    # `exact` where the embedding model could not be used.
    mode: str
    matches: tuple[Match, ...]
    warnings: tuple[str, ...]
    edges: tuple[Edge, ...] = optional(())


@record
class Neighborhood:
    """Concepts, the nearest to `center` first, and the edges between them."""

    center: str | None
    concepts: tuple[Concept, ...]
    edges: tuple[Edge, ...]
    # It goes on past the limit.
    truncated: bool
    # The trusted facts about the centre.
    facts: tuple[Item, ...] = optional(())


@record
class GraphSummary:
    """How many concepts and edges there are. `types` and `relations` put the commonest first."""

    concepts: int
    edges: int
    types: Mapping[str, int]
    relations: Mapping[str, int]
    # Of the totals, those that were parsed.
    derived_concepts: int
    derived_edges: int
    warnings: tuple[str, ...]


@record
class Parsed:
    """How much derived structure a scope holds."""

    files: int
    lines: int
    concepts: int
    edges: int


@record
class Learned:
    """What `learn` found: the paths that changed, from `root`, and how many did not."""

    scope: str
    root: str
    new: tuple[str, ...]
    modified: tuple[str, ...]
    deleted: tuple[str, ...]
    unchanged: int
    # After this run; None in a dry run.
    totals: Parsed | None
    # Files that were left out, or that have syntax errors.
    remarks: tuple[Remark, ...] = optional(())
    warnings: tuple[str, ...] = optional(())
    dry_run: bool = optional(False)


@record
class Pruned:
    """The files whose parsed code was dropped from a scope."""

    scope: str
    deleted: tuple[str, ...]
    dry_run: bool = optional(False)
