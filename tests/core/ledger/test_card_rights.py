"""What a card says that its reader may do, and rejecting both sides of a pair."""

import pytest
from support import SIXTY, THIRTY, recalled, rivals, store

from brainconnect import File, Forbidden, InvalidRequest


def statuses(brain):
    return [brain.claim(number).status for number in (1, 2)]


def test_a_card_names_the_scopes_that_its_reader_may_not_change(brain, token_for):
    store(brain, THIRTY)
    brain.capture(SIXTY, scopes="repo:a")
    for scope in ("global", "repo:a"):
        brain.import_files(File(name=f"{scope[0]}.md", text="Lunch is at noon."), scope=scope)
    team = token_for("ann", "reviewer", "repo:a")

    assert [card.read_only_scopes for card in team.cards([1, 2])] == [("global",)] * 2
    assert [card.read_only_scopes for card in brain.cards([1, 2])] == [(), ()]
    assert {each.scope: each.read_only for each in team.waiting_documents()} == {
        "global": True,
        "repo:a": False,
    }


def test_a_card_has_the_doubts_with_which_agents_get_its_fact(brain):
    brain.feedback(store(brain, THIRTY), "wrong")
    [item] = brain.recall("timeout").items
    assert brain.cards(1)[0].doubts == item.doubts != ()


def test_both_sides_of_a_contradiction_are_rejected_and_come_back_as_one(brain):
    store(brain, THIRTY)
    store(brain, SIXTY)
    with pytest.raises(InvalidRequest, match="name none"):
        brain.resolve(1, keep=1, keep_neither=True)
    closed = brain.resolve(1, keep_neither=True)
    assert (closed.status, statuses(brain)) == ("resolved", ["rejected"] * 2)
    assert brain.inbox().rivals == ()

    brain.undo(decision=closed.decision)
    assert (statuses(brain), recalled(brain, "timeout")) == (["promoted"] * 2, [])
    assert len(brain.contradictions()) == 1


def test_both_rivals_are_rejected_and_come_back_as_one(brain):
    rivals.store_rivals(brain)
    with pytest.raises(InvalidRequest, match="Say which"):
        brain.settle(1, 2, keep_both=True, keep_neither=True)
    ruling = brain.settle(1, 2, keep_neither=True)
    assert statuses(brain) == ["rejected"] * 2
    brain.undo(decision=ruling.decision)
    assert len(brain.inbox().rivals) == 1


def test_neither_side_is_rejected_by_one_who_may_change_only_one(brain, token_for):
    store(brain, THIRTY, scopes="repo:a")
    store(brain, SIXTY)
    with pytest.raises(Forbidden):
        token_for("ann", "reviewer", "repo:a").resolve(1, keep_neither=True)
    assert (statuses(brain), len(brain.contradictions())) == (["promoted"] * 2, 1)


def test_the_command_says_that_it_has_rejected_both(brain, cli):
    store(brain, THIRTY)
    store(brain, SIXTY)
    assert "Both entries are rejected." in cli("contradiction", "resolve", "1", "--keep-neither")
    assert statuses(brain) == ["rejected"] * 2
