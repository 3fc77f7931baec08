"""Parses a rule, and refuses one that could not run or could not mean what it says."""

from collections.abc import Mapping

from brainconnect.core.model.text import quote_start
from brainconnect.features.code.datalog.program import (
    RELATIONS,
    STRING_TESTS,
    WILDCARD,
    Atom,
    Clause,
    Program,
    Term,
    zip_columns,
)
from brainconnect.features.code.datalog.syntax import parse_clauses

# A head with this name is the goal, in place of the one that has the rule's own name.
_QUERY_HEAD = "?"
# Every other column holds text.
_COLUMN_TYPES = {"weight": "a number", "vector": "null"}


def parse_rule(name: str, body: str) -> Program:
    """Parse and check a rule, or raise `InvalidRequest` with the position of its first mistake."""
    clauses = parse_clauses(body)
    widths = _measure_heads(clauses)
    goal = _QUERY_HEAD if _QUERY_HEAD in widths else name
    _check_goal(clauses, goal)
    for clause in clauses:
        for atom in clause.body:
            _check_condition(atom, widths)
        _check_variables_bound(clause)
        _check_types(clause)
    _check_dependencies(clauses, goal)
    return Program(clauses, goal)


def _measure_heads(clauses: tuple[Clause, ...]) -> dict[str, int]:
    """Return each head's number of columns, on which all of its clauses must agree."""
    widths: dict[str, int] = {}
    for head, _ in clauses:
        width = widths.setdefault(head.name, len(head.terms))
        if width != len(head.terms):
            raise head.position.error(
                f"{head.name} has {_count_columns(width)} above and {len(head.terms)} here; "
                "give each of its heads the same number"
            )
    return widths


def _check_goal(clauses: tuple[Clause, ...], goal: str) -> None:
    """Require a head for the goal, with the two columns of a violation."""
    head = next((head for head, _ in clauses if head.name == goal), None)
    if head is None:
        named_form = f"`{goal}[id, name]` or " if goal.isidentifier() else ""
        raise clauses[-1].head.position.error(
            f"no head is the rule's name, {goal}; write {named_form}`?[id, name]` before :="
        )
    if len(head.terms) != 2:
        raise head.position.error(
            f"the rule's head has {_count_columns(len(head.terms))}; "
            f"give it two, as in {goal}[id, name]"
        )


def _check_condition(atom: Atom, widths: Mapping[str, int]) -> None:
    """Require that a condition names something that exists, with the right number of terms."""
    name = atom.name
    width = len(atom.terms)
    error = atom.position.error
    if atom.kind == "stored":
        if name not in RELATIONS:
            advice = "drop the star" if name in widths else f"use *{', *'.join(RELATIONS)}"
            raise error(f"there is no stored relation *{name}; {advice}")
        required = [column for column in RELATIONS[name] if column != "agent_id"]
        if width not in (len(required), len(RELATIONS[name])):
            raise error(
                f"*{name} has {len(required)} columns, not {width}; "
                f"write *{name}[{', '.join(required)}], with _ for any that you do not need"
            )
    elif atom.kind == "derived":
        if name not in widths:
            advice = f"write *{name}" if name in RELATIONS else "add one, or correct the name"
            raise error(f"no clause has the head {name}; {advice}")
        if width != widths[name]:
            raise error(f"{name} has {_count_columns(widths[name])}, not {width}; match its head")
    elif atom.kind == "test":
        if name not in STRING_TESTS:
            raise error(
                f"the function {name} is not supported; use {', '.join(STRING_TESTS)}, "
                "or square brackets for a relation"
            )
        if width != 2:
            raise error(f"{name} takes two values; write {name}(text, 'part')")
    elif atom.kind == "in":
        for item in atom.terms[1:]:
            if item.variable:
                raise item.position.error(
                    "variables in a list are not supported; put text in quotes"
                )


