"""The rule language, its solver and the search for cycles, without a ledger."""

import itertools
import operator
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest, RateLimited
from brainconnect.features.code.datalog import sandbox
from brainconnect.features.code.datalog.solver_process import solve
from brainconnect.features.code.datalog.translation import Translation
from brainconnect.features.code.datalog.validation import parse_rule
from brainconnect.features.code.rules.cycles import GAP, Cycles

ODD = 'it\'s "q" \\ \n é😀 #include "x". %'
TABLES = {
    "concepts": [
        ("a", "Auth", "Service", None, ""),
        ("a", "Auth", "Class", None, ""),
        ("b", "Billing", "service", None, "claude"),
        ("c", ODD, "Data", None, ""),
        ("cafe\u0301.py", "Cafe", "File", None, ""),
    ],
    "edges": [
        ("1", "a", "b", "CALLS", 1.0, ""),
        ("2", "b", "c", "CALLS", 0.25, "claude"),
        ("3", "b", "a", "OWNED_BY", 10.0, ""),
    ],
}
ALL = "r[id, n] := *concepts[id, n, _, _]"
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="These limits are Linux's.")


def found(body, tables=TABLES):
    return solve(parse_rule("r", body), tables, 1_000)


@pytest.mark.parametrize(
    ("body", "ids"),
    [
        ("r[id, n] := *concepts[id, n, 'Class', _]", "a"),
        ('r[id, n] := *concepts[id, n, "Service", _], not *edges[_, id, _, "OWNED_BY", _]', "a"),
        ("r[id, n] := *concepts[id, n, t, _], t in ['Service', 'Nothing']", "ab"),
        ("r[id, n] := *concepts[id, n, _, null, 'claude']", "b"),
        ("r[a, b] := *edges[_, a, b, 'calls', _, '']", "a"),
        ("r[a, b] := *edges[_, a, b, _, 1]", "a"),
        ("r[a, b] := *edges[_, a, b, _, w], w < 0.5, w > -1e3", "b"),
        ("r[b, a] := *edges[_, a, b, _, w], w >= 2", "a"),
        (f"{ALL}, n < 'B'", "a"),
        (f"{ALL}, not id in ['a', 'c'], id not in ['café.py']", "b"),
        (f"{ALL}, !starts_with(id, 'c'), ends_with(n, 'ing')", "b"),
        (f"{ALL}, starts_with('a/b', id)", "a"),
        (f"{ALL}, *concepts[other, _, _, _], id != other, starts_with(other, id)", "c"),
        (rf"{ALL}, n == 'it\'s \"q\" \\ \n \u00e9\ud83d\ude00 #include \"x\". %'", "c"),
        (f"{ALL}, str_includes(n, 'é😀 #')  # not 'a comment", "c"),
        ("r[x, y] := y = x, x in ['b', 'a',];", "ab"),
        ("\ufeff# café\r\n?[id, n] :=\r\n\t*concepts[id,\xa0n, 'Data', _]\r\n", "c"),
        ("r[é, notes] := *concepts[é, notes, 'Data', _]\nr[i, 'x'] := i = 'a'", "ac"),
        (f"out[a, b] := *edges[_, a, b, _, _]\n{ALL}, not out[id, _], out[_, id]", "c"),
        (f"any[] := *edges[_, _, _, 'NONE', _]\n{ALL}, not any[], id == 'b'", "b"),
        (
            "to[b] := *edges[_, 'a', b, 'CALLS', _]\nto[c] := to[b], *edges[_, b, c, 'CALLS', _]\n"
            f"{ALL}, to[id]",
            "bc",
        ),
    ],
)
def test_a_rule_finds_its_rows(body, ids):
    assert "".join(row[0] for row in found(body)) == ids


def test_a_value_is_reported_as_it_is_stored():
    assert found(f"{ALL}, id == 'café.py'") == [("cafe\u0301.py", "Cafe")]


def test_no_text_of_the_rule_or_the_graph_reaches_clingo():
    program = parse_rule("r", f"{ALL}, not str_includes(n, '\"). #include \"x\".'), n != '@holds'")
    text = Translation(program, TABLES).text()
    assert set(re.findall(r"[^\d\s(),.:/!=-]+", text)) == {"p", "V", "not", "#show"}


