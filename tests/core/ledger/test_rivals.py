"""An older fact never goes out without its newer rival, and a person settles the pair once."""

import json
from datetime import timedelta

import pytest
from support import ANY_DATABASE, SIXTY, SQLITE, THIRTY, read_text, recalled, store
from support.rivals import CLAUSE, NEW, OLD, QUESTION, store_rivals, suspect

from brainconnect import Brain, Decision, Forbidden, InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.short_form import shorten_pack

POINTER = f"may be outdated by claim_2 (2025-03-10): “{NEW}”"


def doubts_of(brain, ref, **options):
    [item] = brain.recall(ref, **options).items
    return item.doubts


@SQLITE
def test_every_path_gives_the_newer_with_the_older(brain, agent, home, cli, tools_of):
    store_rivals(brain, kind="decision", tags="preference")
    brain.render()
    given = {
        "recall": agent.recall(QUESTION, limit=1).items[0].doubts,
        "tiny budget": agent.recall(QUESTION, budget=20).items[0].doubts,
        "by kind": agent.recall(QUESTION, kinds="decision").items[0].doubts,
        "brief": agent.brief(limit=1).items[0].doubts,
        "search": agent.search("flake8").results[0].doubts,
        "answer": agent.answer(QUESTION).answer,
        "entries": agent.entries(refs=1).entries[0].doubts,
        "decisions": agent.decisions().decisions[0].doubts,
        "preferences": agent.preferences().preferences[0].doubts,
        "start hook": agent.briefing().text,
        "prompt hook": agent.remind(QUESTION).text,
        "wiki": "".join(read_text(page) for page in (home / "wiki").rglob("*.md")),
        "command": " ".join(cli("recall", "flake8").split()),
        "mcp": tools_of("full", "di").brain_recall(query="flake8")["items"][0]["doubts"],
        "know": tools_of("know", "ann").recall(query="flake8"),
        "brane": tools_of("brane", "bo").recall(query="flake8"),
        "open brain": json.dumps(
            tools_of("open-brain", "cy").search_brain(query="flake8"), ensure_ascii=False
        ),
    }
    assert [path for path, shown in given.items() if POINTER not in shown] == []


@SQLITE
def test_receipts_and_a_curation_preview_give_the_newer_too(brain, agent, clock):
    store_rivals(brain)
    clock.shift(400 * 86_400)
    finding = next(finding for finding in agent.curate().findings if finding.id == "claim_1")
    agent.recall(QUESTION)
    brain.feedback(1, "useful")
    [receipt] = [receipt for group in agent.receipts().groups for receipt in group.receipts]
    assert NEW in receipt.doubts[0] and NEW in finding.doubts[0]


def test_a_captures_reply_gives_the_newer_with_the_fact_that_it_challenges(brain, agent):
    suspect(brain, store(brain, THIRTY), store(brain, "Calls may take as long as they need."))
    [conflict] = agent.capture(SIXTY).conflicts
    assert "as long as they need" in conflict.doubts[0]


@ANY_DATABASE
def test_both_stay_trusted_and_the_newer_points_back_without_being_stale(brain, agent):
    store_rivals(brain)
    assert [item.trusted for item in agent.recall("ruff flake8", limit=2).items] == [True, True]
    assert doubts_of(agent, "claim_2") == ("may replace claim_1",)
    assert not agent.answer("Are formatting and style checks done with ruff?").citations[0].stale
    assert agent.answer(QUESTION).citations[0].stale
    assert brain.contradictions(status=None) == []


@SQLITE
def test_a_model_is_not_sent_the_newer_text_twice(brain, agent):
    store_rivals(brain)
    both = json.dumps(shorten_pack(agent.recall("ruff flake8", limit=2)))
    assert both.count(NEW) == 1 and "may be outdated by claim_2 (2025-03-10)" in both
    assert NEW in json.dumps(shorten_pack(agent.recall("flake8", limit=1)))


@SQLITE
def test_the_newer_is_the_one_said_later_whichever_came_first(brain):
    new = store(brain, NEW, at="2025-03-10T12:00:00Z")
    old = store(brain, OLD, at="2025-01-10T12:00:00Z")
    suspect(brain, old, new)
    assert doubts_of(brain, old) == (POINTER.replace("claim_2", new),)
    [pair] = brain.rivals().pairs
    assert (pair.older.id, pair.newer.id, pair.newer.date) == (old, new, "2025-03-10")


