"""`hook` and `statusline`, as a client runs them."""

import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock
from support import ROOT, SQLITE, THIRTY, Cli, add_settings, connect_directly, sql, store, write
from support.hooks import hook_context, run_hook
from support.repositories import git
from support.servers import eventually
from support.session_logs import TUESDAYS, user_turn, write_log

from brainconnect import Brain
from brainconnect.core.config import settings
from brainconnect.core.model import findings, listing
from brainconnect.core.operations import session
from brainconnect.core.store import sqlite
from brainconnect.core.store.base import migrations

pytestmark = SQLITE
API = "repo:acme/api"
FORCE = "Never force-push to main."
PROMPT = "force-push to main"


@pytest.fixture
def repository():
    git(".", "init", "-q", "api")
    git("api", "remote", "add", "origin", "git@example.com:acme/api.git")
    return write("api/src/a.py", "").parent.resolve()


def test_before_an_edit_the_agent_gets_that_files_facts_once(brain, repository):
    file = write(repository / "net.py", "def timeout():\n    return 30\n")
    brain.working_folder = repository
    store(brain, THIRTY, scopes=API, anchors="net.py::timeout")
    store(brain, FORCE, scopes=API)
    write(file, "def timeout():\n    return 60\n")

    def before(tool, path):
        given = {"file_path": str(path), "old_string": "brainconnect promote 7"}
        return run_hook("pre-tool-use", session_id="s", tool_name=tool, tool_input=given)

    assert before("Write", repository / "new" / "b.py") is before("Edit", "../outside.py") is None
    told = before("Edit", file)["hookSpecificOutput"]
    # With a permission decision, the hook would approve the edit in the person's place.
    assert told.keys() == {"hookEventName", "additionalContext"}
    assert THIRTY in told["additionalContext"] and FORCE not in told["additionalContext"]
    assert "stale" in told["additionalContext"].lower() and brain.inbox().rechecks == (1,)
    assert before("Write", file) is None


def test_a_conversation_is_briefed_and_then_given_each_fact_once(brain, repository):
    store(brain, THIRTY, tags="constraint", scopes=API)
    here = {"session_id": "../one", "cwd": str(repository)}
    before = {path: path.stat().st_mtime_ns for path in Path("api").rglob("*")}
    started = run_hook("session-start", **here, source="startup")["hookSpecificOutput"]
    assert started["hookEventName"] == "SessionStart" and THIRTY in started["additionalContext"]

    store(brain, FORCE, scopes=API)
    assert hook_context("user-prompt-submit", **here, prompt="the API timeout") == ""
    assert FORCE in hook_context("user-prompt-submit", **here, prompt=PROMPT + "\0\ud800")
    assert hook_context("user-prompt-submit", **here, prompt=PROMPT) == ""
    assert FORCE in hook_context(
        "user-prompt-submit", **here | {"session_id": "two"}, prompt=PROMPT
    )
    assert hook_context("session-start", **here, source="resume") == ""
    assert THIRTY in hook_context("session-start", **here, source="compact")
    assert run_hook("stop", **here, transcript_path="log.jsonl") is None
    assert {path: path.stat().st_mtime_ns for path in Path("api").rglob("*")} == before
    callers = sql("SELECT DISTINCT via, role FROM calls WHERE operation = 'briefing'")
    assert callers == [("hook", "agent")]


def test_what_the_agent_recalled_itself_is_not_given_again_until_it_is_compacted(brain):
    store(brain, FORCE)
    reply = json.dumps({"items": [{"id": "claim_1", "text": FORCE}]}, separators=(",", ":"))
    path = write("log.jsonl", json.dumps({"type": "user", "toolUseResult": reply}) + "\n")
    assert hook_context("user-prompt-submit", prompt=PROMPT, transcript_path=str(path)) == ""
    write(path, path.read_text() + '{"type":"system","subtype":"compact_boundary"}\n')
    assert FORCE in hook_context("user-prompt-submit", prompt=PROMPT, transcript_path=str(path))


def test_hooks_that_are_installed_twice_answer_once(brain):
    store(brain, THIRTY)
    with ThreadPoolExecutor() as pool:
        both = pool.map(lambda _: hook_context("session-start", session_id="one"), range(2))
    assert sorted(THIRTY in text for text in both) == [False, True]


@pytest.mark.slow
def test_the_stop_hook_has_the_new_turns_read_only_where_that_is_switched_on(brain, home):
    said = {"transcript_path": str(write_log(user_turn(TUESDAYS, cwd=str(Path.cwd()))))}
    assert run_hook("stop", **said) is None and not (home / "run/spool").exists()
    add_settings(home, "hooks", capture=True)
    run_hook("session-end", "--url", "http://127.0.0.1:1", **said)
    assert not (home / "run/spool").exists(), "outside a repository, a server is sent nothing"
    run_hook("stop", **said)
    assert eventually(brain.pending)[0].text == TUESDAYS
    [lock] = home.glob("run/spool/*/worker.lock")
    with FileLock(lock, timeout=120):
        assert len(brain.pending()) == 1


def test_an_empty_memory_teaches_the_agent_in_two_lines_when_to_propose(brain):
    brain.capture(THIRTY)
    _opening, *lines, _closing = hook_context("session-start").split("\n")
    assert len(lines) == 2 and "brain_capture" in lines[0] and "corrects you" in lines[1]
    assert hook_context("session-start", source="resume") == ""
    brain.promote(1)
    assert "corrects you" not in hook_context("session-start")


