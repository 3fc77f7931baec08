"""Lanes: one agent leaves notes, and another carries on."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support import DIRECTLY, EVERYWHERE, INJECTION, SQLITE, recalled
from support.servers import ServerThread

from brainconnect import Brain, Forbidden, InvalidRequest, NotFound, StateConflict

pytestmark = SQLITE


def texts(lane):
    return [event.text for event in lane.events]


@EVERYWHERE
def test_another_agent_of_the_same_identity_carries_on(brain, agent):
    assert agent.start_lane("login", topic="Fix the loop", metadata={"ticket": 7}).is_new
    agent.add_lane_event("login", "Staging is down.", type="blocker", importance="hot")
    agent.add_lane_event("login", "Read the logs.", metadata={"lines": 9}, source_ref="app.log")
    agent.update_lane("login", scratchpad="First plan")
    agent.update_lane("login", scratchpad="# Plan\n\n- clear the cookie")
    agent.wrap_lane(
        "login", "Found it.", decisions="Keep cookies", next_steps=["Test; then ship", "Tell Ann"]
    )
    with Brain(role="agent") as tomorrow:
        lane = tomorrow.start_lane("login")
        assert texts(tomorrow.lane("login", importance="hot")) == ["Staging is down."]
        assert texts(tomorrow.lane("login", types="action")) == ["Read the logs."]
        assert tomorrow.lanes() == [lane.lane]
    assert (lane.is_new, lane.lane.topic, lane.lane.metadata) == (
        False,
        "Fix the loop",
        {"ticket": 7},
    )
    assert [(one.type, one.importance, one.metadata) for one in lane.events] == [
        ("blocker", "hot", None),
        ("action", "warm", {"lines": 9}),
    ]
    assert lane.scratchpad.text == "# Plan\n\n- clear the cookie"
    assert (lane.wrap_up.summary, lane.wrap_up.decisions, lane.wrap_up.next_steps) == (
        "Found it.",
        ("Keep cookies",),
        ("Test; then ship", "Tell Ann"),
    )
    assert not any(one.trusted for one in (lane.lane, lane.wrap_up, lane.scratchpad, *lane.events))
    assert (brain.queue(), recalled(brain, "staging")) == ([], [])


def test_a_wrap_up_is_a_session_whose_text_stands_alone(brain):
    summary = "Half done.\nBlockers: none worth naming"
    entry = brain.claim(brain.wrap_lane("login", summary, blockers=["No VPN", "No key"]).id)
    assert (entry.kind, entry.tags, entry.thread) == ("session", ("handoff",), "lane:login")
    assert entry.text.startswith("Lane login: Half done.")
    assert entry.text.endswith("\nBlockers: No VPN; No key")
    assert brain.lane("login").wrap_up.blockers == ("No VPN", "No key")


def test_on_a_server_others_see_only_what_was_promoted(brain):
    roles = {"ann": "agent", "bob": "agent", "cy": "contributor"}
    tokens = {name: brain.create_token(name, role).token for name, role in roles.items()}
    confined = brain.create_token("dee", "agent", scopes=["repo:b"]).token
    with (
        ServerThread() as server,
        Brain(url=server.url, token=tokens["ann"], scope="repo:a") as ann,
        Brain(url=server.url, token=tokens["bob"], scope="repo:a") as bob,
        Brain(url=server.url, token=tokens["cy"], scope="repo:a") as cy,
        Brain(url=server.url, token=confined) as dee,
    ):
        ann.update_lane("login", topic="Private topic", scratchpad="Private pad")
        event = ann.add_lane_event("login", "Rotated the key.", metadata={"unseen": 1})
        wrap_up = ann.wrap_lane("login", "Ready for review.")
        assert bob.lanes(status="any", all_scopes=True) == []
        with pytest.raises(NotFound):
            bob.lane("login")
        for snooping in (lambda: bob.lane("login", author="ann"), lambda: bob.lanes(everyone=True)):
            with pytest.raises(Forbidden):
                snooping()
        assert [one.author for one in brain.lanes(all_scopes=True, everyone=True)] == ["ann"]
        assert brain.lane("login", scope="repo:a", author="ann").scratchpad.text == "Private pad"

        brain.promote([event.id, wrap_up.id])
        seen = bob.lane("login")
        assert (seen.wrap_up.trusted, seen.scratchpad, seen.lane.topic) == (True, None, None)
        assert [(one.trusted, one.metadata) for one in seen.events] == [(True, None)]
        assert cy.start_lane("login").wrap_up is None
        assert dee.lanes(all_scopes=True) == []
        with pytest.raises(Forbidden):
            dee.lane("login", scope="repo:a")
        bob.update_lane("login", status="archived")
        assert ann.lane("login").lane.status == "active"


def test_lanes_of_one_name_in_two_scopes_are_two_lanes(agent):
    agent.add_lane_event("main", "In A.", scope="repo:a")
    agent.add_lane_event("main", "In B.", scope="repo:b")
    assert texts(agent.lane("main", scope="repo:a")) == ["In A."]
    assert agent.lanes() == []
    assert [one.scope for one in agent.lanes(all_scopes=True)] == ["repo:b", "repo:a"]


def test_a_retry_is_a_repeat_but_what_happens_again_is_kept(agent):
    said = ["Tests fail.", "Tests fail.", "Tests pass.", "Tests fail."]
    assert [agent.add_lane_event("ci", one).repeat for one in said] == [False, True, False, False]
    assert agent.add_lane_event("ci", "Tests pass.", once=True).id == "candidate_2"
    assert [agent.wrap_lane("ci", "Flaky.").repeat for _ in range(2)] == [False, True]
    assert texts(agent.lane("ci")) == ["Tests fail.", "Tests pass.", "Tests fail."]


def test_an_update_keeps_what_it_omits_and_clears_what_is_empty(agent):
    agent.update_lane("x", topic="Topic", scratchpad="Pad", metadata={"a": 1, "b": 2})
    agent.update_lane("x", metadata={"b": None, "c": [3]})
    lane = agent.lane("x")
    assert (lane.lane.topic, lane.scratchpad.text) == ("Topic", "Pad")
    assert lane.lane.metadata == {"a": 1, "c": [3]}
    agent.update_lane("x", topic="", scratchpad="")
    assert (agent.lane("x").lane.topic, agent.lane("x").scratchpad) == (None, None)


@DIRECTLY
def test_changes_made_at_once_all_survive(agent):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: agent.update_lane("x", metadata={f"k{n}": n}), range(8)))
    assert agent.lane("x").lane.metadata == {f"k{n}": n for n in range(8)}


def test_an_archived_lane_takes_no_notes_until_it_is_started_again(agent):
    assert agent.wrap_lane("x", "Shipped.", done=True).status == "wrapped"
    agent.update_lane("x", status="archived")
    for write in (agent.add_lane_event, agent.wrap_lane):
        with pytest.raises(StateConflict, match="start it again"):
            write("x", "More.")
    assert (agent.lanes(), len(agent.lanes(status="archived"))) == ([], 1)
    assert agent.start_lane("x").wrap_up.summary == "Shipped."
    assert agent.add_lane_event("x", "More.").status == "active"
    with pytest.raises(NotFound):
        agent.update_lane("typo", status="archived", create=False)


def test_decay_leaves_an_active_lane_alone(clock, brain):
    brain.add_lane_event("open", "Still needed.")
    brain.add_lane_event("shut", "Long forgotten.")
    brain.wrap_lane("shut", "Shipped.", done=True)
    clock.shift(timedelta(days=400))
    preview = brain.decay()
    assert [one.text for one in preview.episodes] == ["Long forgotten."]
    brain.apply_decay(preview.plan)
    assert texts(brain.lane("open")) == ["Still needed."]
    assert brain.lane("shut").wrap_up.summary == "Shipped."


def test_the_safety_scan_and_erase_cover_lanes(brain):
    brain.update_lane("x", scratchpad="Old pad")
    assert brain.update_lane("x", scratchpad=INJECTION).quarantined
    assert "masked" in brain.add_lane_event("x", "export DB_PASSWORD=made-up-value-123").message
    lane = brain.lane("x")
    assert lane.scratchpad.text == "Old pad"
    assert "Scratchpad: Withheld by the safety scan: 1." in lane.warnings
    assert "made-up-value" not in lane.events[0].text
    brain.erase(lane.events[0].id)
    assert brain.lane("x").events == ()


def test_a_long_journal_is_cut_and_says_so(agent):
    for number in range(5):
        agent.add_lane_event("x", f"Step {number}.")
    agent.add_lane_event("x", "word " * 5_000)
    assert agent.lane("x", limit=2).warnings == ("Showing 2 of 6 events.",)
    fitted = agent.lane("x", budget=1_000)
    assert texts(fitted) == [f"Step {number}." for number in range(5)]
    assert fitted.warnings == ("Showing 5 of 6 events, to fit 1,000 tokens.",)


def test_bad_input_is_refused_and_leaves_no_lane(agent):
    for arguments, why in (
        ({"name": " "}, "Name the lane"),
        ({"name": "n" * 501}, "500"),
        ({"name": INJECTION}, "instruction"),
        ({"type": "gossip"}, "blocker"),
        ({"importance": "urgent"}, "hot"),
        ({"text": ""}, "empty"),
        ({"text": "x" * 100_001}, "100 kB"),
    ):
        with pytest.raises(InvalidRequest, match=why):
            agent.add_lane_event(**{"name": "x", "text": "Fine."} | arguments)
    assert agent.lanes(status="any") == []


def test_a_lane_from_the_command_line(cli):
    cli("lane", "note", "login", "Red \x1b[31m alert", "--type", "blocker")
    cli("lane", "scratch", "login", "-", input="\ufeff# Plan\r\n- one\r\n")
    cli("lane", "wrap", "login", "Found it.", "--next", "Ship")
    shown = cli("lane", "show", "login")
    assert (shown.count("UNTRUSTED"), "\x1b" in shown) == (3, False)
    assert "    # Plan\n    - one\n" in shown
    assert "Next: Ship" in shown
    assert "no lane 'logni'" in cli.refusal("lane", "archive", "logni")
