"""An erasure takes the entry and what it came from. It takes anything else only when told to."""

import shutil
from pathlib import Path

import pytest
from support import (
    DIRECTLY,
    EVERYWHERE,
    SQLITE,
    extracted_claim,
    file_claims_from,
    files_holding,
    samples,
    sql,
    store,
    write,
)
from support.terminal import run_in_terminal

from brainconnect import Brain
from brainconnect.core.model.quotation import Quotation
from brainconnect.features.backups.operations import UnopenedSession, restore

PRIVATE = "Quillfeather has xanthopsia."
WRAPPED = "Minutes\n\n> Ann said that QUILLFEATHER has\n> **xanthopsia**, and left."
RUNBOOK = "Run the latest migration."
TABLES = ("sources", "notes", "citations", "passages", "writeups", "skills", "skill_versions")


@pytest.mark.parametrize(
    ("text", "other", "is_quoted"),
    [
        ("test", "Run the latest tests with test_utils.", False),
        ("test", "A _Test_, at last.", True),
        (PRIVATE, WRAPPED, True),
        (PRIVATE, "# quillfeather\r\n# has `xanthopsia`", True),
        ("Alert when disk is > 10%.", "Alert when disk is < 10%.", False),
        ("C++", "We write C.", False),
        ("0 * * * *", "Exit with 0.", False),
        ("port 80", "Use port 8080.", False),
        ("caf", "Un café.", False),
        ("कम", "कमी है", False),
        ("Ann's Straße", "ANN’S STRASSE", True),
        ("東京に住む。", "彼は東京に\n住むそうだ", True),
    ],
)
def test_a_quotation_is_whole_words_in_any_wrapping(text, other, is_quoted):
    assert Quotation(text).is_in(other) == is_quoted


def quote_in_every_place(brain, quotation):
    """Returns the labels of the places."""
    other = store(brain, "Lunch is at noon.")
    brain.feedback(other, "useful", note=quotation)
    filed = file_claims_from(brain, "minutes.md", extracted_claim("The meeting ended.", quotation))
    source = brain.source(filed.source_id)
    brain.save_writeup("page", "Lunch", claims=[other], body=quotation, model="fake")
    brain.new_skill("lunch", claims=other)
    draft = brain.edit_skill("lunch", body=f"Eat well.\n\n{quotation}")
    brain.add_skill_version("lunch", draft.seal)
    brain.file_evidence()
    return {
        f"source_{source.id} ({source.path})",
        "a note on entry 1",
        "the evidence of entry 2",
        "the write-up Lunch",
        "the skill lunch",
    }


def rows():
    return {table: sorted(sql(f"SELECT * FROM {table}"), key=repr) for table in TABLES}


def lost(before):
    """The tables from which a row has gone, or in which one has changed."""
    now = rows()
    return {table for table in TABLES if not set(before[table]) <= set(now[table])}


@DIRECTLY
def test_a_word_inside_another_word_is_no_quotation(brain, home):
    quote_in_every_place(brain, RUNBOOK)
    before, files = rows(), list((home / "raw").rglob("*.txt"))
    captured = brain.capture("test", scopes="repo:other").candidate_id
    backup = brain.backup().path

    erased = brain.erase(captured, everywhere=True)

    assert (erased.removed, erased.quoted_in, erased.other_entries) == ((), (), ())
    assert (lost(before), [file.exists() for file in files]) == (set(), [True])
    assert brain.restore(backup, replace=True).erased_again == (3,)
    assert lost(before) == set()


@DIRECTLY
def test_what_quotes_an_entry_is_listed_and_stays_also_after_a_restore(brain):
    labels = quote_in_every_place(brain, WRAPPED)
    before = rows()
    private = store(brain, PRIVATE)
    backup = brain.backup().path

    erased = brain.erase(private)

    assert (set(erased.quoted_in), erased.removed, lost(before)) == (labels, (), set())
    assert brain.restore(backup, replace=True).warnings == ()
    assert (brain.claim(private).status, lost(before)) == ("erased", set())
    assert set(brain.erase(private).quoted_in) == labels


@DIRECTLY
@pytest.mark.parametrize("is_afterthought", [False, True])
def test_everywhere_removes_what_quotes_it_also_from_any_backup(brain, home, is_afterthought):
    labels = quote_in_every_place(brain, WRAPPED)
    runbook = brain.add(write("runbook.md", RUNBOOK)).source_id
    earlier = brain.backup().path
    private = store(brain, PRIVATE)
    later = brain.backup().path
    if is_afterthought:
        brain.erase(private)

    erased = brain.erase(private, everywhere=True)

    assert (set(erased.removed), erased.quoted_in) == (labels, ())
    assert set(erased.backups) == {earlier, later}
    kept = Path(shutil.move(home / "backups", "kept"))
    for backup in (None, later, earlier, later):
        if backup:
            brain.restore(kept / Path(backup).name, replace=True)
        assert files_holding(home, "xanthops") == []
        assert "Ann said that [erased]" in brain.skill("lunch").body
        assert [hit.source_id for hit in brain.search_sources("migration")] == [runbook]
        assert brain.doctor().ok


