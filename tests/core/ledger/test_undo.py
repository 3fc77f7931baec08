"""Undoing decisions."""

import pytest
from support import DIRECTLY, EVERYWHERE, SIXTY, THIRTY, recalled, store

from brainconnect import Decision, InvalidRequest, StateConflict

pytestmark = EVERYWHERE


def snapshot(brain):
    return [
        (one.id, one.status, one.trusted, one.scope, one.tags, one.valid_from, one.valid_until)
        for one in (brain.claim(1), brain.claim(2))
    ], brain.queue()


@pytest.mark.parametrize(
    "decide",
    [
        lambda brain: brain.promote(2),
        lambda brain: brain.promote(2, supersedes=1),
        lambda brain: brain.promote(2, keep_both=True, scope="repo:a"),
        lambda brain: brain.reject([1, 2]),
        lambda brain: brain.archive(scope="global"),
        lambda brain: brain.retag(1, ["gotcha"]),
        lambda brain: brain.rescope(1, "repo:a"),
        lambda brain: brain.edit(1, "Requests give up after half a minute."),
        lambda brain: brain.edit(2, "Requests give up after a minute."),
        lambda brain: brain.confirm(1),
    ],
)
def test_undo_restores_what_was_there_and_keeps_the_history(brain, decide):
    brain.feedback(store(brain, THIRTY), "stale")
    brain.capture(SIXTY)
    before = snapshot(brain)
    decide(brain)
    assert snapshot(brain) != before

    brain.undo()

    assert snapshot(brain) == before
    assert "undone" in [line.action for n in (1, 2) for line in brain.claim(n).history]
    assert brain.doctor().ok


def test_undo_walks_back_until_there_is_nothing_left(brain):
    store(brain, THIRTY)
    store(brain, "Builds use make.")
    assert [brain.undo()[0].id for _ in range(2)] == ["candidate_2", "candidate_1"]
    with pytest.raises(InvalidRequest, match="no decision"):
        brain.undo()


def test_one_entry_can_be_taken_out_of_a_bulk_decision(brain):
    brain.capture(THIRTY)
    brain.capture("Builds use make.")
    brain.promote([1, 2])
    brain.undo(1)
    assert [claim.id for claim in brain.claims()] == ["claim_2"]


def test_undo_refuses_to_leave_a_fact_superseded_by_a_proposal(brain):
    store(brain, THIRTY, valid_from="2020-01-01")
    store(brain, SIXTY, valid_from="2021-01-01")
    brain.undo(2)
    brain.promote(2, supersedes=1)
    brain.promote(brain.capture("The API timeout is 90 seconds.").candidate_id, supersedes=2)
    with pytest.raises(StateConflict, match="undo 2"):
        brain.undo(1)
    assert recalled(brain, "timeout") == ["The API timeout is 90 seconds."]


def test_a_fact_that_comes_back_is_checked_against_what_came_since(brain):
    brain.archive(store(brain, THIRTY))
    store(brain, SIXTY)
    [restored] = brain.undo(1)
    assert (restored.status, restored.trusted) == ("promoted", False)


def decide(brain, ref, action, **fields):
    """Decide on an entry's card, and return the number that `undo` takes."""
    [card] = brain.cards(ref)
    return brain.decide(Decision(ref=ref, seal=card.seal, action=action, **fields)).decision


def test_an_edit_stands_once_its_new_wording_is_promoted(brain):
    brain.capture(THIRTY)
    brain.promote(brain.edit(1, SIXTY).id)
    with pytest.raises(StateConflict, match=r"about claim_2 builds on this one.*undo 2"):
        brain.undo(1)
    assert (recalled(brain, "timeout"), brain.queue()) == ([SIXTY], [])


def test_a_promotion_stands_while_its_fact_is_the_successor_of_another(brain):
    store(brain, "Builds use make.", valid_from="2020-01-01")
    brain.capture("Everything is compiled by Bazel.", valid_from="2021-01-01")
    promotion = decide(brain, 2, "promote")
    brain.supersede(1, 2)
    with pytest.raises(StateConflict, match="undo 1"):
        brain.undo(decision=promotion)
    assert [brain.claim(number).status for number in (1, 2)] == ["superseded", "promoted"]


@DIRECTLY
def test_undoing_a_resolution_reopens_nothing_if_one_side_has_gone_since(brain, token_for):
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.resolve(1, keep_both=True)
    token_for("ann", "reviewer").archive("claim_2")
    assert [entry.status for entry in brain.undo()] == ["promoted", "archived"]
    assert brain.contradictions() == []
    assert recalled(brain, "timeout") == [THIRTY]


def test_undo_takes_an_entry_or_a_decision_but_not_both(brain):
    brain.capture(THIRTY)
    promotion = decide(brain, 1, "promote")
    with pytest.raises(InvalidRequest, match="an entry or a decision, but not both"):
        brain.undo(1, decision=promotion)
    assert brain.claim(1).trusted
