"""What an agent can list, revise and take back."""

import pytest
from support import DIRECTLY, INJECTION, SIXTY, SQLITE, THIRTY, recalled, store

from brainconnect import Brain, Decision, Forbidden, InvalidRequest, NotFound, StateConflict, Where


def texts(listing):
    return [one.text for one in listing.entries]


@DIRECTLY
def test_a_retracted_proposal_is_not_read_back_until_it_is_proposed_again(brain, agent):
    store(brain, THIRTY)
    proposal = agent.capture(SIXTY).candidate_id
    [seen] = brain.cards(proposal)
    assert not agent.retract(proposal, reason="A guess.", origin="codex").awaits_review

    assert recalled(agent, "timeout", include_pending=True) == [THIRTY]
    assert texts(agent.entries(refs=proposal, include_pending=True)) == []
    assert not agent.recall("timeout").items[0].challenged
    card = brain.candidate(proposal)
    assert (card.status, card.retracted) == ("pending", "by codex: A guess.")
    assert brain.queue() == brain.promote(Where()) == []
    assert recalled(brain, "timeout", include_pending=True) == [THIRTY]
    assert brain.health().ledger["candidates_pending"] == 0
    assert [one.text for one in brain.claims(status="pending")] == [SIXTY]
    assert brain.decide(Decision(ref=proposal, action="promote", seal=seen.seal)).entries[0].held

    agent.capture(SIXTY)
    assert SIXTY in recalled(agent, "timeout", include_pending=True)
    assert brain.candidate(proposal).retracted is None
    assert brain.doctor().ok


@SQLITE
def test_search_by_meaning_notices_a_retraction(with_model, agent):
    proposal = agent.capture("We release on Tuesdays.").candidate_id
    assert texts(agent.entries("release day", include_pending=True))
    agent.retract(proposal)
    assert not texts(agent.entries("release day", include_pending=True))


@DIRECTLY
def test_retracting_or_revising_a_trusted_fact_only_asks(brain, agent):
    fact = store(brain, THIRTY, tags="http", scopes="repo:acme/api")
    assert agent.retract(fact, reason="It is gone.").awaits_review
    successor = agent.revise(fact, SIXTY).candidate_id
    assert recalled(agent, "timeout", scopes="repo:acme/api") == [THIRTY]
    assert brain.queue() == [1, 2]
    assert "Asks to archive it. It is gone." in brain.candidate(fact).complaints[0]

    # The second revision still replaces the fact, and takes the first one's place.
    last = agent.revise(successor, "The API timeout is 90 seconds.").candidate_id
    assert brain.candidate(successor).retracted
    [promoted] = brain.promote(last)
    assert (promoted.supersedes, promoted.tags, promoted.scope) == (
        (fact,),
        ("http",),
        "repo:acme/api",
    )
    for change in (agent.retract, lambda ref: agent.revise(ref, SIXTY)):
        with pytest.raises(StateConflict):
            change(fact)


@SQLITE
def test_a_revision_that_is_quarantined_or_the_same_loses_nothing(brain, agent):
    proposal = agent.capture(THIRTY).candidate_id
    assert agent.revise(proposal, INJECTION).quarantined
    assert agent.revise(proposal, THIRTY).repeat
    assert texts(agent.entries(include_pending=True)) == [THIRTY]


@DIRECTLY
def test_another_authors_proposals_are_out_of_reach_and_out_of_every_count(brain, tools_of, clock):
    ann, bo = (tools_of.server.brain(brain.create_token(n, "agent").token) for n in ("ann", "bo"))
    store(brain, THIRTY)
    secret = ann.capture(SIXTY).candidate_id
    for text in (
        "The cache is flushed at midnight daily.",
        "Cache: the cache is flushed at midnight daily.",
    ):
        ann.capture(text, kind="episode")
    ann.capture("It broke.")
    clock.shift(200 * 86_400)
    for reach in (bo.retract, bo.usage, lambda ref: bo.revise(ref, "Mine.")):
        with pytest.raises(NotFound):
            reach(secret)

    def seen_by(reader):
        return (
            len(reader.decay().episodes),
            len(reader.consolidate().clusters),
            len(reader.curate(only="vague").findings),
            len(reader.rivalries()),
            reader.entries(include_pending=True).total,
            sum(one.count for one in reader.tally(include_pending=True)),
        )

    assert (seen_by(ann), seen_by(bo)) == ((2, 1, 1, 1, 5, 5), (0, 0, 0, 0, 1, 1))