@SQLITE
def test_a_newer_fact_that_is_outdated_too_brings_its_own_successor(brain):
    store_rivals(brain)
    suspect(brain, 2, store(brain, "We moved to biome.", at="2025-05-01T12:00:00Z"))
    latest = "may be outdated by claim_3 (2025-05-01): “We moved to biome.”"
    assert doubts_of(brain, "claim_1") == (POINTER, latest)


@SQLITE
def test_a_long_rival_is_cut_so_that_the_older_still_fits_in_a_hook(brain, agent):
    old = store(brain, OLD)
    for number in range(3):
        suspect(brain, old, store(brain, f"Style rule {number}. " + "Überall ruff. " * 500))
    text = agent.remind(QUESTION).text
    assert OLD in text and text.count("may be outdated by") == 3


@SQLITE
def test_an_unsure_verdict_points_to_the_newer_and_asks_nobody(brain):
    suspect(brain, store(brain, OLD), store(brain, NEW, at="2099-03-10T12:00:00Z"), "unsure")
    assert doubts_of(brain, "claim_1") == (f"see also the newer claim_2 (2099-03-10): “{NEW}”",)
    assert doubts_of(brain, "claim_2") == ()
    assert (brain.rivals().count, brain.glance().needed) == (0, 0)


@ANY_DATABASE
def test_a_rival_is_named_only_to_a_reader_of_its_scope_and_time(clock, brain, agent):
    old = store(brain, OLD)
    clock.shift(timedelta(days=9))
    suspect(brain, old, store(brain, NEW, scopes="repo:acme/api"))
    assert doubts_of(agent, old) == doubts_of(agent, old, scopes="repo:acme/web") == ()
    assert NEW in doubts_of(agent, old, scopes="repo:acme/api")[0]
    assert doubts_of(agent, old, scopes="repo:acme/api", as_of="2025-06-05") == ()
    brain.archive("claim_2")
    assert doubts_of(agent, old, scopes="repo:acme/api") == ()


@SQLITE
def test_a_personal_rival_stays_with_its_person(brain, home, tools_of):
    suspect(brain, store(brain, OLD), store(brain, NEW, scopes="user:ann"))
    assert NEW in str(tools_of("full", "ann").brain_recall(query="flake8"))
    assert "claim_2" not in str(tools_of("full", "bo").brain_recall(query="flake8"))
    with tools_of.server.brain(brain.create_token("cy", "reviewer").token) as reviewer:
        assert (reviewer.rivals().count, reviewer.inbox().rivals) == (0, ())
        assert reviewer.candidate(1).conflicts == ()
        with pytest.raises(NotFound):
            reviewer.settle(1, 2, keep_both=True)
    brain.render()
    assert not any("outdated" in read_text(page) for page in (home / "wiki").rglob("*.md"))


@SQLITE
def test_a_disputed_fact_is_not_passed_on_as_a_rival(brain):
    suspect(brain, store(brain, OLD), store(brain, THIRTY))
    store(brain, SIXTY)
    assert doubts_of(brain, "claim_1") == ()
    assert brain.rivals().count == 0


@ANY_DATABASE
def test_a_suspected_proposal_challenges_without_its_text_and_blocks_nothing(brain, agent):
    suspect(brain, store(brain, OLD), agent.capture(NEW).candidate_id)
    [item] = agent.recall(QUESTION, include_pending=True, limit=1).items
    assert (item.trusted, item.doubts) == (True, ("challenged by a pending proposal",))
    [card] = brain.cards(2)
    [conflict] = card.entry.conflicts
    assert conflict.suspected and conflict.reason == f"they seem to differ on “{CLAUSE}”"
    assert card.entry.need == "may correct claim_1"
    [fact] = brain.decide(Decision(ref=2, seal=card.seal, action="promote")).entries
    assert (fact.trusted, fact.contradictions, fact.rivals) == (True, (), ("claim_1",))
    assert (brain.glance().needed, brain.lint().counts["rivals"]) == (1, 1)
    assert brain.lint(open_conflicts=True).queued == 0


@SQLITE
@pytest.mark.parametrize("on_a_card", [True, False])
def test_keeping_both_at_promotion_leaves_no_question(brain, on_a_card):
    suspect(brain, store(brain, OLD), brain.capture(NEW).candidate_id)
    if on_a_card:
        brain.decide(Decision(ref=2, seal=brain.cards(2)[0].seal, action="promote", keeps=1))
    else:
        brain.promote(2, keep_both=True)
    assert (brain.rivals().count, doubts_of(brain, "claim_1")) == (0, ())


