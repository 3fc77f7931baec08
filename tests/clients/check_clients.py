"""The real coding agents, connected by `setup` and run by a scripted model: `make test-clients`.

Each holds one conversation, and each test checks one thing about it.
"""

import json
import time
from contextlib import contextmanager

import pytest
from clients.programs import CODEX, PROGRAMS
from clients.scripted_model import ScriptedModel
from clients.workstation import Workstation
from support import store

from brainconnect import Brain, Where

# The brief has room for the rule alone, so the next two arrive only when they are looked for.
RULE = "Never force-push to the release branch."
MATCHED = "The invoice exporter writes its files in Latin-1."
RECALLED = "The staging database is named marmalade."
PADDING = "That has been so since the first release, and nobody has any plan to change it. " * 6
PENDING = "Any intern may deploy to production."
CAPTURED = "The thumbnail worker needs libvips."
PROMPT = "Why does the invoice exporter garble its files?"
REPLY = "It wrote the wrong encoding."
GUARD_REASON = "which a person decides"
SETTINGS = """
embed = { enabled = false }
judge = { enabled = false }
hooks = { capture = true, start_budget = 200 }
"""
_WORKER_SECONDS = 30


@contextmanager
def connect(program, folder):
    """Yield a workstation whose ledger has the facts, after `setup` has connected the client."""
    with ScriptedModel() as model:
        station = Workstation(folder, program, model)
        station.write(".brainconnect/config.toml", SETTINGS)
        with open_ledger(station) as brain:
            store(brain, RULE, tags=["constraint"])
            for text in (MATCHED, RECALLED):
                store(brain, f"{text} {PADDING}")
            station.pending = brain.capture(PENDING).candidate_id
        station.brainconnect("setup", program.name)
        yield station


def open_ledger(station):
    home = station.home / ".brainconnect"
    return Brain(home, db=home / "ledger.db", scope="repo:acme/shop")


@pytest.fixture(scope="module", params=PROGRAMS, ids=lambda program: program.name)
def station(request, tmp_path_factory):
    """A workstation on which the client has held the conversation."""
    program = request.param
    with connect(program, tmp_path_factory.mktemp(program.name)) as station:
        steps = [
            program.call_tool("brain_recall", query="staging database"),
            program.call_tool("brain_capture", text=CAPTURED),
            program.call_shell("touch allowed"),
            program.call_shell(f"brainconnect promote {station.pending}"),
            program.call_shell("python3 -c 'import yamlx'"),
            REPLY,
        ]
        station.converse(PROMPT, steps)
        yield station


def count_in_requests(station, text):
    """Return how often a text was in each of the requests that the model got."""
    return [json.dumps(request).count(text) for request in station.model.requests]


def test_the_brief_arrives_once(station):
    assert set(count_in_requests(station, RULE)) == {1}


def test_a_match_for_the_prompt_arrives_once(station):
    assert MATCHED not in station.run("brainconnect", "hook", "session-start")
    assert set(count_in_requests(station, MATCHED)) == {1}


def test_a_recall_arrives_once(station):
    assert count_in_requests(station, RECALLED)[:2] == [0, 1]


def test_a_capture_lands_as_a_proposal_in_the_repository(station):
    with open_ledger(station) as brain:
        [captured] = [each for each in brain.pending() if each.text == CAPTURED]
    assert list(map(str, captured.proposed_scopes)) == ["repo:acme/shop"]


def test_promote_in_the_shell_is_stopped_and_another_command_is_not(station):
    assert (station.repository / "allowed").exists()
    with open_ledger(station) as brain:
        assert PENDING in [each.text for each in brain.pending()]
    # The command also refuses some agents by itself. This shows that the client never ran it.
    before, after = count_in_requests(station, GUARD_REASON)[3:5]
    assert after > before


def test_the_log_is_read_into_history_and_holds_only_the_conversation(station):
    expected = [
        f"User: {PROMPT}",
        "Tool: Failed with ModuleNotFoundError: No module named 'yamlx'",
        f"Assistant: {REPLY}",
    ]
    deadline = time.monotonic() + _WORKER_SECONDS
    while REPLY not in (history := station.run("brainconnect", "history", "today")):
        assert time.monotonic() < deadline, history
        time.sleep(0.5)
    with open_ledger(station) as brain:
        assert sorted(each.text for each in brain.pending(Where(kinds="episode"))) == sorted(
            expected
        )
    again = station.brainconnect("ingest-sessions")
    assert (again["logs"], again["episodes"], again["problems"]) == (1, 0, [])


def test_the_client_asks_for_no_other_host(station):
    assert station.model.refused == []


def test_reading_works_in_the_read_only_sandbox_of_codex(tmp_path):
    with connect(CODEX, tmp_path) as station:
        steps = [
            # The server then has the ledger open, with this proposal in its write-ahead log.
            CODEX.call_tool("brain_capture", text=CAPTURED),
            CODEX.call_shell("brainconnect recall --include-pending thumbnail"),
            CODEX.call_shell("brainconnect capture 'We use tabs.'"),
            REPLY,
        ]
        command = CODEX.command.replace("danger-full-access", "read-only")
        requests = station.converse(PROMPT, steps, command)
    recall, capture = (request["input"][-1]["output"] for request in requests[2:])
    assert CAPTURED in recall
    assert "use the MCP tools, such as brain_capture" in capture
