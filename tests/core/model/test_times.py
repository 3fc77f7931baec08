"""Validity at its edges: the caller's own day, expiry, history, and the ends of the calendar."""

import re
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import time_machine
from support import DIRECTLY, EVERYWHERE, SIXTY, SQLITE, THIRTY, recalled, sql, store

from brainconnect import Brain, InvalidRequest
from brainconnect.core.model import times
from brainconnect.core.store.base import migrations

PORTO, LYON = "The office is named Porto.", "The office is named Lyon."
FAR = "9998-01-01T00:00:00Z"
FREEZE = "The freeze is on."
LOS_ANGELES, TOKYO = "America/Los_Angeles", "Asia/Tokyo"


def evening_in(zone):
    """Sets the clock to New Year's Eve, and the process's time zone."""
    return time_machine.travel(datetime(2026, 12, 31, 20, tzinfo=ZoneInfo(zone)), tick=False)


@DIRECTLY
def test_a_bare_date_is_the_callers_own_day(brain):
    with evening_in(LOS_ANGELES):
        for typed in ("2027-01-01", "1 January 2027", date(2027, 1, 1), "2027-01-01 00:00"):
            receipt = brain.capture(FREEZE, valid_until=typed)
            assert receipt.candidate_id == "candidate_1" and "expired" not in receipt.message
        assert brain.promote(1)[0].warnings == ()
        assert brain.claim(1).valid_until == "2027-01-01T08:00:00Z"
        assert recalled(brain, "freeze") == recalled(brain, "freeze", as_of="2026-12-31") != []
        assert recalled(brain, "freeze", as_of="2027-01-01") == []
        assert recalled(brain, "freeze", as_of="2027-01-01T00:00:00Z") == [FREEZE]
        assert (
            brain.entries(since="2026-12-31").total,
            brain.entries(since="2027-01-01").total,
        ) == (1, 0)


@pytest.mark.ledgers("server")
def test_through_a_server_it_is_the_clients_day(brain, cli):
    tokyo = {"TZ": TOKYO}
    cli("capture", FREEZE, "--valid-from", "2020-05-01", env=tokyo)
    assert brain.candidate(1).valid_from == "2020-04-30T15:00:00Z"
    assert "from 2020-05-01\n" in cli("pending", "show", "1", env=tokyo)