@pytest.mark.parametrize(
    ("body", "mistake"),
    [
        ("# nothing", "1, column 1: there is no clause"),
        (f"{ALL},", "1, column 36: the rule stops short"),
        ("r[id, n] := *concepts[id, n, _, _", "1, column 34: the rule stops short"),
        (f"{ALL}\r\n  *edges[_, id, _, _, _]", "2, column 3: '*edges' does not belong here"),
        (f"{ALL}\n  not *edges[_, id, _, _, _]", "expected a comma"),
        ("r[id, n] :=\n  *concepts[id, n, ‘Service’, _]", "2, column 20: that is a curly quote"),
        ("r[id, n] := *concepts[id, n, 'Service’, _]", "1, column 30: this string is not closed"),
        ("r[id, n] := *concepts[id, n, Service, _]", "1, column 30: a variable begins in lower"),
        (rf"{ALL}, n == 'a\d'", r"1, column 44: \d is no escape"),
        (rf"{ALL}, n == '\ud83d'", "half of a pair"),
        ("r[id, n] := *concept[id, n, _, _]", "1, column 13: there is no stored relation *concept"),
        ("r[id, n] := concepts[id, n, _, _]", "write *concepts"),
        ("r[id, n] := *concepts[id, n, _]", "1, column 13: *concepts has 4 columns, not 3"),
        (f"s[a] := a = 1\n{ALL}, s[id, n]", "2, column 37: s has 1 column, not 2"),
        ("r[id] := *concepts[id, _, _, _]", "1, column 1: the rule's head has 1 column; give"),
        (f"s[a] := a = 1\ns[a, a] := a = 1\n{ALL}", "2, column 1: s has 1 column above and 2"),
        ("r[id, m] := *concepts[id, _, _, _]", "1, column 7: the variable m is unbound"),
        (f"{ALL}, not *edges[_, id, t, _, _]", "t is unbound"),
        (f"{ALL}, x == n", "x is unbound"),
        (f"{ALL}, x = y", "x is unbound"),
        ("r[id, _] := *concepts[id, _, _, _]", "_ has no value"),
        (f"{ALL}, not s[id]\ns[id] := r[id, _]", "1, column 41: r depends on itself through"),
        ("other[id, n] := *concepts[id, n, _, _]", "1, column 1: no head is the rule's name, r"),
        (f"{ALL}\nrr[id, n] := *concepts[id, n, _, _]", "2, column 1: r does not use rr"),
        ("r[id] := *concepts[id, _, _, _]", "give it two"),
        ("r[a, b] := *edges[_, a, b, _, w], w > '1'", "is text, but it is compared with a number"),
        ("r[n, n] := *concepts[7, n, _, _]", "the column id holds text"),
        (f"{ALL} or *edges[_, id, _, _, _]", "1, column 36: `or` is not supported"),
        (f"{ALL} or s[id]", "`or` is not supported"),
        (f"{ALL} and n == 'a'", "`and` is not supported"),
        (f"{ALL}, n == 'a' || n == 'b'", "`or` is not supported"),
        ("r[id, count(n)] := *concepts[id, n, _, _]", "aggregates"),
        ("r[id, n] := *concepts{id, name: n}", "named columns"),
        ("r[id, n] <- [[1, 'a']]", "constant rules"),
        ("r[id, n] <~ CsvReader(url: 'rows.csv')", "fixed rules"),
        (f"{ALL}\n:limit 5", "2, column 1: query options"),
        ("::relations", "system operations"),
        (f"{ALL}, n == $name", "parameters"),
        (f"{ALL}, regex_matches(n, 'a')", "the function regex_matches is not supported"),
        (f"{ALL}, is_in(n, ['a'])", "lists are supported only after `in`"),
        (f"{ALL}, m = n ++ 'a'", "arithmetic"),
        ("r[a, b] := *edges[_, a, b, _, w], w -1 > 0", "arithmetic"),
        ("r[a, b] := *edges[_, a, b, _, 0x1f]", "only plain decimal numbers"),
        (f"{ALL}, n == true", "true and false"),
        (f"{ALL}, not (n == 'a')", "grouping"),
        (f"{ALL}, n in [id]", "variables in a list"),
        (f'{ALL}, n == _"a"_', "raw strings"),
        (f"/* note */ {ALL}", "only # comments"),
        ("r[id, n] :- *concepts[id, n, _, _]", "write :="),
    ],
)
def test_a_mistake_is_placed_and_named(body, mistake):
    with pytest.raises(InvalidRequest, match=r"^Line \d+, column \d+: .+; .+\.$") as refusal:
        parse_rule("r", body)
    assert mistake in str(refusal.value)


