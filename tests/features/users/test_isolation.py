"""A view learns nothing of other users or the team's unreviewed work, and changes only its own."""

import re

import pytest
from support import EVERYWHERE, sql, store
from support.users import fill

from brainconnect import BrainError, Forbidden, Where
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations.app_users import OPEN
from brainconnect.core.operations.declaration import OPERATIONS

WORDS = "trip bus shop seats Hugo"
REFS = ("ref", "refs", "old", "new", "first", "second", "replaces", "supersedes", "replacing")
NUMBERS = ("contradiction", "decision")
NEEDED = {
    "text": "The shop delivers in 7 days.",
    "name": "trip",
    "feedback": "wrong",
    "messages": [{"role": "user", "content": "I prefer window seats."}],
    "decisions": [],
}
# Ranking weighs a word by how rare it is in the whole ledger, and the reads themselves are logged.
UNSTABLE = re.compile(
    r'"(score|strength|exported_at|times_recalled|last_recalled_at)":[^,}]+|,"recalled":\[.*?\]'
)


def list_calls(name, ids, scopes):
    """Yield arguments that aim an operation at each of these entries and scopes, and at none."""
    parameters = OPERATIONS[name].parameters
    needed = {
        each.name: 1 if each.name in (*REFS, *NUMBERS) else NEEDED.get(each.name, WORDS)
        for each in parameters.values()
        if each.default is each.empty
    }
    widest = {"include_pending": True, "all_projects": True, "all_scopes": True, "everyone": True}
    widest |= {"query": WORDS, "promoted_only": False, "keep_both": True, "tier": "cold"}
    wide = needed | {key: value for key, value in widest.items() if key in parameters}
    yield from (needed, wide)
    if "status" in parameters and OPERATIONS[name].effect == "reads":
        yield wide | {"status": None}
    for key in parameters:
        if key in REFS:
            yield from (wide | {key: entry_id} for entry_id in ids)
        elif key in NUMBERS:
            yield from (wide | {key: number} for number in range(1, 5))
        elif key in ("scope", "scopes"):
            yield from (wide | {key: scope} for scope in scopes)
    if name == "recall":
        yield from (wide | {"query": f"claim_{entry_id}"} for entry_id in ids)
    if name == "capture":
        yield from (wide | {"source": f"source_{number}"} for number in ids)
    if name == "decide":
        yield from ({"decisions": {"ref": ref, "action": "reject", "seal": "x"}} for ref in ids)
    if name in ("promote", "reject"):
        yield from ({"refs": Where(scopes=scope)} for scope in scopes)
    if name == "promote":
        yield from ({"refs": Where(), "scope": scope} for scope in (*scopes, None))


def call_all(view, names, ids, scopes):
    """Return each reply or refusal as text, by the call that gave it."""
    replies = {}
    for name in names:
        for arguments in list_calls(name, ids, scopes):
            try:
                reply = dump_json(getattr(view, name)(**arguments))
            except BrainError as refusal:
                reply = f"{refusal.code}: {refusal}"
            replies[f"{name}({arguments})"] = UNSTABLE.sub("", reply)
    return replies


def read_all_outside(scope):
    theirs = f"(SELECT id FROM entries WHERE scope <> '{scope}')"
    tables = ("events", "citations", "feedback", "needs")
    return [
        sql(f"SELECT * FROM entries WHERE id IN {theirs} ORDER BY id"),
        sql(
            "SELECT * FROM sources WHERE id IN "
            f"(SELECT source_id FROM citations WHERE entry_id IN {theirs}) ORDER BY id"
        ),
        sql(f"SELECT * FROM contradictions WHERE claim_b IN {theirs} ORDER BY id"),
        *(sql(f"SELECT * FROM {name} WHERE entry_id IN {theirs} ORDER BY 1, 2") for name in tables),
    ]


@EVERYWHERE
@pytest.mark.slow
def test_no_operation_shows_or_changes_anything_outside_the_users_scope(brain):
    store(brain, "The shop delivers in 5 days.", scopes="global")
    ada, bo = brain.for_user("ada"), brain.for_user("Ada")
    fill(ada, "Oslo")
    [(first_hidden,)] = sql("SELECT max(id) + 1 FROM entries")
    ids = [1, *range(first_hidden, first_hidden + 16)]
    scopes = [bo.default_scope, "user:alice", "repo:acme/api", "global"]
    reads = sorted(name for name in OPEN if OPERATIONS[name].effect == "reads")
    alone = call_all(ada, reads, ids, scopes)

    brain.capture("The shop's trip to Zanzibar is a secret.", scopes="global")
    brain.start_lane("trip", topic="Zanzibar", scope="global")
    brain.wrap_lane("trip", "Ready for Zanzibar.", scope="global")
    store(brain, "The trip bus goes to Zanzibar.", scopes="user:alice")
    store(brain, "The shop is in Zanzibar.", scopes="repo:acme/api")
    fill(bo, "Zanzibar")
    # Not a word, a count or a refusal differs from when nobody else was there.
    for call, reply in call_all(ada, reads, ids, scopes).items():
        assert reply == alone[call], call
    assert ada.entries(refs=1).entries[0].times_recalled == 0
    assert "Oslo" in "".join(alone.values())

    before = read_all_outside(ada.default_scope)
    writes = [*sorted(OPEN - {*reads, "erase_user"}), "erase_user"]
    for call, reply in call_all(ada, writes, ids, scopes).items():
        assert "zanzibar" not in reply.lower(), call
        named = {int(number) for number in re.findall(r"(?:claim|candidate)_(\d+)", reply)}
        assert named.isdisjoint(ids[1:]), call
    assert read_all_outside(ada.default_scope) == before

    for name in set(OPERATIONS) - OPEN:
        with pytest.raises(Forbidden, match=f"may not call {name};"):
            getattr(ada, name)()


@EVERYWHERE
def test_a_user_may_differ_from_a_shared_fact_without_casting_doubt_on_it(brain):
    store(brain, "The shop delivers in 5 days.", scopes="global")
    ada = brain.for_user("ada")
    ada.capture("The shop delivers in 7 days.")
    ada.promote(ada.capture("The shop delivers in 6 days.").candidate_id)
    with pytest.raises(Forbidden):
        ada.feedback(1, "wrong")
    for reader in (brain, brain.for_user("bo")):
        [item] = reader.recall("When does the shop deliver?").items
        assert (item.id, item.trusted, item.doubts) == ("claim_1", True, ())
    assert all(item.trusted for item in ada.recall("When does the shop deliver?").items)
