"""Erased text is gone from every table, index and log."""

import pytest
from support import (
    DIRECTLY,
    EVERYWHERE,
    SIXTY,
    THIRTY,
    files_holding,
    recalled,
    store,
    write,
    write_rows,
)

from brainconnect import Brain, StateConflict

pytestmark = EVERYWHERE

PRIVATE = "Quillfeather is treated for xanthopsia."


def test_erased_text_is_in_no_table_index_or_log(with_model, brain, home):
    brain.import_path(write_rows("a.jsonl", [{"text": f"Room {n} has a desk."} for n in range(60)]))
    claim = store(
        brain, PRIVATE, tags="xanthopsia", source_ref="quillfeather.txt", key="quillfeather"
    )
    brain.capture(PRIVATE.lower(), origin="other")
    brain.feedback(claim, "wrong", note="Quillfeather recovered.")
    brain.reject(1, reason=f"Clashes with: {PRIVATE}")
    with Brain() as reader:
        assert recalled(reader, "eye condition")[0] == PRIVATE
        assert files_holding(home, "quillfeath") != []

        erased = brain.erase(claim, everywhere=True)

        assert files_holding(home, "quillfeath") == files_holding(home, "xanthops") == []
        assert recalled(reader, "eye condition") == []
    assert (erased.backups, erased.other_entries) == ((), ())
    assert [line.action for line in brain.claim(claim).history][-1] == "erased"
    assert brain.doctor().ok


@DIRECTLY
def test_erasing_a_passage_clears_every_stored_version_of_its_file(brain, home):
    note = write(
        "people.md",
        "Quillfeather is treated\nfor **xanthopsia**.\n\n## Meals\n\nLunch is at noon.\n",
    )
    brain.import_path(note, promote=True)
    brain.import_path(write(note, note.read_text() + "\n## Tea\n\nAt four.\n"), promote=True)
    assert brain.erase(1).files == (note.resolve().as_posix(),)
    assert files_holding(home, "xanthops") == []
    assert recalled(brain, "lunch") == ["people > Meals: Lunch is at noon."]


def test_erase_names_other_entries_that_hold_the_text(brain):
    store(brain, PRIVATE, scopes="repo:a")
    brain.capture(f"Remember: {PRIVATE}", scopes="repo:b")
    assert brain.erase(1).other_entries == ("candidate_2",)


def test_erasing_ends_a_contradiction_and_cannot_be_undone(brain):
    store(brain, THIRTY)
    brain.erase(store(brain, SIXTY))
    assert recalled(brain, "timeout") == [THIRTY]
    assert brain.contradictions(status="resolved")[0].text_b == ""
    with pytest.raises(StateConflict):
        brain.undo(2)
    assert brain.erase(2).status == "erased"
    assert brain.capture("Something new.").candidate_id == "candidate_3"


def test_erase_names_earlier_and_later_versions(brain):
    brain.capture("Quillfeather has an eye condition.")
    brain.promote(brain.edit(1, PRIVATE).id)
    brain.edit(2, "Quillfeather has recovered.")
    assert set(brain.erase(2).other_entries) == {"candidate_1", "claim_3"}


def test_quotes_of_an_imported_passage_are_found_without_its_headings(brain):
    sentence = "Dana Whitlock is being treated at St Marys."
    brain.import_path(write("team.md", f"# Team: who is who\n\n## Leave\n\n{sentence}\n"))
    page = brain.add_text(f"Notes. {sentence} More notes.", location="notes").source_id
    other = brain.capture(f"I heard this. {sentence}").candidate_id

    erased = brain.erase(1)
    assert ([one.split()[0] for one in erased.quoted_in], erased.other_entries) == (
        [f"source_{page}"],
        (other,),
    )
    brain.erase(1, everywhere=True)
    assert brain.search_sources("Whitlock") == []
