"""Importing rows of CSV and JSON."""

import json

import pytest
from support import (
    ANY_LEDGER,
    EVERYWHERE,
    INJECTION,
    SIXTY,
    THIRTY,
    files_holding,
    recalled,
    write,
    write_rows,
)

from brainconnect import InvalidRequest
from brainconnect.core.model import limits

pytestmark = EVERYWHERE

CLEAN = (
    "id,text,scope,kind,tags,at\n"
    'a1,"Retries wait 2 seconds, then 4.",repo:a,decision,"constraint,http",2024-01-31\n'
    "a2,The café opens at nine.,,,,2024-02-01\n"
)
ROWS = [
    {
        "id": "a1",
        "text": "Retries wait 2 seconds, then 4.",
        "scope": "repo:a",
        "kind": "decision",
        "tags": ["constraint", "http"],
        "at": "2024-01-31",
    },
    {"id": "a2", "text": "The café opens at nine.", "at": "2024-02-01T01:00:00+01:00"},
]
LINES = "\n".join(json.dumps(row) for row in ROWS)
EXPECTED = [
    ("a1", ROWS[0]["text"], "repo:a", "decision", ("constraint", "http"), "2024-01-31T00:00:00Z"),
    ("a2", ROWS[1]["text"], "global", "fact", (), "2024-02-01T00:00:00Z"),
]


def dated(first, second):
    return CLEAN.replace("2024-01-31", first).replace("2024-02-01", second)


AS_PEOPLE_SAVE_IT = {
    "clean.csv": CLEAN,
    "CAPITALS.CSV": CLEAN,
    "bom-crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "sep=;\nid;text;scope;kind;tags;at\n"
    "a1;Retries wait 2 seconds, then 4.;repo:a;decision;constraint,http;2024-01-31\n"
    "a2;The café opens at nine.;;;;2024-02-01",
    "tabs.tsv": CLEAN.replace(",", "\t")
    .replace("s\t then", "s, then")
    .replace("t\thttp", "t|http"),
    "title.csv": "Team facts, exported today\n\n" + CLEAN,
    "empty-rows.csv": CLEAN.replace("\na2", "\n\n   \n,,,,,\na2") + ",,,,,\n\n",
    "headers.csv": CLEAN.replace("id,text,scope,kind", "ID, Text ,Scope,KIND"),
    "trailing-column.csv": CLEAN.replace("\n", ",\n"),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "decomposed.csv": CLEAN.replace("é", "e\u0301").replace("at nine", "at\xa0nine"),
    "day-first.csv": dated("31/01/2024", "01/02/2024"),
    "month-first.csv": dated("1/31/2024", "2/1/2024"),
    "dots.csv": dated("31.01.2024", "01.02.2024"),
    "year-first.csv": dated("2024/01/31", "2024/02/01"),
    "words.csv": dated("31 Jan 2024", '"February 1, 2024 2:00 GMT+2"'),
    "clean.jsonl": LINES,
    "gaps.jsonl": "\ufeff// exported\r\n" + LINES.replace("\n", ",\r\n  \r\n"),
    "capitals.jsonl": LINES.replace('"text"', '"Text"'),
    "array.jsonl": json.dumps(ROWS),
    "lines.json": LINES,
    "indented.json": json.dumps(ROWS, indent=2),
    "trailing-comma.json": json.dumps(ROWS)[:-1] + ",]",
    "wrapped.json": json.dumps(
        {"version": 1, "tags": ["x"], "memories": ROWS, "next": None}, indent=2
    ),
}


def stored(brain):
    rows = brain.pending(limit=None)
    return [(r.external_id, r.text, r.scope, r.kind, r.tags, r.at) for r in rows]


@pytest.mark.parametrize("name", AS_PEOPLE_SAVE_IT)
@ANY_LEDGER
def test_a_file_as_people_save_it_reads_like_a_clean_one(brain, name):
    report = brain.import_path(write(name, AS_PEOPLE_SAVE_IT[name]))
    assert (report.problems, stored(brain)) == ((), EXPECTED)


