"""`import` with no path: what it finds in a repository, and the one question that it asks."""

import json
import os
import re
from pathlib import Path

import pytest
from support import HERE_AND_REMOTE, SQLITE, recalled, write, write_rows
from support.repositories import commit_all, create_checkout, git
from support.terminal import run_in_terminal, spawn_command

from brainconnect import File, InvalidRequest
from brainconnect.core.model.tags import RULE_TAG

pytestmark = SQLITE

RULE = "Never mock the database in a test."
STYLE = "Indent shell scripts with tabs."
QUESTION = "[c]ancel? "
NOTE = """\
---
name: short-replies
description: Replies: keep them short
{}
---

Do not end a reply with a summary.

**Why:** the user reads the diff.
"""


FEEDBACK = NOTE.format("type: feedback")


@pytest.fixture
def checkout(database, monkeypatch):
    root = create_checkout("my.api", "acme/api").resolve()
    monkeypatch.chdir(root)
    return root


def write_all(*paths):
    for path in paths:
        write(path, f"Something that only {path.replace('.', ' ')} says.")


def found(brain):
    return {file.name: file.kind for file in brain.find_knowledge().files}


def write_memory(checkout, name="short.md", text=FEEDBACK):
    project = re.sub(r"[^A-Za-z0-9]", "-", str(checkout))
    return write(Path.home() / ".claude/projects" / project / "memory" / name, text)


def test_it_finds_a_repositorys_own_knowledge_from_any_subfolder(brain, checkout, monkeypatch):
    wanted = {
        "AGENTS.md": "instructions",
        "tests/AGENTS.md": "instructions",
        "web/.cursor/rules/ui.mdc": "instructions",
        ".cursorrules": "instructions",
        ".github/instructions/go.instructions.md": "instructions",
        ".github/CONTRIBUTING.md": "contributing",
        "docs/adr/0007-use-a-template-engine.md": "decisions",
        "docs/adr/0008-queues/README.md": "decisions",
        "design/0001-sqlite.md": "decisions",
        "CLAUDE.local.md": "personal",
    }
    write_all(*wanted, "README.md", "docs/agents.md", "build/AGENTS.md")
    write_all("docs/adr/README.md", "docs/adr/0000-TEMPLATE.md", "docs/adr/adr-template-short.md")
    write_all("node_modules/a/AGENTS.md", "vendor/b/docs/adr/0001-b.md")
    write_all("tests/fixtures/app/CLAUDE.md", "integration-tests/app/docs/adr/0001-c.md")
    write(".gitignore", "build/\nCLAUDE.local.md\n")
    write(".adr-dir", "design\n")
    monkeypatch.chdir("docs")
    assert found(brain) == wanted


@pytest.mark.parametrize("how", ["link", "copy", "See @AGENTS.md", "# CLAUDE.md\n\nSee AGENTS.md."])
def test_a_second_name_for_the_same_rules_is_imported_once(brain, checkout, how):
    write("AGENTS.md", RULE)
    if how == "link":
        Path("CLAUDE.md").symlink_to("AGENTS.md")
    else:
        write("CLAUDE.md", f"{RULE}\r\n" if how == "copy" else how)
    report = brain.import_path(promote=True)
    assert [file.name for file in report.found] == ["AGENTS.md"]
    [entry] = brain.claims()
    assert (entry.text, entry.metadata) == (RULE, {"included_by": "CLAUDE.md"})


@HERE_AND_REMOTE
def test_includes_are_followed_and_keep_their_includers_folder(checkout, brain):
    write("api/CLAUDE.md", "@../docs/first.md")
    write("docs/first.md", f"{RULE}\n\n@second.md")
    write("docs/second.md", f"{STYLE}\n\n@first.md")
    brain.import_path(promote=True)
    assert len(brain.claims()) == 2
    for entry in brain.claims():
        assert entry.text.startswith("For files in api/")
        assert entry.metadata == {"paths": ["api/**"], "included_by": "api/CLAUDE.md"}
        assert RULE_TAG in entry.tags


def test_a_nested_file_that_the_root_pulls_in_keeps_to_its_folder(brain, checkout):
    write("CLAUDE.md", "@api/AGENTS.md\n@web/AGENTS.md")
    write("api/AGENTS.md", RULE)
    write("web/AGENTS.md", RULE)
    brain.import_path(promote=True)
    assert sorted(entry.metadata["paths"] for entry in brain.claims()) == [["api/**"], ["web/**"]]