def test_with_no_ledger_the_agent_is_only_taught_to_propose_and_nothing_is_made():
    elsewhere = ("--home", "nowhere")
    assert "corrects you" in hook_context("session-start", *elsewhere, session_id="one")
    for event in ("user-prompt-submit", "stop", "session-end", "pre-compact"):
        assert run_hook(event, *elsewhere, prompt=PROMPT, session_id="one") is None
    assert Cli()(*elsewhere, "statusline") == ""
    assert not Path("nowhere").exists()


@pytest.mark.parametrize(
    ("words", "given"),
    [
        (["hook"], ""),
        (["hook", "next-years-event", "--unknown"], "{}"),
        (["--home", "home", "hook", "user-prompt-submit", "--url"], "not JSON"),
        (["hook", "stop"], "[1]"),
    ],
)
def test_a_mistake_never_blocks_the_client(words, given):
    result = Cli().run(*words, input=given)
    assert (result.returncode, result.stdout) == (0, "") and result.stderr.startswith("error: ")


def test_trouble_is_told_to_the_person_at_the_start(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "migrations", lambda kind: migrations(kind)[:3])
        Brain().close()
    assert "older version" in run_hook("session-start")["systemMessage"]
    assert Cli()("statusline") == "" and not list(home.glob("*.bak"))
    write(home / "config.toml", "[hooks")
    assert "config.toml" in run_hook("session-start")["systemMessage"]


@pytest.mark.slow
def test_a_silent_server_and_a_held_lock_keep_nobody_waiting(brain):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "in time" in run_hook("session-start", "--url", url)["systemMessage"]
    store(brain, THIRTY)
    brain.audit_log.flush()
    with connect_directly() as writer:
        writer.execute("UPDATE entries SET tier = tier")
        assert THIRTY in hook_context("session-start")


def test_budgets_come_from_the_config(brain, home):
    store(brain, FORCE)
    add_settings(home, "hooks", start_budget=0)
    assert run_hook("session-start") is None
    assert FORCE in hook_context("user-prompt-submit", prompt=PROMPT)


def test_a_plugins_options_lead_to_its_server(brain, server):
    store(brain, THIRTY), brain.capture(FORCE), brain.capture(FORCE)
    token = brain.create_token("ann", "agent").token
    options = {"CLAUDE_PLUGIN_OPTION_URL": server.url, "CLAUDE_PLUGIN_OPTION_TOKEN": token}
    env = options | {"BRAINCONNECT_HOME": "laptop", "NO_COLOR": "1"}
    assert THIRTY in hook_context("session-start", env=env, session_id="one")
    assert Cli()("statusline", env=env) == "[BRAIN] 1 waiting\n"
    assert not Path("laptop/ledger.db").exists()


def test_the_statusline_counts_and_loads_little(brain, cli):
    assert cli("statusline") == "\x1b[38;5;110m[BRAIN]\x1b[0m\n"
    store(brain, "A map service.", kind="project"), brain.capture(THIRTY), brain.capture(FORCE)
    brain.capture(THIRTY)
    result = cli.run("statusline", env={"NO_COLOR": "1", "PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout == "[BRAIN] 1 project · 1 waiting\n"
    imported = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    slow = {"click", "hashlib", *(one.__name__ for one in (session, findings, listing, settings))}
    assert "apsw" in imported and not imported & slow
    assert cli.json("statusline") == {"projects": 1, "waiting": 2, "needed": 1}


@pytest.mark.slow
def test_hooks_and_learning_leave_a_nested_repository_as_it_was(brain, cli, home, monkeypatch):
    outer, transcript = Path("outer").resolve(), Path("log.jsonl").resolve()
    inner = outer / "vendor" / "api"
    code = write(inner / "src" / "net.py", "def timeout():\n    return 30\n")
    write(outer / ".gitignore", "vendor/\n")
    for folder in (inner, outer):
        git(folder, "init", "-q")
        git(folder, "remote", "add", "origin", f"git@example.com:acme/{folder.name}.git")
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "Start")
    # With a newer time than the index has, even `git status` would rewrite it.
    os.utime(code, (time.time() + 5,) * 2)
    write_log(user_turn(TUESDAYS, cwd=str(inner)))
    add_settings(home, "hooks", capture=True)

    def everything():
        paths = [outer, *outer.rglob("*")]
        return {one: (one.stat().st_mtime_ns, one.is_file() and one.read_bytes()) for one in paths}

    before = everything()
    monkeypatch.chdir(code.parent)
    assert cli.json("learn")["new"] == ["src/net.py"]
    cli("promote", cli.json("capture", THIRTY, "--anchor", "net.py::timeout")["candidate_id"])
    payload = {
        "cwd": str(code.parent),
        "prompt": "the API timeout",
        "tool_name": "Edit",
        "tool_input": {"file_path": str(code)},
        "transcript_path": str(transcript),
    }
    hooks = json.loads((ROOT / "plugin/hooks/hooks.json").read_text(encoding="utf-8"))["hooks"]
    events = [
        one["command"].split()[2] for each in hooks.values() for m in each for one in m["hooks"]
    ]
    told = [hook_context(event, **payload, session_id=event) for event in events]
    assert [THIRTY in text for text in told] == [True, True, True, False, False, False]
    cli("statusline", input=json.dumps(payload))
    assert eventually(brain.pending)[0].scope == "repo:acme/api"
    [lock] = home.glob("run/spool/*/worker.lock")
    with FileLock(lock, timeout=120):
        assert everything() == before
    assert [git(folder, "status", "--porcelain") for folder in (inner, outer)] == ["", ""]
