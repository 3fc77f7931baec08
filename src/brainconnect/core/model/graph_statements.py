"""The fixed wording of entries that add a concept or an edge to the code graph.

The entry's text is the whole record, so a reviewer sees everything that it would add.
"""

import re
from typing import NamedTuple

_CONCEPT = re.compile(r"Concept `([^`\n]+)` is of the type `([^`\n]+)`\.(?:\n(.*))?", re.DOTALL)
_EDGE = re.compile(r"Edge `([^`\n]+)` ([^`\s]+) `([^`\n]+)`\.(?:\nWeight: (\d[\d.e+-]*))?")
_WORD_BREAK = re.compile(r"[\s_`.-]+|(?<=[a-z0-9])(?=[A-Z])")


class ConceptStatement(NamedTuple):
    """Says that a named concept has a type."""

    name: str
    type: str
    description: str = ""

    @property
    def text(self) -> str:
        """The text of the entry that says this."""
        return f"Concept `{self.name}` is of the type `{self.type}`.\n{self.description}".strip()

    @property
    def data(self) -> dict[str, object]:
        """The entry's `data`."""
        return {"entities": [{"name": self.name, "kind": self.type}]}


class EdgeStatement(NamedTuple):
    """Says that one concept has a relation to another."""

    source: str
    relation: str
    target: str
    weight: float = 1.0

    @property
    def text(self) -> str:
        """The text of the entry that says this."""
        weight = "" if self.weight == 1 else f"\nWeight: {self.weight!r}"
        return f"Edge `{self.source}` {self.relation} `{self.target}`.{weight}"

    @property
    def data(self) -> dict[str, object]:
        """The entry's `data`."""
        return {"relations": [{"src": self.source, "rel": self.relation, "dst": self.target}]}


def parse_graph_statement(text: str) -> ConceptStatement | EdgeStatement | None:
    """Return the concept or edge that an entry's text states, or None for any other text."""
    if match := _CONCEPT.fullmatch(text):
        name, concept_type, description = match.groups(default="")
        return ConceptStatement(name, concept_type, description.strip())
    if match := _EDGE.fullmatch(text):
        source, relation, target, written_weight = match.groups(default="1")
        try:
            weight = float(written_weight)
        except ValueError:
            return None
        if weight < float("inf"):
            return EdgeStatement(source, relation, target, weight)
    return None


def strip_template(text: str) -> str:
    """Return a statement without its fixed words, such as "Concept", which would pass for names."""
    statement = parse_graph_statement(text)
    if isinstance(statement, ConceptStatement):
        return f"`{statement.name}`. {statement.description}"
    if isinstance(statement, EdgeStatement):
        return f"`{statement.source}`, `{statement.target}`"
    return text


def are_independent(first: str, second: str) -> bool:
    """Return whether both texts are graph statements, and state different things.

    A concept can have any number of types and edges, so such a pair is never a conflict or a
    duplicate, however alike the wording.
    """
    if parse_graph_statement(first) is None or parse_graph_statement(second) is None:
        return False
    return first.partition("\n")[0] != second.partition("\n")[0]


def normalize_relation(verb: str) -> str:
    """Return a relation's stored name: `depends on` and `dependsOn` become `DEPENDS_ON`."""
    return "_".join(filter(None, _WORD_BREAK.split(verb))).upper()