@EVERYWHERE
def test_a_dry_run_says_what_would_go_and_changes_nothing(brain):
    other = store(brain, "Lunch is at noon.")
    brain.feedback(other, "useful", note=WRAPPED)
    source_id = file_claims_from(brain, "people.md", PRIVATE).source_id
    before = rows()

    plan = brain.erase(2, dry_run=True)

    assert (plan.status, plan.quoted_in) == ("planned", ("a note on entry 1",))
    assert [label.split(" (")[0] for label in plan.removed] == [
        f"its passage in source_{source_id}"
    ]
    wider = brain.erase(2, everywhere=True, dry_run=True)
    assert (rows(), brain.claim(2).text, brain.doctor().ok) == (before, PRIVATE, True)
    assert brain.erase(2, everywhere=True).removed == wider.removed
    assert [label.split(" (")[0] for label in wider.removed] == ["source_2", *plan.quoted_in]


@SQLITE
def test_the_command_lists_what_stays_and_then_removes_it(brain, cli, home):
    brain.add(write("minutes.md", WRAPPED))
    brain.capture(PRIVATE)
    assert "--everywhere:\n  source_1 (" in cli("erase", "1", "--yes")
    assert "went with it:\n  source_1 (" in cli("erase", "1", "--yes", "--everywhere")
    assert files_holding(home, "xanthops") == []


@DIRECTLY
def test_naming_a_source_is_not_enough_to_erase_it(brain):
    runbook = brain.add(write("runbook.md", RUNBOOK)).source_id
    assert brain.erase(brain.capture("test", source=runbook).candidate_id).removed == ()
    assert brain.search_sources("migration")
    assert brain.erase(brain.capture(RUNBOOK, source=runbook).candidate_id).removed
    assert brain.search_sources("migration") == []


@DIRECTLY
def test_a_document_loses_the_passage_and_keeps_the_rest(brain, home):
    second, lunch = "Marrowby has a limp.", "Lunch is at noon."
    source_id = brain.add(write("people.pdf", samples.pdf(f"{PRIVATE} {second} {lunch}"))).source_id
    before_drafts = brain.backup("before.backup").path
    drafts = [
        extracted_claim("Quillfeather is unwell.", PRIVATE),
        extracted_claim(second),
        extracted_claim(lunch),
    ]
    brain.file_claims(
        source_id, {"source_id": source_id, "claims": drafts, "summary": "Xanthopsia"}
    )
    with_drafts = brain.backup("after.backup").path
    for entry_id in (2, 1):
        brain.file_evidence()
        brain.erase(entry_id)

    for backup in (None, before_drafts, with_drafts):
        if backup:
            brain.restore(backup, replace=True)
        assert files_holding(home, "xanthops") == files_holding(home, "marrowby") == []
        assert (brain.search_sources("limp"), brain.doctor().ok) == ([], True)
        assert lunch in brain.search_sources("lunch")[0].text
        assert [one.error for one in brain.file_evidence(source_id)] == [None]
        assert [file.suffix for file in (home / "raw").rglob("*.*")] == [".txt"]
    assert lunch in brain.cards(3)[0].quotes[0].text
    write(home / "drop" / "again.pdf", samples.pdf(f"{PRIVATE} {second} {lunch}"))
    assert brain.drop()[0].outcome == "known"

    assert brain.erase(1, everywhere=True).removed
    assert (brain.source(source_id).status, list((home / "raw").rglob("*.*"))) == ("erased", [])


@DIRECTLY
@pytest.mark.parametrize(
    ("content", "is_cut"),
    [
        ("# Staff\n\nQuillfeather has\n**xanthopsia**.\n\n## Meals\n\nLunch is at noon.\n", True),
        (
            "Quillfeather has [xanthopsia](ophthalmic.md) now.\n\n## Meals\n\nLunch is at noon.",
            True,
        ),
        ("## Ann has [xanthopsia](ophthalmic.md) now\n\n## Meals\n\nLunch is at noon.", False),
    ],
)
def test_an_imported_file_stays_as_evidence_if_the_passage_is_certain(brain, home, content, is_cut):
    for _ in range(2):
        brain.import_path(write("a.md", content))
        [private] = [one.id for one in brain.pending() if "xanthops" in one.text]
        brain.erase(private)
        assert files_holding(home, "xanthops") == files_holding(home, "ophthalm") == []
        assert brain.doctor().ok
        quotes = [quote.text for quote in brain.cards(2)[0].quotes]
        assert any("Lunch" in quote for quote in quotes) == is_cut


