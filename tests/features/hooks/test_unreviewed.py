"""Before any review, a prompt brings the person's earlier remarks, and names matching proposals."""

import pytest
from support import DIRECTLY, SQLITE, store
from support.hooks import hook_context
from support.session_logs import assistant_turn, user_turn, write_log

from brainconnect import Brain
from brainconnect.features.hooks.earlier_remarks import HEADING
from brainconnect.features.wishes.remarks import find_remarks

COLLECTOR = "By the way our staging collector drops anything over 2MB."
LIMIT = "What is the size limit of our staging collector?"
MOVED = "Actually we moved releases to Thursdays."
RETRYER = "`DiskRetryer` backs off between retries, up to MAX_DELAY = 128 seconds."
WAIT = "How long does the DiskRetryer wait at most?"
LATER = "2099-01-01T00:00:00Z"


def say(brain, *turns):
    brain.ingest_sessions(write_log(*turns), scope="global")


@pytest.mark.parametrize(
    "turn",
    [
        LIMIT,
        "Make the staging collector drop anything over 2MB.",
        "The staging collector is still failing.",
        "We need to restart the staging collector.",
        "It drops anything over 2MB.",
        "Remember that the staging collector drops anything over 2MB.",
        f"> {COLLECTOR}",
    ],
)
def test_a_question_an_order_a_complaint_or_a_wish_is_no_remark(turn):
    assert find_remarks(turn) == []


@SQLITE
def test_a_remark_comes_dated_and_labelled_in_another_conversation(with_model, brain, agent):
    say(brain, user_turn(f"Add a test. {COLLECTOR}"), assistant_turn("Our staging is big."))
    given = agent.remind(LIMIT)
    assert f"{HEADING}\n- candidate_1: {COLLECTOR} (2025-03-0" in given.text
    assert "Add a test" not in given.text
    assert agent.remind(LIMIT, conversation="s1").text == ""
    assert agent.remind(LIMIT, besides=given.ids).text == ""
    assert agent.remind("Rename the staging branch.").text == ""


@SQLITE
def test_a_remark_follows_an_older_wish_and_never_a_newer_one(with_model, brain, agent):
    agent.propose_wish("Remember that we release on Tuesdays.")
    say(brain, user_turn("We moved releases to Mondays."), user_turn(MOVED, timestamp=LATER))
    text = agent.remind("Which day do we ship?").text
    assert "Tuesdays" in text and MOVED in text and "Mondays" not in text
    assert MOVED in agent.remind("Which day do we ship?", besides=[1]).text


@DIRECTLY
def test_a_remark_whose_proposal_was_rejected_stays_away(brain, agent):
    say(brain, user_turn("We deploy the billing service on Fridays."))
    question = "When do we deploy the billing service?"
    given = agent.remind(question)
    assert "Fridays" in given.text and not given.named
    brain.reject(brain.pending()[0].id)
    assert agent.remind(question).text == ""


@SQLITE
def test_a_proposal_is_named_without_its_text_by_a_call_that_reads_it(with_model, brain, agent):
    store(brain, "The API listens on port 8080.")
    agent.capture(RETRYER)
    text = agent.remind(WAIT).text
    assert 'brain_recall(query="candidate_2", include_pending=true)' in text and "128" not in text
    [item] = agent.recall("candidate_2", include_pending=True).items
    assert item.text == RETRYER
    assert agent.remind("Explain the login flow.").text == ""


@SQLITE
def test_a_proposal_is_named_once_in_a_conversation_and_given_once_promoted(brain, agent):
    def ask(prompt):
        return hook_context("user-prompt-submit", prompt=prompt, session_id="one")

    agent.capture(RETRYER)
    assert "candidate_1" in ask("DiskRetryer retries")
    assert ask("DiskRetryer retries?") == ""
    brain.promote(1)
    assert "128" in ask("DiskRetryer retries!")


@SQLITE
def test_on_a_server_nobody_else_hears_of_either(brain, server):
    def connect(name, role):
        return Brain(url=server.url, token=brain.create_token(name, role).token)

    prompts = ("staging collector drops what?", "DiskRetryer retries")
    with connect("ann", "agent") as ann, connect("root", "admin") as admin:
        say(ann, user_turn(COLLECTOR))
        ann.capture(RETRYER)
        assert all(ann.remind(prompt).text for prompt in prompts)
        assert not any(admin.remind(prompt).text for prompt in prompts)