@pytest.mark.parametrize(
    ("moment", "boundary", "day"),
    [
        ("2026-12-31T15:00:00Z", "2027-01-01", "2027-01-01"),
        ("2027-01-01T00:00:00Z", "2027-01-01 UTC", "2027-01-01"),
        ("2026-12-31T20:30:00Z", "2026-12-31T20:30:00Z", "2027-01-01"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z", "9999-12-31"),
    ],
)
def test_a_bare_date_is_shown_only_for_the_readers_own_midnight(moment, boundary, day):
    with evening_in(TOKYO):
        assert (times.format_moment(moment), times.format_day(moment)) == (boundary, day)


@EVERYWHERE
def test_an_expired_entry_is_called_so(brain, cli):
    assert "has expired" in brain.capture(FREEZE, valid_until="2020-01-01").message
    assert brain.candidate(1).expired and "EXPIRED" in cli("pending", "list")
    assert "claim_1 has expired" in cli("promote", "1")
    assert brain.claim(1).expired and "(expired)" in cli("claims", "show", "1")
    assert [hit.expired for hit in brain.search("freeze", promoted_only=False).results] == [True]


@DIRECTLY
@pytest.mark.parametrize("order", [(PORTO, LYON), (LYON, PORTO)])
def test_keeping_the_later_fact_leaves_the_earlier_as_history(brain, order):
    starts = {PORTO: "2025-01-01T00:00:00Z", LYON: "2021-01-01T00:00:00Z"}
    refs = {text: store(brain, text, valid_from=starts[text]) for text in order}
    brain.resolve(1, keep=refs[PORTO])

    lyon = brain.claim(refs[LYON])
    assert (lyon.status, lyon.valid_until) == ("superseded", starts[PORTO])
    found = [recalled(brain, "office", as_of=day) for day in ("2020-06-01", "2022-06-01", None)]
    assert found == [[], [LYON], [PORTO]]
    brain.undo()
    assert brain.claim(refs[LYON]).valid_until is None and len(brain.contradictions()) == 1
    assert brain.doctor().ok


@SQLITE
def test_the_earlier_fact_holds_until_a_kept_one_begins_in_the_future(brain):
    store(brain, PORTO, valid_from="2999-01-01"), store(brain, LYON, valid_from="2021-01-01")
    brain.resolve(1, keep=1)
    assert recalled(brain, "office") == [LYON]
    assert recalled(brain, "office", as_of="2999-06-01") == [PORTO]


@DIRECTLY
@pytest.mark.parametrize("start", ["9000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_a_successor_in_the_far_future_ends_a_fact_on_a_whole_date(brain, start):
    store(brain, THIRTY, valid_from="0001-01-01T00:00:00Z")
    brain.supersede(1, brain.capture(SIXTY, valid_from=start).candidate_id)
    assert brain.claim(1).valid_until == start
    assert recalled(brain, "timeout") == [THIRTY]
    assert recalled(brain, "timeout", as_of=start) == [SIXTY]
    brain.export("all.jsonl")
    with Brain(db="other.db") as other:
        assert other.import_path("all.jsonl", promote=True).problems == ()
        assert other.claim(1).valid_until == start


@SQLITE
@pytest.mark.parametrize("zone", [LOS_ANGELES, TOKYO])
def test_the_first_and_last_days_work_in_any_zone(with_model, brain, zone):
    with evening_in(zone):
        store(brain, FREEZE, valid_from="0001-01-01", valid_until="9999-12-31 23:59:59")
        for day in ("0001-01-01", "0999-01-01", "9999-12-31"):
            for when in ("", "last year", "next month", "yesterday", "in December", "this week"):
                assert recalled(brain, f"freeze {when}", as_of=day) == [FREEZE]


def store_cut_end(brain):
    """Stores what the first release did for a successor from 9999: an end of "9"."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("brainconnect.core.ledger.review.max", lambda *_: "9", raising=False)
        store(brain, THIRTY)
        brain.supersede(1, brain.capture(SIXTY, valid_from="9999-01-01T00:00:00Z").candidate_id)
    assert sql("SELECT valid_until FROM entries WHERE id = 1") == [("9",)]


@DIRECTLY
def test_an_end_that_was_stored_as_9_is_mended_by_the_upgrade(brain, database):
    store_cut_end(brain)
    [script] = (one for one in migrations(database) if one.name == "0014_terms.sql")
    sql(script.read_text(encoding="utf-8"))

    assert brain.claim(1).valid_until == "9999-01-01T00:00:00Z" and brain.doctor().ok
    brain.undo()
    assert brain.claim(1).valid_until is None and brain.doctor().ok


@SQLITE
@pytest.mark.parametrize(("name", "kind"), [("a.jsonl", "jsonl"), ("a.csv", "csv"), ("a", "okf")])
def test_an_export_with_the_end_9_imports(brain, name, kind):
    store(brain, THIRTY)
    brain.supersede(1, brain.capture(SIXTY, valid_from=FAR).candidate_id)
    brain.export(name, format=kind)
    # The successor's start is the same date, and stays whole.
    end = f'("","","){FAR}' if kind == "csv" else rf"((?:valid_until|stale_after)\W+){FAR}"
    for file in Path(name).rglob("*.md") if kind == "okf" else [Path(name)]:
        text = re.sub(end, r"\g<1>9", file.read_text(encoding="utf-8"))
        file.write_text(text, encoding="utf-8")

    with Brain(db="other.db") as other:
        assert other.import_path(name, promote=True).problems == ()
        [old] = (one for one in other.claims() if one.text == THIRTY)
        assert old.valid_until == "9999-01-01T00:00:00Z" and other.doctor().ok


@SQLITE
def test_9_is_no_date_when_it_is_typed(brain):
    with pytest.raises(InvalidRequest, match="not a whole date"):
        brain.capture(FREEZE, valid_until="9")


@SQLITE
@pytest.mark.parametrize("written", ["1700000000", "1700000000123", "1700000000.5"])
def test_a_unix_time_is_read_in_seconds_or_milliseconds(brain, written):
    fact = store(brain, THIRTY, valid_from=written)
    assert brain.claim(fact).valid_from == "2023-11-14T22:13:20Z"
