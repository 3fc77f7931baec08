"""What a process keeps in memory must give the answers that the database gives."""

import numpy as np
import pytest
from support import store

from brainconnect import Brain
from brainconnect.core.search import shortlist
from brainconnect.core.search.feature_cache import FeatureCache


def test_features_follow_each_snapshot_forwards_and_backwards(database, with_model, brain):
    ledger = brain.ledger.store
    index = ledger.index

    def features(tx, cache=None):
        version = index.version(tx)
        return (cache or FeatureCache(index, version)).get(tx, version, [1, 2, 3])

    with Brain() as cold:
        store(cold, "We release on Tuesdays.")
        cold.capture("Ann: shall we move it?", kind="episode", thread="talk")
        cold.capture("The office dog is called Biscuit.")
    with ledger.read() as tx:
        cache = FeatureCache(index, index.version(tx))
    for change in (
        lambda: brain.recall("embed them"),
        lambda: brain.capture("Bob: yes.", kind="episode", thread="talk"),
        lambda: brain.promote(brain.capture("We release on Fridays.", replaces=1).candidate_id),
    ):
        with ledger.read() as old:
            before = features(old)
            assert features(old, cache) == before
            change()
            with ledger.read() as new:
                after = features(new)
                assert after != before
                for tx, expected in ((new, after), (old, before), (new, after)):
                    assert features(tx, cache) == expected


@pytest.mark.parametrize("admitted_share", [0, 0.001, 0.05, 1])
@pytest.mark.parametrize("size", [0, 10, 20_000])
def test_the_closest_sketches_are_those_that_a_full_sort_gives(size, admitted_share):
    chance = np.random.default_rng(0)
    distances = chance.binomial(600, 0.5, size).astype(np.uint16)
    entry_ids = np.arange(size) // 2
    admits = chance.random(size) < admitted_share
    expected = [row for row in np.argsort(distances, kind="stable") if admits[entry_ids[row]]]
    assert shortlist._closest_rows(distances, entry_ids, admits, 400).tolist() == expected[:400]
