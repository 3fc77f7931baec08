"""`capture --promote`: one step for a person."""

import json

from support import INJECTION, SIXTY, SQLITE, THIRTY, recalled

pytestmark = SQLITE


def test_a_person_captures_and_promotes_in_one_step(brain, cli):
    assert "claim_1" in cli("capture", THIRTY, "--promote")
    assert "Already known" in cli("capture", THIRTY, "--promote")
    receipt = json.loads(cli("capture", SIXTY, "--replaces", "1", "--promote", "--json"))
    assert (receipt["candidate_id"], receipt["status"]) == ("candidate_2", "promoted")
    assert recalled(brain, "timeout") == [SIXTY]
    assert brain.candidate(2).proposed_by_type == "human"


def test_it_promotes_nothing_that_the_person_did_not_give_or_may_not_promote(brain, cli, server):
    def refusal(text, env=None):
        result = cli.run("capture", text, "--promote", env=env)
        assert result.returncode != 0
        return result.stderr

    brain.capture(THIRTY, tags="agent-rule")
    assert "pending show candidate_1" in refusal(THIRTY)
    assert "waits as candidate_2" in refusal(INJECTION)
    brain.reject(1)
    assert "undo candidate_1" in refusal(THIRTY)
    agents = {
        "BRAINCONNECT_URL": server.url,
        "BRAINCONNECT_TOKEN": brain.create_token("ann", "agent").token,
    }
    assert "reviewer's token" in refusal(SIXTY, agents)
    assert brain.claims() == []
