"""A parsed rule, and the stored relations that it may read."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest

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


class Word(NamedTuple):
    """A type or a relation that a rule spells out."""

    relation: str
    column: str
    term: Term
    # The clause finds something by it, rather than by its absence.
    is_sought: bool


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

    def words(self) -> Iterator[Word]:
        """Those in a column, and those that a variable of the column is compared with."""
        for _, body in self.clauses:
            for atom in (one for one in body if one.kind == "stored"):
                for column, term in by_column(atom):
                    if column in VOCABULARY:
                        for word, is_sought in _spellings(term, body):
                            yield Word(atom.name, column, word, is_sought and not atom.is_negated)

    def with_values(self, values: Mapping[Term, str]) -> "Program":
        def changed(atom: Atom) -> Atom:
            terms = (one._replace(value=values.get(one, one.value)) for one in atom.terms)
            return atom._replace(terms=tuple(terms))

        clauses = (Clause(head, tuple(map(changed, body))) for head, body in self.clauses)
        return Program(tuple(clauses), self.goal)


def _spellings(term: Term, body: tuple[Atom, ...]) -> Iterator[tuple[Term, bool]]:
    if isinstance(term.value, str):
        yield term, True
    for atom in body if term.is_named else ():
        is_equation = atom.kind in ("compare", "in") and atom.name in ("=", "==", "!=", "in")
        if is_equation and any(one.variable == term.variable for one in atom.terms):
            is_sought = (atom.name == "!=") == atom.is_negated
            yield from ((one, is_sought) for one in atom.terms if isinstance(one.value, str))


def by_column(atom: Atom) -> Iterator[tuple[str, Term]]:
    return zip(RELATIONS[atom.name], atom.terms, strict=False)
