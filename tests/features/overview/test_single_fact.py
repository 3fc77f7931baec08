"""`fact`: one entry, as far as each role may see it."""

import pytest
from support import INJECTION, SIXTY, THIRTY, sql, store

from brainconnect import Forbidden, NotFound
from brainconnect.core.model.serialization import dump_json


def test_a_reader_gets_an_entry_with_its_versions_and_doubts_and_that_is_not_use(brain, token_for):
    brain.supersede(store(brain, THIRTY), brain.capture(SIXTY, source_ref="a.py:1").candidate_id)
    brain.feedback(2, "wrong", note="An unreviewed remark.")
    reader = token_for("rita", "readonly")

    old, new = reader.fact("claim_1"), reader.fact(2)
    assert (old.entry.status, old.entry.superseded_by) == ("superseded", "claim_2")
    assert [version.text for version in new.versions] == [THIRTY, SIXTY]
    assert new.entry.doubts[0].startswith("reported wrong")
    assert new.entry.sources[0].quote_or_pointer == "a.py:1"
    assert "remark" not in dump_json(new) and not new.may_change
    assert all(one.client.startswith("listed:") for one in brain.exposure(2))
    with pytest.raises(Forbidden):
        token_for("cy", "contributor").fact(2)


def test_a_reader_gets_nothing_that_is_unreviewed_private_or_withheld(brain, token_for):
    reader = token_for("rita", "agent", "repo:ours")
    fact = store(brain, THIRTY, scopes="repo:ours")
    hidden = [brain.capture(f"Zanzibar has {n} keys.").candidate_id for n in range(3)]
    brain.reject(hidden[0])
    brain.archive(hidden[1])
    hidden += [store(brain, f"Zanzibar is {s}.", scopes=s) for s in ("repo:theirs", "user:bo")]
    hidden.append(brain.capture("Zanzibar waits.", scopes="repo:ours", replaces=fact).candidate_id)
    hidden.append(store(brain, "Zanzibar is an island."))
    sql(f"UPDATE entries SET text = 'Zanzibar. {INJECTION}' WHERE text LIKE '%island.'")

    for ref in hidden:
        with pytest.raises(NotFound):
            reader.fact(ref)
    assert "Zanzibar" not in dump_json(reader.fact(fact))
    assert reader.fact(reader.capture("Lunch is at noon.").candidate_id).entry.status == "pending"
    brain.archive(fact)
    assert reader.fact(fact).entry.status == "archived"
    assert brain.fact(hidden[0]).entry.status == "rejected"


def test_it_names_what_it_contradicts_and_says_who_may_change_it(brain, token_for):
    store(brain, THIRTY)
    store(brain, SIXTY)
    ours = store(brain, "Lunch is at noon.", scopes="repo:ours")
    scoped = token_for("sam", "reviewer", "repo:ours")

    disputed = scoped.fact(1)
    assert (disputed.entry.trusted, disputed.contradicts) == (False, ("claim_2",))
    assert not disputed.may_change
    assert scoped.fact(ours).may_change and brain.fact(1).may_change
