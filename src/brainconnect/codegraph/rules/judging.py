"""Runs rules over the graph, and words what they found."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from brainconnect.codegraph import atlas, lenses, maps
from brainconnect.codegraph.rules import rulebook, sandbox
from brainconnect.codegraph.rules.cycles import Cycles
from brainconnect.codegraph.rules.program import Program, Row, Value
from brainconnect.codegraph.rules.tables import Anchoring, Graph
from brainconnect.codegraph.structure import structure
from brainconnect.domain import limits
from brainconnect.domain.actor import Actor
from brainconnect.domain.errors import StateConflict
from brainconnect.domain.lenses import PREFIX, is_clients
from brainconnect.domain.refs import entry_id
from brainconnect.domain.rules import Rule, RuleResult, Verification, VerificationSummary, Violation
from brainconnect.domain.selection import Selection
from brainconnect.domain.text import quoted
from brainconnect.ledger import anchors, by_id, visible
from brainconnect.ledger.shortening import shortened
from brainconnect.safety.screen import Screen
from brainconnect.store.transaction import Transaction

_LISTED_IN_ALL = 10_000
_WARNINGS = 20


def load(tx: Transaction, actor: Actor, selection: Selection, own: maps.Map | None = None) -> Graph:
    """`own` is the map to take for the first scope, even if somebody else's is newer."""
    # A misspelt lens has no rules, and so would pass. A client's need not have been made.
    named = [one for one in selection.scopes or () if one.startswith(PREFIX)]
    made = [one for one in named if not is_clients(one) or lenses.holder(tx, one)]
    read = [lenses.required(tx, actor, one) for one in made]
    known = atlas.load(tx, actor, selection) if own is None else _atlas(tx, actor, selection, own)
    for where in (code.where for code in known.code):
        # Until it is linked, it lacks imports and calls, and most rules would pass.
        if not all(totals for _, totals in tx.rows("code_map", **where._asdict())):
            raise StateConflict(
                f"The last `learn` into {where.scope} has not finished; wait, or run it again."
            )
    cited = {ref for one in known.declared.values() for ref in one.claims}
    cited.update(one.claim for one in known.asserted_edges if one.claim)
    entries = {one.entry.id: one.entry for one in _trusted(tx, "anchored_entries", selection)}
    anchored = [
        Anchoring(number, one.anchor.repository, one.anchor.path, one.anchor.symbol)
        for number, held in anchors.of(tx, entries, actor).items()
        for one in held
    ]
    return Graph(known, tx.entries_by_id(map(entry_id, cited)) | entries, anchored, read)


def _atlas(tx: Transaction, actor: Actor, selection: Selection, own: maps.Map) -> atlas.Atlas:
    scopes = selection.scopes or ()
    code = [structure(tx, own, version, "") for version, _ in tx.rows("code_map", **own._asdict())]
    code += (
        structure(tx, where, version, f"{where.scope}/")
        for where, version in maps.readable(tx, actor, scopes[1:]).items()
    )
    vocabularies = [one.vocabulary for one in lenses.among(tx, scopes)]
    return atlas.Atlas(code, _trusted(tx, "entries_in_graph", selection), vocabularies)


def _trusted(tx: Transaction, statement: str, selection: Selection) -> list[visible.Shown]:
    return by_id.shown(tx, (number for (number,) in tx.rows(statement, selection)), selection)


