"""A note with several facts becomes one proposal for each."""

import pytest
from support import INJECTION, SIXTY, THIRTY, recalled, store, write
from support.repositories import git

from brainconnect import Brain, InvalidRequest, StateConflict
from brainconnect.core.model.note_parts import suggest_parts

MAKE, NIGHTLY = "Builds use make.", "CI runs nightly."
NOTE = f"{MAKE} {NIGHTLY}"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (NOTE, [MAKE, NIGHTLY]),
        (f"- {MAKE}\n- {NIGHTLY} Ask Ann.\n- {MAKE}", [MAKE, f"{NIGHTLY} Ask Ann."]),
        (
            f"{MAKE} In staging:\n1. no mail\n2. no cards",
            [MAKE, "In staging: no mail", "In staging: no cards"],
        ),
        (f"## Tools\n\n{MAKE}\n\n{NIGHTLY}", [f"Tools: {MAKE}", f"Tools: {NIGHTLY}"]),
        (f"{MAKE} It needs version 4. {NIGHTLY}", [f"{MAKE} It needs version 4.", NIGHTLY]),
        (
            f"Run:\n```sh\nmake a. B\n\n- c\n```\n{NIGHTLY}",
            ["Run:\n```sh\nmake a. B\n\n- c\n```", NIGHTLY],
        ),
        (f"- Ports\n  - 80\n  - 443\n- {MAKE}", ["Ports\n  - 80\n  - 443", MAKE]),
        ('Use v1.2, e.g. with `a. B` (see Dr. No. Twice) or "Go. Now".', None),
        (
            "The nightly job copies the production database to staging and\nthen masks it.",
            ["The nightly job copies the production database to staging and then masks it."],
        ),
        ("构建使用make。每晚运行测试。", ["构建使用make。", "每晚运行测试。"]),
    ],
)
def test_parts_are_suggested_so_that_each_makes_sense_alone(text, parts):
    assert suggest_parts(text) == (parts or [text])


def test_parts_keep_what_the_note_had_and_one_undo_takes_them_back(brain, agent, tmp_path):
    agent.working_folder = write(tmp_path / "shop/build.py", "def build():\n    pass\n").parent
    git(agent.working_folder, "init", "-q")
    options = {"scopes": "repo:a", "tags": "build", "kind": "decision", "anchors": "build.py"}
    for _ in range(2):
        agent.capture(NOTE, **options)
    brain.rescope(1, "repo:b")
    [card] = brain.cards(1)
    assert card.parts == (MAKE, NIGHTLY)

    ruling = brain.split(1, seal=card.seal)
    assert [one.text for one in ruling.entries] == [MAKE, NIGHTLY] and brain.queue() == [2, 3]
    for part in map(brain.candidate, (2, 3)):
        assert (part.scope, part.tags, part.kind) == ("repo:b", ("build",), "decision")
        assert [one.id for one in part.sources] == [one.id for one in card.entry.sources]
        assert [one.name for one in part.anchors] == ["build.py"]
        assert part.need == "was proposed again"
        assert brain.claim(part.id).history[-1].details == {"original": 1}
    assert brain.claim(1).history[-2].details == {"parts": [2, 3]}
    assert agent.capture(NOTE, scopes="repo:b").status == "rejected"

    brain.undo(decision=ruling.decision)
    assert brain.queue() == [1] and brain.doctor().ok
    assert len(brain.split(1).entries) == 2


def test_a_split_is_not_undone_under_a_part_that_was_promoted(brain):
    brain.capture(NOTE)
    brain.split(1)
    brain.promote(2)
    with pytest.raises(StateConflict, match="undo 2"):
        brain.undo(1)
    assert recalled(brain, "make CI") == [MAKE] and brain.queue() == [3]
    brain.undo(), brain.undo()
    assert brain.queue() == [1]


def test_a_known_part_is_not_proposed_again_and_outlasts_an_undo(brain):
    store(brain, MAKE)
    brain.capture(NIGHTLY)
    brain.capture(f"{NOTE} Tea is free.")
    assert [one.id for one in brain.split(3).entries] == ["claim_1", "candidate_2", "candidate_4"]
    brain.undo()
    assert brain.queue() == [2, 3] and brain.claim(1).trusted


def test_only_the_part_that_is_like_the_old_fact_replaces_it(brain):
    brain.capture(f"{MAKE} {SIXTY}", replaces=store(brain, THIRTY))
    brain.split(2)
    assert [brain.candidate(number).replaces for number in (3, 4)] == [None, "claim_1"]


@pytest.mark.parametrize(
    ("text", "options", "parts", "message"),
    [
        (MAKE, {}, None, "in one piece"),
        (NOTE, {}, [MAKE, MAKE], "in one piece"),
        (NOTE, {}, [MAKE, " "], "empty"),
        (NOTE, {}, [f"Fact {number}." for number in range(101)], "at most 100 parts"),
        (f"{MAKE} {INJECTION}", {}, None, "quarantined"),
        (NOTE, {"key": "builds"}, None, "one record"),
    ],
)
def test_a_refused_split_changes_nothing(brain, text, options, parts, message):
    brain.capture(text, **options)
    with pytest.raises(InvalidRequest, match=message):
        brain.split(1, parts)
    assert [(one.id, one.status) for one in brain.pending(status=None)] == [(1, "pending")]


def test_a_passage_a_fact_and_a_changed_card_are_not_split(brain):
    brain.import_path(write("notes.md", NOTE))
    assert brain.cards(1)[0].parts == ()
    with pytest.raises(InvalidRequest, match="split it there"):
        brain.split(1)
    with pytest.raises(StateConflict, match="only a pending entry can be split"):
        brain.split(store(brain, "Tea is free. Cats are welcome."))
    brain.capture("Lunch is at noon. Desks are shared.")
    [card] = brain.cards(3)
    brain.retag(3, "office")
    with pytest.raises(StateConflict, match="changed since it was shown"):
        brain.split(3, seal=card.seal)


def test_the_command_takes_the_persons_own_parts(brain, cli):
    brain.capture("Builds use make and CI runs nightly.")
    assert "candidate_3 is pending" in cli("split", "1", MAKE, NIGHTLY)
    assert "split into candidate_2, candidate_3" in cli("claims", "show", "1")
    assert "original 1" in cli("claims", "show", "3")


def test_the_link_survives_an_export_into_a_ledger_with_other_ids(brain, tmp_path):
    brain.capture(NOTE)
    brain.split(1)
    brain.export(tmp_path / "all.jsonl")
    with Brain(db=tmp_path / "other.db") as other:
        store(other, THIRTY)
        other.import_path(tmp_path / "all.jsonl", promote=True)
        ids = {one.text: one.id for one in other.pending(status=None)}
        parts = [ids[MAKE], ids[NIGHTLY]]
        assert {"parts": parts} in [line.details for line in other.claim(ids[NOTE]).history]
        assert other.claim(ids[MAKE]).history[-1].details == {"original": ids[NOTE]}


def test_erasing_a_part_names_the_note_that_still_holds_its_words(brain, cli):
    brain.capture("The vault code is kept by Quillfeather. CI runs nightly.")
    brain.split(1)
    assert "candidate_1 quotes it" in cli.run("erase", "2", "--dry-run").stderr
