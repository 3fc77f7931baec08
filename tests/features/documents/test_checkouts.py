"""Several checkouts of a trusted file: what one has not pulled yet is no change of its own."""

import pytest
from support import HERE_AND_REMOTE, write
from support.documents import (
    CHANGED,
    FRESH,
    LUNCH,
    PNPM,
    TESTS,
    YARN,
    decide_all,
    make_rules,
    only_card,
    reverse_the_rule,
    stale_marks,
)
from support.repositories import commit_all, git

from brainconnect import InvalidRequest

OLDER = "AGENTS.md is older here"


def clone(checkout, name, reader):
    git(checkout.parent, "clone", "-q", checkout, name)
    folder = checkout.parent / name
    git(folder, "remote", "set-url", "origin", "git@example.com:acme/api.git")
    reader.working_folder = folder
    return folder


@pytest.mark.parametrize("later", [(YARN, TESTS), (TESTS,), (PNPM, TESTS, LUNCH)])
@HERE_AND_REMOTE
def test_a_clone_that_has_not_pulled_proposes_no_step_back(trusted, brain, agent, later):
    behind = clone(trusted, "behind", agent)
    assert stale_marks(agent) == FRESH
    write("AGENTS.md", make_rules(*later))
    decide_all(brain, "promote")

    expected = {rule: None if rule in FRESH else OLDER for rule in later}
    assert stale_marks(agent) == expected
    assert brain.waiting_documents() == []

    write(behind / "AGENTS.md", make_rules(*later))
    assert stale_marks(agent) == dict.fromkeys(later)


def test_going_back_to_the_earlier_text_on_purpose_is_a_change(trusted, brain):
    reverse_the_rule()
    commit_all()
    decide_all(brain, "promote")
    git(".", "revert", "--no-edit", "HEAD")
    assert only_card(brain).diff == f"@ Packages\n-{YARN}\n+{PNPM}"
    decide_all(brain, "promote")
    assert stale_marks(brain) == FRESH


def test_one_checkouts_change_marks_no_other(trusted, brain, agent):
    write(clone(trusted, "other", agent) / "AGENTS.md", make_rules(YARN, TESTS))
    assert stale_marks(agent)[PNPM] == CHANGED
    assert stale_marks(brain) == FRESH
    assert only_card(brain).diff.endswith(YARN)


def test_two_versions_of_a_file_are_not_promoted_together(trusted, brain, agent):
    write(clone(trusted, "other", agent) / "AGENTS.md", make_rules(YARN, TESTS))
    agent.recall("packages")
    write("AGENTS.md", make_rules(PNPM, TESTS, LUNCH))
    with pytest.raises(InvalidRequest, match="Two versions of AGENTS"):
        decide_all(brain, "promote")


@HERE_AND_REMOTE
def test_accepting_a_colleagues_uncommitted_edit_asks_nothing_more(trusted, brain, agent):
    write(clone(trusted, "other", agent) / "AGENTS.md", make_rules(YARN, TESTS))
    agent.recall("packages")
    decide_all(brain, "promote")
    assert (stale_marks(brain), brain.waiting_documents()) == ({YARN: OLDER, TESTS: None}, [])


@pytest.mark.parametrize("later", [(YARN, TESTS), (TESTS,)])
def test_a_clone_that_has_not_pulled_proposes_only_its_own_edit(trusted, brain, agent, later):
    behind = clone(trusted, "behind", agent)
    write("AGENTS.md", make_rules(*later))
    commit_all()
    decide_all(brain, "promote")

    write(behind / "AGENTS.md", make_rules(PNPM, TESTS, LUNCH))
    assert stale_marks(agent) == {rule: OLDER if rule == YARN else None for rule in later}
    assert only_card(brain).diff == f"@ Habits\n+{LUNCH}"


def test_its_edit_of_the_same_rule_is_shown_against_the_trusted_one(trusted, brain, agent):
    behind = clone(trusted, "behind", agent)
    write("AGENTS.md", make_rules(YARN, TESTS, LUNCH))
    commit_all()
    decide_all(brain, "promote")

    bun = PNPM.replace("pnpm", "bun")
    write(behind / "AGENTS.md", make_rules(PNPM, TESTS).replace(PNPM, bun))
    assert stale_marks(agent) == {YARN: CHANGED, TESTS: None, LUNCH: OLDER}
    assert only_card(brain).diff == f"@ Packages\n-{YARN}\n+{bun}"


def test_a_rule_that_was_trusted_before_its_commit_can_be_taken_out_later(trusted, brain):
    write("AGENTS.md", make_rules(PNPM, TESTS, LUNCH))
    decide_all(brain, "promote")
    commit_all()
    write("AGENTS.md", make_rules(PNPM, TESTS, LUNCH, "Be kind to the cat."))
    brain.recall("packages")
    write("AGENTS.md", make_rules(PNPM, TESTS))
    assert only_card(brain).diff == f"@ Habits\n-{LUNCH}"


def test_an_undone_change_waits_again_after_a_stash(trusted, brain):
    reverse_the_rule()
    diff = only_card(brain).diff
    decide_all(brain, "promote")
    brain.undo()
    git(".", "stash", "-q")
    assert (stale_marks(brain), brain.waiting_documents()) == (FRESH, [])
    git(".", "stash", "pop", "-q")
    assert (stale_marks(brain)[PNPM], only_card(brain).diff) == (CHANGED, diff)


def test_an_unfinished_merge_is_no_version_of_the_file(trusted, brain):
    conflict = f"<<<<<<< HEAD\n{PNPM}\n=======\n{YARN}\n>>>>>>> yarn"
    write("AGENTS.md", make_rules(PNPM, TESTS).replace(PNPM, conflict))
    assert set(stale_marks(brain).values()) == {"AGENTS.md cannot be checked"}
    assert brain.waiting_documents() == []
    [problem] = brain.import_path("AGENTS.md").problems
    assert "finish the merge" in problem.message

    write("AGENTS.md", make_rules(PNPM, TESTS, f"A conflict:\n```\n{conflict}\n```"))
    assert stale_marks(brain) == FRESH