@DIRECTLY
def test_a_version_of_its_file_that_no_longer_has_it_stays(brain, home):
    file_claims_from(
        brain, "people.md", PRIVATE, body=f"# People\n\n{PRIVATE}\n\nLunch is at noon."
    )
    clean = "# People\n\nQuillfeather has a desk.\n\nLunch is at noon."
    current = brain.add(write("people.md", clean)).source_id
    brain.erase(1)
    assert files_holding(home, "xanthops") == []
    assert [hit.source_id for hit in brain.search_sources("lunch")] == [current]


@DIRECTLY
def test_the_same_file_in_another_scope_stays_with_its_raw_file(brain, home):
    file_claims_from(brain, "people.md", PRIVATE, scope="repo:a")
    other = brain.add("people.md", scope="repo:b").source_id
    brain.file_evidence()
    assert [label.split()[0] for label in brain.erase(1).quoted_in] == [f"source_{other}"]
    assert len(list((home / "raw").rglob("*.txt"))) == 1


@DIRECTLY
def test_a_title_that_quotes_it_goes_from_the_ledger_and_from_raw(brain, home):
    brain.add(write("page.html", f"<title>{PRIVATE}</title><p>{PRIVATE}</p><p>More.</p>"))
    brain.file_claims(1, {"source_id": 1, "claims": [extracted_claim(PRIVATE)]})
    brain.file_evidence()
    brain.index_evidence()
    assert "INDEX.md" in files_holding(home, "xanthops")
    brain.erase(1)
    assert files_holding(home, "xanthops") == list(home.rglob("*xanthops*")) == []


@DIRECTLY
def test_another_entry_with_the_same_words_keeps_its_source(brain, home):
    store(brain, PRIVATE, scopes="repo:a")
    store(brain, PRIVATE, scopes="repo:b")
    assert brain.erase(1, everywhere=True).other_entries == ("claim_2",)
    assert sql("SELECT content FROM sources") == [(PRIVATE,)]
    brain.erase(2)
    assert files_holding(home, "xanthops") == []


@SQLITE
def test_a_skill_loses_the_fact_and_keeps_the_same_word_in_other_facts(brain):
    facts = [store(brain, "test"), store(brain, "Run the test suite first.")]
    brain.new_skill("checks", claims=facts)
    assert brain.erase(1).quoted_in == ("the skill checks",)
    assert brain.skill("checks").body.endswith("## Facts\n\n- Run the test suite first.")


@SQLITE
def test_an_erasure_outlasts_the_loss_of_the_ledger(home):
    with Brain() as brain:
        file_claims_from(brain, "people.md", PRIVATE)
        backup = brain.backup("outside.backup").path
        brain.erase(1)
    (home / "ledger.db").unlink()
    assert restore(UnopenedSession(), backup).erased_again == (1,)
    assert files_holding(home, "xanthops") == []


@DIRECTLY
def test_a_restore_brings_back_and_names_what_an_unrecorded_erasure_took_besides(brain, home):
    brain.add(write("minutes.md", WRAPPED))
    brain.capture(PRIVATE)
    backup = brain.backup().path
    brain.erase(1, everywhere=True)
    sql("DELETE FROM meta WHERE name LIKE 'erasure:1:' || '%'")
    (home / "erasures.jsonl").unlink()

    [warning] = brain.restore(backup, replace=True).warnings

    assert "source_1" in warning and brain.search_sources("minutes")
    assert brain.erase(1, everywhere=True).removed


@SQLITE
def test_a_person_at_a_terminal_sees_what_will_go_before_answering(brain):
    file_claims_from(brain, "people.md", PRIVATE)
    brain.add(write("minutes.md", WRAPPED))
    shown = run_in_terminal(["erase", "1"], ("[y/N]", "y\n"))
    going, staying = shown.partition("Erase it?")[0].split("These quote it")
    assert ("source_1" in going, "source_2" in staying) == (True, True)
    assert brain.claim(1).status == "erased"


@SQLITE
def test_a_user_neither_sees_nor_erases_what_quotes_it_in_another_users_scope(brain):
    theirs = brain.add(write("bob.md", WRAPPED), scope="user:bob").source_id
    brain.capture(f"Note that {PRIVATE}", scopes="user:bob")
    with Brain(scope="user:alice") as alice:
        erased = alice.erase(alice.capture(PRIVATE).candidate_id, everywhere=True)
    assert (erased.removed, erased.quoted_in, erased.other_entries) == ((), (), ())
    assert brain.source(theirs).status == "new"
