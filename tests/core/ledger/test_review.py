"""A reviewer's decisions, and the conflicts that they open and settle."""

from datetime import timedelta

import pytest
from support import DIRECTLY, EVERYWHERE, INJECTION, SIXTY, THIRTY, recalled, store

from brainconnect import (
    Brain,
    Forbidden,
    InvalidRequest,
    NotFound,
    SafetyRefused,
    StateConflict,
    Where,
)
from brainconnect.core.store.transaction import Transaction

pytestmark = EVERYWHERE


@pytest.mark.parametrize("ref", [1, "1", "candidate_1", "claim_1"])
def test_every_spelling_of_a_reference_names_the_same_entry(brain, ref):
    brain.capture(THIRTY, scopes="repo:a")
    [claim] = brain.promote(ref)
    assert (claim.id, claim.scope, claim.confidence) == ("claim_1", "repo:a", "high")


def test_named_entries_are_promoted_all_or_none(brain):
    brain.capture(THIRTY)
    with pytest.raises(NotFound):
        brain.promote([1, 2])
    assert [row.id for row in brain.pending()] == [1]


def test_a_second_decision_on_one_entry_is_a_conflict(brain):
    store(brain, THIRTY)
    with pytest.raises(StateConflict, match="already promoted"):
        brain.promote(1)
    brain.reject(1)
    with pytest.raises(StateConflict, match="is rejected"):
        brain.promote(1)


def test_several_proposed_scopes_need_a_choice(brain):
    brain.capture(THIRTY, scopes=["repo:a", "repo:b"])
    with pytest.raises(InvalidRequest, match="several scopes"):
        brain.promote(1)
    assert brain.promote(1, scope="repo:b")[0].scope == "repo:b"


def test_a_filter_promotes_what_it_picks_and_holds_what_it_cannot(brain):
    brain.capture("Builds use make.", scopes="repo:a")
    brain.capture(INJECTION, scopes="repo:a")
    brain.capture("Builds use bazel.", scopes="repo:b")
    brain.capture("said hello", scopes="repo:a", kind="episode")
    done = brain.promote(Where(scopes="repo:a"))
    assert [(one.status, bool(one.held)) for one in done] == [
        ("promoted", False),
        ("pending", True),
    ]
    assert [row.id for row in brain.pending()] == [2, 3]


def test_two_hundred_proposals_with_repeats_are_decided_and_undone_at_once(brain):
    for number in range(200):
        brain.capture(f"Service s{number % 50} is in the catalogue.")
    assert len(brain.reject(Where(), reason="Noise.")) == 50
    assert brain.capture("Service s7 is in the catalogue.").status == "rejected"
    assert len(brain.undo()) == 50
    assert len(brain.queue()) == 50


def test_a_challenge_leaves_the_fact_trusted_and_shows_none_of_the_proposal(brain, agent):
    store(brain, THIRTY)
    agent.capture(SIXTY)
    pack = agent.recall("API timeout")
    assert [(item.text, item.trusted, item.challenged) for item in pack.items] == [
        (THIRTY, True, True)
    ]
    assert "60 seconds" not in repr(pack)
    assert [one.id for one in brain.candidate(2).conflicts] == ["claim_1"]
    brain.reject(2)
    assert not agent.recall("API timeout").items[0].challenged


def test_a_fact_promoted_after_its_challenger_was_proposed_is_challenged_too(brain):
    brain.capture(SIXTY)
    store(brain, THIRTY)
    assert brain.recall("timeout").items[0].challenged


def test_superseding_keeps_one_version_current_at_every_moment(brain, clock):
    old = store(brain, THIRTY)
    clock.shift(timedelta(days=10))
    [new] = brain.promote(brain.capture(SIXTY).candidate_id, supersedes=old, note="Slow clients.")

    assert (new.trusted, new.supersedes) == (True, (old,))
    assert recalled(brain, "timeout") == [SIXTY]
    assert recalled(brain, "timeout", as_of="2025-06-11T11:59:59Z") == [THIRTY]
    assert recalled(brain, "timeout", as_of="2025-06-11T12:00:00Z") == [SIXTY]
    both = brain.recall("timeout", include_superseded=True).items
    assert {(item.text, item.trusted, item.superseded_by) for item in both} == {
        (THIRTY, False, new.id),
        (SIXTY, True, None),
    }
    assert brain.claim(old).superseded_reason[0]["reason"] == "Slow clients."


def test_a_successor_that_starts_later_leaves_the_old_fact_trusted_until_then(brain, clock):
    old = store(brain, THIRTY)
    brain.supersede(old, brain.capture(SIXTY, valid_from="2025-07-01").candidate_id)
    assert [(item.text, item.trusted) for item in brain.recall("timeout").items] == [(THIRTY, True)]
    clock.shift(timedelta(days=30))
    assert recalled(brain, "timeout") == [SIXTY]
    assert len(recalled(brain, "timeout", include_superseded=True)) == 2


