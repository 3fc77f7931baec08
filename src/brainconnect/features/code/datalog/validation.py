"""Finds every reason why a rule could not run, or could not mean what it says."""

from collections.abc import Iterable, Mapping

from brainconnect.core.model.text import quote_start
from brainconnect.features.code.datalog.program import (
    ANYTHING,
    RELATIONS,
    STRING_TESTS,
    Atom,
    Clause,
    Program,
    Term,
    by_column,
)
from brainconnect.features.code.datalog.syntax import clauses_in

_QUERY = "?"


def parse_rule(name: str, body: str) -> Program:
    """Raises `InvalidRequest` with the line and column of the first mistake."""
    clauses = clauses_in(body)
    widths: dict[str, int] = {}
    for head, _ in clauses:
        if widths.setdefault(head.name, len(head.terms)) != len(head.terms):
            raise head.place.mistake(
                f"{head.name} has {widths[head.name]} columns above and {len(head.terms)} here; "
                "give each of its heads the same number"
            )
    goal = _QUERY if _QUERY in widths else name
    _check_goal(clauses, goal)
    for clause in clauses:
        for atom in clause.body:
            _check_atom(atom, widths)
        _check_bound(clause)
        _check_kinds(clause)
    uses: dict[str, set[str]] = {head: set() for head in widths}
    for head, conditions in clauses:
        uses[head.name].update(atom.name for atom in conditions if atom.kind == "derived")
    _check_uses(clauses, goal, uses)
    return Program(clauses, goal)


def _check_goal(clauses: tuple[Clause, ...], goal: str) -> None:
    head = next((head for head, _ in clauses if head.name == goal), None)
    if head is None:
        ours = f"`{goal}[id, name]` or " if goal.isidentifier() else ""
        raise clauses[-1].head.place.mistake(
            f"no head is the rule's name, {goal}; write {ours}`?[id, name]` before :="
        )
    if len(head.terms) != 2:
        raise head.place.mistake(
            f"the rule's head has {len(head.terms)} columns; give it two, as in {goal}[id, name]"
        )


def _check_atom(atom: Atom, widths: Mapping[str, int]) -> None:
    name, width, mistake = atom.name, len(atom.terms), atom.place.mistake
    if atom.kind == "stored":
        if name not in RELATIONS:
            step = "drop the star" if name in widths else f"use *{', *'.join(RELATIONS)}"
            raise mistake(f"there is no stored relation *{name}; {step}")
        usual = [column for column in RELATIONS[name] if column != "agent_id"]
        if width not in (len(usual), len(RELATIONS[name])):
            raise mistake(
                f"*{name} has {len(usual)} columns, not {width}; "
                f"write *{name}[{', '.join(usual)}], with _ for any that you do not need"
            )
    elif atom.kind == "derived":
        if name not in widths:
            step = f"write *{name}" if name in RELATIONS else "add one, or correct the name"
            raise mistake(f"no clause has the head {name}; {step}")
        if width != widths[name]:
            raise mistake(f"{name} has {widths[name]} columns, not {width}; match its head")
    elif atom.kind == "test":
        if name not in STRING_TESTS:
            raise mistake(
                f"the function {name} is not supported; use {', '.join(STRING_TESTS)}, "
                "or square brackets for a relation"
            )
        if width != 2:
            raise mistake(f"{name} takes two values; write {name}(text, 'part')")
    elif atom.kind == "in" and (item := next((t for t in atom.terms[1:] if t.variable), None)):
        raise item.place.mistake("variables in a list are not supported; put text in quotes")


def _check_bound(clause: Clause) -> None:
    positive = [atom for atom in clause.body if not atom.is_negated]
    binding = (atom for atom in positive if atom.kind in ("stored", "derived", "in"))
    bound = {None, *(term.variable for atom in binding for term in atom.terms)} - {ANYTHING}
    equal = [{term.variable for term in atom.terms} for atom in positive if atom.name == "="]
    while more := {one for pair in equal if pair & bound for one in pair} - bound - {ANYTHING}:
        bound |= more
    for atom in (clause.head, *clause.body):
        is_relation = atom is not clause.head and atom.kind in ("stored", "derived")
        for term in atom.terms:
            if term.variable == ANYTHING and not is_relation:
                raise term.place.mistake("_ has no value to use here; name a variable")
            if term.is_named and term.variable not in bound:
                raise term.place.mistake(
                    f"the variable {term.variable} is unbound; use it in a relation that is not "
                    f"negated{', or write _ for any value' * is_relation}"
                )


def _check_kinds(clause: Clause) -> None:
    """Text never equals a number, so a rule that mixes them would pass for ever."""
    kinds: dict[str | None, str] = {}

    def require(term: Term, kind: str | None, where: str) -> None:
        if kind and (found := kind_of(term)) not in (None, kind):
            what = term.variable or quote_start(str(term.value))
            raise term.place.mistake(f"{what} is {found}, but {where} {kind}; use {kind}")

    def kind_of(term: Term) -> str | None:
        if term.variable or term.value is None:
            return kinds.get(term.variable)
        return "text" if isinstance(term.value, str) else "a number"

    for atom in (atom for atom in clause.body if atom.kind == "stored"):
        for column, term in by_column(atom):
            kind = {"weight": "a number", "vector": "null"}.get(column, "text")
            require(term, kind, f"the column {column} holds")
            if term.is_named:
                kinds[term.variable] = kind
    for atom in clause.body:
        for term in atom.terms:
            if atom.kind == "test":
                require(term, "text", f"{atom.name} takes")
            elif atom.kind in ("compare", "in"):
                require(term, kind_of(atom.terms[0]), "it is compared with")


def _check_uses(clauses: tuple[Clause, ...], goal: str, uses: Mapping[str, set[str]]) -> None:
    needed = _reached([goal], uses)
    for head, body in clauses:
        # Most often a misspelt head, whose violations would never be reported.
        if head.name not in needed:
            raise head.place.mistake(
                f"{goal} does not use {head.name}; use it, correct its name, or remove the clause"
            )
        for atom in (atom for atom in body if atom.kind == "derived" and atom.is_negated):
            if head.name in _reached([atom.name], uses):
                raise atom.place.mistake(
                    f"{head.name} depends on itself through `not {atom.name}`, which has no one "
                    "answer; negate only a sub-rule that does not lead back here"
                )


def _reached(starts: Iterable[str], uses: Mapping[str, set[str]]) -> set[str]:
    reached, frontier = set(starts), set(starts)
    while frontier := {used for head in frontier for used in uses[head]} - reached:
        reached |= frontier
    return reached
