"""Runs rules over the graph, and words what they found."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from brainconnect.core.ledger import anchors, visibility
from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import truncate
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import quote_start
from brainconnect.core.safety.screen import Screen
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.datalog import sandbox, stored_rules
from brainconnect.features.code.datalog.program import Program, Row, Value
from brainconnect.features.code.datalog.records import Rule
from brainconnect.features.code.graph import concept_graph, parsed_code
from brainconnect.features.code.graph.code_index import load_code_index
from brainconnect.features.code.lenses.records import LENS_PREFIX, is_client_lens
from brainconnect.features.code.lenses.vocabularies import among, holder, required
from brainconnect.features.code.rules.baseline import Baseline
from brainconnect.features.code.rules.cycles import Cycles
from brainconnect.features.code.rules.records import (
    RuleResult,
    Verification,
    VerificationSummary,
    Violation,
)
from brainconnect.features.code.rules.tables import Anchoring, RuleGraph

_LISTED_IN_ALL = 10_000
_WARNINGS = 20


def load(
    tx: Transaction, actor: Actor, selection: Selection, own: parsed_code.MapKey | None = None
) -> RuleGraph:
    """`own` is the map to take for the first scope, even if somebody else's is newer."""
    # A misspelt lens has no rules, and so would pass. A client's need not have been made.
    named = [one for one in selection.scopes or () if one.startswith(LENS_PREFIX)]
    made = [one for one in named if not is_client_lens(one) or holder(tx, one)]
    read = [required(tx, actor, one) for one in made]
    known = (
        concept_graph.load_graph(tx, actor, selection)
        if own is None
        else _atlas(tx, actor, selection, own)
    )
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
        for number, held in anchors.read_anchors(tx, entries, actor).items()
        for one in held
    ]
    return RuleGraph(known, tx.entries_by_id(map(parse_entry_id, cited)) | entries, anchored, read)


def _atlas(
    tx: Transaction, actor: Actor, selection: Selection, own: parsed_code.MapKey
) -> concept_graph.ConceptGraph:
    scopes = selection.scopes or ()
    code = [
        load_code_index(tx, own, version, "") for version, _ in tx.rows("code_map", **own._asdict())
    ]
    code += (
        load_code_index(tx, where, version, f"{where.scope}/")
        for where, version in parsed_code.find_readable_maps(tx, actor, scopes[1:]).items()
    )
    vocabularies = [one.vocabulary for one in among(tx, scopes)]
    return concept_graph.ConceptGraph(
        code, _trusted(tx, "entries_in_graph", selection), vocabularies
    )


def _trusted(
    tx: Transaction, statement: str, selection: Selection
) -> list[visibility.VisibleEntry]:
    return read_visible(tx, (number for (number,) in tx.rows(statement, selection)), selection)


def verify(
    graph: RuleGraph,
    rules: Sequence[Rule],
    limit: int,
    changed: Collection[str] = (),
    baseline: Baseline | None = None,
) -> Verification:
    """Run the rules. A violation that the `baseline` has too is listed, but fails no rule.

    The new violations are listed first, and among each kind those in `changed` files.
    """
    deadline = time.monotonic() + limits.VERIFICATION_SECONDS
    limit = max(1, min(limit, _LISTED_IN_ALL // len(rules)))
    judge = _Judge(graph, limit, frozenset(changed), deadline, baseline)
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
            preexisting=sum(one.preexisting for one in results),
        ),
        rules=results,
        warnings=tuple(warnings),
    )


def shown(value: Value) -> str:
    """A name from code, or any other value of a rule's, fit to give out."""
    screen = Screen("memory_recall")
    spelled = screen.text("null" if value is None else str(value))
    if screen.is_unsafe:
        return "[withheld by the safety scan]"
    return truncate(spelled, limits.LABEL_BYTES)


class _Found(NamedTuple):
    rows: list[Row]
    # For the built-in rule of that name.
    cycles: Cycles | None = None