def test_commas_in_a_file_of_one_column_are_text(brain):
    brain.import_path(write("one.csv", "Text\nUse tabs, not spaces; always.\n"))
    assert brain.candidate(1).text == "Use tabs, not spaces; always."


def test_an_ambiguous_date_is_named_and_an_option_settles_it(brain):
    path = write("dates.csv", dated("03/04/2024", "2024-02-01"))
    [problem] = brain.import_path(path).problems
    assert problem.line == 2
    assert "2024-04-03 or 2024-03-04" in problem.message
    assert brain.import_path(path, date_order="dmy").added == 1
    assert brain.candidate(2).at == "2024-04-03T00:00:00Z"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": "cut off', "Not valid JSON"),
        ('{"text": ""}', "empty"),
        ('{"text": null}', "no text"),
        ('{"text": 42}', "must be a string"),
        ('{"note": "x"}', "no text"),
        ('{"text": "a", "Text": "b"}', "two text"),
        ('{"text": "a\\u0000"}', "NUL"),
        ('{"text": "a\\ud800"}', "surrogate"),
        ('{"text": "a", "scope": "team"}', "Unknown scope"),
        ('{"text": "a", "kind": "rumour"}', "Unknown kind"),
        ('{"text": "a", "tags": {"a": 1}}', "tag"),
        ('{"text": "a", "at": 45366}', "not a whole date"),
        ('{"text": "Another.", "id": 1}', "already that of line 1"),
        ("17", "Not an object"),
        pytest.param(json.dumps({"text": "x" * 100_001}), "100 kB", id="long"),
    ],
)
def test_a_bad_row_is_listed_with_its_line_and_the_good_ones_land(brain, bad, cause):
    report = brain.import_path(
        write("r.jsonl", f'{{"text": "One.", "id": 1}}\n\n{bad}\n{{"text": "Two."}}')
    )
    [problem] = report.problems
    assert (problem.file, problem.line) == ("r.jsonl", 3)
    assert cause in problem.message
    assert [row.text for row in brain.pending()] == ["One.", "Two."]


def test_a_broken_csv_row_swallows_none_of_the_others(brain):
    content = 'text,tags\n"Never closed,a\nOne.,a\nToo, many, cells\n"Two\nlines.",b\nThree.,c\n'
    report = brain.import_path(write("r.csv", content))
    assert [problem.line for problem in report.problems] == [2, 4]
    assert [(row.text, row.sources[0].quote_or_pointer) for row in brain.pending()] == [
        ("One.", "r.csv:3"),
        ("Two\nlines.", "r.csv:5"),
        ("Three.", "r.csv:7"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("binary.csv", b"text\n\x81\x8d", "save it as UTF-8"),
        ("nul.md", "Title\n\nText\0", "Line 3 holds a NUL"),
        ("failed.csv", "", "empty"),
        ("other.csv", "fact,tags\nOne.,a", "text column"),
        ("twice.csv", "text,Text\nOne.,Two.", "two text columns"),
        ("other.json", '{"name": "app"}', "text field"),
        ("cut.json", '[{"text": "One."}, ', "never closed"),
    ],
)
@ANY_LEDGER
def test_a_file_that_cannot_be_read_says_why(brain, name, content, cause):
    [problem] = brain.import_path(write(name, content)).problems
    assert cause in problem.message


def test_a_missing_unknown_or_oversized_file_is_refused(brain):
    with pytest.raises(InvalidRequest, match="no file or folder"):
        brain.import_path("absent.csv")
    with pytest.raises(InvalidRequest, match="not a type"):
        brain.import_path(write("slides.pptx", "x"))
    with write("huge.jsonl", "").open("wb") as huge:
        huge.truncate(limits.SOURCE_FILE_BYTES + 1)
    assert "100 MB" in brain.import_path("huge.jsonl").problems[0].message


def test_a_files_own_status_is_ignored(brain):
    report = brain.import_path(write_rows("r.jsonl", [{"text": THIRTY, "status": "promoted"}]))
    assert "'status'" in report.notes[0].message
    assert recalled(brain, "timeout") == []


