"""A parsed rule, and the stored relations that it may read."""

from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.domain.errors import InvalidRequest

Value = str | int | float | None
Row = tuple[Value, ...]

# A last column named `agent_id` may be left out.
RELATIONS = {
    "concepts": ("id", "name", "type", "vector", "agent_id"),
    "edges": ("id", "source", "target", "relation", "weight", "agent_id"),
    "provenance": ("concept_id", "file_url"),
    "annotations": ("id", "target", "text", "type", "authority", "created_at"),
}
# Imports and models spell these columns' words in any case.
VOCABULARY = ("type", "relation")
STRING_TESTS = {
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "str_includes": str.__contains__,
}
ANYTHING = "_"


class Place(NamedTuple):
    line: int
    column: int

    def mistake(self, message: str) -> InvalidRequest:
        return InvalidRequest(f"Line {self.line}, column {self.column}: {message}.")


class Term(NamedTuple):
    """A variable, or without one a constant."""

    variable: str | None
    value: Value
    place: Place

    @property
    def is_named(self) -> bool:
        return self.variable not in (None, ANYTHING)


class Atom(NamedTuple):
    # `stored`, `derived`, `compare`, `test` or `in`, whose terms after the first are its list.
    kind: str
    name: str
    terms: tuple[Term, ...]
    place: Place
    is_negated: bool = False


class Clause(NamedTuple):
    head: Atom
    body: tuple[Atom, ...]


class Program(NamedTuple):
    clauses: tuple[Clause, ...]
    # The head whose rows are the violations.
    goal: str

    def atoms(self, kind: str | None = None) -> Iterator[Atom]:
        return (a for one in self.clauses for a in one.body if kind in (None, a.kind))

    def constants(self) -> set[Value]:
        atoms = (*self.atoms(), *(clause.head for clause in self.clauses))
        return {term.value for atom in atoms for term in atom.terms if not term.variable}

    def columns(self) -> dict[str, set[str]]:
        """The stored relations that it reads, with the columns that it looks at."""
        used: dict[str, set[str]] = {}
        for atom in self.atoms("stored"):
            looked_at = (name for name, term in by_column(atom) if term.variable != ANYTHING)
            used.setdefault(atom.name, set()).update(looked_at)
        return used


def by_column(atom: Atom) -> Iterator[tuple[str, Term]]:
    return zip(RELATIONS[atom.name], atom.terms, strict=False)
