"""The order of search results."""

from datetime import timedelta

import pytest
from support import SIXTY, THIRTY, recalled, store, write_rows

from brainconnect import BackendError, Brain
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import shortlist

pytestmark = pytest.mark.usefixtures("with_model")

FACTS = [
    "We release on Tuesdays.",
    "Passwords are kept in Vault.",
    "The office dog is called Biscuit.",
    "Invoices are generated on the first of the month.",
]


@pytest.fixture(params=["exact", "by sign bits"], autouse=True)
def small_or_large(request, monkeypatch):
    if request.param == "by sign bits":
        monkeypatch.setattr(shortlist, "EXACT_UP_TO", 0)
        monkeypatch.setattr(shortlist, "_BY_SKETCH", 20)


def chat(brain, *turns, **fields):
    rows = [{"text": text, "kind": "episode", **fields} for text in turns]
    brain.import_path(write_rows(f"{fields['thread']}.jsonl", rows), promote=True)


def test_a_fact_is_found_by_meaning_among_many(brain):
    crowd = [{"text": f"Shelf {n} holds spare cables.", "kind": "episode"} for n in range(200)]
    brain.import_path(write_rows("rows.jsonl", crowd + [{"text": f} for f in FACTS]), promote=True)
    assert recalled(brain, "name of our canine")[0] == FACTS[2]


def test_one_weak_keyword_match_does_not_push_the_answer_down(brain):
    for fact in (*FACTS, "The live demo is on the third floor."):
        store(brain, fact)
    assert recalled(brain, "where do secret credentials live?")[0] == FACTS[1]


def test_a_reply_is_found_through_the_question_before_it(brain):
    chat(brain, "Bo: What did you bake for the party?", "Ann: A lemon tart, my first.", thread="a")
    chat(brain, "Bo: Did you fix the gate?", "Ann: A new hinge, my second.", thread="b")
    items = brain.recall("What did Ann bake for the party?", explain=True).items
    assert items[0].text == "Ann: A lemon tart, my first."
    assert {"thread", "speaker"} <= set(items[0].explanation)
    assert sum(items[0].explanation.values()) == pytest.approx(items[0].score, abs=0.001)


def test_a_turn_that_the_reader_may_not_see_lends_no_context(brain):
    brain.capture("Bo: What did you bake for the party?", kind="episode", thread="a")
    store(brain, "Ann: A lemon tart, my first.", kind="episode", thread="a")
    [item] = brain.recall("What did Ann bake for the party?", explain=True).items
    assert "thread" not in item.explanation


def test_a_date_in_the_question_picks_the_time(brain, clock):
    chat(brain, "We flew to Oslo.", thread="a", at="2025-03-10")
    chat(brain, "We flew to Lima.", thread="b", at="2023-05-10")
    store(brain, "We flew to Rome.", valid_from="2024-08-02")
    for when, place in (
        ("last March", "Oslo"),
        ("in May 2023", "Lima"),
        ("in August 2024", "Rome"),
    ):
        assert place in recalled(brain, f"Where did we fly {when}?")[0]


def test_a_question_about_the_past_points_to_as_of(brain, clock):
    brain.supersede(store(brain, THIRTY), brain.capture(SIXTY).candidate_id)
    pack = brain.recall("What was the API timeout in March 2024?")
    assert [item.text for item in pack.items] == [SIXTY]
    assert any("as of 2024-03-01" in warning for warning in pack.warnings)


def test_tier_feedback_and_recency_settle_ties_and_never_outweigh_relevance(brain):
    twins = [store(brain, FACTS[0], kind="episode", at="2020-01-01") for _ in range(2)]
    other = store(brain, "We plan on Mondays.")

    def order():
        return [item.id for item in brain.recall("which day do we release?", limit=3).items]

    assert order() == [twins[1], twins[0], other]
    brain.feedback(twins[0], "useful")
    assert order() == [*twins, other]
    brain.rate(twins[1], tier="hot")
    assert order()[0] == twins[1]

    brain.rate(twins, tier="cold")
    brain.rate(other, tier="hot")
    for _ in range(30):
        brain.feedback(other, "useful")
    assert order()[2] == other


def test_of_two_alike_the_more_recent_comes_first(brain):
    ids = [store(brain, FACTS[0], kind="episode", at=at) for at in ("2024-01-01", "2020-01-01")]
    assert [item.id for item in brain.recall("release").items] == ids


def test_a_weak_best_match_is_said_to_be_weak_and_still_shown(brain):
    for fact in FACTS:
        store(brain, fact)
    assert not brain.recall("what is the dog called?").weak
    pack = brain.recall("How do volcanoes form?", limit=8)
    assert (pack.weak, len(pack.items), "weak" in pack.warnings[0]) == (True, 4, True)


def test_a_long_lived_reader_follows_every_change_by_others_at_once(brain, clock):
    def seen():
        return set(recalled(brain, "release dog", scopes="repo:a"))

    with Brain() as other:
        store(other, FACTS[0])
        assert seen() == {FACTS[0]}
        store(other, FACTS[2], valid_from="2025-06-02", valid_until="2025-06-03")
        assert seen() == {FACTS[0]}
        clock.shift(timedelta(days=1))
        assert seen() == {FACTS[0], FACTS[2]}
        clock.shift(timedelta(days=1))
        other.rescope(1, "repo:b")
        assert seen() == set()
        other.undo()
        assert seen() == {FACTS[0]}
        other.reindex()
        other.erase(1)
        store(other, FACTS[1])
        assert seen() == {FACTS[1]}


def test_facts_that_are_held_back_lend_no_strength_and_warn_only_when_asked_for(brain):
    for text in (FACTS[2], THIRTY, SIXTY):
        store(brain, text)
    assert brain.recall("API timeout").weak
    assert brain.answer("API timeout").answer is None
    assert brain.answer("what is the dog called?").known_gaps == ()


def test_a_fact_that_began_later_is_not_passed_off_as_the_past(brain):
    store(brain, "The office is in Rome.", valid_from="2024-01-01")
    [gap] = brain.answer("Where was the office in May 2023?").known_gaps
    assert "as of 2023-05-01" in gap


def test_a_failure_in_the_middle_of_catching_up_hides_nothing_later(with_model, brain, monkeypatch):
    store(brain, "We release on Tuesdays.")
    assert len(recalled(brain, "when do we ship?")) == 1
    store(brain, "Photos are kept in object storage.")

    def fail(*_):
        raise BackendError("The database went away.")

    with monkeypatch.context() as patch, pytest.raises(BackendError):
        patch.setattr(type(brain.ledger.store.index), "selected", fail)
        brain.recall("where are pictures?")
    assert "Photos" in recalled(brain, "where are pictures?")[0]


def test_a_reader_whose_snapshot_is_older_than_the_mirror_gets_its_own_view(with_model, brain):
    store(brain, "We release on Tuesdays.")
    ledger, trusted = brain.ledger, Selection(statuses=("promoted",))
    query = ledger.searcher.prepare("when do we ship?", "hybrid")

    def ranked(tx):
        return [one.id for one in ledger.searcher.rank(tx, query, trusted, 8)]

    with ledger.store.read() as older:
        assert ranked(older) == [1]
        brain.archive(1)
        store(brain, "We ship from Hamburg.")
        with ledger.store.read() as newer:
            assert (ranked(newer), ranked(older), ranked(newer)) == ([2], [1], [2])
