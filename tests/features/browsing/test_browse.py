"""Paging through facts with no query."""

import pytest
from support import INJECTION, SIXTY, THIRTY, store, write
from support.rivals import NEW, OLD, store_rivals

from brainconnect import FactFilter, Forbidden, InvalidRequest
from brainconnect.core.model.selection import LISTING_CLIENT

LUNCH = "Lunch is served on the roof."
MAKE = "Builds use make."


def texts(reader, sort="newest", **where):
    return [fact.text for fact in reader.browse(FactFilter(**where), sort=sort).facts]


def test_each_state_picks_its_own_facts(brain, agent):
    store(brain, LUNCH)
    reported = store(brain, MAKE)
    agent.feedback(reported, "wrong")
    store(brain, THIRTY)
    store(brain, SIXTY)
    store(brain, "The office is closed.", valid_until="2020-01-01")
    old = store(brain, "Ann is in sales.")
    new = brain.supersede(old, brain.capture("Ann has left.").candidate_id).id
    brain.archive(new)
    brain.capture("A proposal that waits.")

    assert texts(agent, state="trusted") == [LUNCH]
    assert texts(agent, state="doubted") == [SIXTY, THIRTY, MAKE]
    assert texts(agent, state="expired") == ["The office is closed."]
    assert texts(agent, state="archived") == ["Ann has left."]
    [superseded] = agent.browse(FactFilter(state="superseded")).facts
    assert (superseded.id, superseded.superseded_by, superseded.trusted) == (old, new, False)
    assert agent.browse().total == 7
    with pytest.raises(InvalidRequest, match="state"):
        agent.browse(FactFilter(state="pending"))


def test_a_fact_that_only_points_to_another_is_trusted(brain):
    store_rivals(brain)

    [newer] = brain.browse(FactFilter(state="trusted")).facts
    assert newer.text == NEW and newer.doubts[0].startswith("may replace")
    assert texts(brain, state="doubted") == [OLD]
    for listed in (brain.browse().facts, brain.recall(f"{OLD} {NEW}").items):
        assert {fact.text: fact.doubted for fact in listed} == {OLD: True, NEW: False}


def test_what_was_taken_back_or_undone_is_not_listed_as_archived(brain, token_for):
    brain.edit(store(brain, THIRTY), text=SIXTY)
    brain.undo()
    brain.archive(brain.add_fact("We ship on Tuesdays.").candidate_id)
    brain.archive(token_for("bob", "agent").add_fact(LUNCH).candidate_id)
    brain.archive(brain.capture(MAKE).candidate_id)

    assert texts(brain, state="archived") == [MAKE, LUNCH]
    assert brain.browse().statuses == {"archived": 2, "promoted": 1}


def test_being_told_of_a_fact_in_a_receipt_or_a_report_is_not_use(brain):
    store(brain, THIRTY)
    assert brain.capture(SIXTY).conflicts
    brain.recall("timeout", client=LISTING_CLIENT)

    assert {one.client for one in brain.exposure(1)} == {"listed:python", LISTING_CLIENT}
    assert brain.browse().facts[0].times_recalled == 0


def test_waiting_picks_only_the_callers_own_proposals(brain, token_for):
    bob, reviewer = token_for("bob", "agent"), token_for("cy", "reviewer")
    bob.capture(LUNCH)
    bob.capture("We talked about the weather.", kind="episode")
    bob.capture(INJECTION)
    brain.promote(bob.capture(THIRTY).candidate_id)
    reviewer.capture(MAKE)

    for caller, own, withheld in ((bob, LUNCH, 1), (reviewer, MAKE, 0)):
        page = caller.browse(FactFilter(state="waiting"))
        rows = [(fact.text, fact.status, fact.trusted, fact.may_change) for fact in page.facts]
        assert rows == [(own, "pending", False, False)]
        assert (page.total, page.withheld) == (1 + withheld, withheld)
        assert texts(caller) == [THIRTY]
    assert texts(bob, state="waiting", kind="episode") == []
    assert texts(reviewer, state="waiting", author="bob") == []


def test_each_offered_filter_picks_as_many_as_it_says(brain, token_for):
    store(brain, LUNCH, scopes="repo:api", tags=["food", "café"])
    brain.promote(token_for("bob", "agent").capture(MAKE, kind="decision").candidate_id)
    brain.import_path(write("notes.md", "# Deploys\n\nDeploys go out on Tuesdays.\n"), promote=True)

    choices = brain.browse_filters()
    assert (choices.tags["café"], choices.sources["notes.md"], choices.authors["bob"]) == (1, 1, 1)
    for name in ("scope", "kind", "tag", "source", "author"):
        for value, count in getattr(choices, f"{name}s").items():
            assert len(texts(brain, **{name: value})) == count
    assert brain.browse_filters(within="repo:api").kinds == {"fact": 1}


def test_pages_are_sorted_by_date_or_use_and_browsing_is_not_use(brain, agent):
    for text in (LUNCH, THIRTY, MAKE):
        store(brain, text)
    brain.recall("timeout", limit=1)

    assert texts(brain, "oldest") == [LUNCH, THIRTY, MAKE]
    assert texts(brain, "most_used") == [THIRTY, MAKE, LUNCH]
    assert texts(brain, "least_used") == [LUNCH, MAKE, THIRTY]
    assert [fact.times_recalled for fact in brain.browse().facts] == [0, 1, 0]
    last = agent.browse(page=9, limit=2)
    assert ([fact.text for fact in last.facts], last.page, last.pages) == ([LUNCH], 2, 2)


def test_a_reader_learns_nothing_of_other_scopes_or_of_proposals(brain, token_for):
    store(brain, LUNCH, scopes="repo:api")
    store(brain, MAKE, scopes="repo:web", tags="web")
    store(brain, "Bob likes tea.", scopes="user:bob", tags="private")
    brain.archive(brain.capture(THIRTY, tags="unreviewed").candidate_id)
    reader = token_for("ann", "readonly", "repo:api")
    reviewer = token_for("cy", "reviewer")

    assert texts(reader) == [LUNCH]
    assert reader.browse().total == 1
    assert not reader.browse().facts[0].may_change
    assert (reader.browse_filters().scopes, reader.browse_filters().tags) == ({"repo:api": 1}, {})
    assert texts(reviewer) == [THIRTY, MAKE, LUNCH]
    assert "private" not in reviewer.browse_filters().tags
    with pytest.raises(Forbidden, match="private"):
        reviewer.browse(FactFilter(scope="user:bob"))
