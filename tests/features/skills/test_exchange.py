"""Skills that travel from one ledger to another."""

from dataclasses import replace

import pytest
from pydantic import TypeAdapter
from support import INJECTION, SQLITE, store
from support.skills import KEY, OURS, SIGNED, TUESDAYS, approve, create_release_skill

from brainconnect import Brain
from brainconnect.core.model.serialization import dump_json
from brainconnect.features.skills.exchange import export_skills, import_skill
from brainconnect.features.skills.records import ExportedSkill


def sent_by(brain, scopes=None):
    with brain.ledger.store.read() as tx:
        return TypeAdapter(list[ExportedSkill]).validate_json(dump_json(export_skills(tx, scopes)))


def received_by(brain, skill, ids, *, trusted):
    with brain.ledger.writing(brain.actor) as journal:
        note = import_skill(journal, skill, ids, trusted=trusted)
        return note, journal.next_seq


@pytest.fixture
def other(tmp_path):
    with Brain(tmp_path / "other", db=tmp_path / "other.db") as opened:
        yield opened


def test_a_skill_travels_whole_and_its_approval_only_with_trust(brain, other):
    create_release_skill(brain, scopes=OURS)
    brain.edit_skill("releasing", description="Đà Nẵng", allowed_tools=["Read"])
    approve(brain, note="Better.", reviewer="ann")
    brain.edit_skill("releasing", body="A third wording.")
    brain.rescope(2, "global")
    store(other, TUESDAYS, scopes=OURS)
    store(other, SIGNED)
    [skill], ids = sent_by(brain), {1: 1, 2: 2}
    assert sent_by(brain, ("global",)) == []

    note, events = received_by(other, skill, ids, trusted=False)
    assert ("is a draft here" in note, other.skill("releasing").versions) == (True, ())
    assert received_by(other, skill, ids, trusted=False) == (None, events)
    assert received_by(other, skill, ids, trusted=True) == (None, events + 1)
    for trusted in (True, False):
        assert received_by(other, skill, ids, trusted=trusted) == (None, events + 1)
    assert sent_by(other) == [skill]
    assert other.skill("releasing") == brain.skill("releasing")


@SQLITE
def test_a_skill_that_arrives_is_screened_and_overwrites_nothing(brain, other):
    create_release_skill(brain)
    [skill] = sent_by(brain)
    store(other, SIGNED)

    def arrive(name, ids, **changes):
        versions = (replace(skill.versions[0], **changes),)
        sent = replace(skill, name=name, versions=versions, **changes)
        return received_by(other, sent, ids, trusted=True)[0]

    assert "left out" in arrive("../up", {})
    assert "masked" in arrive("keyed", {2: 1}, claims=(2,), body=KEY)
    assert "safety scan" in arrive("injected", {2: 1}, claims=(2,), body=INJECTION)
    assert "did not come" in arrive("partial", {2: 1})
    other.new_skill("releasing", claims=1)
    assert "left out" in arrive("releasing", {2: 1})

    assert [(one.name, one.status, one.drift) for one in other.skills()] == [
        ("injected", "draft", False),
        ("keyed", "approved", False),
        ("partial", "approved", True),
        ("releasing", "draft", False),
    ]
    assert KEY not in dump_json(sent_by(other))
    assert TUESDAYS not in other.rebuild_skill("partial", afresh=True).body