def test_rules_behind_a_linked_folder_are_found(brain, checkout):
    write("ai/rules/tests.md", f"---\npaths: *.py\n---\n{RULE}")
    Path(".claude").mkdir()
    Path(".claude/rules").symlink_to("../ai/rules")
    brain.import_path(promote=True)
    [entry] = brain.claims()
    assert entry.metadata["paths"] == ["**/*.py"]


def test_nothing_outside_the_repository_is_read(brain, checkout):
    outside = write(checkout.parent / "private/notes.md", "The safe is behind the painting.")
    Path("linked").symlink_to(outside.parent)
    Path("GEMINI.md").symlink_to(outside)
    Path("CONTRIBUTING.md").symlink_to(outside)
    Path("AGENTS.md").symlink_to("AGENTS.md")
    git(".", "init", "-q", "other")
    write_all("other/notes.md")
    write("CLAUDE.md", f"{RULE} @../private/notes.md @{outside} @linked/notes.md @other/notes.md")
    assert list(found(brain)) == ["CLAUDE.md"]
    assert [note.file for note in brain.find_knowledge().notes] == ["GEMINI.md"]
    assert brain.import_path("CLAUDE.md").files == 1


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_named_pointer_is_followed(brain, in_repository):
    if in_repository:
        create_checkout(".", "acme/api")
    write("AGENTS.md", RULE)
    brain.import_path(write("CLAUDE.md", "See @AGENTS.md"), promote=True)
    assert [entry.text for entry in brain.claims()] == [RULE]


def test_naming_a_file_reads_it_as_the_search_did(brain, checkout):
    write("api/CLAUDE.md", "@../docs/style.md")
    write("docs/style.md", STYLE)
    commit_all()
    brain.import_path(promote=True)
    report = brain.import_path("docs", promote=True)
    assert (report.added, report.unchanged) == (0, 1)


@pytest.mark.parametrize("settings", ["type: feedback", "metadata:\n  type: feedback"])
def test_auto_memory_is_one_preference_that_promote_leaves_pending(brain, checkout, settings):
    write("AGENTS.md", RULE)
    write_memory(checkout, text=NOTE.format(settings))
    write_memory(checkout, "MEMORY.md", "# Memory\n\n- [Short replies](short.md) — no summary\n")
    report = brain.import_path(promote=True)
    assert (report.files, report.promoted) == (2, 1)
    [pending] = brain.pending()
    assert pending.kind == "preference"
    assert pending.text == "Do not end a reply with a summary.\n\nWhy: the user reads the diff."


def test_spaces_at_the_ends_of_an_auto_memorys_lines_are_dropped(brain, checkout):
    write_memory(checkout, text=FEEDBACK.replace("\n", " \n"))
    brain.import_path()
    [pending] = brain.pending()
    assert pending.text == "Do not end a reply with a summary.\n\nWhy: the user reads the diff."


def test_older_auto_memory_without_front_matter_stays_pending_too(brain, checkout):
    index = write_memory(checkout, "MEMORY.md", f"- {RULE}\n- [Other](other.md) — more\n")
    for path in (None, index, index.parent):
        brain.import_path(path, promote=True)
    [pending] = brain.pending()
    assert RULE in pending.text
    assert "Other" not in pending.text


def test_a_worktree_has_its_repositorys_auto_memory(brain, checkout, monkeypatch):
    write("AGENTS.md", RULE)
    commit_all()
    write_memory(checkout)
    git(".", "worktree", "add", "../second")
    monkeypatch.chdir("../second")
    assert found(brain) == {"AGENTS.md": "instructions", "memory/short.md": "auto memory"}


@HERE_AND_REMOTE
def test_personal_files_stay_out_of_a_teams_ledger(checkout, brain):
    brain.create_token("mina", "agent")
    write("CLAUDE.md", f"{RULE}\n\n@mine.md")
    write("CLAUDE.local.md", "My sandbox is on port 9000.\n\n@todo.md")
    write_all("mine.md", "todo.md")
    write(".gitignore", "mine.md\n")
    write_memory(checkout)
    report = brain.import_path()
    assert report.files == 1
    left_out = {note.file for note in report.notes if "personal" in note.message}
    assert left_out == {"CLAUDE.local.md", "mine.md", "todo.md", "Claude Code's auto memory"}
    assert brain.import_path("CLAUDE.md").files == 1
    brain.import_path(".")
    assert not any("sandbox" in pending.text for pending in brain.pending())