def test_promote_still_masks_quarantines_and_checks_for_conflicts(brain, home):
    texts = [THIRTY, SIXTY, INJECTION, "Use DB_PASSWORD=made-up-value-123"]
    report = brain.import_path(write_rows("r.jsonl", [{"text": t} for t in texts]), promote=True)
    assert (report.promoted, report.quarantined, report.masked) == (3, 1, 1)
    assert report.contradictions == (1,)
    assert files_holding(home, "made-up") == []
    assert len(brain.undo()) == 3


def test_a_dry_run_reports_the_same_and_changes_nothing(brain):
    path = write_rows("r.jsonl", [{"text": THIRTY}, {"text": THIRTY.lower()}, {"text": ""}])
    dry = brain.import_path(path, promote=True, dry_run=True)
    assert not any(brain.health().ledger.values())
    real = brain.import_path(path, promote=True)
    for report in (dry, real):
        assert (report.added, report.repeats, report.promoted, len(report.problems)) == (1, 1, 1, 1)


def test_importing_again_adds_only_what_changed(brain):
    said = {"text": "ok", "kind": "episode", "thread": "t"}
    rows = [{"id": "t", "text": THIRTY}, {"text": "Builds use make."}, said, said]
    assert brain.import_path(write_rows("r.jsonl", rows), promote=True).added == 4
    assert brain.import_path("r.jsonl", promote=True).unchanged == 4

    rows = [said, {"id": "t", "text": SIXTY}, *rows[1:]]
    report = brain.import_path(write_rows("r.jsonl", rows), promote=True)

    assert (report.added, report.unchanged, report.outdated) == (2, 3, 1)
    assert recalled(brain, "timeout") == [SIXTY]
    assert brain.claim(1).status == "superseded"


def test_a_changed_row_waits_for_review_and_then_replaces_the_old(brain):
    brain.import_path(write_rows("r.jsonl", [{"id": "t", "text": THIRTY}]), promote=True)
    brain.import_path(write_rows("r.jsonl", [{"id": "t", "text": "Requests give up after 45 s."}]))
    brain.import_path(write_rows("r.jsonl", [{"id": "t", "text": SIXTY}]))
    assert recalled(brain, "timeout") == [THIRTY]
    [waiting] = brain.pending()
    brain.promote(waiting.id)
    assert recalled(brain, "timeout") == [SIXTY]


def test_the_same_id_in_another_file_overwrites_nothing(brain):
    brain.import_path(write_rows("a.jsonl", [{"id": 1, "text": THIRTY}]), promote=True)
    brain.import_path(write_rows("b.jsonl", [{"id": 1, "text": "Builds use make."}]), promote=True)
    assert len(brain.claims()) == 2


def test_importing_again_respects_the_decisions_made_since(brain):
    path = write_rows(
        "r.jsonl", [{"text": f"{name} knows billing."} for name in ("Ann", "Bo", "Cy")]
    )
    brain.import_path(path)
    brain.reject(1)
    brain.archive(2)
    assert brain.import_path(path, promote=True).promoted == 1
    assert recalled(brain, "billing") == ["Cy knows billing."]


def test_a_new_tag_does_not_bring_back_a_rejected_row(brain):
    brain.import_path(write("r.csv", "id,text,tags\n1,Logs go to Loki.,ops"), promote=True)
    brain.reject(1)
    brain.import_path(write("r.csv", "id,text,tags\n1,Logs go to Loki.,infra"), promote=True)
    assert brain.claims() == []


def test_quotes_in_tab_separated_text_are_text_and_crowded_rows_are_numbered(brain):
    paths = [
        write("r.tsv", 'text\tid\n"Fast" is 100 ms\t1'),
        write("r.json", '[{"text": "One."}, {"text": ""}]'),
    ]
    [problem] = brain.import_path(paths).problems
    assert brain.candidate(1).text == '"Fast" is 100 ms'
    assert problem.message.startswith("Row 2: ")


def test_a_row_that_has_already_expired_is_called_so(brain):
    rows = [{"text": "The sale is on.", "valid_until": "2020-01-01"}, {"text": "We sell hats."}]
    [warning] = [
        one
        for one in brain.import_path(write_rows("rows.jsonl", rows), promote=True).warnings
        if "expired" in one
    ]
    assert "1, such as claim_1" in warning
