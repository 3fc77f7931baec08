"""Whoever is given a skill is told of the doubts about its facts, which withhold nothing."""

from support import ANY_DATABASE, SQLITE, store, write
from support.hooks import hook_context
from support.repositories import create_checkout
from support.rivals import NEW, store_rivals, suspect
from support.skills import OURS, THEIRS, approve, create_release_skill

DOUBT = f"may be outdated by claim_2 (2025-03-10): “{NEW}”"


@ANY_DATABASE
def test_each_step_tells_of_a_newer_rival(brain, cli):
    store_rivals(brain)
    steps = ("new linting --claim 1", "approve linting", "install linting", "show linting", "list")
    for step in steps:
        result = cli.run("skill", *step.split())
        assert (result.returncode, " ".join(result.stderr.split()).count(DOUBT)) == (0, 1), step
    skill = brain.skill("linting")
    assert (skill.facts[0].doubts, skill.withheld) == ((DOUBT,), False)


@SQLITE
def test_a_conversation_starts_with_the_doubts_about_an_installed_skill(brain):
    store_rivals(brain)
    brain.new_skill("linting", claims=[1, 2])
    approve(brain, "linting")
    assert "In linting" not in hook_context("session-start")
    brain.install_skill("linting")
    [told] = [line for line in hook_context("session-start").split("\n") if "In linting" in line]
    assert told.startswith("- In linting, claim_1, “Linting uses black") and told.endswith(DOUBT)
    brain.settle(1, 2, keep_both=True)
    assert "In linting" not in hook_context("session-start")


@SQLITE
def test_a_rival_outside_the_callers_scopes_is_not_named(brain, token_for):
    create_release_skill(brain)
    suspect(brain, 1, store(brain, "Shipping happens each Friday.", scopes=[THEIRS]))
    for name, scope, is_told in (("ours", OURS, False), ("theirs", THEIRS, True)):
        reader = token_for(name, "agent", scope)
        assert ("Friday" in repr(reader.skill("releasing"))) == is_told
        assert ("Friday" in repr(reader.skills())) == is_told


@SQLITE
def test_a_fact_whose_code_has_changed_is_marked(brain, monkeypatch):
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    write("net.py", "def wait():\n    return 30\n")
    store(brain, "The client waits thirty seconds.", anchors="net.py::wait")
    brain.new_skill("waiting", claims=[1])
    write("net.py", "def wait():\n    return 60\n")
    assert brain.skill("waiting").facts[0].doubts == ("stale: net.py::wait has changed",)
