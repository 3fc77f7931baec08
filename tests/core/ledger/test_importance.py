"""`brief` weighs only the first entries of each section, and finds the same as if it read all."""

from dataclasses import replace

import pytest
from support.histories import RandomHistory

from brainconnect.core.ledger.importance import make_weight_ranker
from brainconnect.core.model.selection import Selection


@pytest.mark.parametrize("tags", [None, ("gotcha", "release")])
def test_the_order_is_that_of_weighing_every_entry(brain, clock, tags):
    history = RandomHistory(brain, clock, seed=1)
    ids = [history.add_fact(key=f"k{number}", valid_from=None) for number in range(70)]
    for entry_id in ids[:40:3]:
        brain.feedback(entry_id, "useful")
    brain.rate(ids[1:30:4], tier="hot")
    brain.rate(ids[50::3], tier="cold")
    scopes = ("global", "project:atlas-web", "repo:acme/api")
    selection = Selection(statuses=("promoted",), scopes=scopes, tags=tags)
    with brain.ledger.store.read() as tx:
        everything = make_weight_ranker(tx, replace(selection, scopes=None))(len(ids))
        assert len(everything) > 10
        for limit in (1, 2, 3, 5, 10, 30):
            assert make_weight_ranker(tx, selection)(limit) == everything[:limit]
