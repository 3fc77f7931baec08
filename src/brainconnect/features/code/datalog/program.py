"""The syntax tree of a parsed rule, and the stored relations that a rule may read."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest

Value = str | int | float | None
Row = tuple[Value, ...]

# The columns of each stored relation. An edge's id is "SOURCE RELATION TARGET". `agent_id` is
# the name of whoever proposed the concept or edge, or "" for parsed code; a rule may leave it out.
RELATIONS = {
    "concepts": ("id", "name", "type", "vector", "agent_id"),
    "edges": ("id", "source", "target", "relation", "weight", "agent_id"),
    "provenance": ("concept_id", "file_url"),
    "annotations": ("id", "target", "text", "type", "authority", "created_at"),
}
# These columns match in any case, because imports and models do not agree on one.
VOCABULARY_COLUMNS = ("type", "relation")
STRING_TESTS = {
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "str_includes": str.__contains__,
}
WILDCARD = "_"


class Position(NamedTuple):
    """A place in a rule's text. Lines and columns count from 1."""

    line: int
    column: int

    def error(self, message: str) -> InvalidRequest:
        """Return the error that reports a mistake here."""
        return InvalidRequest(f"Line {self.line}, column {self.column}: {message}.")


class Term(NamedTuple):
    """A variable, or a constant if `variable` is None."""

    variable: str | None
    value: Value
    position: Position

    @property
    def is_named(self) -> bool:
        """Whether it is a variable other than `_`."""
        return self.variable not in (None, WILDCARD)


class Atom(NamedTuple):
    """The head of a clause, or one of its conditions. `kind` is one of these:

    stored     *concepts[id, name, _, _]
    derived    reaches[a, b]
    compare    weight > 1
    test       starts_with(id, 'src/')
    in         name in ['a', 'b'], whose terms after the first are the list
    """

    kind: str
    name: str
    terms: tuple[Term, ...]
    position: Position
    is_negated: bool = False


class Clause(NamedTuple):
    """`head := body`. The head holds wherever all of the body's conditions do."""

    head: Atom
    body: tuple[Atom, ...]


class VocabularyWord(NamedTuple):
    """A concept's type or an edge's relation that a rule names, such as 'Service'."""

    # The stored relation, and its column, in which the word is looked up.
    relation: str
    column: str
    term: Term
    # False if the clause asks for the word's absence, with `not` or `!=`.
    is_sought: bool


class Program(NamedTuple):
    """A whole rule."""

    clauses: tuple[Clause, ...]
    # The name of the head whose rows are the violations.
    goal: str

    def constants(self) -> set[Value]:
        """Return every value that is written in the rule."""
        atoms = (*self._conditions(), *(clause.head for clause in self.clauses))
        return {term.value for atom in atoms for term in atom.terms if not term.variable}

    def used_columns(self) -> dict[str, set[str]]:
        """Return the stored relations that it reads, each with the columns that it looks at."""
        used: dict[str, set[str]] = {}
        for atom in self._conditions():
            if atom.kind == "stored":
                columns = (name for name, term in zip_columns(atom) if term.variable != WILDCARD)
                used.setdefault(atom.name, set()).update(columns)
        return used

    def vocabulary_words(self) -> Iterator[VocabularyWord]:
        """Yield the types and relations that it names, in a column or in a comparison."""
        for clause in self.clauses:
            for atom in clause.body:
                if atom.kind == "stored":
                    yield from _find_vocabulary_words(atom, clause.body)

    def with_values(self, values: Mapping[Term, str]) -> "Program":
        """Return a copy in which these terms of the conditions have new values."""

        def substitute(atom: Atom) -> Atom:
            terms = (term._replace(value=values.get(term, term.value)) for term in atom.terms)
            return atom._replace(terms=tuple(terms))

        clauses = (Clause(head, tuple(map(substitute, body))) for head, body in self.clauses)
        return Program(tuple(clauses), self.goal)

    def _conditions(self) -> Iterator[Atom]:
        return (atom for clause in self.clauses for atom in clause.body)


def zip_columns(atom: Atom) -> Iterator[tuple[str, Term]]:
    """Pair each term of a stored atom with the name of its column."""
    return zip(RELATIONS[atom.name], atom.terms, strict=False)


def _find_vocabulary_words(atom: Atom, body: tuple[Atom, ...]) -> Iterator[VocabularyWord]:
    for column, term in zip_columns(atom):
        if column in VOCABULARY_COLUMNS:
            for word, is_sought in _find_compared_strings(term, body):
                yield VocabularyWord(atom.name, column, word, is_sought and not atom.is_negated)


def _find_compared_strings(term: Term, body: tuple[Atom, ...]) -> Iterator[tuple[Term, bool]]:
    """Yield the strings that a term is or is compared with, and whether it must equal each."""
    if isinstance(term.value, str):
        yield term, True
    if not term.is_named:
        return
    for atom in body:
        is_equation = atom.kind in ("compare", "in") and atom.name in ("=", "==", "!=", "in")
        if is_equation and any(other.variable == term.variable for other in atom.terms):
            must_equal = atom.is_negated if atom.name == "!=" else not atom.is_negated
            yield from ((other, must_equal) for other in atom.terms if isinstance(other.value, str))
