"""A `user:` scope and a person's conversations are theirs, their agents' and an admin's."""

import io

import pytest
from support import SIXTY, THIRTY, recalled, store

from brainconnect import Brain, Forbidden, InvalidRequest, NotFound, Turn, Where

TABS = "I indent with tabs."
SHOP = "repo:acme/shop"


@pytest.fixture
def connect(brain, server):
    def with_new_token(name, role, **options):
        return server.brain(brain.create_token(name, role, **options).token)

    return with_new_token


def everything(reader, query, **options):
    return recalled(reader, query, include_pending=True, **options)


def said(text, line=1):
    return Turn(
        ids=(f"turn-{line}",),
        harness="claude-code",
        session="s",
        speaker="user",
        text=text,
        at=None,
        log="chat.jsonl",
        line=line,
    )


@pytest.mark.ledgers("sqlite", "postgres", "server")
@pytest.mark.parametrize("role", ["agent", "admin"])
def test_an_application_serves_many_users_from_one_ledger(brain, role):
    store(brain, "Everyone must indent.")
    store(brain, "The operator will indent nothing.", kind="preference")
    with Brain(scope="user:alice", role=role) as alice, Brain(scope="user:bob", role=role) as bob:
        preference = alice.capture(TABS, kind="preference")
        assert preference.scope == "user:alice"
        brain.promote(preference.candidate_id)
        waiting = alice.capture("I might indent with spaces.")
        alice.capture("I asked how to indent.", kind="episode", scopes="global")

        assert sorted(recalled(alice, "indent")) == ["Everyone must indent.", TABS]
        assert len(everything(alice, "indent")) == 4
        assert everything(bob, "indent") == ["Everyone must indent."]
        assert (bob.preferences().preferences, bob.proposals()) == ((), [])
        assert "tabs" not in bob.briefing().text
        for call in (bob.brief, bob.tally, lambda scopes: bob.capture("Mine.", scopes=scopes)):
            with pytest.raises(Forbidden, match="user:alice is private"):
                call(scopes="user:alice")
        with pytest.raises(NotFound):
            bob.feedback(waiting.candidate_id, "wrong")


def test_one_users_proposal_for_everyone_is_not_read_back_by_another(brain):
    with Brain(scope="user:alice", role="agent") as alice:
        alice.capture(THIRTY, scopes="global")
        assert everything(alice, "timeout") == [THIRTY]
    with Brain(scope="user:bob", role="agent") as bob:
        assert everything(bob, "timeout") == []


def test_a_user_reads_back_what_waits_in_their_scope_whoever_put_it_there(brain):
    brain.capture(TABS, scopes="user:alice")
    with Brain(scope="user:alice", role="agent") as alice:
        assert everything(alice, "indent") == [TABS]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_one_users_export_holds_nothing_of_another(brain, format):
    store(brain, TABS, scopes="user:alice")
    store(brain, "Zanzibar is home.", scopes="user:bob")
    brain.capture("Zanzibar came up.", kind="episode")
    with Brain(scope="user:alice") as alice:
        alice.export(out := io.StringIO(), format=format)
    assert TABS in out.getvalue()
    assert "Zanzibar" not in out.getvalue()


def test_a_personal_scope_takes_an_admin_or_a_token_that_names_it(brain, agent, connect, server):
    store(brain, TABS, scopes="user:alice")
    for outsider in (agent, connect("bot", "agent"), connect("bob", "reviewer")):
        with pytest.raises(Forbidden, match="user:alice is private"):
            outsider.recall("indent", scopes="user:alice")
        assert "user:alice" not in outsider.scopes()
    for insider in (connect("boss", "admin"), connect("aide", "agent", scopes="user:alice")):
        assert recalled(insider, "indent", scopes="user:alice") == [TABS]

    # An admin's token in an agent's hands is an agent's.
    lowered = server.brain(brain.create_token("other-boss", "admin").token, role="agent")
    with pytest.raises(Forbidden):
        lowered.recall("indent", scopes="user:alice")


def test_a_token_acts_only_as_the_users_that_it_names(brain, server):
    token = brain.create_token("app", "agent", scopes=["user:alice", "user:bob"]).token
    alice, bob, eve = (server.brain(token, scope=f"user:{n}") for n in ("alice", "bob", "eve"))
    brain.promote(alice.capture(TABS, kind="preference").candidate_id)
    assert (recalled(alice, "indent"), recalled(bob, "indent")) == ([TABS], [])
    assert brain.claim(1).author == "app/alice"
    for refused in (
        lambda: bob.recall("indent", scopes="user:alice"),
        lambda: eve.capture(TABS, kind="preference"),
    ):
        with pytest.raises(Forbidden):
            refused()


