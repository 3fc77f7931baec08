"""What an export holds in each format, and which files it replaces."""

import csv
import io
import json
from pathlib import Path

import pytest
from support import INJECTION, SIXTY, SQLITE, THIRTY, draft_from, recalled, store, write
from support.mirrors import broken_links, facts, machine

from brainconnect import InvalidRequest

AWKWARD = 'Đà Nẵng → "Київ" ★\nsecond line\u2028third; \\n'


def live_a_little(brain, clock):
    store(brain, "The queue is Beanstalk.", tags=["constraint"], scopes="repo:a")
    clock.shift(60)
    brain.edit(1, "The queue is RabbitMQ.", note="we moved")
    brain.feedback(2, "stale", note="check it"), brain.rate(2, tier="hot")
    store(brain, THIRTY), store(brain, SIXTY)
    brain.reject(brain.capture("Junk.").candidate_id, reason="junk")
    brain.capture(INJECTION)
    brain.capture(AWKWARD, kind="episode", thread="t", at="2024-01-02", metadata={"a": [1, None]})
    for phone in ("1", "2"):
        store(brain, f"Mina has desk {phone}.", kind="contact", key="mina", scopes="user:omar")
    brain.archive(store(brain, "Lunch is at noon.", valid_until="2030-01-01")), brain.undo()
    draft_from(brain, "notes.md", "The office door is green.")
    brain.import_path(write("rules.md", "# Rules\n\nNever deploy on Fridays.\n"), promote=True)
    brain.advise(11, "promote", reason="it is quoted")


def lines(brain, **options):
    out = io.StringIO()
    brain.export(out, **options)
    return [json.loads(line) for line in out.getvalue().splitlines()]


def unnumbered(value):
    """Events about no entry stay behind, so the others' places in the chain move up."""
    if isinstance(value, list):
        return [unnumbered(one) for one in value]
    if not isinstance(value, dict):
        return value
    places = ("seq", "decision", "undoes", "verified_seq")
    return {name: bool(v) if name in places else unnumbered(v) for name, v in value.items()}


def test_json_lines_round_trips_without_loss(brain, clock):
    with machine("old") as old:
        live_a_little(old, clock)
        assert old.export("all.jsonl").counts == {"entry": 12, "source": 1}
        before, sources = lines(old), old.sources()
    clock.shift(86_400)
    report = brain.import_path("all.jsonl", promote=True)

    assert (report.added, report.problems, report.quarantined) == (12, (), 1)
    assert unnumbered(lines(brain)) == unnumbered(before)
    assert brain.sources() == sources and brain.doctor().ok
    assert recalled(brain, "queue", scopes="repo:a") == ["The queue is RabbitMQ."]
    assert (brain.health().rechecks, brain.health().open_contradictions) == (1, 1)
    assert brain.import_path("all.jsonl", promote=True).unchanged == 12
    assert brain.import_path("rules.md").unchanged == 1
    assert unnumbered(lines(brain))[:11] == unnumbered(before)[:11]


def test_without_promote_nothing_is_trusted_and_a_second_import_brings_the_rest(brain, clock):
    with machine("old") as old:
        live_a_little(old, clock)
        old.export("all.jsonl")
        statuses = [old.claim(n).status for n in range(1, 13)]
    report = brain.import_path("all.jsonl")
    assert report.promoted == 0 and "--promote" in report.notes[-1].message
    assert {one.get("status") for one in lines(brain) if "text" in one} == {"pending"}
    assert recalled(brain, "queue timeout lunch", scopes="repo:a") == []

    brain.import_path("all.jsonl", promote=True)
    assert [brain.claim(n).status for n in range(1, 13)] == statuses and brain.doctor().ok
    assert len(recalled(brain, "queue", scopes="repo:a", include_superseded=True)) == 2


@SQLITE
def test_a_damaged_line_is_named_and_the_rest_land(brain):
    with machine("old") as old:
        for number in range(5):
            store(old, f"Service {'abcde'[number]}x is fine.")
        good = lines(old)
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
    assert "Quince" not in json.dumps(lines(brain))


@SQLITE
def test_a_scoped_export_says_nothing_of_other_scopes(brain):
    rows = [{"text": THIRTY, "scope": "repo:a"}, {"text": "Atlas is cancelled.", "scope": "repo:b"}]
    brain.import_path(write("rows.json", json.dumps(rows)), promote=True)
    store(brain, SIXTY, scopes="repo:b")
    assert [one["text"] for one in lines(brain, scopes="repo:a")] == [THIRTY]
    assert "Atlas" not in json.dumps(lines(brain, scopes="repo:a"))


@SQLITE
def test_no_csv_cell_can_become_a_formula(brain):
    texts = ["=SUM(A1:A9)", "+1 for tabs", "-v is verbose", "@mina owns it", "＝1+1", "'tis so"]
    for text in texts:
        store(brain, text, tags=["=cmd"], proposed_by="@bot", thread="-1")
    store(brain, AWKWARD), brain.capture(INJECTION)
    assert brain.export("all.csv", format="csv").counts == {"entry": 7, "withheld": 1}
    with Path("all.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in texts), AWKWARD]
    assert not any(cell.startswith(tuple("=+-@＝")) for row in rows for cell in row.values())
    assert (rows[0]["id"], rows[0]["status"], rows[0]["trusted"]) == ("claim_1", "promoted", "true")


def test_an_okf_export_has_the_trusted_facts_and_imports_as_them(brain, clock):
    with machine("old") as old:
        live_a_little(old, clock)
        assert old.export("bundle", format="okf").counts == {"entry": 3, "personal": 1}
    trusted = {"The queue is RabbitMQ.", "Lunch is at noon.", "Rules: Never deploy on Fridays."}
    assert set(facts("bundle")) == trusted and broken_links("bundle") == []
    brain.import_path("bundle", promote=True)
    assert set(recalled(brain, "queue lunch deploy", scopes="repo:a")) == trusted


@SQLITE
def test_an_export_replaces_only_an_export(brain, cli, home):
    store(brain, THIRTY)
    assert json.loads(cli("export"))["text"] == THIRTY
    for _ in range(2):
        assert "1 entry" in cli("export", "facts.csv")
    assert Path("facts.csv").read_text().startswith("id,text,")
    for path, form in ((home / "ledger.db", "jsonl"), (home, "okf"), (home, "csv")):
        with pytest.raises(InvalidRequest, match="name a new"):
            brain.export(path, format=form)
    assert "folder" in cli.refusal("export", "--format", "okf")
    assert "jsonl, csv, okf" in cli.refusal("export", "--format", "xml")


@SQLITE
@pytest.mark.parametrize("shape", ["[{}]", "{}"])
def test_a_reshaped_export_is_not_taken_for_plain_rows(brain, shape):
    brain.reject(brain.capture(THIRTY).candidate_id), brain.capture("Lunch is at noon.")
    brain.export("all.jsonl")
    lines = Path("all.jsonl").read_text("utf-8").splitlines()
    write("other.json", shape.format((",\n" if "[" in shape else "\r").join(lines)))
    with machine("new") as new:
        [problem] = new.import_path("other.json", promote=True).problems
        assert "one record a line" in problem.message
        assert new.health().ledger["claims_promoted"] == 0
