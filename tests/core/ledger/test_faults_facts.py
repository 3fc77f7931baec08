"""Ways in which a memory loses, mixes or hoards facts."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support import (
    ANY_LEDGER,
    SQLITE,
    THIRTY,
    configure,
    draft_from,
    files_holding,
    recalled,
    set_table,
    sql,
    store,
    write_rows,
)

from brainconnect import Brain, Where
from brainconnect.core.store.transaction import Transaction

LIKES, DISLIKES = "Omar likes pair programming.", "Omar dislikes pair programming."


def test_among_proposals_a_repeat_joins_and_a_rewording_is_pointed_out(brain, agent, cli):
    texts = ("Mina prefers tabs.", "mina prefers tabs", "Tabs are what Mina prefers.")
    receipts = [agent.capture(text).candidate_id for text in texts]
    assert receipts == ["candidate_1", "candidate_1", "candidate_2"]
    assert [one.text for one in brain.pending()] == [texts[0], texts[2]]
    assert [[twin.id for twin in card.twins] for card in brain.cards([1, 2])] == [[2], [1]]
    assert "duplicates candidate_1, which is pending too" in cli("pending", "show", "2")


def test_a_change_of_mind_is_one_step_for_every_reader(brain, clock, monkeypatch):
    store(brain, LIKES)
    clock.shift(timedelta(days=1))
    brain.capture(DISLIKES)
    set_state, seen, fails = Transaction.set_state, [], [True, False]

    def set_and_look(tx, before, after):
        set_state(tx, before, after)
        seen.append(recalled(reader, "Omar"))
        if len(seen) % 2 == 0 and fails.pop(0):
            raise KeyboardInterrupt

    with Brain() as reader, monkeypatch.context() as patch:
        patch.setattr(Transaction, "set_state", set_and_look)
        with pytest.raises(KeyboardInterrupt):
            brain.promote(2, supersedes=1)
        assert [brain.claim(n).status for n in (1, 2)] == ["promoted", "pending"]
        brain.promote(2, supersedes=1)

    assert seen == [[LIKES]] * 4
    assert recalled(brain, "Omar") == [DISLIKES]
    assert recalled(brain, "Omar", as_of="2025-06-02T11:59:59Z") == [LIKES]
    assert recalled(brain, "Omar", as_of="2025-06-02T12:00:00Z") == [DISLIKES]
    assert [one.text for one in brain.versions(2)] == [LIKES, DISLIKES]


def test_a_client_that_starts_during_an_import_reads_at_once_and_its_write_lands(brain):
    store(brain, THIRTY)
    for chat in "ab":
        rows = [{"text": f"Turn {n} of chat {chat}.", "kind": "episode"} for n in range(200)]
        write_rows(f"chats/{chat}.jsonl", rows)
    has_read, clients = threading.Event(), []

    def second_client():
        with Brain() as client:
            found = recalled(client, "timeout")
            has_read.set()
            return found, client.capture("Written meanwhile.").candidate_id

    def stand_still(stage, done, total):
        if stage == "Importing" and 0 < done < total and not clients:
            clients.append(pool.submit(second_client))
            assert has_read.wait(60)

    with ThreadPoolExecutor(1) as pool:
        report = brain.import_path("chats", progress=stand_still)
    found, written = clients[0].result()
    assert (report.added, found) == (400, [THIRTY])
    assert brain.candidate(written).text == "Written meanwhile."


@ANY_LEDGER
def test_an_empty_scope_at_the_command_line_does_not_stand_for_the_default(brain, cli):
    for scope in ("repo:a", "global"):
        for name in ("Ann", "Bo", "Cy"):
            store(brain, f"{name} knows billing.", scopes=scope)
    cli("archive", "--scope", "repo:a")
    assert "scope" in cli.refusal("archive", "--scope", "")
    assert [one.scope for one in brain.claims()] == ["global"] * 3


@SQLITE
def test_sources_with_one_title_each_keep_their_text_and_get_a_file(brain, home):
    bodies = ["Met with Ann.", "Met with Bo.", "Met with Cy."]
    for body, title in zip(bodies, ("Daily log", "daily-log", "Daily log"), strict=True):
        brain.add_text(body, location=title, title=title)
    brain.file_evidence(include_new=True)
    files = [files_holding(home / "raw", body) for body in bodies]
    assert len({name.casefold() for [name] in files}) == 3


@pytest.mark.parametrize("reindex_between", [False, True])
def test_two_changes_of_model_in_a_row_are_both_noticed(database, home, endpoint, reindex_between):
    configure(home, base_url=endpoint.url, model="mock")
    with Brain() as brain:
        store(brain, THIRTY)
        assert brain.recall("timeout").retrieval_mode == "hybrid"

    for endpoint.dimensions, endpoint.seed in ((768, 0), (384, 1)):
        vectors = sql("SELECT * FROM vectors")
        with Brain() as brain:
            store(brain, f"Room r{endpoint.dimensions} is free.")
            pack = brain.recall("timeout")
            assert (pack.retrieval_mode, [item.text for item in pack.items]) == ("fts", [THIRTY])
            assert "brainconnect reindex" in pack.warnings[0]
            assert sql("SELECT * FROM vectors") == vectors != []
            if reindex_between:
                brain.reindex()
                assert brain.recall("timeout").retrieval_mode == "hybrid"


@SQLITE
def test_two_hundred_proposals_are_fifty_in_two_groups_and_only_a_person_thins_them(
    brain, agent, cli, home
):
    for number in range(200):
        origin = ("codex", "cursor")[number % 2]
        agent.capture(f"Service s{number % 50} is in the catalogue.", origin=origin)
    groups = brain.inbox().groups
    assert [(one.source, len(one.entries)) for one in groups] == [("codex", 25), ("cursor", 25)]
    assert {card.times_proposed for card in brain.cards(groups[0].entries)} == {4}

    brain.reject(8, reason="It was retired.")
    assert agent.capture("Service s7 is in the catalogue.").status == "rejected"
    assert len(brain.promote(Where())) == len(brain.undo()) == len(brain.queue()) == 49

    draft_from(brain, "notes.md", THIRTY)
    cli("housekeeping")
    assert brain.claims() == []
    set_table(home, "gate", auto=True)
    cli("housekeeping")
    [gated] = brain.claims()
    assert (gated.text, gated.promoted_by) == (THIRTY, "gate")
    assert brain.claim(gated.id).history[-1].action == "promoted"
    assert [call.outcome for call in brain.audit(operation="gate")] == ["ok"]