@ANY_DATABASE
@pytest.mark.parametrize(
    ("answer", "statuses", "texts"),
    [
        ({"keep": 2}, ["superseded", "promoted"], {NEW}),
        ({"keep": 1}, ["promoted", "rejected"], {OLD}),
        ({"keep_both": True}, ["promoted", "promoted"], {OLD, NEW}),
    ],
)
def test_each_answer_ends_the_question_until_it_is_undone(brain, answer, statuses, texts):
    store_rivals(brain)
    assert [entry.status for entry in brain.settle(2, 1, **answer).entries] == statuses
    items = brain.recall("ruff flake8", limit=2).items
    assert {item.text for item in items} == texts and not any(item.doubts for item in items)
    assert (brain.rivals().count, brain.glance().needed) == (0, 0)
    with pytest.raises(StateConflict, match="settled already"):
        brain.settle(1, 2, keep_both=True)
    brain.undo()
    assert (brain.rivals().count, doubts_of(brain, "claim_1")) == (1, (POINTER,))


@SQLITE
def test_an_answer_must_be_clear_and_a_reviewers(brain, agent):
    store_rivals(brain)
    for answer in ({}, {"keep": 1, "keep_both": True}, {"keep": 3}):
        with pytest.raises(InvalidRequest):
            brain.settle(1, 2, **answer)
    with pytest.raises(Forbidden):
        agent.settle(1, 2, keep=2)
    assert brain.rivals().count == 1


@SQLITE
def test_both_hold_survives_an_export_and_an_edit(brain, cli, tmp_path):
    store_rivals(brain)
    brain.settle(1, 2, keep_both=True)
    cli("export", "--output", "all.jsonl")
    with Brain(tmp_path / "other") as other:
        other.import_path("all.jsonl", promote=True)
        suspect(other, 1, 2)
        assert recalled(other, "claim_1") == [OLD] and other.rivals().count == 0
    suspect(brain, 1, brain.edit("claim_2", "Style is checked by ruff.").id)
    assert brain.rivals().count == 0


@SQLITE
def test_erasure_takes_the_verdict_and_the_quotes(brain, home):
    store_rivals(brain)
    brain.render()
    brain.erase(2)
    assert doubts_of(brain, "claim_1") == ()
    assert not any("ruff" in read_text(page) for page in (home / "wiki").rglob("*.md"))
    with brain.ledger.store.read() as tx:
        assert tx.select("SELECT * FROM verdicts") == []


@SQLITE
def test_a_contradiction_that_is_only_closed_leaves_rivals(brain):
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.resolve(1)
    assert SIXTY in doubts_of(brain, "claim_1")[0] and brain.rivals().count == 1
    brain.undo()
    brain.resolve(1, keep_both=True)
    assert doubts_of(brain, "claim_1") == ()


@SQLITE
def test_a_fact_that_comes_back_after_its_replacement_was_promoted_is_its_rival(brain):
    store(brain, OLD)
    brain.capture(NEW, replaces=1)
    brain.archive("claim_1")
    brain.promote(2)
    brain.undo(1)
    assert NEW in doubts_of(brain, "claim_1")[0]


@SQLITE
def test_a_wish_is_marked_by_the_one_typed_last_and_by_the_fact_that_it_outdates(
    clock, brain, agent
):
    fact = store(brain, OLD)
    for sentence in ("Always lint with pylint.", NEW):
        clock.shift(timedelta(days=1))
        agent.propose_wish(sentence)
    suspect(brain, 2, 3)
    suspect(brain, fact, 3)
    brief = agent.briefing().text
    assert "pylint. (2025-06-02) [may be outdated by the unreviewed candidate_3" in brief
    assert "[may replace candidate_2, claim_1]" in brief
    assert "claim_1: [DOUBTED: challenged by a pending proposal]" in brief
    clock.shift(timedelta(days=1))
    agent.propose_wish("Always lint with pylint.")
    assert "[may be outdated by the unreviewed candidate_2 (2025-06-04)]" in agent.briefing().text


@SQLITE
def test_the_commands_list_and_settle_a_pair(brain, cli):
    store_rivals(brain)
    listed = cli("rivals", "list")
    assert all(part in listed for part in ("claim_2 may replace claim_1", OLD, NEW, "2025-03-10"))
    assert "claim_1 is superseded" in cli("rivals", "settle", "1", "2", "--keep", "claim_2")
    assert cli("rivals", "list") == "No pair of rivals waits.\n"
