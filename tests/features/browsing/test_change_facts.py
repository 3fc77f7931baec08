"""Retagging, moving, archiving and restoring many facts as one decision."""

import pytest
from support import DIRECTLY, INJECTION, SIXTY, SQLITE, THIRTY, recalled, sql, store
from support.mirrors import create_remote, fact_files, open_other_ledger

from brainconnect import (
    FactFilter,
    Forbidden,
    InvalidRequest,
    NotFound,
    SafetyRefused,
    StateConflict,
)
from brainconnect.core.ledger.history_check import find_history_problems
from brainconnect.core.model import limits

LUNCH = "Lunch is served on the roof."


def states(brain):
    return {fact.text: (fact.status, fact.scope, fact.tags) for fact in brain.browse().facts}


@pytest.mark.parametrize(
    ("action", "options", "outcome"),
    [
        ("retag", {"add_tags": "b, c", "remove_tags": "a"}, ("promoted", "global", ("b", "c"))),
        ("move", {"scope": "repo:api"}, ("promoted", "repo:api", ("a",))),
        ("archive", {}, ("archived", "global", ("a",))),
    ],
)
def test_all_that_match_change_as_one_decision(brain, action, options, outcome):
    store(brain, THIRTY, tags="a")
    store(brain, LUNCH, tags="a")
    store(brain, "Builds use make.")
    before = states(brain)

    ruling = brain.change_facts(FactFilter(tag="a"), action, expected=2, **options)
    assert states(brain) == before | {THIRTY: outcome, LUNCH: outcome}
    brain.undo(decision=ruling.decision)
    assert states(brain) == before


def test_nothing_changes_if_the_filter_picks_others_than_were_seen_or_too_many(brain, monkeypatch):
    store(brain, THIRTY)
    store(brain, LUNCH)
    with pytest.raises(StateConflict, match="now picks 2, not 1"):
        brain.change_facts(FactFilter(), "archive", expected=1)
    with pytest.raises(InvalidRequest, match="Give a scope with move"):
        brain.change_facts(FactFilter(), "archive", scope="repo:api")
    monkeypatch.setattr(limits, "CHANGED_FACTS", 1)
    with pytest.raises(InvalidRequest, match="At most 1 entries"):
        brain.change_facts(FactFilter(), "archive")
    assert brain.browse(FactFilter(state="trusted")).total == 2


def test_a_restore_gives_each_entry_the_status_that_it_had(brain, cli):
    old = store(brain, THIRTY)
    new = brain.supersede(old, brain.capture(SIXTY).candidate_id).id
    proposal = brain.capture(LUNCH).candidate_id
    brain.archive([old, new, proposal])

    ruling = brain.change_facts([old, new, proposal], "restore")
    assert [entry.status for entry in ruling.entries] == ["superseded", "promoted", "pending"]
    assert recalled(brain, "timeout lunch") == [SIXTY]
    assert brain.claim(new).history[-1].action == "unarchived"
    brain.undo()
    assert brain.browse(FactFilter(state="archived")).total == 3
    assert f"{new} is promoted" in cli("unarchive", new)


def test_a_restore_opens_a_contradiction_and_its_undo_withdraws_it(brain):
    old = store(brain, THIRTY)
    brain.archive(old)
    store(brain, SIXTY)

    [restored] = brain.change_facts(old, "restore").entries
    assert restored.contradictions
    assert recalled(brain, "timeout") == []
    brain.undo()
    assert recalled(brain, "timeout") == [SIXTY]


def test_a_fact_whose_key_or_text_is_taken_stays_archived_while_the_others_come_back(brain):
    keyed = store(brain, "Ann is in sales.", key="ann")
    repeated = store(brain, LUNCH)
    free = store(brain, THIRTY)
    brain.archive([keyed, repeated, free])
    holder = store(brain, "Ann has left.", key="ann")
    twin = store(brain, LUNCH)

    held = {e.id: e.held for e in brain.change_facts([keyed, repeated, free], "restore").entries}
    assert held[free] is None
    assert f"{holder} already holds that key" in held[keyed]
    assert f"{twin} already says that" in held[repeated]
    with pytest.raises(StateConflict, match="already holds that key"):
        brain.change_facts(keyed, "restore")


def test_a_teams_reviewer_changes_only_what_the_token_covers(brain, token_for):
    shared = store(brain, THIRTY)
    own = store(brain, LUNCH, scopes="repo:api")
    other = store(brain, "Builds use make.", scopes="repo:web")
    rival = store(brain, SIXTY, scopes="repo:api", valid_from="2020-01-01")
    brain.archive(rival)
    ann = token_for("ann", "reviewer", "repo:api")

    ruling = ann.change_facts(FactFilter(state="trusted"), "archive", expected=2)
    assert [(e.id, e.status) for e in ruling.entries] == [(own, "archived"), (shared, "promoted")]
    with pytest.raises(NotFound):
        ann.change_facts(other, "archive")
    with pytest.raises(Forbidden, match="every team recalls"):
        ann.change_facts(rival, "restore")
    with pytest.raises(Forbidden, match="does not cover repo:web"):
        ann.change_facts(own, "move", scope="repo:web")


@DIRECTLY
def test_a_fact_that_the_scan_now_stops_is_neither_shown_nor_restored(brain):
    fact = store(brain, LUNCH)
    brain.archive(fact)
    sql(f"UPDATE entries SET text = '{INJECTION}'")

    assert (brain.browse().facts, brain.browse().withheld) == ((), 1)
    with pytest.raises(SafetyRefused, match="stays archived"):
        brain.change_facts(fact, "restore")


@SQLITE
def test_a_restore_reaches_the_mirror_and_an_export_with_a_sound_history(brain, home):
    fact = store(brain, LUNCH)
    brain.sync_init(create_remote())
    brain.archive(fact)
    brain.sync()
    assert not fact_files(home / "mirror/curated")

    brain.change_facts(fact, "restore")
    assert brain.sync().ok
    assert list(fact_files(home / "mirror/curated")) == [LUNCH]
    brain.export("all.jsonl")
    with open_other_ledger("other") as other:
        other.import_path("all.jsonl", promote=True)
        assert recalled(other, "lunch") == [LUNCH]
        for ledger in (brain, other):
            with ledger.ledger.store.read() as tx:
                assert list(find_history_problems(tx)) == []
