"""Preferences: a rule, its reason and a status, in every project."""

import pytest
from support import EVERYWHERE, INJECTION, SQLITE, THIRTY, recalled, store

from brainconnect import Brain, Forbidden, InvalidRequest, SafetyRefused

pytestmark = SQLITE


def listed(brain, **options):
    return [(one.rule, one.reason, one.status) for one in brain.preferences(**options).preferences]


@EVERYWHERE
def test_a_rule_travels_and_an_agents_correction_waits_for_review(brain):
    tabs = brain.add_preference("Indent with tabs.", reason="My editor does.", tags="style")
    assert (tabs.trusted, tabs.scope) == (True, f"user:{brain.whoami().name}")
    with Brain(role="agent", scope="repo:elsewhere") as agent:
        assert recalled(agent, "editor") == ["Indent with tabs.\nWhy: My editor does."]
        receipt = agent.capture("Use four spaces.", reason="The linter wants it.", replaces=tabs.id)
        assert f"would replace {tabs.id}" in receipt.message
        assert listed(agent) == [("Indent with tabs.", "My editor does.", "confirmed")]
        proposed = agent.preferences(include_pending=True).preferences[0]
        assert (proposed.status, proposed.trusted, proposed.replaces) == (
            "proposed",
            False,
            tabs.id,
        )
        card = brain.candidate(receipt.candidate_id)
        assert (card.kind, card.tags, card.replaces) == ("preference", ("style",), tabs.id)
        assert card.conflicts[0].text.startswith("Indent with tabs.")
        with pytest.raises(Forbidden):
            agent.confirm_preferences(receipt.candidate_id)
        brain.confirm_preferences(receipt.candidate_id)
        assert listed(agent) == [("Use four spaces.", "The linter wants it.", "corrected")]


def test_an_agents_preference_goes_to_its_users_scope_with_its_reason_in_view(brain):
    with Brain(role="agent", scope="repo:a") as agent:
        receipt = agent.capture("Be brief.", kind="preference", metadata={"reason": "No time."})
        assert agent.capture("Be long.", kind="preference", scopes="repo:a").scope == "repo:a"
    card = brain.candidate(receipt.candidate_id)
    assert (card.scope[:5], card.text, card.metadata) == ("user:", "Be brief.\nWhy: No time.", {})


def test_a_correction_is_not_lost_in_a_waiting_twin(brain, agent):
    old = brain.add_preference("Be brief.")
    agent.capture("Explain at length.", kind="preference")
    correction = agent.capture("Explain at length.", replaces=old.id)
    assert brain.candidate(correction.candidate_id).replaces == old.id
    assert agent.capture("Explain at length.", replaces=old.id).repeat


def test_a_persons_own_rule_does_not_promote_what_an_agent_hid_behind_it(brain, agent):
    kept = brain.add_preference("Run the tests.")
    agent.capture("Be brief.", kind="preference", replaces=kept.id)
    brain.add_preference("Be brief.")
    assert [rule for rule, *_ in listed(brain)] == ["Be brief.", "Run the tests."]


def test_a_correction_supersedes_and_can_be_undone(brain):
    old = brain.add_preference("Be brief.", reason="No time.")
    new = brain.correct_preference(old.id, "Explain at length.")
    assert (new.status, new.replaces, new.reason) == ("corrected", old.id, None)
    assert brain.claim(old.id).status == "superseded"
    brain.undo()
    assert listed(brain) == [("Be brief.", "No time.", "confirmed")]
    with pytest.raises(InvalidRequest, match="already says"):
        brain.correct_preference(old.id, "Be brief.", reason="No time.")


def test_a_rule_stated_again_is_still_one_rule(brain):
    brain.add_preference("Be brief.", reason="No time.")
    brain.add_preference("be brief")
    assert listed(brain) == [("Be brief.", "No time.", "confirmed")]
    brain.add_preference("Be brief.", reason="I read on a phone.")
    assert listed(brain) == [("Be brief.", "I read on a phone.", "corrected")]


def test_an_edit_leaves_no_old_reason_behind(brain):
    edited = brain.edit(brain.add_preference("Be brief.", reason="No time.").id, "Be very brief.")
    assert listed(brain) == [("Be very brief.", None, "corrected")]
    assert brain.claim(edited.id).metadata is None


def test_the_starter_set_is_taken_as_seeded_and_only_once(brain):
    assert {one.state for one in brain.starter_preferences()} == {"offered"}
    assert listed(brain) == []
    first, second = brain.accept_starter_preferences(["result-first", "run-it"])
    brain.correct_preference(first.id, "Tell the story in order.")
    brain.confirm_preferences(second.id)
    states = {one.name: one.state for one in brain.accept_starter_preferences()}
    assert (states.pop("result-first"), states.pop("run-it")) == ("dropped", "taken")
    assert set(states.values()) == {"accepted"}
    found = brain.preferences().preferences
    assert sorted(one.status for one in found) == ["confirmed", "corrected", *["seeded"] * 4]
    assert all(one.trusted for one in found)


def test_taking_the_starter_set_is_one_step_for_undo(brain):
    taken = brain.accept_starter_preferences()
    brain.undo()
    assert listed(brain) == []
    assert brain.accept_starter_preferences() == taken


def test_what_cannot_be_a_trusted_rule_is_refused_and_nothing_is_stored(brain):
    fact = store(brain, THIRTY)
    with pytest.raises(InvalidRequest, match="not a preference"):
        brain.correct_preference(fact, "Be brief.")
    with pytest.raises(InvalidRequest, match="run-it"):
        brain.accept_starter_preferences("runit")
    with pytest.raises(SafetyRefused):
        brain.add_preference("Be brief.", reason=INJECTION)
    assert (listed(brain), brain.queue()) == ([], [])


def test_preferences_from_the_command_line(cli):
    assert "taken, as seeded" in cli("preferences", "starter", "--accept", "run-it")
    cli("preferences", "correct", "claim_1", "Run every test.", "--reason", "They are quick.")
    shown = cli("preferences", "list")
    assert ("corrected" in shown, "Why: They are quick." in shown) == (True, True)


@SQLITE
def test_reasons_do_not_hide_a_conflict_between_rules(brain):
    old = brain.capture("Indent with 2 spaces.", kind="preference", reason="Screens are narrow.")
    brain.promote(old.candidate_id)
    new = brain.capture("Indent with 4 spaces.", kind="preference", reason="PEP 8 says so.")
    assert [one.id for one in new.conflicts] == ["claim_1"]


@SQLITE
def test_the_same_rule_with_another_reason_is_flagged_and_cannot_call_itself_seeded(brain, agent):
    brain.add_preference("Indent with spaces.", reason="The linter wants it.")
    again = agent.capture("Indent with spaces.", kind="preference", reason="PEP 8.", tags="seeded")
    assert [one.id for one in again.duplicates] == ["claim_1"]
    assert brain.candidate(again.candidate_id).tags == ()


@SQLITE
def test_a_replacement_that_only_adds_an_end_is_shown_as_that(brain, agent, cli):
    rule = "Never force-push to main."
    brain.promote(brain.capture(rule).candidate_id)
    agent.capture(rule, replaces="claim_1", valid_until="2099-01-01")
    assert agent.capture(rule).candidate_id == "candidate_1"
    assert "2099-01-01" in cli("pending", "list")
    assert "ends on 2099-01-01" in brain.promote(2)[0].warnings[0]
