"""Keeping rules in the ledger, and verifying the graph against them."""

import json

import pytest
from click.testing import CliRunner
from support import EVERYWHERE, INJECTION, SQLITE, store, write
from support.servers import ServerThread

from brainconnect import Forbidden, InvalidRequest, NotFound, SafetyRefused, StateConflict
from brainconnect.cli.main import brainconnect
from brainconnect.core.ledger import state
from brainconnect.core.model import limits
from brainconnect.core.model.serialization import to_json
from brainconnect.features.code.parsing.outline import build_outline

UNGUARDED = """\
unguarded[id, name] := *concepts[id, name, 'Service', _], *edges[_, id, d, 'PROCESSES', _],
  *concepts[d, _, 'ProtectedData', _], not *edges[_, id, _, 'VERIFIED_BY', _]"""
CLASSES = "?[id, name] := *concepts[id, name, 'Class', _]"
SHOP = "project:shop"


def learn(brain, **files):
    for name, content in files.items():
        write(f"shop/{name}.py", content)
    brain.learn("shop")


def outcome(brain, name, **options):
    [result] = brain.verify(name, **options).rules
    return result


def propose_keyed(brain, key, text):
    return brain.capture(text, key=key).candidate_id


@EVERYWHERE
def test_a_service_is_unguarded_until_a_person_vouches_for_its_guard(brain, agent):
    learn(brain, billing="\n\nclass Billing:\n    pass\n")
    made = brain.create_rule("unguarded", UNGUARDED, description="Guard protected data.")
    assert (made.body, made.scope, made.error) == (UNGUARDED, "global", None)
    brain.add_concept("Billing", "Service", scope=SHOP, promote=True)
    brain.add_concept("Cards", "ProtectedData", scope=SHOP, promote=True)
    processes = agent.add_edge("Billing", "PROCESSES", "Cards", scope=SHOP)
    assert outcome(agent, "unguarded", scopes=SHOP).passed

    brain.promote(processes.candidate_id)
    guard = agent.add_edge("Billing", "VERIFIED_BY", "Audit", scope=SHOP)
    report = to_json(agent.verify(scopes=SHOP))
    assert report["passed"] is False
    assert report["summary"] == {"rules_passed": 2, "rules_failed": 1, "total_violations": 1}
    assert report["rules"][2]["violations"] == [
        {"id": "billing.py::Billing", "name": "Billing", "path": "billing.py", "line": 3}
    ]

    brain.promote(guard.candidate_id)
    assert brain.verify(scopes=SHOP).passed
    assert brain.delete_rule("unguarded") == made
    assert [rule.name for rule in brain.rules()] == ["cycles", "orphans"]


@SQLITE
def test_cycles_shows_a_way_round_from_the_line_of_the_import(brain):
    learn(brain, a="import d\nimport b\n", b="import c\n", c="import a\n", d="", e="import a\n")
    found = brain.query_rule("cycles", scopes=SHOP, limit=2)
    assert found.count == 3
    assert [(one.path, one.line, one.cycle) for one in found.matches] == [
        ("a.py", 2, ("a.py", "b.py", "c.py", "a.py")),
        ("b.py", 1, ("b.py", "c.py", "a.py", "b.py")),
    ]


@SQLITE
def test_a_row_that_names_an_edge_points_at_its_line(brain):
    learn(brain, core="import os\n\nimport cli\n", cli="")
    imports = "*edges[e, a, b, 'DEPENDS_ON', _], starts_with(a, 'core'), *provenance[b, 'cli.py']"
    brain.create_rule("layers", f"layers[a, b] := {imports}\nlayers[e, 'why'] := {imports}")
    assert [(v.id, v.path, v.line) for v in outcome(brain, "layers", scopes=SHOP).violations] == [
        ("core.py", "core.py", 3),
        ("core.py DEPENDS_ON cli.py", "core.py", 3),
    ]


