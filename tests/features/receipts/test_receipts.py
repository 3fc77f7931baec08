"""Receipts: what the ledger has done for its user."""

from datetime import timedelta

import pytest
from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, store, write, write_rows
from support.servers import ServerThread

from brainconnect.core.model.errors import Forbidden, InvalidRequest

pytestmark = SQLITE

TUESDAYS = "We release on Tuesdays."
DAY = timedelta(days=1)


def lines(brain, **options):
    groups = brain.receipts(**options).groups
    return {g.kind: [(one.id, one.count) for one in g.receipts] for g in groups if g.count}


def left_out(brain):
    return {why: number for why, number in vars(brain.receipts().left_out).items() if number}


@EVERYWHERE
def test_each_kind_cites_a_current_entry(brain, clock):
    old, release = store(brain, THIRTY), store(brain, TUESDAYS)
    new = brain.supersede(old, brain.capture(SIXTY).candidate_id).id
    for _ in range(2):
        brain.capture("we release on tuesdays")
    clock.shift(DAY)
    brain.recall("release")
    brain.recall("timeout")
    brain.feedback(release, "useful")
    assert lines(brain) == {
        "conflict_caught": [(new, 1)],
        "repeat_stopped": [(release, 2)],
        "found_useful": [(release, 1)],
        "correction_held": [(new, 1)],
    }
    report = brain.receipts()
    assert (report.since, report.until, report.log.first_day) == (
        "2025-05-04",
        "2025-06-02",
        "2025-06-01",
    )
    assert (report.log.events, report.log.recalls, report.log.thin) == (10, 3, True)
    assert set(lines(brain, days=1)) == {"found_useful", "correction_held"}

    brain.archive([release, new])
    assert (lines(brain), left_out(brain)) == ({}, {"not_trusted": 5})


def test_a_conflict_counts_once_and_follows_the_decisions_about_it(brain):
    old, rival = store(brain, THIRTY), brain.capture(SIXTY).candidate_id

    def told():
        return [one.what for one in brain.receipts().groups[0].receipts]

    assert told() == ["a proposal that disagreed with it waits for review"]
    brain.promote(rival)
    assert (told(), left_out(brain)) == ([], {"not_trusted": 1})
    brain.resolve(1, keep=old)
    assert told() == ["a proposal that disagreed with it was rejected"]
    brain.undo()
    assert told() == []
    brain.resolve(1, keep_both=True)
    assert (told(), left_out(brain)) == ([], {"false_alarms": 1})


def test_a_contradiction_that_was_undone_is_left_out(brain):
    brain.promote([brain.capture(text).candidate_id for text in (THIRTY, SIXTY)])
    brain.undo()
    assert lines(brain) == {}
    assert sum(left_out(brain).values()) == 1


def test_importing_again_earns_nothing(brain, clock):
    release = store(brain, TUESDAYS)
    for name in ("a.md", "a.md", "copy.md"):
        brain.import_path(write(name, f"{TUESDAYS}\n\n{THIRTY}\n"), promote=True)
    for name in ("mem0.jsonl", "again.jsonl"):
        row = {"id": "1", "memory": TUESDAYS, "hash": "0", "user_id": "ann", "agent_id": "codex"}
        brain.import_path(write_rows(name, [row]), scope="global")
    for port in (8080, 9090):
        brain.import_path(write("ports.md", f"Staging listens on port {port}.\n"), promote=True)
    clock.shift(DAY)
    brain.recall("staging")
    assert lines(brain) == {}
    brain.capture(TUESDAYS)
    assert lines(brain) == {"repeat_stopped": [(release, 1)]}


def test_a_preview_or_a_listing_is_no_recall(brain, agent, clock):
    new = brain.edit(store(brain, THIRTY), SIXTY).id
    agent.capture(SIXTY)
    clock.shift(DAY)
    brain.recall("timeout", preview=True)
    for _ in range(2):
        assert lines(agent) == {"repeat_stopped": [(new, 1)]}
        brain.feedback(new, "useful")
    assert agent.receipts().log.recalls == 0


def test_a_correction_holds_only_on_a_later_occasion_and_until_it_is_undone(brain, clock):
    clock.shift(timedelta(hours=11, minutes=50))
    new = brain.edit(store(brain, THIRTY), SIXTY).id
    for minutes in (5, 10):
        clock.shift(timedelta(minutes=minutes))
        brain.recall("timeout")
        assert lines(brain) == {}
    clock.shift(timedelta(hours=8))
    brain.recall("timeout")
    assert lines(brain) == {"correction_held": [(new, 1)]}
    brain.undo()
    assert (lines(brain), left_out(brain)) == ({}, {"undone": 1})


def test_the_note_tells_an_empty_log_from_a_thin_and_a_routine_one(brain, clock):
    assert "empty" in brain.receipts().note
    store(brain, TUESDAYS)
    for _ in range(3):
        assert "thin" in brain.receipts().note
        clock.shift(DAY)
        for _ in range(7):
            brain.recall("release")
    report = brain.receipts()
    assert "routine" in report.note
    assert (report.log.recalls, report.log.days_with_recalls, report.log.thin) == (21, 3, False)


def test_the_limit_cuts_the_lines_and_not_the_counts(brain):
    often = store(brain, TUESDAYS, scopes="repo:a")
    store(brain, THIRTY, scopes="repo:b")
    for text, scope in ((TUESDAYS, "repo:a"), (TUESDAYS, "repo:a"), (THIRTY, "repo:b")):
        brain.capture(text, scopes=scope)
    repeats = brain.receipts(limit=1).groups[1]
    assert (repeats.count, repeats.entries, [one.id for one in repeats.receipts]) == (3, 2, [often])
    assert brain.receipts(scopes="repo:b").groups[1].count == 1
    with pytest.raises(InvalidRequest, match="number of days"):
        brain.receipts(days=0)


def test_an_agent_learns_nothing_of_other_people_or_scopes(brain):
    timeout = store(brain, THIRTY)
    tokens = [
        brain.create_token("ann", "agent", scopes=["repo:a"]).token,
        brain.create_token("bob", "agent").token,
    ]
    store(brain, "Carol works from Lisbon.", scopes="user:carol")
    with (
        ServerThread(rate_limit=0) as served,
        served.brain(tokens[0]) as ann,
        served.brain(tokens[1]) as bob,
    ):
        before = ann.receipts()
        store(brain, TUESDAYS, scopes="repo:b")
        bob.capture(TUESDAYS, scopes="repo:b")
        brain.capture("Carol works from Lisbon.", scopes="user:carol")
        bob.recall("release", scopes="repo:b")
        for _ in range(2):
            bob.capture("The cache is Redis.", scopes="repo:a")
        assert ann.receipts() == before
        assert "Lisbon" not in repr(bob.receipts())

        bob.capture("The API timeout is 90 seconds.", scopes="repo:b")
        assert lines(ann) == {}
        bob.capture(SIXTY, scopes="repo:a")
        bob.feedback(timeout, "useful")
        assert lines(ann)["conflict_caught"] == [(timeout, 1)]
        assert not any(word in repr(ann.receipts()) for word in ("bob", "60 sec", "candidate"))
        with pytest.raises(Forbidden):
            ann.receipts(scopes="repo:b")


def test_the_command(brain, cli):
    release = store(brain, TUESDAYS)
    brain.capture(TUESDAYS)
    printed = cli("receipts", "--days", "7")
    assert "3 events, and 0 recalls.\nThe log is thin" in printed
    assert f"Repeats stopped: 1\n  {release} · global" in printed
