"""What an export holds in each format, and which files it replaces."""

import csv
import json
from pathlib import Path

import pytest
from support import INJECTION, SIXTY, SQLITE, THIRTY, recalled, store, write
from support.exports import AWKWARD, export_lines, fill_with_history
from support.mirrors import broken_links, fact_files, open_other_ledger

from brainconnect import InvalidRequest


@SQLITE
def test_a_scoped_export_says_nothing_of_other_scopes(brain):
    rows = [{"text": THIRTY, "scope": "repo:a"}, {"text": "Atlas is cancelled.", "scope": "repo:b"}]
    brain.import_path(write("rows.json", json.dumps(rows)), promote=True)
    store(brain, SIXTY, scopes="repo:b")
    assert [one["text"] for one in export_lines(brain, scopes="repo:a")] == [THIRTY]
    assert "Atlas" not in json.dumps(export_lines(brain, scopes="repo:a"))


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
    with open_other_ledger("old") as old:
        fill_with_history(old, clock)
        assert old.export("bundle", format="okf").counts == {"entry": 3, "personal": 1}
    trusted = {"The queue is RabbitMQ.", "Lunch is at noon.", "Rules: Never deploy on Fridays."}
    assert set(fact_files("bundle")) == trusted and broken_links("bundle") == []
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