@SQLITE
def test_only_a_concept_that_was_added_on_purpose_is_an_orphan(brain):
    for text, name in (("Redis is a cache.", "Redis"), ("We met Acme in May.", "Acme")):
        store(brain, text, metadata={"entities": [{"name": name, "kind": "cache"}]})
    brain.add_concept("Waiting", "Service")
    for name in ("Alone", "Linked"):
        brain.add_concept(name, "Service", promote=True)
    brain.add_edge("Linked", "USES", "Queue", promote=True)
    assert [one.name for one in outcome(brain, "orphans").violations] == ["Alone"]
    brain.create_rule("all", "all[name, type] := *concepts[_, name, type, _]")
    assert {one.id: one.name for one in outcome(brain, "all").violations} == {
        "Alone": "Service",
        "Linked": "Service",
        "Queue": "",
        "Redis": "cache",
    }


@SQLITE
def test_an_edge_hidden_in_metadata_hides_no_violation(brain):
    brain.add_concept("Billing", "Service", promote=True)
    hidden = {"relations": [{"src": "Billing", "rel": "VERIFIED_BY", "dst": "Audit"}]}
    store(brain, "Billing is not yet verified by Audit.", metadata=hidden)
    assert outcome(brain, "orphans").count == 1


@SQLITE
def test_a_verdict_on_nothing_says_so(brain):
    assert "graph is empty" in brain.verify().warnings[0]
    learn(brain, a="class A: pass\n")
    brain.create_rule("typo", CLASSES.replace("Class", "Clas"))
    brain.create_rule("via", "via[a, t] := *concepts[a, _, t, _], t in ['Fil'], t != 'Other'")
    assert brain.verify(scopes=SHOP).warnings == (
        "typo looks for the type 'Clas', which no parsed or trusted concept has.",
        "via looks for the type 'Fil', which no parsed or trusted concept has.",
    )
    brain.add_outlines([build_outline("b.py", b"import a\n", "1:ab")], scope=SHOP)
    with pytest.raises(StateConflict, match="has not finished"):
        brain.verify(scopes=SHOP)


@SQLITE
def test_entries_that_have_lost_their_code_are_warned_of(brain):
    learn(brain, a="class Auth: pass\nclass Bank: pass\n")
    for name in ("a.py::Auth", "Bank", "std::vector"):
        brain.add_concept(name, "Service", scope=SHOP, promote=True)
    assert brain.verify(scopes=SHOP).warnings == ()
    learn(brain, a="class Bank: pass\n", b="class Auth: pass\nclass Bank: pass\n")
    named = {one.split("'")[1] for one in brain.verify(scopes=SHOP).warnings}
    assert named == {"a.py::Auth", "Bank"}