def test_with_nothing_to_find_it_names_the_next_step(brain):
    with pytest.raises(InvalidRequest, match=r"no git repository.*name a file"):
        brain.import_path()
    create_checkout(".", "acme/api")
    write(".gitignore", "CLAUDE.md\n")
    write("CLAUDE.md", RULE)
    with pytest.raises(InvalidRequest, match=r"Found no.*name a file.*CLAUDE.md: .*git ignores"):
        brain.import_path()


def test_an_empty_list_of_paths_is_not_the_whole_repository(brain, checkout):
    write("AGENTS.md", RULE)
    with pytest.raises(InvalidRequest, match="path is empty"):
        brain.import_path([], promote=True)


@pytest.mark.parametrize(("key", "trusted", "pending"), [("t", 1, 1), ("r", 0, 2), ("c", 0, 0)])
def test_one_key_decides_for_the_repository(brain, checkout, key, trusted, pending):
    write("AGENTS.md", RULE)
    write_memory(checkout)
    shown = run_in_terminal(["import"], (QUESTION, "\n"), (QUESTION, key))
    assert "AGENTS.md" in shown
    assert "A model wrote the auto memory" in shown
    assert (len(brain.claims()), len(brain.pending())) == (trusted, pending)


def test_a_file_that_appears_during_the_question_is_shown_before_it_is_trusted(brain, checkout):
    write("AGENTS.md", RULE)
    terminal = spawn_command(["import"])
    terminal.expect_exact(QUESTION)
    write("GEMINI.md", STYLE)
    terminal.send("t")
    terminal.expect_exact(QUESTION)
    assert "GEMINI.md" in terminal.before
    terminal.send("c")
    terminal.read()
    assert brain.claims() == []


def test_without_a_terminal_it_imports_as_pending(brain, checkout, cli):
    write("AGENTS.md", RULE)
    assert "AGENTS.md" in cli("import", input="t\n")
    assert recalled(brain, "mock the database") == []
    assert json.loads(cli("import", "--promote", "--json"))["found"][0]["name"] == "AGENTS.md"
    assert recalled(brain, "mock the database") == [RULE]


@pytest.mark.slow
@HERE_AND_REMOTE
def test_setup_offers_the_import_until_it_is_done(checkout, brain):
    write("AGENTS.md", RULE)
    for option in ("--dry-run", "--json"):
        assert QUESTION not in run_in_terminal(["setup", "codex", option])
    run_in_terminal(["setup", "codex"], (QUESTION, "t"), ("Keep conversations?", "n"))
    assert recalled(brain, "mock the database") == [RULE]
    assert QUESTION not in run_in_terminal(["setup", "codex"])


@pytest.mark.slow
@pytest.mark.ledgers("server")
def test_setup_imports_into_the_server_that_it_was_given_if_the_token_may(
    checkout, brain, monkeypatch
):
    write("AGENTS.md", RULE)
    arguments = ["setup", "codex", "--url", os.environ["BRAINCONNECT_URL"]]
    monkeypatch.delenv("BRAINCONNECT_URL")
    monkeypatch.setenv("BRAINCONNECT_HOME", str(checkout.parent / "laptop"))
    monkeypatch.setenv("BRAINCONNECT_TOKEN", brain.create_token("bot", "agent").token)
    assert QUESTION not in run_in_terminal(arguments, ("admin", ""), ("[y/N]", "n"))
    monkeypatch.setenv("BRAINCONNECT_TOKEN", brain.create_token("mina", "reviewer").token)
    run_in_terminal(arguments, (QUESTION, "t"))
    assert recalled(brain, "mock the database") == [RULE]


def test_a_named_file_is_imported_from_a_repository_that_git_refuses(brain, checkout):
    write(".git/config", "[broken")
    assert brain.import_path(write("AGENTS.md", RULE), scope="global").added == 1


def test_a_notes_settings_are_not_facts(brain):
    brain.import_path(write("tests.md", f"---\ntype: note\n---\n{RULE}"))
    assert [pending.text for pending in brain.pending()] == [f"tests: {RULE}"]


@HERE_AND_REMOTE
def test_tags_go_on_every_entry(brain, cli):
    write_rows("facts.jsonl", [{"text": RULE, "tags": ["db"]}])
    cli("import", "facts.jsonl", "--tags", 'ops,"a, b"', "--promote")
    brain.import_files(File(name="style.md", text=STYLE), tags="shell", promote=True)
    assert sorted(entry.tags for entry in brain.claims()) == [("db", "ops", "a, b"), ("shell",)]
