"""Every path that gives a fact gives its date, and each reason to doubt it."""

import json
from pathlib import Path

import pytest
from support import ANY_DATABASE, EVERYWHERE, SIXTY, SQLITE, THIRTY, read_text, store, write
from support.documents import PNPM, TESTS, YARN, make_rules
from support.repositories import commit_all, create_checkout

WRONG = "reported wrong on 2025-06-01"
REPLACEMENT = "a replacement waits for review"
CHALLENGE = "challenged by a pending proposal"
NOTE = "Somebody said that it is a whole minute."


def report_wrong(agent):
    agent.feedback(1, "wrong", note=NOTE)


def propose_replacement(agent):
    agent.capture(NOTE, replaces=1)


def challenge(agent):
    agent.capture(SIXTY)


def doubts_of(brain):
    return [item.doubts for item in brain.recall("API timeout", limit=1).items]


@SQLITE
@pytest.mark.parametrize(
    ("cast_doubt", "phrase"),
    [(report_wrong, WRONG), (propose_replacement, REPLACEMENT), (challenge, CHALLENGE)],
)
def test_a_doubt_is_on_every_path_without_the_unreviewed_text(
    clock, brain, agent, home, cast_doubt, phrase
):
    store(brain, THIRTY, kind="decision", tags="preference")
    cast_doubt(agent)
    brain.render()
    given = {
        "recall": agent.recall("API timeout").items[0].doubts,
        "brief": agent.brief().items[0].doubts,
        "search": agent.search("timeout").results[0].doubts,
        "answer": agent.answer("API timeout").answer,
        "entries": agent.entries().entries[0].doubts,
        "decisions": agent.decisions().decisions[0].doubts,
        "preferences": agent.preferences().preferences[0].doubts,
        "start hook": agent.briefing().text,
        "prompt hook": agent.remind("What is the API timeout in seconds?").text,
        "wiki": "".join(read_text(page) for page in (home / "wiki").rglob("*.md")),
    }
    assert [path for path, shown in given.items() if phrase not in shown] == []
    assert [path for path, shown in given.items() if "minute" in shown or "60 s" in shown] == []
    assert agent.recall("API timeout").items[0].trusted


@SQLITE
def test_commands_and_other_products_tools_show_a_doubt(brain, agent, cli, tools_of):
    store(brain, THIRTY, kind="decision", tags="preference")
    report_wrong(agent)
    lines = ["recall timeout", "brief", "search timeout", "answer timeout", "decision list"]
    given = {line: cli(*line.split()) for line in (*lines, "preferences list")}
    given["know"] = tools_of("know", "ann").recall(query="timeout")
    given["brane"] = tools_of("brane", "bo").recall(query="timeout")
    given["open brain"] = json.dumps(tools_of("open-brain", "cy").search_brain(query="timeout"))
    assert [path for path, shown in given.items() if "reported wrong on" not in shown] == []


@EVERYWHERE
def test_a_doubt_ends_when_a_person_has_looked(brain, agent):
    store(brain, THIRTY)
    agent.feedback(1, "stale")
    report_wrong(agent)
    propose_replacement(agent)
    [(report, replacement)] = doubts_of(agent)
    assert report.startswith("reported wrong on") and replacement == REPLACEMENT
    brain.confirm(1)
    brain.reject(2)
    assert doubts_of(agent) == [()]


@ANY_DATABASE
def test_a_withdrawn_replacement_and_praise_are_no_doubts(brain, agent):
    store(brain, THIRTY)
    agent.feedback(1, "useful")
    propose_replacement(agent)
    agent.retract(2)
    assert doubts_of(agent) == [()]


@EVERYWHERE
def test_a_proposal_with_the_same_key_is_a_replacement(brain, agent):
    store(brain, THIRTY, key="timeout")
    agent.capture(NOTE, key="limit")
    assert doubts_of(agent) == [()]
    agent.capture("It is as long as a minute.", key="timeout")
    assert doubts_of(agent) == [(REPLACEMENT,)]


@SQLITE
def test_a_changed_passage_is_stale_in_lists_too_and_only_in_its_checkout(brain, monkeypatch):
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    write("AGENTS.md", make_rules(PNPM, TESTS))
    commit_all()
    brain.working_folder = Path.cwd()
    brain.import_path("AGENTS.md", promote=True, tags="decision")
    write("AGENTS.md", make_rules(YARN, TESTS))
    assert [each.doubts for each in brain.decisions().decisions] == [
        (),
        ("stale: AGENTS.md has changed",),
    ]
    write("AGENTS.md", make_rules(PNPM, TESTS))
    assert [item.doubts for item in brain.recall("packages tests", limit=2).items] == [(), ()]


@SQLITE
def test_a_fact_has_the_day_on_which_it_was_said(clock, brain, agent):
    store(brain, "The freeze starts tomorrow.", at="2025-03-10T12:00:00Z")
    store(brain, THIRTY)
    assert agent.recall("When does the freeze start?").items[0].date == "2025-03-10"
    assert agent.search("timeout").results[0].date == "2025-06-01"
    assert agent.answer("When does the freeze start?").citations[0].date == "2025-03-10"
    assert "The freeze starts tomorrow. (2025-03-10)" in agent.briefing().text
    assert "(2025-03-10)" in agent.remind("When does the freeze start?").text
