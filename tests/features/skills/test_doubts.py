"""Whoever is given a skill is told of the doubts about its facts, which withhold nothing."""

from support import ANY_DATABASE, SQLITE, store, write
from support.hooks import hook_context
from support.repositories import create_checkout
from support.rivals import NEW, store_rivals, suspect
from support.skills import OURS, THEIRS, approve, create_release_skill

from brainconnect.features.admin.operations.doctor import check_skills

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
def test_a_fact_whose_code_has_changed_is_marked(brain, cli, monkeypatch):
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    write("net.py", "def wait():\n    return 30\n")
    store(brain, "The client waits thirty seconds.", anchors="net.py::wait")
    brain.new_skill("waiting", claims=[1])
    approve(brain, "waiting")
    brain.install_skill("waiting")
    assert check_skills(brain) == []
    write("net.py", "def wait():\n    return 60\n")
    assert brain.skill("waiting").facts[0].doubts == ("stale: net.py::wait has changed",)
    assert "thirty seconds.”: stale: net.py::wait has changed" in hook_context("session-start")
    assert "1 in doubt" in cli("skill", "list")
    assert [check.status for check in check_skills(brain)] == ["warning"]


@SQLITE
def test_each_changed_or_doubted_fact_is_named_with_what_became_of_it(brain):
    for name in ("Alpha", "Bravo", "Charlie", "Delta"):
        store(brain, f"{name} is a service of ours.")
    brain.new_skill("services", claims=[1, 2, 3, 4])
    approve(brain, "services")
    brain.install_skill("services")
    brain.promote(brain.capture("Alpha was sold.", replaces=1).candidate_id)
    brain.archive(2)
    brain.feedback(3, "wrong")
    brain.capture("Delta is unreviewed.", replaces=4)
    told = hook_context("session-start")
    assert "“Alpha is a service of ours.”: superseded; now claim_5: “Alpha was sold.”" in told
    for doubt in ("archived", "reported wrong", "a replacement waits"):
        assert f"ours.”: {doubt}" in told
    assert "Delta is unreviewed" not in told
    [check] = [check for check in brain.doctor().checks if check.name == "skills"]
    assert check.status == "warning" and "services" in check.message