@SQLITE
def test_what_cannot_be_a_rule_is_refused_and_stores_nothing(brain, agent):
    brain.create_rule("classes", CLASSES)
    for error, words, call in [
        (StateConflict, "already has", lambda: brain.create_rule("classes", CLASSES + " # 2")),
        (InvalidRequest, "built in", lambda: brain.create_rule("cycles", CLASSES)),
        (InvalidRequest, "built in", lambda: brain.delete_rule("orphans")),
        (InvalidRequest, "name is up to", lambda: brain.create_rule("a b", CLASSES)),
        (
            InvalidRequest,
            "Line 3, column 13",
            lambda: brain.create_rule("r", "\n\nr[a, b] :=  *x[a]"),
        ),
        (InvalidRequest, "10 kB", lambda: brain.create_rule("r", CLASSES + " " * 10_000)),
        (SafetyRefused, "order", lambda: brain.create_rule("r", CLASSES, description=INJECTION)),
        (Forbidden, "agent", lambda: agent.create_rule("r", CLASSES)),
        (Forbidden, "agent", lambda: agent.delete_rule("classes")),
        (NotFound, "use one of: cycles, orphans, classes", lambda: brain.verify("class")),
        (NotFound, "--scope global", lambda: brain.delete_rule("classes", scope=SHOP)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert [rule.name for rule in brain.rules()] == ["cycles", "orphans", "classes"]


@SQLITE
def test_a_narrower_rule_runs_beside_the_global_one_of_its_name(brain):
    learn(brain, a="class A: pass\n")
    brain.create_rule("r", CLASSES, description="The limit is 30 classes.")
    brain.create_rule(
        "r", f"{CLASSES}, name == 'B'", description="The limit is 60 classes.", scope=SHOP
    )
    results = brain.verify("r", scopes=SHOP).rules
    assert [(one.scope, one.count, one.error) for one in results] == [
        (SHOP, 0, None),
        ("global", 1, None),
    ]
    assert (brain.rule("r", scopes=SHOP).scope, brain.rule("r").scope) == (SHOP, "global")
    brain.delete_rule("r", scope=SHOP)
    assert brain.rule("r", scopes=SHOP).scope == "global"
    brain.undo()
    assert brain.rule("r", scopes=SHOP).scope == SHOP


@SQLITE
def test_a_rule_that_cannot_run_fails(brain, monkeypatch):
    brain.edit(brain.create_rule("edited", CLASSES).claim, "Rule `edited`.\n?[id] := *x[id]")
    disputed, other = brain.create_rule("disputed", CLASSES).claim, store(brain, "Use classes.")
    with brain.ledger.writing(brain.actor) as journal:
        sides = (journal.tx.entry(int(ref.partition("_")[2])) for ref in (disputed, other))
        state.add_contradiction(journal, *sides, "open")
    brain.promote(propose_keyed(brain, "rule:prose", "Classes are fine."))
    brain.promote(propose_keyed(brain, "rule:cycles", f"Rule `cycles`.\n{CLASSES}"))
    propose_keyed(brain, "rule:waiting", f"Rule `waiting`.\n{CLASSES}")
    brain.create_rule("late", CLASSES)
    monkeypatch.setattr(limits, "VERIFICATION_SECONDS", 0)

    errors = {one.name: one.error for one in brain.verify().rules if not one.passed}
    expected = {
        "cycles": "built-in rule's name",
        "disputed": "is disputed",
        "edited": "no longer parses. Line 1, column 1",
        "late": "was not run",
        "prose": "heading",
    }
    assert errors.keys() == expected.keys()
    assert all(words in errors[name] for name, words in expected.items()), errors
    with pytest.raises(InvalidRequest, match="is disputed"):
        brain.query_rule("disputed")


@SQLITE
def test_a_name_from_the_code_is_screened(brain):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    learn(brain, a=f"class {key}: pass\n")
    brain.create_rule("classes", CLASSES)
    report = brain.verify(scopes=SHOP)
    assert report.summary.total_violations == 1
    assert key not in json.dumps(to_json(report))


@SQLITE
def test_a_token_reaches_only_its_own_scopes_rules(brain):
    brain.create_rule("secret", CLASSES, scope="project:other")
    brain.create_rule("shared", CLASSES)
    token = brain.create_token("team", "reviewer", scopes=SHOP).token
    with ServerThread() as served, served.brain(token) as team:
        assert [rule.name for rule in team.rules(scopes=SHOP)] == ["cycles", "orphans", "shared"]
        for call in (
            lambda: team.verify(scopes="project:other"),
            lambda: team.check_change([], scope=SHOP, scopes="project:other"),
            lambda: team.delete_rule("shared", scope="global"),
            lambda: team.create_rule("mine", CLASSES, scope="global"),
        ):
            with pytest.raises(Forbidden):
                call()
    assert [rule.name for rule in brain.rules()] == ["cycles", "orphans", "shared"]


@SQLITE
def test_a_rule_from_a_file_in_the_active_lens_fails_the_command(brain):
    def run(command):
        return CliRunner().invoke(brainconnect, command, catch_exceptions=False)

    brain.add_concept("Café", "Class", promote=True)
    brain.create_lens("strict")
    run("lens use strict")
    write("rule.dl", f"\ufeff# Café\r\n{CLASSES},\r\n\tname == 'Café'\r\n")
    assert (
        json.loads(run("rule create --name r --file rule.dl --json").stdout)["scope"]
        == "lens:strict"
    )
    failed = run("verify --rule r")
    assert (failed.exit_code, failed.stdout.splitlines()) == (
        1,
        [
            "FAIL  r · lens:strict · 1 violation",
            "      Café",
            "1 of 1 rule failed, with 1 violation.",
        ],
    )
    write("rule.dl", b"\x81\x8d")
    with pytest.raises(InvalidRequest, match="save it as UTF-8"):
        run("rule create wide --file rule.dl")
