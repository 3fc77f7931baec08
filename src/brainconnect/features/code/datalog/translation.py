"""Translates a rule and its tables into a clingo program.

No text from the rule or the graph reaches clingo, so none can be taken for code. Each value is
replaced by its rank among all the values, which keeps comparisons right. Relations and variables
are numbered too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from brainconnect.core.model.text import normalize_unicode
from brainconnect.features.code.datalog.program import (
    RELATIONS,
    STRING_TESTS,
    VOCABULARY_COLUMNS,
    WILDCARD,
    Atom,
    Program,
    Row,
    Term,
    Value,
)

_TEST_NAMES = list(STRING_TESTS)


class Translation:
    """One rule in clingo's language, and the way back from ranks to values."""

    def __init__(self, program: Program, tables: Mapping[str, Sequence[Row]]) -> None:
        self._program = program
        constants = program.constants()
        self._tables = {name: _match_case(name, rows, constants) for name, rows in tables.items()}
        stored = {value for rows in self._tables.values() for row in rows for value in row}
        # Two spellings of a value share a rank. A stored one comes last, so it is the one reported.
        normalized = {value: _normalize(value) for value in (*(constants - stored), *stored)}
        self._sorted_values = sorted(set(normalized.values()), key=_sort_key)
        ranks = {value: rank for rank, value in enumerate(self._sorted_values)}
        self._rank_of = {value: ranks[form] for value, form in normalized.items()}
        self._value_at = {rank: value for value, rank in self._rank_of.items()}
        # Gives the next number to each relation or variable, when it is first looked up.
        self._numbers: dict[object, int] = defaultdict(count().__next__)
        # The text of each table's facts, by its predicate.
        self._facts: dict[str, str] = {}

    def text(self) -> str:
        """Return the clingo program: the facts, the clauses, and which rows to show."""
        clauses = [
            f"{self._translate_atom(head)} :- {', '.join(map(self._translate_atom, body))}."
            for head, body in self._program.clauses
        ]
        show_goal = f"#show {self._predicate('rule', self._program.goal)}/2."
        return "\n".join([*self._facts.values(), *clauses, show_goal])

    def value_at(self, rank: int) -> Value:
        """Return the value that a number in clingo's answer stands for."""
        return self._value_at[rank]

    def test_holds(self, test: int, text_rank: int, part_rank: int) -> bool:
        """Apply the string test with this number, such as `starts_with`, to two ranks."""
        text = self._sorted_values[text_rank]
        part = self._sorted_values[part_rank]
        if not (isinstance(text, str) and isinstance(part, str)):
            return False
        return STRING_TESTS[_TEST_NAMES[test]](text, part)

    def _translate_atom(self, atom: Atom) -> str:
        negation = "not " if atom.is_negated else ""
        terms = [self._translate_term(term) for term in atom.terms]
        if atom.kind == "derived":
            return negation + _format_atom(self._predicate("rule", atom.name), terms)
        if atom.kind == "stored":
            return negation + self._translate_stored(atom)
        if atom.kind == "compare":
            return f"{negation}{terms[0]} {atom.name.replace('==', '=')} {terms[1]}"
        if atom.kind == "in":
            table = self._add_table(("in", *terms[1:]), ([item] for item in terms[1:]))
            return f"{negation}{table}({terms[0]})"
        return self._translate_test(atom, *terms)

    def _translate_test(self, atom: Atom, text: str, part: str) -> str:
        """Call back into Python if `part` is a variable, or else list the values that pass."""
        test = _TEST_NAMES.index(atom.name)
        if atom.terms[1].variable:
            return f"@holds({test},{text},{part}) = {int(not atom.is_negated)}"
        part_rank = int(part)
        passing = ([rank] for rank in self._value_at if self.test_holds(test, rank, part_rank))
        table = self._add_table(("test", test, part_rank), passing)
        # A double negation only filters, so clingo cannot start a join from it.
        negation = "not" if atom.is_negated else "not not"
        return f"{negation} {table}({text})"

    def _translate_stored(self, atom: Atom) -> str:
        """Give the atom a table of its own: the rows that fit it, in the columns that it names."""
        rank_of = self._rank_of
        terms = list(enumerate(atom.terms))
        fixed = tuple((column, rank_of[term.value]) for column, term in terms if not term.variable)
        named = tuple(column for column, term in terms if term.is_named)
        rows = (
            [rank_of[row[column]] for column in named]
            for row in self._tables[atom.name]
            if all(rank_of[row[column]] == rank for column, rank in fixed)
        )
        table = self._add_table(("stored", atom.name, fixed, named), rows)
        return _format_atom(table, [self._translate_term(atom.terms[column]) for column in named])

    def _translate_term(self, term: Term) -> str:
        if term.variable == WILDCARD:
            return WILDCARD
        if term.variable:
            return f"V{self._numbers[term.variable]}"
        return str(self._rank_of[term.value])

    def _add_table(self, key: tuple[object, ...], rows: Iterator[Sequence[object]]) -> str:
        """Write the rows as facts, once for each key, and return their predicate."""
        predicate = self._predicate(*key)
        if predicate not in self._facts:
            facts = dict.fromkeys(f"{_format_atom(predicate, row)}." for row in rows)
            self._facts[predicate] = "".join(facts)
        return predicate

    def _predicate(self, *key: object) -> str:
        return f"p{self._numbers[key]}"


def _format_atom(predicate: str, terms: Iterable[object]) -> str:
    return f"{predicate}({','.join(map(str, terms))})"


def _match_case(relation: str, rows: Sequence[Row], constants: set[Value]) -> Sequence[Row]:
    """Respell the types and relations in a table that the rule writes in another case."""
    strings = sorted(value for value in constants if isinstance(value, str))
    spelling_in_rule = {string.casefold(): string for string in strings}
    for index, column in enumerate(RELATIONS[relation]):
        if column not in VOCABULARY_COLUMNS:
            continue
        respellings = {
            word: spelling_in_rule[str(word).casefold()]
            for word in {row[index] for row in rows} - constants
            if str(word).casefold() in spelling_in_rule
        }
        if respellings:
            rows = [
                (*row[:index], respellings.get(row[index], row[index]), *row[index + 1 :])
                for row in rows
            ]
    return rows


def _normalize(value: Value) -> Value:
    """Compose accents. The ledger stores a rule in NFC, but a file's name may be in NFD."""
    return normalize_unicode("NFC", value) if isinstance(value, str) else value


def _sort_key(value: Value) -> tuple[int, Value]:
    """Put null first, then numbers, then text."""
    if value is None:
        return 0, 0
    if isinstance(value, str):
        return 2, value
    return 1, value
