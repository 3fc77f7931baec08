"""`answer`, `brief`, and the record of who recalled what."""

import threading
from contextlib import closing
from datetime import timedelta

from support import (
    DIRECTLY,
    EVERYWHERE,
    INJECTION,
    SIXTY,
    THIRTY,
    connect_directly,
    recalled,
    sql,
    store,
)

from brainconnect import Brain
from brainconnect.core.model.serialization import dump_json

pytestmark = EVERYWHERE


def test_an_answer_numbers_its_excerpts_and_cites_their_sources(brain):
    store(brain, THIRTY, source_ref="http.py:12")
    store(brain, "Rooms are booked online. " * 40 + "The API gateway has its own timeout. Ask Ann.")
    answer = brain.answer("API timeout")
    assert answer.answer.splitlines()[0] == f"[1] {THIRTY}"
    assert answer.citations[0].sources[0].quote_or_pointer == "http.py:12"
    [long] = brain.answer("gateway").citations
    assert long.excerpt == "…Rooms are booked online. The API gateway has its own timeout. Ask Ann."


def test_an_answer_marks_what_is_old_reported_or_challenged(brain, clock):
    def mark():
        return brain.answer("API timeout").citations[0].stale_reason

    claim = store(brain, THIRTY)
    assert mark() is None
    clock.shift(timedelta(days=200))
    assert mark() == "last checked 200 days ago"
    brain.feedback(claim, "wrong")
    assert mark() == "reported wrong on 2025-12-18"
    brain.confirm(claim)
    assert mark() is None
    brain.capture(SIXTY)
    assert mark() == "challenged by a pending proposal"


def test_an_answer_says_what_it_does_not_know(brain):
    nothing = brain.answer("API timeout")
    assert (nothing.answer, nothing.known_gaps[0]) == (None, "Nothing trusted answers this.")
    store(brain, THIRTY)
    assert "No excerpt mentions Stripe." in brain.answer("API timeout for Stripe").known_gaps
    store(brain, SIXTY)
    assert any("contradict" in gap for gap in brain.answer("API timeout").known_gaps)


def test_a_brief_puts_what_matters_first_and_only_what_is_trusted_here(brain):
    for text, options in (
        ("Lunch is at noon.", {}),
        ("Never force-push.", {"tags": "constraint"}),
        ("We chose Kafka.", {"kind": "decision"}),
        ("Tea is free.", {}),
        ("Elsewhere.", {"scopes": "repo:b", "tags": "constraint"}),
        ("said hello", {"kind": "episode"}),
        (THIRTY, {}),
        (SIXTY, {}),
    ):
        store(brain, text, **options)
    brain.capture("Unreviewed.", tags="constraint")
    brain.capture(INJECTION)
    brain.rate(1, tier="hot")
    texts = [item.text for item in brain.brief(scopes="repo:a").items]
    assert texts == ["Lunch is at noon.", "Never force-push.", "We chose Kafka.", "Tea is free."]
    assert [item.id for item in brain.brief(profile="worker_brief").items] == ["claim_2"]


def test_a_brief_keeps_to_its_budget(brain):
    for number in range(30):
        store(brain, f"Room {number} has a desk.")
    pack = brain.brief(budget=600)
    assert len(dump_json(pack).encode()) <= 3 * 600
    assert 1 < len(pack.items) < 30
    assert "Truncated" in pack.warnings[-1]


def test_a_proposer_is_told_what_it_challenges_or_repeats_in_its_own_scopes(brain, agent):
    store(brain, THIRTY, scopes="repo:a")
    challenge = agent.capture(SIXTY, scopes="repo:a")
    assert [(one.id, one.reason) for one in challenge.conflicts] == [
        ("claim_1", "timeout: 30 seconds → 60 seconds")
    ]
    assert "claim_1" in agent.capture("The API timeout is 30s.", scopes="repo:a").message
    assert "claim_1" not in dump_json(
        agent.capture("The API timeout is 90 seconds.", scopes="global")
    )


def test_a_conflict_is_found_behind_any_number_of_lookalikes(brain):
    store(brain, THIRTY, scopes="repo:a")
    for number in range(80):
        store(brain, THIRTY, scopes=f"repo:other-{number}")
        brain.capture(f"The API timeout of job j{number} is long.", scopes="repo:a")
        store(brain, f"Client c{number} retries after the API timeout.", scopes="repo:a")
    assert [one.id for one in brain.capture(SIXTY, scopes="repo:a").conflicts] == ["claim_1"]


@DIRECTLY
def test_who_recalled_what_is_recorded_and_a_held_lock_never_blocks_the_read(brain, database, cli):
    claim = store(brain, THIRTY)
    cli("recall", "timeout")
    with (
        Brain(role="readonly") as reader,
        closing(connect_directly()) as writer,
    ):
        writer.execute("BEGIN IMMEDIATE" if database == "sqlite" else "BEGIN; LOCK recalls")
        assert recalled(reader, "timeout", client="codex") == [THIRTY]
        assert reader.search("timeout", client="codex").count == 1
        # The log waits for the lock when the reader closes, and loses nothing.
        release = threading.Timer(1, writer.execute, ["ROLLBACK"])
        release.start()
        reader.close()
        assert sql("SELECT sum(times) FROM recalls") == [(3,)]
        release.join()
    assert {(one.client, one.times) for one in brain.claim(claim).recalled} == {
        ("cli", 1),
        ("codex", 2),
    }
