"""The wording of an entry that adds one concept or one edge. Its text alone says all of it."""

import re
from typing import NamedTuple

_CONCEPT = re.compile(r"Concept `([^`\n]+)` is of the type `([^`\n]+)`\.(?:\n(.*))?", re.DOTALL)
_EDGE = re.compile(r"Edge `([^`\n]+)` ([^`\s]+) `([^`\n]+)`\.(?:\nWeight: (\d[\d.e+-]*))?")
_WORD_BREAK = re.compile(r"[\s_`.-]+|(?<=[a-z0-9])(?=[A-Z])")


class ConceptStatement(NamedTuple):
    name: str
    type: str
    description: str = ""

    @property
    def text(self) -> str:
        return f"Concept `{self.name}` is of the type `{self.type}`.\n{self.description}".strip()

    @property
    def data(self) -> dict[str, object]:
        return {"entities": [{"name": self.name, "kind": self.type}]}


class EdgeStatement(NamedTuple):
    source: str
    relation: str
    target: str
    weight: float = 1.0

    @property
    def text(self) -> str:
        weight = "" if self.weight == 1 else f"\nWeight: {self.weight!r}"
        return f"Edge `{self.source}` {self.relation} `{self.target}`.{weight}"

    @property
    def data(self) -> dict[str, object]:
        return {"relations": [{"src": self.source, "rel": self.relation, "dst": self.target}]}


def parse_graph_statement(text: str) -> ConceptStatement | EdgeStatement | None:
    if found := _CONCEPT.fullmatch(text):
        return ConceptStatement(found[1], found[2], (found[3] or "").strip())
    if found := _EDGE.fullmatch(text):
        try:
            weight = float(found[4] or 1)
        except ValueError:
            return None
        return (
            EdgeStatement(found[1], found[2], found[3], weight) if weight < float("inf") else None
        )
    return None


def strip_template(text: str) -> str:
    """The text without our frame, whose words name nothing."""
    if isinstance(said := parse_graph_statement(text), ConceptStatement):
        return f"`{said.name}`. {said.description}"
    return f"`{said.source}`, `{said.target}`" if said else text


def are_independent(one: str, other: str) -> bool:
    """A concept has any number of types and edges, so two of them neither clash nor repeat."""
    are_both = parse_graph_statement(one) is not None and parse_graph_statement(other) is not None
    return are_both and one.partition("\n")[0] != other.partition("\n")[0]


def normalize_relation(verb: str) -> str:
    """`depends on` and `dependsOn` are `DEPENDS_ON`."""
    return "_".join(filter(None, _WORD_BREAK.split(verb))).upper()
