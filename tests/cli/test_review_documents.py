"""A document's card in `review`, driven through a real pseudo-terminal."""

import pytest
from support import ANY_DATABASE, HERE_AND_REMOTE, INJECTION, SQLITE, recalled, store, write
from support.documents import LUNCH, PNPM, TESTS, YARN, make_rules, stale_marks
from support.repositories import commit_all, create_checkout
from support.terminal import FINISH, run_in_terminal

pytestmark = SQLITE


@pytest.fixture(autouse=True)
def checkout(home, monkeypatch):
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    write("AGENTS.md", make_rules(PNPM, TESTS))
    commit_all()


def statuses(brain):
    return [claim.status for claim in reversed(brain.claims(status=None))]


def write_records(*names):
    for name in names:
        write(f"docs/adr/{name}.md", f"# {name}\n\nThe {name} has a team of its own.\n")


@HERE_AND_REMOTE
def test_one_key_promotes_a_document_that_is_shown_whole(brain):
    brain.import_path("AGENTS.md")
    shown = run_in_terminal(["review"], "p", FINISH, ending="1 promoted; 0 entries left")
    assert "1 to go" in shown and "AGENTS.md · 2 passages" in shown
    assert shown.index(PNPM) < shown.index(TESTS)
    assert statuses(brain) == ["promoted", "promoted"]


def test_an_opened_document_is_decided_by_passage(brain):
    brain.import_path("AGENTS.md")
    run_in_terminal(["review"], "o", "r", "p", FINISH, ending="1 rejected, 1 promoted")
    assert statuses(brain) == ["rejected", "promoted"]


def test_a_folder_is_one_decision_and_one_undo(brain):
    write_records("queue", "cache", "shop")
    brain.import_path()
    choose = ("these 3;", "p")
    run_in_terminal(["review"], "n", "f", choose, ("any key", "u"), "q", ending="4 documents left")
    assert set(statuses(brain)) == {"pending"}
    run_in_terminal(["review"], "n", "f", choose, FINISH, ending="3 promoted; 1 document left")
    assert [document.name for document in brain.waiting_documents()] == ["AGENTS.md"]


def test_all_documents_are_rejected_at_once_and_other_proposals_still_wait(brain):
    write_records("queue")
    brain.import_path()
    brain.capture(LUNCH)
    run_in_terminal(["review"], "F", ("these 2;", "r"), "q", ending="2 rejected; 1 entry left")
    assert statuses(brain) == ["rejected"] * 3 + ["pending"]


@HERE_AND_REMOTE
def test_a_change_is_shown_as_a_diff_with_no_command_in_between(brain):
    brain.import_path("AGENTS.md", promote=True)
    write("AGENTS.md", make_rules(YARN, TESTS))
    shown = run_in_terminal(["review"], "p", FINISH)
    assert f"- {PNPM}" in shown and f"+ {YARN}" in shown and TESTS not in shown
    assert stale_marks(brain) == {YARN: None, TESTS: None}


@pytest.mark.parametrize(("key", "left"), [("p", {PNPM: None, TESTS: None}), ("a", {TESTS: None})])
def test_a_removed_passage_can_be_kept_or_archived_by_itself(brain, key, left):
    brain.import_path("AGENTS.md", promote=True)
    write("AGENTS.md", make_rules(TESTS))
    shown = run_in_terminal(["review"], "o", key, FINISH)
    assert "stale: AGENTS.md has changed" in shown and "anchored" not in shown
    assert stale_marks(brain) == left
    assert not brain.waiting_documents()


def test_a_long_change_cannot_be_promoted_before_its_end_was_shown(brain):
    brain.import_path("AGENTS.md", promote=True)
    steps = "".join(f"- Step {number} of the release is by hand.\n" for number in range(18))
    write("AGENTS.md", f"{make_rules(PNPM, TESTS)}## Steps\n\n{steps}\n{make_rules(LUNCH)}")
    assert LUNCH not in run_in_terminal(["review"], "q")
    assert LUNCH in run_in_terminal(["review"], "p", "q", ending="No decisions")
    run_in_terminal(["review"], "p", "p", FINISH)
    assert any(LUNCH in text for text in recalled(brain, "lunch"))


def test_what_conflicts_or_is_quarantined_gets_a_card_of_its_own(brain):
    store(brain, "The API timeout is 30 seconds.")
    write("a.md", f"The API timeout is 60 seconds.\n\n# A\n\n{INJECTION}\n\n{make_rules(LUNCH)}")
    brain.import_path("a.md")
    shown = run_in_terminal(["review"], "p", "x", "r", FINISH, ending="2 promoted, 1 rejected")
    assert "Pulled out: candidate_2 conflicts with claim_1" in shown
    assert "Pulled out: candidate_3 is quarantined" in shown
    assert statuses(brain) == ["superseded", "promoted", "rejected", "promoted"]


def test_a_filter_that_picks_part_of_a_document_shows_only_that_part(brain):
    brain.import_path("AGENTS.md")
    brain.retag(2, "ci")
    run_in_terminal(["review", "--tag", "ci"], "p", FINISH)
    assert statuses(brain) == ["pending", "promoted"]


@ANY_DATABASE
def test_lists_and_counts_have_a_document_once(brain, cli):
    write_records("queue")
    brain.import_path("docs", promote=True)
    brain.import_path("AGENTS.md")
    brain.capture(LUNCH)
    write("docs/adr/queue.md", "")
    listed = cli("pending", "list")
    assert LUNCH in listed and PNPM not in listed
    assert "AGENTS.md · 2 passages" in listed and "queue.md · changed: 1 passage out" in listed
    assert PNPM in cli("pending", "list", "--proposed-by", "import")
    assert [each["id"] for each in cli.json("pending", "list")] == [2, 3, 4]
    assert [each["id"] for each in cli.json("review")] == [1, 2, 3, 4]
    assert cli.json("statusline")["waiting"] == 3