@DIRECTLY
def test_filters_apply_before_the_cut(brain, agent, clock):
    old = store(brain, "Deploys use 100% of Ärger_x.", tags="ops", key="deploy", external_id="e-1")
    brain.rate(old, tier="cold")
    clock.shift(10 * 86_400)
    for number in range(5):
        agent.capture(f"Deploys of service s{number} use the pipeline.", kind="episode", tags="log")
    for picked in (
        {"tier": "cold"},
        {"tags": "ops"},
        {"without_tags": "log"},
        {"key": "deploy"},
        {"external_id": "e-1"},
        {"holding": ["0% OF äRGER_", "op"]},
        {"until": "2025-06-02"},
    ):
        for query in ("", "deploys use the pipeline"):
            found = agent.entries(query, include_pending=True, limit=1, **picked)
            assert ([one.id for one in found.entries], found.total) == ([old], 1), picked
    assert (
        agent.entries(include_pending=True, since="2d", limit=2, offset=4)
        .entries[0]
        .id.endswith("_2")
    )
    assert agent.entries(include_pending=True, owner="nobody").total == 0
    assert agent.entries(holding="%s").total == 0
    with pytest.raises(InvalidRequest, match="one of"):
        agent.entries("deploys", refs=old)


@DIRECTLY
def test_being_listed_is_on_record_but_is_no_use(brain, agent, clock):
    fact = store(brain, THIRTY)
    clock.shift(100 * 86_400)
    for _ in range(2):
        assert texts(agent.entries(unused_days=30, client="codex")) == [THIRTY]
        assert len(agent.curate(only="stale").findings) == 1
    assert agent.usage(fact).by_day == {}
    assert {one.client for one in brain.exposure(fact)} == {"listed:codex", "listed:python"}

    agent.entries("timeout")
    assert (texts(agent.entries(unused_days=30)), agent.usage(fact).by_day) == (
        [],
        {"2025-09-09": 1},
    )


@SQLITE
def test_a_retraction_travels_with_an_export(brain, agent, tmp_path):
    agent.retract(agent.capture(THIRTY).candidate_id, reason="A guess.")
    brain.export("all.jsonl")
    with Brain(db=tmp_path / "other.db") as other:
        other.import_path("all.jsonl", promote=True)
        assert "A guess." in other.candidate(1).retracted


@DIRECTLY
def test_what_was_taken_back_is_no_twin_and_goes_into_no_plan(brain, agent):
    for text in ("The cache is flushed at midnight.", "Cache: the cache is flushed at midnight."):
        episode = agent.capture(text, kind="episode").candidate_id
    first, second = (
        agent.capture(text).candidate_id for text in (THIRTY, "API timeouts are 30 seconds.")
    )

    def offered():
        found = (brain.consolidate().clusters, brain.curate(only="duplicate").findings)
        return [len(one) for one in (*found, brain.cards(second)[0].twins)]

    assert offered() == [1, 1, 1]
    agent.retract(episode)
    agent.retract(first)
    assert offered() == [0, 0, 0]


@SQLITE
def test_nobody_takes_back_anothers_proposal_or_their_own_from_quarantine(brain, tools_of):
    ann, bo = (tools_of.server.brain(brain.create_token(n, "agent").token) for n in ("ann", "bo"))
    shared = ann.capture(THIRTY).candidate_id
    ann.retract(shared)
    assert bo.capture(THIRTY).candidate_id == shared
    assert (brain.queue(), texts(ann.entries(include_pending=True))) == ([1], [])
    with pytest.raises(StateConflict, match="quarantine"):
        ann.retract(ann.capture(INJECTION).candidate_id)


@DIRECTLY
def test_two_successors_of_one_fact_are_never_trusted_together(brain, tools_of):
    ann, bo = (tools_of.server.brain(brain.create_token(n, "agent").token) for n in ("ann", "bo"))
    fact = store(brain, "Deploys are manual.")
    ann.revise(fact, "Deploys are manual, and slow.")
    ann.revise(fact, "Deploys are manual, and rare.")
    bo.revise(fact, "A person starts each deploy.")
    assert brain.queue() == [3, 4]
    brain.promote(3)
    assert brain.candidate(4).replaces == "claim_3"
    brain.promote(4)
    assert recalled(brain, "deploy") == ["A person starts each deploy."]


@DIRECTLY
def test_a_contact_has_one_waiting_version_whatever_it_was_before(brain, agent):
    for warmth in (3, 4, 3):
        agent.add_contact("Bob", warmth=warmth)
    agent.add_contact("Bob", tags="ops")
    assert agent.add_contact("Bob", tags="ops").repeat
    [bob] = agent.contacts(include_pending=True).contacts
    assert (bob.warmth, bob.tags, brain.queue()) == (3, ("ops",), [4])
    brain.promote(4)
    for warmth in (5, 3):
        agent.add_contact("Bob", warmth=warmth)
    assert brain.queue() == []


@DIRECTLY
def test_a_reviewer_cannot_revise_another_authors_proposal(brain, token_for):
    proposal = token_for("bot", "agent").capture(THIRTY).candidate_id
    with pytest.raises(Forbidden, match="another author's proposal; promote or reject it"):
        brain.revise(proposal, SIXTY)
    assert [one.text for one in brain.pending()] == [THIRTY]


@DIRECTLY
def test_revised_metadata_must_be_json(brain, agent):
    proposal = agent.capture(THIRTY).candidate_id
    with pytest.raises(InvalidRequest, match="The metadata must be a JSON object"):
        agent.revise(proposal, SIXTY, metadata={"score": float("nan")})
