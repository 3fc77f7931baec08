"""Turns a rule and its tables into a clingo program that holds none of their text.

Every value becomes its rank among all values, so clingo's order of integers is the values' own.
Relations and variables are numbered too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from brainconnect.core.model.text import normalize_unicode
from brainconnect.features.code.datalog.program import (
    ANYTHING,
    RELATIONS,
    STRING_TESTS,
    VOCABULARY,
    Atom,
    Program,
    Row,
    Term,
    Value,
)

_TESTS = list(STRING_TESTS)


class Translation:
    def __init__(self, program: Program, tables: Mapping[str, Sequence[Row]]) -> None:
        self._program = program
        constants = program.constants()
        self._tables = {name: _respelled(name, rows, constants) for name, rows in tables.items()}
        stored = {value for rows in self._tables.values() for row in rows for value in row}
        # A stored spelling comes last, and so is the one that is reported.
        forms = {value: _composed(value) for value in (*(constants - stored), *stored)}
        self._forms = sorted(set(forms.values()), key=_order)
        ranks = {form: rank for rank, form in enumerate(self._forms)}
        self._rank = {value: ranks[form] for value, form in forms.items()}
        self._value = {rank: value for value, rank in self._rank.items()}
        self._numbers: dict[object, int] = defaultdict(count().__next__)
        self._facts: dict[str, str] = {}

    def text(self) -> str:
        clauses = [
            f"{self._condition(head)} :- {', '.join(map(self._condition, body))}."
            for head, body in self._program.clauses
        ]
        shown = f"#show {self._name('rule', self._program.goal)}/2."
        return "\n".join([*self._facts.values(), *clauses, shown])

    def value(self, rank: int) -> Value:
        return self._value[rank]

    def holds(self, test: int, whole: int, part: int) -> bool:
        left, right = self._forms[whole], self._forms[part]
        if not (isinstance(left, str) and isinstance(right, str)):
            return False
        return STRING_TESTS[_TESTS[test]](left, right)

    def _condition(self, atom: Atom) -> str:
        sign, terms = "not " * atom.is_negated, [self._term(term) for term in atom.terms]
        if atom.kind == "derived":
            return sign + _applied(self._name("rule", atom.name), terms)
        if atom.kind == "stored":
            return sign + self._selection(atom)
        if atom.kind == "compare":
            return f"{sign}{terms[0]} {atom.name.replace('==', '=')} {terms[1]}"
        if atom.kind == "in":
            listed = self._table(("in", *terms[1:]), ([item] for item in terms[1:]))
            return f"{sign}{listed}({terms[0]})"
        test = _TESTS.index(atom.name)
        if atom.terms[1].variable:
            return f"@holds({test},{terms[0]},{terms[1]}) = {int(not atom.is_negated)}"
        part = int(terms[1])
        passing = ([rank] for rank in self._value if self.holds(test, rank, part))
        # Negated twice, it only filters: clingo cannot start a join from it.
        return f"{sign or 'not not '}{self._table(('test', test, part), passing)}({terms[0]})"

    def _selection(self, atom: Atom) -> str:
        """Only the rows that fit its constants, and of those the columns that it names."""
        rank, terms = self._rank, list(enumerate(atom.terms))
        fixed = tuple((at, rank[term.value]) for at, term in terms if not term.variable)
        named = tuple(at for at, term in terms if term.is_named)
        rows = (
            [rank[row[at]] for at in named]
            for row in self._tables[atom.name]
            if all(rank[row[at]] == wanted for at, wanted in fixed)
        )
        table = self._table(("stored", atom.name, fixed, named), rows)
        return _applied(table, [self._term(atom.terms[at]) for at in named])

    def _table(self, key: tuple[object, ...], rows: Iterator[Sequence[object]]) -> str:
        name = self._name(*key)
        if name not in self._facts:
            self._facts[name] = "".join(dict.fromkeys(f"{_applied(name, row)}." for row in rows))
        return name

    def _name(self, *key: object) -> str:
        return f"p{self._numbers[key]}"

    def _term(self, term: Term) -> str:
        if term.variable == ANYTHING:
            return ANYTHING
        return f"V{self._numbers[term.variable]}" if term.variable else str(self._rank[term.value])


def _applied(name: str, terms: Iterable[object]) -> str:
    return f"{name}({','.join(map(str, terms))})"


def _respelled(relation: str, rows: Sequence[Row], constants: set[Value]) -> Sequence[Row]:
    """A type or a relation that the rule spells in another case takes the rule's spelling."""
    words = {one.casefold(): one for one in sorted(c for c in constants if isinstance(c, str))}
    for at, column in enumerate(RELATIONS[relation]):
        used = {row[at] for row in rows} - constants if column in VOCABULARY else ()
        if new := {old: words[key] for old in used if (key := str(old).casefold()) in words}:
            rows = [(*row[:at], new.get(row[at], row[at]), *row[at + 1 :]) for row in rows]
    return rows


def _composed(value: Value) -> Value:
    """The ledger composes a rule's accents, and a file's name may have them apart."""
    return normalize_unicode("NFC", value) if isinstance(value, str) else value


def _order(value: Value) -> tuple[int, Value]:
    return (0, 0) if value is None else (2 if isinstance(value, str) else 1, value)
