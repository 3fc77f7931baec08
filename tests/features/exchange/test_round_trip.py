"""Entries, sources and history go from one ledger to another, and are checked on the way in."""

import json
from pathlib import Path

import pytest
from support import INJECTION, SQLITE, THIRTY, recalled, store, write
from support.exports import export_lines, fill_with_history
from support.mirrors import open_other_ledger


def unnumbered(value):
    """Events about no entry stay behind, so the others' places in the chain move up."""
    if isinstance(value, list):
        return [unnumbered(one) for one in value]
    if not isinstance(value, dict):
        return value
    places = ("seq", "decision", "undoes", "verified_seq")
    return {name: bool(v) if name in places else unnumbered(v) for name, v in value.items()}


def test_json_lines_round_trips_without_loss(brain, clock):
    with open_other_ledger("old") as old:
        fill_with_history(old, clock)
        assert old.export("all.jsonl").counts == {"entry": 12, "source": 1}
        before, sources = export_lines(old), old.sources()
    clock.shift(86_400)
    report = brain.import_path("all.jsonl", promote=True)

    assert (report.added, report.problems, report.quarantined) == (12, (), 1)
    assert unnumbered(export_lines(brain)) == unnumbered(before)
    assert brain.sources() == sources and brain.doctor().ok
    assert recalled(brain, "queue", scopes="repo:a") == ["The queue is RabbitMQ."]
    assert (brain.health().rechecks, brain.health().open_contradictions) == (1, 1)
    assert brain.import_path("all.jsonl", promote=True).unchanged == 12
    assert brain.import_path("rules.md").unchanged == 1
    assert unnumbered(export_lines(brain))[:11] == unnumbered(before)[:11]


def test_without_promote_nothing_is_trusted_and_a_second_import_brings_the_rest(brain, clock):
    with open_other_ledger("old") as old:
        fill_with_history(old, clock)
        old.export("all.jsonl")
        statuses = [old.claim(n).status for n in range(1, 13)]
    report = brain.import_path("all.jsonl")
    assert report.promoted == 0 and "--promote" in report.notes[-1].message
    assert {one.get("status") for one in export_lines(brain) if "text" in one} == {"pending"}
    assert recalled(brain, "queue timeout lunch", scopes="repo:a") == []

    brain.import_path("all.jsonl", promote=True)
    assert [brain.claim(n).status for n in range(1, 13)] == statuses and brain.doctor().ok
    assert len(recalled(brain, "queue", scopes="repo:a", include_superseded=True)) == 2


@SQLITE
def test_a_damaged_line_is_named_and_the_rest_land(brain):
    with open_other_ledger("old") as old:
        for number in range(5):
            store(old, f"Service {'abcde'[number]}x is fine.")
        good = export_lines(old)
    good[1]["status"] = "blessed"
    good[2]["history"][1]["details"]["after"]["scope"] = ["global"]
    good[3]["text"] = INJECTION
    text = "\r\n".join(map(json.dumps, good))
    write("all.jsonl", "\ufeff" + text + "\r\n" + text[:90])
    report = brain.import_path("all.jsonl", promote=True)
    assert [problem.line for problem in report.problems] == [2, 3, 6]
    assert (report.promoted, report.quarantined, brain.claim(4).status) == (2, 1, "pending")
    assert brain.doctor().ok


@SQLITE
def test_an_erased_entry_is_in_no_export_and_an_old_export_does_not_revive_it(brain):
    store(brain, "Lena lives at Quince Street."), store(brain, THIRTY)
    brain.export("before.jsonl"), brain.erase(1)
    assert "erased" in brain.import_path("before.jsonl", promote=True).notes[0].message
    assert "Quince" not in json.dumps(export_lines(brain))


@SQLITE
@pytest.mark.parametrize("shape", ["[{}]", "{}"])
def test_a_reshaped_export_is_not_taken_for_plain_rows(brain, shape):
    brain.reject(brain.capture(THIRTY).candidate_id), brain.capture("Lunch is at noon.")
    brain.export("all.jsonl")
    lines = Path("all.jsonl").read_text("utf-8").splitlines()
    write("other.json", shape.format((",\n" if "[" in shape else "\r").join(lines)))
    with open_other_ledger("new") as new:
        [problem] = new.import_path("other.json", promote=True).problems
        assert "one record a line" in problem.message
        assert new.health().ledger["claims_promoted"] == 0
