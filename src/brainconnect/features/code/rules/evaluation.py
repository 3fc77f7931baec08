"""Runs rules over the graph, and turns the rows that they find into violations."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from brainconnect.core.model import limits
from brainconnect.core.model.display import truncate
from brainconnect.core.model.text import quote_start
from brainconnect.core.safety.screen import Screen
from brainconnect.features.code.datalog import sandbox, stored_rules
from brainconnect.features.code.datalog.program import Program, Row, Value
from brainconnect.features.code.datalog.records import Rule
from brainconnect.features.code.rules.baseline import Baseline
from brainconnect.features.code.rules.cycles import Cycles
from brainconnect.features.code.rules.records import (
    RuleResult,
    Verification,
    VerificationSummary,
    Violation,
)
from brainconnect.features.code.rules.tables import RuleGraph

# The most violations that one verification lists, over all of its rules.
_MAX_LISTED = 10_000
_MAX_WARNINGS = 20


class _Matches(NamedTuple):
    rows: list[Row]
    # Only for the built-in rule `cycles`, which shows a way round for each row.
    cycles: Cycles | None = None


def run_rules(
    graph: RuleGraph,
    rules: Sequence[Rule],
    limit: int,
    changed_paths: Collection[str] = (),
    baseline: Baseline | None = None,
) -> Verification:
    """Run the rules. A violation that the `baseline` has too is listed, but fails no rule.

    Each rule lists up to `limit`: the new ones first, and of each kind those in changed files.
    """
    limit = max(1, min(limit, _MAX_LISTED // len(rules)))
    runner = _RuleRunner(graph, limit, frozenset(changed_paths), baseline)
    results = tuple(map(runner.run, rules))
    failed = sum(not result.passed for result in results)
    return Verification(
        passed=not failed,
        summary=VerificationSummary(
            rules_passed=len(results) - failed,
            rules_failed=failed,
            total_violations=sum(result.count for result in results),
            preexisting=sum(result.preexisting for result in results),
        ),
        rules=results,
        warnings=_collect_warnings(graph, runner.warnings),
    )


def screen_value(value: Value) -> str:
    """Return a name from code, or any other value in a rule's row, as text that is safe to show."""
    screen = Screen("memory_recall")
    masked = screen.text("null" if value is None else str(value))
    if screen.is_unsafe:
        return "[withheld by the safety scan]"
    return truncate(masked, limits.LABEL_BYTES)


def _collect_warnings(graph: RuleGraph, rule_warnings: list[str]) -> tuple[str, ...]:
    """Return each reason why a rule may have passed without seeing what it was meant to."""
    warnings = list(dict.fromkeys(rule_warnings))[:_MAX_WARNINGS]
    if not graph.nodes:
        warnings = [
            "The graph is empty, so no rule had anything to check; run `brainconnect learn`."
        ]
    elif not graph.has_code:
        warnings.insert(0, "No code is in the graph, only entries; run `brainconnect learn`.")
    # When a symbol moves or another takes its name, its type is parted from its edges.
    warnings += (
        f"Trusted entries name {screen_value(name)!r}, which fits no symbol or several, so rules "
        "see it apart from the code; restate them with an id from `brainconnect concept list`."
        for name in islice(graph.find_detached_names(), _MAX_WARNINGS)
    )
    warnings += (lens.problem for lens in graph.lenses if lens.problem)
    return tuple(warnings)