def verify(
    graph: Graph, rules: Sequence[Rule], limit: int, changed: Collection[str] = ()
) -> Verification:
    """Of each rule's violations, those in `changed` files are listed first."""
    deadline = time.monotonic() + limits.VERIFICATION_SECONDS
    limit = max(1, min(limit, _LISTED_IN_ALL // len(rules)))
    judge = _Judge(graph, limit, frozenset(changed), deadline)
    results = tuple(map(judge.result, rules))
    failed = sum(not one.passed for one in results)
    warnings = list(dict.fromkeys(judge.warnings))[:_WARNINGS]
    if not graph.nodes:
        warnings = [
            "The graph is empty, so no rule had anything to check; run `brainconnect learn`."
        ]
    elif not graph.has_code:
        warnings.insert(0, "No code is in the graph, only entries; run `brainconnect learn`.")
    # A move or a namesake can part a type from its edges, and so hide a violation.
    warnings += (
        f"Trusted entries name {shown(name)!r}, which fits no symbol or several, so rules "
        "see it apart from the code; restate them with an id from `brainconnect concept list`."
        for name in islice(graph.detached(), _WARNINGS)
    )
    warnings += (one.fault for one in graph.lenses if one.fault)
    return Verification(
        passed=not failed,
        summary=VerificationSummary(
            rules_passed=len(results) - failed,
            rules_failed=failed,
            total_violations=sum(one.count for one in results),
        ),
        rules=results,
        warnings=tuple(warnings),
    )


def shown(value: Value) -> str:
    """A name from code, or any other value of a rule's, fit to give out."""
    screen = Screen("memory_recall")
    spelled = screen.text("null" if value is None else str(value))
    if screen.stopped:
        return "[withheld by the safety scan]"
    return shortened(spelled, limits.LABEL_BYTES)


class _Judge:
    def __init__(self, graph: Graph, limit: int, changed: frozenset[str], deadline: float) -> None:
        self._graph, self._limit, self._changed, self._deadline = graph, limit, changed, deadline
        self.warnings: list[str] = []

    def result(self, rule: Rule) -> RuleResult:
        error, rows, cycles = rule.error, list[Row](), None
        if rule.builtin:
            links = self._graph.links
            if rule.name == "cycles":
                cycles = Cycles((e.source, e.target) for e in links if e.relation == "DEPENDS_ON")
            ids = cycles.members() if cycles else self._graph.orphans()
            rows = [(one, self._graph.nodes[one].name) for one in ids if one in self._graph.nodes]
        elif not error:
            try:
                rows = self._rows(rule)
            except sandbox.RuleFailed as failure:
                error = str(failure)
        if self._changed:
            rows.sort(key=lambda row: self._graph.place(*row)[0] not in self._changed)
        return RuleResult(
            name=rule.name,
            passed=not (rows or error),
            violations=tuple(self._violation(row, cycles) for row in rows[: self._limit]),
            count=len(rows),
            error=error,
            description=rule.description,
            scope=rule.scope,
        )

    def _rows(self, rule: Rule) -> list[Row]:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise sandbox.RuleFailed(
                f"It was not run, as the rules before it took the {limits.VERIFICATION_SECONDS} "
                "seconds that all have; run it alone with --rule."
            )
        program = rulebook.program_of(rule.name, rule.body)
        types = (one.term for one in program.words() if one.relation == "concepts")
        program = program.with_values({t: self._graph.type_meant(str(t.value)) for t in types})
        self.warnings += self._unknown_words(rule, program)
        tables = {name: self._graph.table(name, used) for name, used in program.columns().items()}
        return sandbox.evaluate(program, tables, min(left, limits.RULE_SECONDS))

    def _unknown_words(self, rule: Rule, program: Program) -> Iterator[str]:
        """A misspelt type makes a rule pass, so say that nothing has it."""
        for relation, column, term, is_sought in program.words():
            known, word = self._graph.words.get(relation), str(term.value)
            if is_sought and known is not None and word.casefold() not in known:
                yield (
                    f"{rule.name} looks for the {column} {quoted(word)}, "
                    f"which no parsed or trusted {relation.removesuffix('s')} has."
                )

    def _violation(self, row: Row, cycles: Cycles | None) -> Violation:
        path, line = self._graph.place(*row)
        found = Violation(
            id=shown(row[0]),
            name=shown(row[1]),
            path=path and shown(path),
            line=line,
            touched=path in self._changed,
        )
        if cycles is None:
            return found
        way = cycles.example(str(row[0]))
        link = self._graph.dependency(way[0], way[1])
        line = link.line if link and link.path == path else line
        return replace(found, line=line, cycle=tuple(map(shown, way)))
