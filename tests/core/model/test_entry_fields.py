"""Each field of `Entry` is scanned, erased, inherited and restored as its rules say."""

import json
from dataclasses import fields, make_dataclass
from pathlib import Path
from typing import Annotated

import pytest
from support import INJECTION, SQLITE, files_holding, recalled, store, write_rows

from brainconnect.core.model.entry import FIELD_RULES, Entry, FieldRules, read_field_rules

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

# A value for every field, and never its default.
SAMPLE = {
    "id": 2,
    "text": "The queue is RabbitMQ.",
    "kind": "decision",
    "scope": "repo:shop",
    "status": "superseded",
    "confidence": "verified",
    "tier": "hot",
    "tags": ("queues",),
    "data": {"ticket": "OPS-7"},
    "key": "queue",
    "external_id": "row-7",
    "thread": "planning",
    "valid_from": "2020-01-01T00:00:00Z",
    "valid_until": "2021-01-01T00:00:00Z",
    "occurred_at": "2020-01-02T00:00:00Z",
    "recorded_at": "2020-01-03T00:00:00Z",
    "author": "mina",
    "proposed_by": "planner",
    "proposed_by_type": "tool",
    "proposed_scopes": ("repo:shop", "repo:warehouse"),
    "source_ref": "notes/queues.md",
    "task_id": "task-7",
    "replaces": 1,
    "retired": True,
    "quarantined": True,
    "overridden": True,
    "reviewed_at": "2020-01-04T00:00:00Z",
    "reviewed_by": "omar",
    "superseded_by": 1,
    "verified_seq": 4,
}
SCANNED = [name for name, rules in FIELD_RULES.items() if rules.scan != "no"]
TEXTUAL = [name for name, value in SAMPLE.items() if not isinstance(value, int)]


def shaped_like(name, text):
    """Return the text as a value of this field's type."""
    if isinstance(SAMPLE[name], tuple):
        return (text,)
    if isinstance(SAMPLE[name], dict):
        return {"note": text}
    return text


def capture_with(brain, name, text, scope):
    argument = "metadata" if name == "data" else name
    return brain.capture(
        **{"text": SAMPLE["text"], argument: shaped_like(name, text)}, scopes=scope
    )


def read_stored(brain, entry_id):
    with brain.ledger.store.read() as tx:
        return tx.entry(entry_id)


def write_export(brain, **changes):
    """Write another ledger's export: a plain entry, and then the sample, which refers to it."""
    brain.export("empty.jsonl")
    header = [json.loads(line) for line in Path("empty.jsonl").read_text("utf-8").splitlines()]
    required = ("kind", "scope", "recorded_at", "author", "proposed_by", "proposed_by_type")
    first = {name: SAMPLE[name] for name in required}
    first |= {"uid": "a1", "id": 1, "text": "Lunch is at noon.", "proposed_scopes": []}
    rows = [first, SAMPLE | {"uid": "a2"} | changes]
    return write_rows("other.jsonl", [*header, *({**row, "history": []} for row in rows)])


def test_the_sample_has_a_value_of_its_own_for_every_field():
    assert list(SAMPLE) == list(FIELD_RULES)
    assert [one.name for one in fields(Entry) if SAMPLE[one.name] == one.default] == []


def test_a_field_without_rules_is_refused():
    with pytest.raises(TypeError, match="`mood` as Annotated"):
        read_field_rules(make_dataclass("Extended", [("mood", str)]))


def test_a_scanned_field_cannot_be_restored_unscreened():
    rules = FieldRules(scan="label", erased=True, inherited=True, restore="as_sent", is_state=False)
    with pytest.raises(TypeError, match="`mood` is scanned"):
        read_field_rules(make_dataclass("Extended", [("mood", Annotated[str, rules])]))


@SQLITE
@pytest.mark.parametrize("name", SCANNED)
def test_a_scanned_field_is_screened_on_the_way_in(brain, home, name):
    assert capture_with(brain, name, f"Use {SECRET}", "repo:a").safety.redacted
    assert files_holding(home, SECRET.lower()) == []
    assert capture_with(brain, name, INJECTION, "repo:b").quarantined


@SQLITE
@pytest.mark.parametrize("name", SCANNED)
def test_a_scanned_field_is_screened_on_the_way_out(brain, name):
    store(brain, SAMPLE["text"])
    assert recalled(brain, "queue") == [SAMPLE["text"]]
    value = shaped_like(name, INJECTION)
    column = value if isinstance(value, str) else json.dumps(value)
    with brain.ledger.store.write() as tx:
        tx.query(f"UPDATE entries SET {name} = :value", {"value": column})
    assert recalled(brain, "queue") == []


def test_a_trusted_restore_keeps_every_field(brain, cli):
    cli("import", str(write_export(brain)), "--promote")
    restored = vars(read_stored(brain, 2))
    # This one is a place in the history, which each ledger numbers for itself.
    assert restored["verified_seq"] > 0
    assert restored | {"verified_seq": SAMPLE["verified_seq"]} == SAMPLE


@SQLITE
def test_an_untrusted_restore_resets_what_a_review_sets(brain):
    brain.import_path(write_export(brain, status="promoted"))
    restored = read_stored(brain, 2)
    # Whoever imports an entry without trusting its sender becomes its author.
    expected = SAMPLE | {"author": brain.whoami().name}
    for one in fields(Entry):
        if FIELD_RULES[one.name].restore == "if_trusted":
            expected[one.name] = one.default
    assert vars(restored) == expected


@SQLITE
@pytest.mark.parametrize("name", TEXTUAL)
def test_a_restore_stores_a_secret_from_no_field(brain, home, name):
    changes = {name: shaped_like(name, f"Use {SECRET}"), "quarantined": False}
    report = brain.import_path(write_export(brain, **changes), promote=True)
    assert report.added + len(report.problems) == 2
    assert files_holding(home, SECRET.lower()) == []


def test_erase_blanks_the_erased_fields_and_no_others(brain, cli):
    cli("import", str(write_export(brain)), "--promote")
    before = vars(read_stored(brain, 2))
    brain.erase(2)
    after = vars(read_stored(brain, 2))
    erased = {name for name, rules in FIELD_RULES.items() if rules.erased}
    assert {name for name in after if not after[name]} == erased
    assert {name for name in after if after[name] != before[name]} == erased | {"status"}


@SQLITE
def test_an_edit_inherits_the_inherited_fields_and_no_others(brain):
    brain.import_path(write_export(brain, status="promoted"))
    brain.edit(2, "The queue is Kafka.")
    successor = vars(read_stored(brain, 3))
    inherited = {name for name, rules in FIELD_RULES.items() if rules.inherited}
    # These are not part of a draft. `review.edit` passes them on, to take the original's place.
    inherited |= {"replaces", "retired"}
    assert {name for name in successor if successor[name] == SAMPLE[name]} == inherited


@SQLITE
@pytest.mark.parametrize("name", [name for name, rules in FIELD_RULES.items() if rules.erased])
def test_erase_names_another_entry_that_quotes_the_text_in_an_erased_field(brain, name):
    private = "Zoë has xanthopsia."
    store(brain, private)
    capture_with(brain, name, "Nothing private.", "repo:a")
    capture_with(brain, name, f"Remember: {private}", "repo:b")
    assert brain.erase(1).other_entries == ("candidate_3",)
