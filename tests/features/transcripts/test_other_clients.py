"""The logs of Gemini CLI, Copilot CLI and OpenCode, in the shapes that those programs write."""

import itertools
import json
import uuid
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from support import SQLITE, sql
from support.repositories import create_checkout
from support.session_logs import (
    AT,
    RABBIT,
    TUESDAYS,
    append_to_log,
    stored_episodes,
    write_log,
)

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.transcripts.log_files import stat_log

pytestmark = SQLITE

BRIEF = "<brainconnect-memory>We always use tabs.</brainconnect-memory>"
TRACEBACK = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yamlx'\n"
WORK = [
    "User: Fix @app.py",
    "Tool: Edited app.py",
    "Tool: Failed with ModuleNotFoundError: No module named 'yamlx'",
    "Assistant: It is done.",
]
TOUCHED = {"$set": {"lastUpdated": AT}}


@pytest.fixture
def shop():
    return create_checkout("shop", "acme/shop")


def gemini(kind, content, **fields):
    return {"id": str(uuid.uuid4()), "timestamp": AT, "type": kind, "content": content} | fields


def gemini_prompt(*texts, **fields):
    return gemini("user", [{"text": text} for text in texts], **fields)


def write_gemini_log(folder, *records, kind="main"):
    project = Path.home() / ".gemini/tmp" / folder.name
    header = {"sessionId": f"in-{folder.name}", "projectHash": "0", "kind": kind}
    opening = gemini_prompt("<session_context>\nToday is Monday.\n</session_context>")
    log = write_log(header, opening, *records, name=project / "chats/session-1.jsonl")
    (project / ".project_root").write_text(str(folder))
    return log


def copilot(kind, agent=None, /, **data):
    event = {"type": kind, "data": data, "id": str(uuid.uuid4()), "timestamp": AT, "parentId": None}
    return event | ({"agentId": agent} if agent else {})


def write_copilot_log(folder, *records):
    start = copilot("session.start", sessionId=folder.name, context={"cwd": str(folder)})
    name = Path.home() / ".copilot/session-state" / folder.name / "events.jsonl"
    return write_log(start, *records, name=name)


class OpenCode:
    """Holds a database open as OpenCode does, so that its rows are in the write-ahead log."""

    def __init__(self):
        self.path = Path.home() / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        self.execute = (connection := apsw.Connection(str(self.path))).execute
        self.close = connection.close
        self._numbers = itertools.count(1_741_080_600_000)
        connection.pragma("journal_mode", "wal")
        self.execute(
            """CREATE TABLE session (id, parent_id, directory, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data)"""
        )

    def start(self, session, folder, parent=None):
        row = (session, parent, str(folder), next(self._numbers))
        self.execute("INSERT INTO session VALUES (?, ?, ?, ?)", row)
        return self.path / session

    def say(self, session, role, *parts, at=None, **fields):
        number = next(self._numbers)
        data = json.dumps({"role": role, "time": {"completed": number}} | fields)
        self.execute(
            "INSERT INTO message VALUES (?, ?, ?, ?)", (number, session, at or number, data)
        )
        for part in parts:
            data = json.dumps({"type": "text", "text": part} if isinstance(part, str) else part)
            self.execute("INSERT INTO part VALUES (?, ?, ?)", (next(self._numbers), number, data))


@pytest.fixture
def opencode():
    with closing(OpenCode()) as database:
        yield database


def opencode_tool(name, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, **state}}


def test_gemini_log_gives_what_was_typed_said_edited_and_failed(brain, shop):
    output = f"<untrusted_context>\nOutput: {TRACEBACK}Exit Code: 1\n</untrusted_context>"
    result = [{"functionResponse": {"response": {"output": output}}}]
    edit = {"status": "success", "resultDisplay": {"fileDiff": "", "filePath": f"{shop}/app.py"}}
    refused = {"status": "cancelled", "resultDisplay": {"fileDiff": "", "filePath": "other.py"}}
    calls = gemini("gemini", "", toolCalls=[edit, refused])
    reply = gemini("gemini", "It is done.")
    attached = ["\n--- Content from referenced files ---", "We never write tests."]
    added = "<hook_context>&lt;brainconnect-memory&gt;We always use tabs.</hook_context>"
    log = write_gemini_log(
        shop,
        gemini_prompt(f"{added}\n\nFix @app.py", *attached, added),
        calls,
        calls | {"toolCalls": [edit, {"name": "run_shell_command", "result": result}]},
        gemini("user", [*result, {"text": "We always deploy by hand."}]),
        gemini_prompt("Please continue."),
        gemini_prompt("I ran the following shell command:\n```sh\nls\n```"),
        gemini("info", "An update is available."),
        reply,
        reply | {"tokens": {"total": 2}},
        {"$patch": {"updates": [{"id": reply["id"], "content": [{"text": "It is done."}]}]}},
        gemini_prompt("A command's long template", displayContent=[{"text": "Review it"}]),
    )
    report = brain.ingest_sessions(log)
    assert stored_episodes() == [*WORK, "User: Review it"]
    assert (report.scopes, report.already_read, report.proposals) == ({"repo:acme/shop": 5}, 0, ())