def test_an_agents_token_shares_the_scope_of_its_person(brain, connect):
    alice = connect("alice", "reviewer")
    hers, stranger = connect("alice-agent", "agent", person="Alice"), connect("bot", "agent")
    alice.add_preference(TABS)
    assert TABS in hers.briefing().text
    assert TABS not in stranger.briefing().text

    proposed = hers.capture("I like short commits.", kind="preference")
    hers.add_turns(said("I prefer rebasing over merging."), scope=SHOP)
    assert proposed.scope == "user:alice"
    assert [str(one.scope) for one in alice.pending()] == ["user:alice"] * 2
    assert connect("bob", "reviewer").pending() == []
    assert (hers.whoami().name, hers.whoami().person) == ("alice-agent", "alice")
    with pytest.raises(Forbidden):
        hers.promote(proposed.candidate_id)


@pytest.mark.ledgers("sqlite")
def test_a_token_keeps_its_person_when_rotated_and_can_be_given_one(cli):
    cli("token", "create", "helper", "--role", "agent")
    assert cli.json("token", "rotate", "helper", "--for", "alice")["person"] == "alice"
    assert cli.json("token", "rotate", "helper")["person"] == "alice"
    assert [one["person"] for one in cli.json("token", "list")] == ["alice"]


@pytest.mark.ledgers("sqlite")
@pytest.mark.parametrize("person", ["user:alice", "", "anonymous"])
def test_a_token_is_not_made_for_what_is_no_person(brain, person):
    with pytest.raises(InvalidRequest, match="person"):
        brain.create_token("helper", "agent", person=person)


def test_a_reviewer_sees_only_the_turn_that_a_proposal_quotes(brain, connect):
    alice, bob = connect("alice", "reviewer"), connect("bob", "reviewer")
    turns = [said("My Zanzibar trip is off, sadly."), said("Well. We release on Tuesdays.", 2)]
    connect("alice-agent", "agent", person="alice").add_turns(turns, scope=SHOP)

    for reader in (alice, brain):
        assert len(everything(reader, "Zanzibar", scopes=SHOP)) == 1
    assert everything(bob, "Zanzibar", scopes=SHOP) == []
    assert bob.pending(Where(kinds="episode")) == []
    for refused in (bob.claim, bob.promote, bob.archive):
        with pytest.raises(NotFound):
            refused(1)
    with pytest.raises(NotFound):
        bob.capture("Mine.", source=1)
    [card] = bob.cards(bob.queue())
    assert "We release on Tuesdays." in card.quotes[0].text

    alice.promote(1)
    assert len(recalled(bob, "Zanzibar", scopes=SHOP)) == 1


@pytest.mark.parametrize("personal_first", [True, False])
def test_a_personal_fact_takes_no_global_one_from_everyone_else(brain, connect, personal_first):
    alice, bob = connect("alice", "reviewer"), connect("bob", "reviewer")
    steps = [lambda: store(alice, SIXTY, scopes="user:alice"), lambda: store(bob, THIRTY)]
    for step in steps if personal_first else reversed(steps):
        step()
    assert brain.lint(open_conflicts=True).queued == 0
    assert recalled(bob, "timeout") == [THIRTY]
    assert sorted(recalled(alice, "timeout")) == [THIRTY, SIXTY]


def test_on_a_laptop_a_personal_fact_still_contradicts_a_global_one(brain):
    store(brain, THIRTY)
    store(brain, SIXTY, kind="preference")
    assert len(brain.contradictions()) == 1


def test_moving_a_scope_and_back_shows_no_conversation_of_another(brain, connect):
    brain.capture("Zanzibar came up.", kind="episode", scopes=SHOP)
    brain.capture(THIRTY, scopes=SHOP)
    bob = connect("bob", "reviewer")
    assert bob.move_scope(SHOP, "repo:other").entries == 1
    assert [one.text for one in bob.undo()] == [THIRTY]
    assert str(brain.claim(1).scope) == SHOP


def test_two_users_who_say_the_same_share_no_source_and_no_turn(brain):
    with Brain(scope="user:alice") as alice, Brain(scope="user:bob") as bob:
        sources = [one.capture(TABS).source_id for one in (alice, bob, alice)]
        added = [one.add_turns(said("Hello there.")).episodes for one in (alice, bob, alice)]
    assert (sources, added) == ([1, 2, 1], [1, 1, 0])
