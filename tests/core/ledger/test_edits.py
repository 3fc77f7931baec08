"""What an edit allows, asks about and refuses."""

import pytest
from support import INJECTION, SIXTY, THIRTY, recalled, store

from brainconnect import Decision, InvalidRequest, SafetyRefused

LUNCH = "Lunch is at noon."


def edit_card(brain, ref, **fields):
    [card] = brain.cards(ref)
    return brain.decide(Decision(ref=ref, seal=card.seal, action="edit", **fields))


def test_a_proposal_can_be_edited_back_to_its_first_wording(brain):
    brain.capture(THIRTY)
    back = brain.edit(brain.edit(1, SIXTY).id, THIRTY)
    assert [(one.id, one.text) for one in brain.pending()] == [(3, THIRTY)]
    brain.undo()
    assert [one.text for one in brain.pending()] == [SIXTY]
    assert brain.claim(back.id).status == "archived"


@pytest.mark.parametrize(
    ("answer", "trusted"), [("supersedes", [SIXTY]), ("keeps", [THIRTY, SIXTY])]
)
@pytest.mark.parametrize("way", ["text", "scope"])
def test_an_edit_into_a_conflict_is_held_until_it_is_answered(brain, way, answer, trusted):
    store(brain, THIRTY, scopes="repo:a")
    if way == "text":
        ref, fields = store(brain, LUNCH, scopes="repo:a"), {"text": SIXTY}
    else:
        ref, fields = store(brain, SIXTY, scopes="repo:b"), {"scope": "repo:a"}
    before = [(claim.text, claim.scope, claim.trusted) for claim in brain.claims()]

    held = edit_card(brain, ref, **fields)
    assert (held.decision, held.entries[0].held_by) == (None, ("claim_1",))
    ruling = edit_card(brain, ref, **fields, **{answer: "claim_1"})
    assert sorted(recalled(brain, "timeout", scopes="repo:a")) == trusted

    brain.undo(decision=ruling.decision)
    assert [(claim.text, claim.scope, claim.trusted) for claim in brain.claims()] == before
    assert edit_card(brain, ref, **fields).entries[0].held_by == ("claim_1",)


def test_a_team_can_keep_its_edit_beside_a_global_fact(brain, token_for):
    store(brain, THIRTY)
    ref = store(brain, LUNCH, scopes="repo:a")
    team = token_for("ann", "reviewer", "repo:a")
    assert edit_card(team, ref, text=SIXTY).entries[0].held_by == ("claim_1",)
    edit_card(team, ref, text=SIXTY, keeps="claim_1")
    assert sorted(recalled(brain, "timeout", scopes="repo:a")) == [THIRTY, SIXTY]


def test_a_correction_does_not_conflict_with_the_wording_that_it_replaces(brain):
    [edited] = edit_card(brain, store(brain, THIRTY), text=SIXTY).entries
    assert (edited.text, edited.trusted) == (SIXTY, True)


def test_an_expired_fact_is_refused_by_its_own_name(brain):
    with pytest.raises(InvalidRequest, match="claim_1 has expired"):
        brain.edit(store(brain, THIRTY, valid_until="2020-01-01"), SIXTY)


def test_a_wording_that_the_scan_stops_is_refused_with_the_cause(brain):
    with pytest.raises(
        SafetyRefused, match=r"stopped the new wording.*claim_1 is unchanged"
    ) as stop:
        brain.edit(store(brain, LUNCH), INJECTION)
    assert "candidate_" not in str(stop.value)
    assert "promote" not in str(stop.value)
    assert [claim.text for claim in brain.claims(status=None)] == [LUNCH]