class _Judge:
    def __init__(
        self,
        graph: RuleGraph,
        limit: int,
        changed: frozenset[str],
        deadline: float,
        baseline: Baseline | None,
    ) -> None:
        self._graph, self._limit, self._changed, self._deadline = graph, limit, changed, deadline
        self._baseline = baseline
        self.warnings: list[str] = []

    def result(self, rule: Rule) -> RuleResult:
        error, found, older = rule.error, _Found([]), set[Row]()
        try:
            if not error:
                found = self._find(rule, self._graph)
            if found.rows and self._baseline:
                earlier = self._find(rule, self._baseline.graph).rows
                older = set(map(self._baseline.follow_renames, earlier)) & set(found.rows)
        except sandbox.RuleFailed as failure:
            error = str(failure)
        rows, cycles = found
        # Joining two cycles makes a new one, with no new member.
        bridges = self._bridges(cycles) if cycles and len(older) == len(rows) else {}
        older = {row for row in older if row[0] not in bridges}
        if self._changed:
            rows.sort(
                key=lambda row: (row in older, self._graph.place(*row)[0] not in self._changed)
            )
        listed = (
            replace(self._violation(row, cycles, bridges), preexisting=row in older)
            for row in rows[: self._limit]
        )
        return RuleResult(
            name=rule.name,
            passed=len(rows) == len(older) and not error,
            violations=tuple(listed),
            count=len(rows),
            preexisting=len(older),
            error=error,
            description=rule.description,
            scope=rule.scope,
        )

    def _find(self, rule: Rule, graph: RuleGraph) -> _Found:
        if not rule.builtin:
            return _Found(self._evaluate(rule, graph))
        cycles = Cycles(graph.dependencies()) if rule.name == "cycles" else None
        ids = cycles.members() if cycles else graph.orphans()
        return _Found([(one, graph.nodes[one].name) for one in ids if one in graph.nodes], cycles)

    def _bridges(self, cycles: Cycles) -> dict[str, str]:
        """The new dependencies that join separate cycles into one: each target, by its source."""
        if self._baseline is None or not cycles.members():
            return {}
        rows = map(self._baseline.follow_renames, self._baseline.graph.dependencies())
        earlier = {(str(source), str(target)) for source, target in rows}
        earlier_cycles = Cycles(earlier)
        return {
            source: target
            for source, target in self._graph.dependencies()
            if (source, target) not in earlier
            and cycles.are_joined(source, target)
            and not earlier_cycles.are_joined(source, target)
        }

    def _evaluate(self, rule: Rule, graph: RuleGraph) -> list[Row]:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise sandbox.RuleFailed(
                f"It was not run, as the rules before it took the {limits.VERIFICATION_SECONDS} "
                "seconds that all have; run it alone with --rule."
            )
        program = stored_rules.program_of(rule.name, rule.body)
        types = (one.term for one in program.words() if one.relation == "concepts")
        program = program.with_values({t: graph.type_meant(str(t.value)) for t in types})
        self.warnings += self._unknown_words(rule, program)
        tables = {name: graph.table(name, used) for name, used in program.columns().items()}
        return sandbox.run_rule(program, tables, min(left, limits.RULE_SECONDS))

    def _unknown_words(self, rule: Rule, program: Program) -> Iterator[str]:
        """A misspelt type makes a rule pass, so say that nothing has it."""
        for relation, column, term, is_sought in program.words():
            known, word = self._graph.words.get(relation), str(term.value)
            if is_sought and known is not None and word.casefold() not in known:
                yield (
                    f"{rule.name} looks for the {column} {quote_start(word)}, "
                    f"which no parsed or trusted {relation.removesuffix('s')} has."
                )

    def _violation(self, row: Row, cycles: Cycles | None, bridges: dict[str, str]) -> Violation:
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
        way = cycles.example(str(row[0]), bridges.get(str(row[0])))
        link = self._graph.dependency(way[0], way[1])
        line = link.line if link and link.path == path else line
        return replace(found, line=line, cycle=tuple(map(shown, way)))