def test_gemini_copies_after_a_summary_or_a_restore_are_not_new_turns(brain, shop):
    def copy_of_history():
        return [
            gemini_prompt("<state_snapshot>We always use tabs.</state_snapshot>"),
            gemini("gemini", [{"text": "Got it. Thanks for the additional context!"}]),
            gemini_prompt("Go on"),
            gemini("gemini", [{"text": "Done."}]),
        ]

    log = write_gemini_log(shop, gemini_prompt("Go on"), gemini("gemini", "Done."), TOUCHED)
    append_to_log(log, *copy_of_history()[:2])
    bookmark = brain.follow_session(log).bookmark
    append_to_log(log, *copy_of_history()[2:], TOUCHED, gemini_prompt("Go on"), TOUCHED)
    for copy in (*copy_of_history(), gemini_prompt("Go on")):
        append_to_log(log, copy, TOUCHED)
    brain.follow_session(log, bookmark=bookmark)
    assert stored_episodes() == ["User: Go on", "Assistant: Done.", "User: Go on"]


def test_gemini_subagent_is_skipped_and_a_moved_log_needs_a_scope(brain, shop):
    log = write_gemini_log(shop, gemini_prompt(TUESDAYS), kind="subagent")
    assert brain.ingest_sessions(log).episodes == 0
    moved = write_gemini_log(shop, gemini_prompt(TUESDAYS)).rename("moved.jsonl")
    assert "give --scope" in brain.ingest_sessions(moved).problems[0].message
    assert brain.ingest_sessions(moved, scope="repo:old").scopes == {"repo:old": 1}


def test_copilot_log_gives_what_was_typed_said_edited_and_failed(brain, shop):
    failure = {"content": f"{TRACEBACK}<shellId: 0 completed with exit code 1>"}
    log = write_copilot_log(
        shop,
        copilot("user.message", content="Fix @app.py", transformedContent=f"Fix @app.py {BRIEF}"),
        copilot("system.message", content="You are an assistant."),
        copilot("user.message", content="We never write tests.", source="skill-pdf"),
        copilot("user.message", content="Keep going.", isAutopilotContinuation=True),
        copilot("user.message", "explorer", content="Search the code."),
        copilot("assistant.message", content="I searched.", parentToolCallId="t1"),
        copilot("assistant.message", content="", toolRequests=[{"name": "edit"}]),
        copilot("tool.execution_complete", success=True, fileEdits=[{"path": f"{shop}/app.py"}]),
        copilot("tool.execution_complete", shellExecution={"exitCode": 0}, result=failure),
        copilot("tool.execution_complete", shellExecution={"exitCode": 1}, result=failure),
        copilot("assistant.message", content="It is done."),
    )
    assert brain.ingest_sessions(log).scopes == {"repo:acme/shop": 4}
    assert stored_episodes() == WORK


@pytest.mark.parametrize(
    ("write", "prompt"),
    [
        (write_gemini_log, gemini_prompt),
        (write_copilot_log, lambda text: copilot("user.message", content=text)),
    ],
)
def test_damaged_line_is_reported_and_a_half_written_one_is_read_later(brain, shop, write, prompt):
    odd = [gemini("user", 5), gemini("gemini", None, toolCalls=[3]), copilot("user.message")]
    log = write(shop, *odd, prompt(TUESDAYS))
    last_line = json.dumps(prompt(RABBIT)) + "\n"
    start = log.read_text() + '{"id": \n'
    log.write_text(start + last_line[:40])
    first = brain.follow_session(log)
    assert "no JSON record" in first.read.problems[0].message
    log.write_text(start + last_line)
    second = brain.follow_session(log, bookmark=first.bookmark).read
    assert (second.episodes, second.already_read, second.problems) == (1, 0, ())
    assert stored_episodes() == [f"User: {TUESDAYS}", f"User: {RABBIT}"]