NODES = ["a", "ab", "b", "c"]
TESTS = {"!=": operator.ne, "<": operator.lt, "==": operator.eq, "starts_with": str.startswith}
PAIRS = st.sets(st.tuples(st.sampled_from(NODES), st.sampled_from(NODES)), max_size=8)


@st.composite
def clause(draw, lower, head):
    """A safe clause, which may use its own head but negates only those below it."""
    term = st.sampled_from(["x", "y", "z", "_", "'a'"])
    atom = st.tuples(st.just(False), st.sampled_from([*lower, head]), term, term)
    body = [
        (False, draw(st.sampled_from(lower)), "x", draw(term)),
        *draw(st.lists(atom, max_size=2)),
    ]
    bound = st.sampled_from(sorted({t for one in body for t in one[2:]} - {"_"} | {"'ab'"}))
    negated = st.tuples(st.just(True), st.sampled_from(lower), bound, bound | st.just("_"))
    test = st.tuples(st.booleans(), st.sampled_from(list(TESTS)), bound, bound)
    return (draw(bound), draw(bound)), body + draw(st.lists(negated | test, max_size=2))


def spelled(is_negated, name, left, right):
    forms = {
        "E": f"*edges[_, {left}, {right}, 'E', _]",
        "F": f"*edges[_, {left}, {right}, 'F', _, _]",
        "s": f"s[{left}, {right}]",
        "r": f"r[{left}, {right}]",
        "starts_with": f"starts_with({left}, {right})",
    }
    return "not " * is_negated + forms.get(name, f"{left} {name} {right}")


def naively(clauses, known, head):
    """Tries every assignment, until a round adds nothing."""
    known[head], size = set(), -1
    while size != (size := len(known[head])):
        for (ends, body), values in itertools.product(clauses, itertools.product(NODES, repeat=3)):
            value = dict(zip("xyz", values, strict=True)) | {"'a'": "a", "'ab'": "ab"}

            def holds(name, left, right, value=value):
                if name in TESTS:
                    return TESTS[name](value[left], value[right])
                return any(
                    (value.get(left, a), value.get(right, b)) == (a, b) for a, b in known[name]
                )

            if all(holds(*atom) != is_negated for is_negated, *atom in body):
                known[head].add((value[ends[0]], value[ends[1]]))


@settings(max_examples=50, deadline=None, database=None)
@given(
    PAIRS,
    PAIRS,
    st.lists(clause(["E", "F"], "s"), min_size=1, max_size=3),
    st.lists(clause(["E", "F", "s"], "r"), min_size=1, max_size=3),
)
def test_the_solver_agrees_with_a_naive_evaluator(e, f, lower, upper):
    upper = [*upper, (("x", "x"), [(False, "s", "x", "x")])]
    known = {"E": e, "F": f}
    edges = [("", a, b, name, 1.0, "") for name, pairs in known.items() for a, b in pairs]
    lines = []
    for head, clauses in (("s", lower), ("r", upper)):
        naively(clauses, known, head)
        lines += (
            f"{head}[{', '.join(ends)}] := {', '.join(spelled(*atom) for atom in body)}"
            for ends, body in clauses
        )
    assert found("\n".join(lines), {"edges": edges}) == sorted(known["r"])


def assert_is_a_way_round(way, start, edges):
    assert way[0] == way[-1] == start
    assert all(step in edges for step in itertools.pairwise(way) if GAP not in step)
    assert len(set(way)) == len(way) - 1 <= 23