def _check_variables_bound(clause: Clause) -> None:
    """Require that each variable gets a value, and that `_` stands only in a relation."""
    bound = _find_bound_variables(clause)
    for atom in (clause.head, *clause.body):
        is_relation = atom is not clause.head and atom.kind in ("stored", "derived")
        for term in atom.terms:
            if term.variable == WILDCARD and not is_relation:
                raise term.position.error("_ has no value to use here; name a variable")
            if term.is_named and term.variable not in bound:
                alternative = ", or write _ for any value" if is_relation else ""
                raise term.position.error(
                    f"the variable {term.variable} is unbound; use it in a relation that is not "
                    f"negated{alternative}"
                )


def _find_bound_variables(clause: Clause) -> set[str | None]:
    """Return the variables that get a value from a relation, a list or a chain of `=`."""
    # None stands for the constants, which have a value from the start.
    bound: set[str | None] = {None}
    equations = []
    for atom in clause.body:
        if atom.is_negated:
            continue
        variables = {term.variable for term in atom.terms} - {WILDCARD}
        if atom.kind in ("stored", "derived", "in"):
            bound |= variables
        elif atom.name == "=":
            equations.append(variables)
    while True:
        equal_to_bound = {variable for sides in equations if sides & bound for variable in sides}
        if equal_to_bound <= bound:
            return bound
        bound |= equal_to_bound


def _check_types(clause: Clause) -> None:
    """Refuse to mix text and numbers. They are never equal, so the rule would always pass."""
    variable_types: dict[str | None, str] = {}

    def type_of(term: Term) -> str | None:
        if term.variable or term.value is None:
            return variable_types.get(term.variable)
        return "text" if isinstance(term.value, str) else "a number"

    def require_type(term: Term, expected: str | None, context: str) -> None:
        actual = type_of(term)
        if expected and actual and actual != expected:
            what = term.variable or quote_start(str(term.value))
            raise term.position.error(
                f"{what} is {actual}, but {context} {expected}; use {expected}"
            )

    for atom in clause.body:
        if atom.kind == "stored":
            for column, term in zip_columns(atom):
                column_type = _COLUMN_TYPES.get(column, "text")
                require_type(term, column_type, f"the column {column} holds")
                if term.is_named:
                    variable_types[term.variable] = column_type
    for atom in clause.body:
        for term in atom.terms:
            if atom.kind == "test":
                require_type(term, "text", f"{atom.name} takes")
            elif atom.kind in ("compare", "in"):
                require_type(term, type_of(atom.terms[0]), "it is compared with")


def _check_dependencies(clauses: tuple[Clause, ...], goal: str) -> None:
    """Refuse a clause that the goal does not use, and recursion through a negation."""
    uses: dict[str, set[str]] = {head.name: set() for head, _ in clauses}
    for head, body in clauses:
        uses[head.name].update(atom.name for atom in body if atom.kind == "derived")
    needed = _find_reachable(goal, uses)
    for head, body in clauses:
        # This is most often a misspelt head, whose violations would never be reported.
        if head.name not in needed:
            raise head.position.error(
                f"{goal} does not use {head.name}; use it, correct its name, or remove the clause"
            )
        for atom in body:
            is_negated_rule = atom.kind == "derived" and atom.is_negated
            if is_negated_rule and head.name in _find_reachable(atom.name, uses):
                raise atom.position.error(
                    f"{head.name} depends on itself through `not {atom.name}`, which has no one "
                    "answer; negate only a sub-rule that does not lead back here"
                )


def _find_reachable(start: str, uses: Mapping[str, set[str]]) -> set[str]:
    """Return a head, and all that it uses, directly or not."""
    reached: set[str] = set()
    frontier = {start}
    while frontier:
        reached |= frontier
        frontier = {used for head in frontier for used in uses[head]} - reached
    return reached


def _count_columns(width: int) -> str:
    return "1 column" if width == 1 else f"{width} columns"
