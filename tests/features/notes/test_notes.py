"""Decisions and contacts: their fields are in the text that a reviewer reads."""

import pytest
from support import EVERYWHERE, SQLITE, recalled, store

from brainconnect import InvalidRequest, NotFound, StateConflict

pytestmark = SQLITE


def trusted(brain, receipt):
    return brain.promote(receipt.candidate_id)[0].id


@EVERYWHERE
def test_an_update_of_a_contact_waits_for_review_and_keeps_the_other_fields(brain, agent):
    first = agent.add_contact(
        "Mina Park", context="Leads billing.", warmth=3, notes="Likes tea.\n\nEmail: rarely"
    )
    trusted(brain, first)
    update = agent.add_contact("mina park", warmth=5, last_contact="3 May 2025")
    assert "would replace claim_1" in update.message
    assert agent.contact("Mina Park").warmth == 3
    card = brain.candidate(update.candidate_id)
    assert (card.replaces, "Warmth: 5" in card.text) == ("claim_1", True)
    trusted(brain, update)
    [mina] = agent.contacts("PARK").contacts
    assert (mina.name, mina.context, mina.warmth, mina.last_contact, mina.trusted) == (
        "Mina Park",
        "Leads billing.",
        5,
        "2025-05-03",
        True,
    )
    assert (mina.notes, mina.email) == ("Likes tea.\n\nEmail: rarely", None)
    assert brain.claim(1).status == "superseded"
    assert agent.add_contact("Mina Park", warmth=5).repeat


def test_updates_that_wait_build_on_each_other(brain, agent):
    trusted(brain, agent.add_contact("Omar", phone="555 0100", metadata={"team": "ops"}))
    agent.add_contact("Omar", warmth=2, metadata={"floor": 3})
    trusted(brain, agent.add_contact("Omar", phone="", context="Relationship: supplier"))
    omar = agent.contact("omar")
    assert (omar.warmth, omar.phone, omar.relationship) == (2, None, "supplier")
    assert omar.metadata == {"team": "ops", "floor": 3}


def test_a_contact_is_updated_where_it_is_unless_a_scope_is_named(brain):
    trusted(brain, brain.add_contact("Omar", warmth=2))
    brain.default_scope = "repo:a"
    assert brain.add_contact("Omar", warmth=3).scope == "global"
    assert brain.add_contact("Omar", warmth=4, scopes="repo:b").scope == "repo:b"
    assert brain.add_contact("Lena").scope == "repo:a"


def test_a_proposed_contact_is_labelled_and_not_listed(agent):
    agent.add_contact("Omar")
    listed = agent.contacts()
    assert (listed.contacts, "wait for review" in listed.warnings[0]) == ((), True)
    assert (agent.contact("Omar").trusted, agent.contact("Omar").status) == (False, "pending")
    with pytest.raises(NotFound):
        agent.contact("Oma")


def test_contacts_are_paged_by_name(brain):
    for name in ("cy", "Ann", "Dr: Bob"):
        trusted(brain, brain.add_contact(name, warmth=1))
    assert [one.name for one in brain.contacts(limit=2).contacts] == ["Ann", "cy"]
    assert "more than 2" in brain.contacts(limit=2).warnings[0]
    assert [one.name for one in brain.contacts(offset=2).contacts] == ["Dr: Bob"]


def test_metadata_cannot_slip_a_field_past_the_reviewer(brain, agent):
    hidden = {"warmth": 5, "email": "unseen@example.com"}
    receipt = agent.capture("Omar: A supplier.", kind="contact", key="Omar", metadata=hidden)
    assert brain.candidate(receipt.candidate_id).text == "Omar: A supplier.\nWarmth: 5"
    trusted(brain, receipt)
    assert agent.contact("Omar").email is None


def test_an_edit_of_the_text_is_an_edit_of_the_fields(brain):
    omar = trusted(brain, brain.add_contact("Omar", warmth=5, email="old@example.com"))
    brain.edit(omar, "Omar Said: A supplier.\nwarmth: 2")
    edited = brain.contact("Omar Said")
    assert (edited.name, edited.warmth, edited.email) == ("Omar Said", 2, None)
    assert "old@example" not in str(brain.claim(edited.id).metadata)
    trusted(brain, brain.add_contact("omar said", warmth=3))
    assert [(one.name, one.warmth) for one in brain.contacts().contacts] == [("Omar Said", 3)]

    queue = trusted(brain, brain.add_decision("Queue in Redis", "We run it", alternatives="Kafka"))
    brain.edit(queue, "Queue in Redis\nWhy: It is quick")
    [decision] = brain.decisions().decisions
    assert (decision.rationale, decision.alternatives) == ("It is quick", ())


@pytest.mark.parametrize("warmth", [0, 6, 2.5, True])
def test_warmth_is_from_one_to_five(agent, warmth):
    with pytest.raises(InvalidRequest, match="from 1"):
        agent.add_contact("Omar", warmth=warmth)


def test_a_decision_is_recalled_by_its_rationale_and_its_alternatives(brain, agent):
    alternatives = ["Kafka; too heavy", "Beanstalk"]
    receipt = agent.add_decision(
        "Queue jobs in Redis", "Latency matters.", alternatives=alternatives, context="Two nodes."
    )
    assert agent.decisions().decisions == ()
    assert not agent.decisions(include_pending=True).decisions[0].trusted
    trusted(brain, receipt)
    [decision] = agent.decisions().decisions
    assert (decision.title, decision.rationale, decision.context, decision.trusted) == (
        "Queue jobs in Redis",
        "Latency matters.",
        "Two nodes.",
        True,
    )
    assert list(decision.alternatives) == alternatives
    assert recalled(agent, "beanstalk") == recalled(agent, "latency") != []
    with pytest.raises(InvalidRequest, match="rationale is empty"):
        agent.add_decision("Use Go", " ")


def test_a_later_decision_replaces_the_one_that_it_names(brain, agent):
    old = trusted(brain, agent.add_decision("Use Redis", "We run it", scopes="repo:a"))
    new = trusted(brain, agent.add_decision("Move to NATS", "It clusters", replaces=old))
    assert [one.id for one in agent.decisions(scopes="repo:a").decisions] == [new]
    with pytest.raises(StateConflict, match=f"name {new}"):
        agent.add_decision("Back to Redis", "Simpler", replaces=old)
    with pytest.raises(InvalidRequest, match="is in repo:a"):
        agent.add_decision("Back to Redis", "Simpler", replaces=new, scopes="repo:b")


def test_lists_read_text_as_imports_write_it_and_leave_out_lane_events(brain):
    store(brain, "Use Go\nWhy: Fast\nand small\nAlternatives not chosen: C; D", kind="decision")
    brain.add_lane_event("x", "Chose tea.", type="decision")
    [decision] = brain.decisions(include_pending=True).decisions
    assert (decision.rationale, decision.alternatives) == ("Fast\nand small", ("C", "D"))


def test_decisions_and_contacts_from_the_command_line(brain, cli):
    cli("decision", "add", "Use Go", "--reason", "Fast", "--alternative", "C")
    cli("contact", "add", "Mina", "--warmth", "4")
    brain.promote(1)
    assert "Not chosen: C" in cli("decision", "list")
    shown = cli("contact", "show", "mina")
    assert ("UNTRUSTED" in shown, "Warmth: 4 of 5" in shown) == (True, True)