@settings(max_examples=60, deadline=None, database=None)
@given(st.sets(st.tuples(*[st.sampled_from("abcdefgh")] * 2), max_size=14))
def test_cycles_finds_what_its_datalog_says(edges):
    from brainconnect.features.code.datalog.stored_rules import BUILT_IN

    tables = {
        "concepts": [(one, one, "", None, "") for one in "abcdefgh"],
        "edges": [("", a, b, "DEPENDS_ON", 1.0, "") for a, b in edges],
    }
    cycles = Cycles(sorted(edges))
    rows = solve(parse_rule("cycles", BUILT_IN["cycles"].body), tables, 100)
    assert cycles.members() == [row[0] for row in rows]
    for member in cycles.members():
        assert_is_a_way_round(cycles.example(member), member, edges)
        assert_is_a_way_round(cycles._find_through_root(member), member, edges)


def test_one_huge_cycle_needs_no_closure():
    size = 10_000
    edges = [(str(n), str((n + step) % size)) for n in range(size) for step in (1, 2, 7)]
    cycles, known = Cycles([("outside", "0"), *edges]), set(edges)
    assert len(cycles.members()) == size
    for member in cycles.members()[:50]:
        assert_is_a_way_round(cycles.example(member), member, known)


MANY = {"concepts": [(str(n), str(n), "T", None, "") for n in range(300)]}
RUNAWAY = parse_rule(
    "r",
    "c[x] := *concepts[x, _, _, _]\nall[a, b, d, e] := c[a], c[b], c[d], c[e]\n"
    "r[a, b] := all[a, b, _, _]",
)


def children():
    tasks = Path("/proc/self/task").iterdir()
    return {one for task in tasks for one in (task / "children").read_text().split()}


@LINUX
def test_a_runaway_rule_is_stopped_and_leaves_no_process():
    before = children()
    with pytest.raises(sandbox.RuleFailed, match=r"stopped after 0\.3 seconds"):
        sandbox.run_rule(RUNAWAY, MANY, 0.3)
    assert children() <= before


@LINUX
def test_a_rule_is_stopped_at_the_limit_of_memory(monkeypatch):
    monkeypatch.setattr(limits, "RULE_MEMORY_BYTES", 130_000_000)
    with pytest.raises(sandbox.RuleFailed, match="limit of 130 MB"):
        sandbox.run_rule(RUNAWAY, MANY, 60)


def test_too_many_rows_are_an_error(monkeypatch):
    monkeypatch.setattr(limits, "RULE_ROWS", 299)
    with pytest.raises(sandbox.RuleFailed, match="over 299 violations"):
        sandbox.run_rule(parse_rule("r", ALL), MANY, 60)


def test_the_solver_ends_when_its_parent_does():
    script = "from brainconnect.features.code.datalog.solver_process import main; main()"
    request = pickle.dumps((60, limits.RULE_MEMORY_BYTES, 10, RUNAWAY, MANY))
    ended = subprocess.run([sys.executable, "-c", script], input=request, capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, b"", b"")


@LINUX
def test_the_solver_can_open_no_file():
    Path("notes.txt").write_text("private")
    script = (
        "from brainconnect.features.code.datalog.solver_process import confine\n"
        "confine(60, 10**9); print(open('notes.txt').read())"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout, "Too many open files" in ended.stderr) == ("", True)


def test_the_solver_imports_nothing_from_the_working_directory(monkeypatch):
    for name in ("clingo", "json", "sitecustomize"):
        Path(f"{name}.py").write_text("import os; os._exit(3)")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["", ".", os.environ.get("PYTHONPATH", "")]))
    assert len(sandbox.run_rule(parse_rule("r", ALL), MANY, 60)) == 300


def test_only_two_checks_run_at_once(monkeypatch):
    monkeypatch.setattr(sandbox, "_WAIT_SECONDS", 0)
    with (
        sandbox.verification_slot(),
        sandbox.verification_slot(),
        pytest.raises(RateLimited),
        sandbox.verification_slot(),
    ):
        pass
    with sandbox.verification_slot(), sandbox.verification_slot():
        pass
