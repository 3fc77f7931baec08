"""With no limit, a recall stops where relevance falls off."""

import pytest
from support import INJECTION, SQLITE, recalled, store

from brainconnect.core.search.ranking import Ranked
from brainconnect.core.search.relevance import falls_off

LINT = "Lint with `ruff check .` before you commit."
OTHERS = (
    "The office dog is called Biscuit.",
    "Staging deploys on every merge.",
    "Invoices are numbered per country.",
    "Ann owns the billing service.",
    "Backups are kept for thirty days.",
    "The team meets on Mondays.",
    "Production runs in Frankfurt.",
)


def count_kept(scores, strength, by_meaning=True):
    ranking = [Ranked(1, {"score": score}, strength) for score in scores]
    stops = (falls_off(ranking[:n], one, by_meaning=by_meaning) for n, one in enumerate(ranking))
    return next((n for n, stop in enumerate(stops) if stop), len(scores))


@pytest.mark.parametrize("scale", [0.01, 1, 40])
@pytest.mark.parametrize(
    ("scores", "strength", "kept"),
    [
        ([0.6, 0.55, 0.3, 0.2], 0.8, 2),
        ([0.33, 0.21, 0.2, 0.1], 0.4, 3),
        ([0.1] * 8, 0.2, 4),
        ([-0.1, -0.2], 0.1, 1),
    ],
    ids=["clear", "unsure", "weak", "below zero"],
)
def test_the_rule_depends_on_how_sure_the_best_is_and_not_on_the_scale(
    scores, strength, kept, scale
):
    assert count_kept([score * scale for score in scores], strength) == kept


@SQLITE
def test_one_relevant_fact_comes_alone_unless_a_number_is_asked_for(with_model, brain, cli):
    for text in (LINT, *OTHERS):
        store(brain, text)
    assert recalled(brain, "How do I lint?", limit=None) == [LINT]
    assert len(cli.json("recall", "How do I lint?")["items"]) == 1
    assert len(recalled(brain, "How do I lint?", limit=5)) == 5


def test_by_keyword_a_stray_word_is_left_out_and_equal_matches_are_not(brain, tools_of):
    for text in OTHERS:
        store(brain, text)
    for number in range(10):
        store(brain, f"Runner r{number} caches the lint results.")
    store(brain, "Frankfurt backups need invoices.")
    assert len(recalled(brain, "runner", limit=None)) == 8
    question = "office dog Biscuit Frankfurt"
    assert recalled(brain, question, limit=None) == [OTHERS[0]]

    tools = tools_of(None, "bot")
    assert len(tools.brain_recall(query=question)["items"]) == 1
    assert len(tools.brain_recall(query=question, k=3)["items"]) == 3


def test_a_withheld_best_match_hides_nothing(brain):
    for text in OTHERS:
        store(brain, text)
    brain.capture(f"{INJECTION} Zebra yak xylophone walrus Frankfurt.")
    question = "zebra yak xylophone walrus Frankfurt"
    assert recalled(brain, question, limit=None, include_pending=True) == [OTHERS[-1]]