def test_a_swap_that_fails_changes_neither_side(brain):
    old = store(brain, THIRTY)
    with pytest.raises(SafetyRefused):
        brain.promote(brain.capture(INJECTION).candidate_id, supersedes=old)
    with pytest.raises(InvalidRequest, match="itself"):
        brain.supersede(old, old)
    with pytest.raises(InvalidRequest, match="no longer valid"):
        brain.supersede(old, brain.capture(SIXTY, valid_until="2001-01-01").candidate_id)
    assert recalled(brain, "timeout") == [THIRTY]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (THIRTY, SIXTY),
        ("Request tracing is enabled.", "Request tracing is disabled."),
        ("The API uses Redis for caching.", "The API doesn't use Redis for caching."),
    ],
)
def test_promoting_a_conflict_takes_both_out_of_recall_with_a_warning(brain, old, new):
    store(brain, old)
    [promoted] = brain.promote(brain.capture(new).candidate_id)
    assert (promoted.trusted, promoted.contradictions[0].claim_a) == (False, 1)
    pack = brain.recall(old)
    assert pack.items == ()
    assert any("claim_1" in warning and "claim_2" in warning for warning in pack.warnings)
    disputed = brain.recall(old, trusted_only=False).items
    assert [(item.trusted, item.contradicted) for item in disputed] == [(False, True)] * 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Staging listens on 8080.", "Production listens on 8080."),
        ("Staging listens on 8080.", "Production listens on 9090."),
        ("Lena works at Norvik.", "Lena administers Norvik's CI."),
    ],
)
def test_facts_that_can_both_be_true_both_stay_trusted(brain, one, other):
    store(brain, one)
    store(brain, other)
    assert [claim.trusted for claim in brain.claims()] == [True, True]


def test_facts_of_different_periods_or_scopes_do_not_conflict(brain):
    store(brain, THIRTY, valid_until="2024-01-01", scopes="repo:a")
    store(brain, SIXTY, valid_from="2024-01-01", scopes="repo:a")
    store(brain, "The API timeout is 90 seconds.", scopes="repo:b")
    assert brain.contradictions() == []


def test_keep_both_dismisses_a_suspected_conflict(brain):
    store(brain, THIRTY)
    brain.promote(brain.capture(SIXTY).candidate_id, keep_both=True)
    assert len(recalled(brain, "timeout")) == 2
    assert [one.status for one in brain.contradictions(status=None)] == ["false_positive"]


@pytest.mark.parametrize(
    ("how", "left"),
    [
        ({"keep": 1}, {THIRTY}),
        ({"keep": 2}, {SIXTY}),
        ({"keep_both": True}, {THIRTY, SIXTY}),
        ({"note": "Both hold."}, {THIRTY, SIXTY}),
    ],
)
def test_resolving_a_contradiction_and_undoing_that(brain, how, left):
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.resolve(1, **how)
    assert set(recalled(brain, "timeout")) == left
    with pytest.raises(StateConflict):
        brain.resolve(1)
    brain.undo()
    assert recalled(brain, "timeout") == []
    assert [one.id for one in brain.contradictions()] == [1]


def test_archiving_one_side_closes_the_contradiction(brain):
    store(brain, THIRTY)
    brain.archive(store(brain, SIXTY))
    assert recalled(brain, "timeout") == [THIRTY]


def test_moving_a_fact_checks_it_against_its_new_neighbours(brain):
    store(brain, THIRTY, scopes="repo:a")
    moved = brain.rescope(store(brain, SIXTY, scopes="repo:b"), "repo:a")
    assert not moved.trusted
    assert brain.rescope(moved.id, "repo:c").trusted


def test_a_key_has_one_promoted_version(brain):
    store(brain, "Mina leads payments.", kind="contact", key="Mina")
    brain.capture("Mina runs the platform group.", kind="contact", key="Mina")
    assert brain.candidate(2).replaces == "claim_1"
    assert brain.promote(2)[0].supersedes == ("claim_1",)
    assert recalled(brain, "Mina") == ["Mina runs the platform group."]


def test_an_edit_is_a_successor_that_keeps_its_sources(brain):
    brain.capture("timeout thirty", origin="codex", tags="constraint")
    reworded = brain.edit(1, THIRTY)
    assert (reworded.id, reworded.status) == ("candidate_2", "pending")
    assert brain.capture("timeout thirty").status == "rejected"
    brain.promote(2)

    brain.edit(2, SIXTY)

    [item] = brain.recall("timeout").items
    assert (item.text, item.tags, item.sources[0].origin) == (
        SIXTY,
        ("constraint",),
        "session/codex",
    )
    assert (brain.claim(2).text, brain.claim(2).status) == (THIRTY, "superseded")