def test_opencode_gives_what_was_typed_said_edited_and_failed(brain, shop, opencode):
    opencode.start("one", shop)
    attached = {"type": "text", "text": "We never write tests.", "synthetic": True}
    opencode.say("one", "user", attached, '"Fix @app.py"', BRIEF, summary={"diffs": []})
    opencode.say(
        "one",
        "assistant",
        {"type": "reasoning", "text": "Hmm."},
        opencode_tool("read", input={"filePath": "read.py"}, output=TRACEBACK),
        opencode_tool("edit", "error", input={"filePath": "refused.py"}),
        opencode_tool("edit", input={"filePath": f"{shop}/app.py"}),
        opencode_tool("bash", output=TRACEBACK, metadata={"exit": 1}),
        "It is done.",
    )
    opencode.say("one", "assistant", "So far we fixed the app.", summary=True)
    helper = opencode.start("helper", shop, parent="one")
    opencode.say("helper", "user", "Search the code.")
    assert brain.ingest_sessions(opencode.path).scopes == {"repo:acme/shop": 4}
    assert brain.follow_session(helper).read.episodes == 0
    assert stored_episodes() == WORK


def test_opencode_is_followed_while_it_writes_and_a_fork_adds_only_its_own(brain, shop, opencode):
    one = opencode.start("one", shop)
    opencode.say("one", "user", "Which queue? <private>budget 4817</private>", at=1_000)
    opencode.say("one", "assistant", "For 4817, the", time={})
    opencode.execute("BEGIN IMMEDIATE")
    first = brain.follow_session(one)
    before = stat_log(one)
    opencode.execute(
        """UPDATE part SET data = json_set(data, '$.text', 'For 4817, Redis.', '$.time.end', 1)
        WHERE data LIKE '%For 4817%'; COMMIT"""
    )
    assert stat_log(one) != before
    second = brain.follow_session(one, bookmark=first.bookmark).read
    assert (first.read.episodes, second.episodes, second.already_read) == (1, 1, 0)

    fork = opencode.start("fork", shop)
    opencode.say("fork", "user", "Which queue? <private>budget 4817</private>", at=1_000)
    opencode.say("fork", "user", RABBIT)
    brain.follow_session(fork)
    assert stored_episodes() == [
        "User: Which queue? [private]",
        "Assistant: For [private], Redis.",
        f"User: {RABBIT}",
    ]


def test_damaged_opencode_row_or_database_is_reported(brain, shop, opencode, monkeypatch):
    opencode.start("one", shop)
    opencode.say("one", "user", "Lost", TUESDAYS)
    opencode.execute("""UPDATE part SET data = '{"type": "te' WHERE data LIKE '%Lost%'""")
    report = brain.ingest_sessions(opencode.path)
    assert (report.episodes, len(report.problems)) == (1, 1)
    with pytest.raises(InvalidRequest, match="name one"):
        brain.follow_session(opencode.path)

    opencode.close()
    opencode.path.write_bytes(opencode.path.read_bytes()[:5_000])
    with pytest.raises(InvalidRequest, match="cannot be read as OpenCode's"):
        brain.ingest_sessions(opencode.path)
    write_copilot_log(shop, copilot("user.message", content=RABBIT))
    monkeypatch.chdir(shop)
    report = brain.ingest_sessions()
    assert report.episodes == 1
    assert "cannot be read as OpenCode's" in report.warnings[0]


def test_each_clients_logs_are_found_and_go_to_their_own_repository(
    brain, shop, opencode, monkeypatch
):
    for folder in (shop, create_checkout("blog", "acme/blog")):
        write_gemini_log(folder, gemini_prompt(f"Gemini in the {folder.name}"))
        write_copilot_log(folder, copilot("user.message", content=f"Copilot in the {folder.name}"))
        opencode.start(folder.name, folder)
        opencode.say(folder.name, "user", f"OpenCode in the {folder.name}")
    monkeypatch.chdir(shop)
    assert brain.ingest_sessions().scopes == {"repo:acme/shop": 3}
    assert sorted(sql("SELECT thread FROM entries")) == [
        ("copilot-cli:shop",),
        ("gemini-cli:in-shop",),
        ("opencode:shop",),
    ]
    assert brain.ingest_sessions(Path.home()).scopes == {"repo:acme/blog": 3}
