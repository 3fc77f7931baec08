"""Undoing decisions."""

import pytest
from support import EVERYWHERE, SIXTY, THIRTY, recalled, store

from brainconnect import InvalidRequest, StateConflict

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