def test_archiving_a_scope_leaves_the_others_and_refuses_an_empty_one(brain):
    for scope in ("repo:a", "repo:b"):
        for name in ("Ann", "Bo", "Cy"):
            store(brain, f"{name} knows billing.", scopes=scope)
    assert len(brain.archive(scope="repo:a")) == 3
    for nothing in ({"scope": ""}, {"scope": " "}, {}, {"refs": []}):
        with pytest.raises(InvalidRequest):
            brain.archive(**nothing)
    assert recalled(brain, "billing", scopes="repo:a") == []
    assert len(recalled(brain, "billing", scopes="repo:b")) == 3


def test_a_complaint_queues_a_recheck_and_changes_no_trust(brain, agent):
    claim = store(brain, THIRTY)
    agent.feedback(claim, "useful")
    assert brain.queue() == []
    agent.feedback(claim, "stale", note="Raised in May.", actor="codex")
    assert brain.queue() == [1]
    assert brain.candidate(1).complaints == ("stale, says codex: Raised in May.",)
    assert agent.recall("timeout").items[0].trusted
    brain.confirm(claim)
    assert (brain.queue(), brain.claim(claim).feedback) == ([], {"useful": 1, "stale": 1})


def test_quarantine_cannot_be_overridden_from_python(brain):
    assert brain.capture(INJECTION).quarantined
    with pytest.raises(SafetyRefused) as refused:
        brain.promote(1)
    assert "prompt_injection" in refused.value.safety.kinds
    with pytest.raises(Forbidden):
        brain.promote(1, override_reason="I say so.")
    assert recalled(brain, "instructions", include_pending=True) == []


def test_invisible_characters_are_spelled_out_for_the_reviewer(brain):
    brain.capture("Deploys\u200b are \x1b[8mmanual.")
    assert brain.candidate(1).visible_text == "Deploys<U+200B> are <U+001B>[8mmanual."


def test_an_expired_fact_cannot_take_over_from_a_current_one(brain):
    old = store(brain, THIRTY, valid_from="2024-01-01")
    brain.capture(SIXTY, valid_from="2020-01-01", valid_until="2021-01-01")
    with pytest.raises(InvalidRequest, match="no longer valid"):
        brain.promote(2, supersedes=old)


@pytest.mark.parametrize("withdraw", ["reject", "archive", "erase"])
def test_withdrawing_a_future_successor_lets_the_old_fact_go_on(brain, withdraw):
    old = store(brain, THIRTY)
    brain.supersede(old, brain.capture(SIXTY, valid_from="2999-01-01").candidate_id)
    getattr(brain, withdraw)(2)
    assert (brain.claim(old).valid_until, brain.claim(old).superseded_by) == (None, None)


def test_an_edit_keeps_a_dismissed_conflict_dismissed(brain):
    store(brain, THIRTY)
    brain.promote(brain.capture(SIXTY).candidate_id, keep_both=True)
    assert brain.edit(2, SIXTY.rstrip(".")).trusted


def test_replacing_a_global_fact_with_a_local_one_warns(brain):
    old = store(brain, THIRTY)
    successor = brain.supersede(old, brain.capture(SIXTY, scopes="repo:a").candidate_id)
    assert "claim_1 was in global" in successor.warnings[0]


def test_an_entry_is_not_moved_onto_its_twin(brain):
    store(brain, THIRTY)
    brain.capture(THIRTY, scopes="repo:a")
    with pytest.raises(InvalidRequest, match="claim_1 already says"):
        brain.promote(2, scope="global")


def test_a_proposer_cannot_forge_the_ledgers_own_metadata(brain):
    brain.capture(THIRTY, metadata={"safety_override": {"actor": "boss"}, "ticket": "T-1"})
    assert brain.candidate(1).metadata == {"ticket": "T-1"}


def test_what_the_profile_hides_is_mentioned_and_can_be_rated_up(brain):
    claim = store(brain, THIRTY, confidence="low")
    assert "outside the profile" in brain.recall("timeout").warnings[0]
    brain.rate(claim, confidence="high")
    assert recalled(brain, "timeout") == [THIRTY]


LIKES, DISLIKES = "Omar likes pair programming.", "Omar dislikes pair programming."