class _RuleRunner:
    """Runs the rules of one verification, which share a time limit and a list of warnings."""

    def __init__(
        self, graph: RuleGraph, limit: int, changed_paths: frozenset[str], baseline: Baseline | None
    ) -> None:
        self._graph = graph
        self._limit = limit
        self._changed_paths = changed_paths
        self._baseline = baseline
        self._deadline = time.monotonic() + limits.VERIFICATION_SECONDS
        self.warnings: list[str] = []

    def run(self, rule: Rule) -> RuleResult:
        error = rule.error
        rows: list[Row] = []
        cycles = None
        preexisting: set[Row] = set()
        if not error:
            try:
                rows, cycles = self._find_matches(rule, self._graph)
                preexisting = self._find_preexisting(rule, rows)
            except sandbox.RuleFailed as failure:
                error = str(failure)

        # Joining two cycles makes a new one, although it has no new member.
        bridges: dict[str, str] = {}
        if cycles and len(preexisting) == len(rows):
            bridges = self._find_bridges(cycles)
            preexisting = {row for row in preexisting if row[0] not in bridges}

        if self._changed_paths:
            rows.sort(key=lambda row: (row in preexisting, not self._is_in_changed_file(row)))
        violations = (
            replace(self._to_violation(row, cycles, bridges), preexisting=row in preexisting)
            for row in rows[: self._limit]
        )
        return RuleResult(
            name=rule.name,
            passed=len(rows) == len(preexisting) and not error,
            violations=tuple(violations),
            count=len(rows),
            preexisting=len(preexisting),
            error=error,
            description=rule.description,
            scope=rule.scope,
        )

    def _find_matches(self, rule: Rule, graph: RuleGraph) -> _Matches:
        if not rule.builtin:
            return _Matches(self._run_datalog(rule, graph))
        cycles = Cycles(graph.dependencies()) if rule.name == "cycles" else None
        ids = cycles.members() if cycles else graph.find_orphans()
        rows: list[Row] = [
            (concept_id, graph.nodes[concept_id].name)
            for concept_id in ids
            if concept_id in graph.nodes
        ]
        return _Matches(rows, cycles)

    def _find_preexisting(self, rule: Rule, rows: list[Row]) -> set[Row]:
        """Return those of a rule's rows that it also finds in the graph from before the change."""
        if not (rows and self._baseline):
            return set()
        earlier = self._find_matches(rule, self._baseline.graph).rows
        return set(map(self._baseline.follow_renames, earlier)) & set(rows)

    def _find_bridges(self, cycles: Cycles) -> dict[str, str]:
        """Return the new dependencies that join separate cycles: each target, by its source."""
        if self._baseline is None or not cycles.members():
            return {}
        rows = map(self._baseline.follow_renames, self._baseline.graph.dependencies())
        earlier = {(str(source), str(target)) for source, target in rows}
        earlier_cycles = Cycles(earlier)
        return {
            source: target
            for source, target in self._graph.dependencies()
            if (source, target) not in earlier
            and cycles.share_a_cycle(source, target)
            and not earlier_cycles.share_a_cycle(source, target)
        }

    def _run_datalog(self, rule: Rule, graph: RuleGraph) -> list[Row]:
        seconds_left = self._deadline - time.monotonic()
        if seconds_left <= 0:
            raise sandbox.RuleFailed(
                f"It was not run, as the rules before it took the {limits.VERIFICATION_SECONDS} "
                "seconds that all have; run it alone with --rule."
            )
        program = stored_rules.parse_body(rule.name, rule.body)
        types = (word.term for word in program.vocabulary_words() if word.relation == "concepts")
        program = program.with_values(
            {term: graph.resolve_alias(str(term.value)) for term in types}
        )
        self._warn_of_unknown_words(rule, program)
        tables = {
            relation: graph.build_table(relation, columns)
            for relation, columns in program.used_columns().items()
        }
        return sandbox.run_rule(program, tables, min(seconds_left, limits.RULE_SECONDS))

    def _warn_of_unknown_words(self, rule: Rule, program: Program) -> None:
        """Warn of each type or relation that nothing has. A misspelt one makes a rule pass."""
        for relation, column, term, is_sought in program.vocabulary_words():
            in_use = self._graph.words_in_use.get(relation)
            word = str(term.value)
            if is_sought and in_use is not None and word.casefold() not in in_use:
                self.warnings.append(
                    f"{rule.name} looks for the {column} {quote_start(word)}, "
                    f"which no parsed or trusted {relation.removesuffix('s')} has."
                )

    def _is_in_changed_file(self, row: Row) -> bool:
        path, _ = self._graph.locate(row)
        return path in self._changed_paths

    def _to_violation(self, row: Row, cycles: Cycles | None, bridges: dict[str, str]) -> Violation:
        concept_id, name = row
        path, line = self._graph.locate(row)
        cycle = []
        if cycles is not None:
            cycle = cycles.example(str(concept_id), via=bridges.get(str(concept_id)))
            # Point at the import that starts the cycle, rather than at the top of the file.
            first_edge = self._graph.find_edge(cycle[0], cycle[1])
            if first_edge and first_edge.path == path:
                line = first_edge.line
        return Violation(
            id=screen_value(concept_id),
            name=screen_value(name),
            path=screen_value(path) if path else path,
            line=line,
            cycle=tuple(map(screen_value, cycle)),
            touched=path in self._changed_paths,
        )