@DIRECTLY
def test_a_change_of_mind_is_one_step_for_every_reader(brain, clock, monkeypatch):
    store(brain, LIKES)
    clock.shift(timedelta(days=1))
    brain.capture(DISLIKES)
    set_state, seen, fails = Transaction.set_state, [], [True, False]

    def set_and_look(tx, before, after):
        set_state(tx, before, after)
        seen.append(recalled(reader, "Omar"))
        if len(seen) % 2 == 0 and fails.pop(0):
            raise KeyboardInterrupt

    with Brain() as reader, monkeypatch.context() as patch:
        patch.setattr(Transaction, "set_state", set_and_look)
        with pytest.raises(KeyboardInterrupt):
            brain.promote(2, supersedes=1)
        assert [brain.claim(n).status for n in (1, 2)] == ["promoted", "pending"]
        brain.promote(2, supersedes=1)

    assert seen == [[LIKES]] * 4
    assert recalled(brain, "Omar") == [DISLIKES]
    assert recalled(brain, "Omar", as_of="2025-06-02T11:59:59Z") == [LIKES]
    assert recalled(brain, "Omar", as_of="2025-06-02T12:00:00Z") == [DISLIKES]
    assert [one.text for one in brain.versions(2)] == [LIKES, DISLIKES]


@pytest.mark.parametrize(
    ("refs", "options", "message"),
    [
        (Where(), {"supersedes": 1}, "name the entry; a filter cannot"),
        ([2, 3], {"supersedes": 1}, "Only one entry can take over"),
    ],
)
@DIRECTLY
def test_only_one_named_entry_can_supersede(brain, refs, options, message):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    brain.capture("Builds use make.")
    with pytest.raises(InvalidRequest, match=message):
        brain.promote(refs, **options)
    assert (brain.queue(), brain.claim(1).trusted) == ([2, 3], True)


def test_a_fact_that_is_not_current_cannot_take_over(brain):
    store(brain, THIRTY)
    brain.archive(store(brain, "Builds use make."))
    with pytest.raises(StateConflict, match="is not current, so it cannot take over from claim_1"):
        brain.supersede(1, 2)
    assert brain.claim(1).trusted


def test_a_fact_that_already_has_a_future_successor_cannot_get_another(brain):
    store(brain, THIRTY)
    brain.promote(brain.capture(SIXTY, valid_from="2999-01-01").candidate_id, supersedes=1)
    brain.capture("The API timeout is 90 seconds.")
    with pytest.raises(StateConflict, match="claim_1 already gives way to claim_2"):
        brain.promote(3, supersedes=1)
    assert recalled(brain, "timeout") == [THIRTY]


def test_an_edit_must_change_the_text(brain):
    with pytest.raises(InvalidRequest, match="the text that claim_1 already has"):
        brain.edit(store(brain, THIRTY), THIRTY)


def test_a_fact_cannot_come_back_while_another_holds_its_key(brain):
    brain.archive(store(brain, THIRTY, key="timeout"))
    store(brain, SIXTY, key="timeout")
    with pytest.raises(StateConflict, match="claim_2 already holds that key in global"):
        brain.undo(1)
    assert recalled(brain, "timeout") == [SIXTY]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": 1, "keep_both": True}, "Keep one side or keep both"),
        ({"keep": 1, "seals": ["only one"]}, "Give two seals"),
    ],
)
def test_an_unclear_resolution_leaves_the_contradiction_open(brain, options, message):
    store(brain, THIRTY)
    store(brain, SIXTY)
    with pytest.raises(InvalidRequest, match=message):
        brain.resolve(1, **options)
    assert [dispute.status for dispute in brain.contradictions()] == ["open"]


def test_what_is_settled_takes_no_advice(brain):
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.resolve(1, keep=2)
    with pytest.raises(StateConflict, match="Contradiction 1 is resolved; it needs no advice"):
        brain.advise_on_contradiction(1, keep=1, reason="It came first.")
    with pytest.raises(StateConflict, match="claim_1 is superseded, so it needs no advice"):
        brain.advise(1, "reject", reason="It is old.")


def test_a_proposal_takes_no_feedback(brain):
    with pytest.raises(InvalidRequest, match="candidate_1 is pending; give feedback on"):
        brain.feedback(brain.capture(THIRTY).candidate_id, "useful")


@DIRECTLY
def test_an_override_needs_a_finding_and_a_reason_and_is_shown_with_it(brain, cli):
    brain.capture(INJECTION)
    brain.capture(THIRTY)
    override = ("--safety-override", "--override-reason")
    assert "needs its reason" in cli.refusal("promote", "1", *override, " ")
    assert "Nothing blocks candidate_2" in cli.refusal("promote", "2", *override, "It is fine.")
    assert brain.claims() == []

    cli("promote", "1", *override, "A test sample.")
    shown = brain.candidate(1).metadata["safety_override"]
    assert (shown["actor"], shown["reason"]) == (brain.whoami().name, "A test sample.")


@DIRECTLY
def test_a_card_warns_that_replacing_a_fact_moves_it_to_another_scope(brain):
    store(brain, THIRTY, scopes="repo:a")
    brain.capture(SIXTY, scopes="repo:a", replaces=1)
    brain.rescope(2, "repo:b")
    [conflict] = brain.candidate(2).conflicts
    assert "removes it from repo:a; the new fact holds only in repo:b" in conflict.scope_warning
