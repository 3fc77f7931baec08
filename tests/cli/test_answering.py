"""The prompt hook and `recall` ask a running `mcp serve`, and get what they would have found."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from support import SQLITE, THIRTY, sql, store, write
from support.anchors import CLIENT, FACT, SEND, change_client
from support.mcp_clients import StdioServer
from support.repositories import commit_all, create_repository

from brainconnect import Brain, __version__
from brainconnect.cli.answering import answering_others
from brainconnect.core.system import channel

pytestmark = pytest.mark.skipif(not channel.IS_AVAILABLE, reason="This platform has no channel.")
HOOK = ("hook", "user-prompt-submit")
CALLS = "SELECT actor, role, via, operation, arguments, outcome FROM calls ORDER BY microsecond"
# The real command, with waits that a busy machine cannot use up.
LAUNCH = """
import sys
from brainconnect.cli.launch import main
from brainconnect.core.system import channel
channel.GREETING_SECONDS, channel.REPLY_SECONDS, channel.RECORDING_SECONDS = {waits}
main()
"""


class Ran(NamedTuple):
    printed: tuple[int, str, str]
    did_the_work: bool


def run(*arguments, prompt="", conversation="", waits=(60, 60, 60), cwd=None, **variables):
    """Run a command, and tell from its imports whether it opened the ledger itself."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", LAUNCH.format(waits=waits), *arguments],
        input=json.dumps({"prompt": prompt, "session_id": conversation}) if prompt else "timeout",
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | variables,
        check=False,
    )
    lines = done.stderr.splitlines(keepends=True)
    errors = "".join(line for line in lines if not line.startswith("import time:"))
    return Ran((done.returncode, done.stdout, errors), "core.operations.session" in done.stderr)


@contextmanager
def serving(role="agent"):
    """Answer from this process, as `mcp serve` does."""
    with Brain(role=role) as host, answering_others(host):
        yield host


def list_sockets(home):
    return list(home.glob("run/servers/*"))


def take_audit_lines():
    lines = sql(CALLS)
    sql("DELETE FROM calls")
    return lines


@pytest.fixture
def shop(database):
    """A repository, not the server's folder, with a fact whose code has changed since."""
    folder = Path("shop").absolute()
    create_repository(folder, origin="git@example.com:acme/shop.git")
    write(folder / "src/client.py", CLIENT)
    commit_all(folder)
    with chdir(folder), Brain() as brain:
        store(brain, FACT, anchors=SEND)
        store(brain, "Le délai est de 30 secondes ☕.")
        brain.capture("The client waits for no reply on Sundays.")
        change_client()
        brain.recall("client reply")
    take_audit_lines()
    return folder


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["recall", "client waits reply"], "has changed"),
        (["recall", "--file", "client.py", "--json"], '"stale":true'),
        (["recall", "délai"], "☕"),
        (["recall", "zebra"], "Nothing trusted matches in repo:acme/shop"),
        (HOOK, FACT),
    ],
)
def test_the_answer_and_the_audit_lines_are_the_callers_own(shop, arguments, expected):
    options = {"cwd": shop / "src", "prompt": "How long does the client wait for a reply?"}
    alone, audited = run(*arguments, **options), take_audit_lines()
    with serving():
        served = run(*arguments, **options)
    assert (alone.did_the_work, served.did_the_work) == (True, False)
    assert served.printed == alone.printed
    assert expected in served.printed[1]
    assert audited
    assert take_audit_lines() == audited


@SQLITE
def test_git_runs_with_the_callers_variables(shop):
    override = {"GIT_CONFIG_KEY_0": "brainconnect.scope", "GIT_CONFIG_VALUE_0": "project:other"}
    with serving():
        served = run("recall", "client", cwd=shop, GIT_CONFIG_COUNT="1", **override)
    assert not served.did_the_work
    assert "Nothing trusted matches in project:other" in served.printed[1]


@SQLITE
def test_a_terminal_gets_colours_and_lines_of_its_width(brain, home, monkeypatch):
    monkeypatch.setattr(channel, "GREETING_SECONDS", 60)
    monkeypatch.setattr(channel, "REPLY_SECONDS", 60)
    store(brain, THIRTY)
    request = {"work": "recall", "arguments": ["timeout"], "terminals": ["stdout"], "columns": 25}
    with serving():
        written = channel.ask(home, request)["written"]
    printed = "".join(text for stream, text in written if stream == "stdout")
    assert "\x1b[32mclaim_1" in printed
    assert "    The API timeout is\n    30 seconds." in printed


@SQLITE
def test_a_conversation_is_given_a_fact_once(brain):
    store(brain, THIRTY)
    with serving():
        first, second = (
            run(*HOOK, prompt=prompt, conversation="one")
            for prompt in ("What is the API timeout?", "What is the API timeout, again?")
        )
    assert THIRTY in first.printed[1]
    assert second == Ran((0, "", ""), did_the_work=False)


@SQLITE
@pytest.mark.parametrize(
    ("arguments", "options", "expected"),
    [
        (["recall", "-"], {}, THIRTY),
        (["recall", "--help"], {}, "Usage:"),
        (["recall", "timeout", "--limit", "0"], {}, "error:"),
        (["recall", "timeout", "--include-pending"], {}, THIRTY),
        (["recall", "timeout"], {"BRAINCONNECT_DB": "other.db"}, "Nothing trusted"),
        (["recall", "timeout"], {"TZ": "Pacific/Chatham"}, THIRTY),
        (HOOK, {"prompt": "Remember that we release on Tuesdays."}, "candidate_2"),
    ],
)
def test_what_a_server_cannot_answer_alike_is_left_to_the_caller(
    brain, arguments, options, expected
):
    store(brain, THIRTY)
    with serving():
        ran = run(*arguments, **options)
    assert ran.did_the_work
    assert expected in ran.printed[1] + ran.printed[2]


@pytest.mark.parametrize("user", ["user:aaa", "user:zzz"])
def test_an_agents_server_does_not_read_what_only_an_admin_may(brain, user):
    with Brain(scope=user) as other:
        store(other, THIRTY)
    with serving():
        private = run("recall", "timeout", "--scope", user)
        # Even the count of waiting proposals would differ.
        assert run("recall", "timeout").did_the_work
    assert private.did_the_work
    assert THIRTY in private.printed[1]


@SQLITE
def test_a_read_only_server_does_not_listen(brain, home):
    with serving("readonly"):
        assert list_sockets(home) == []


@SQLITE
def test_a_caller_that_gives_up_gets_its_answer_and_is_logged_once(brain, home, monkeypatch):
    store(brain, THIRTY)
    brain.audit_log.flush()
    take_audit_lines()
    caller_is_done, server_is_done = threading.Event(), threading.Event()
    reply = channel.Call.reply

    def reply_late(call, message):
        caller_is_done.wait()
        try:
            reply(call, message)
        finally:
            server_is_done.set()

    monkeypatch.setattr(channel.Call, "reply", reply_late)
    with serving():
        ran = run(*HOOK, prompt="What is the API timeout?", conversation="one", waits=(60, 1, 60))
        caller_is_done.set()
        assert server_is_done.wait(60)
    assert ran.did_the_work
    assert THIRTY in ran.printed[1]
    assert [line[3] for line in take_audit_lines()] == ["remind"]
    assert sql("SELECT sum(times) FROM recalls") == [(1,)]


@SQLITE
def test_a_socket_of_another_version_or_user_is_not_used(brain, home, monkeypatch):
    monkeypatch.setattr(channel, "GREETING_SECONDS", 60)
    monkeypatch.setattr(channel, "REPLY_SECONDS", 60)
    request = {"work": "recall", "arguments": ["timeout"]}
    with serving():
        assert channel.ask(home, request)
        with monkeypatch.context() as patched:
            patched.setattr(os, "geteuid", lambda: os.getuid() + 1)
            assert channel.ask(home, request) is None
        [path] = list_sockets(home)
        path.rename(path.with_name(path.name.replace(__version__, "0.0.1")))
        assert channel.ask(home, request) is None


@SQLITE
def test_a_message_that_makes_no_sense_is_declined(brain, home):
    with serving(), socket.socket(socket.AF_UNIX) as caller:
        [path] = list_sockets(home)
        with chdir(path.parent):
            caller.connect(path.name)
        caller.sendall(b'{"work": "promote"}\n')
        assert caller.makefile("rb").read() == b"{}\n"
        assert not run("recall", "timeout").did_the_work


@SQLITE
def test_real_servers_are_used_while_they_live_and_leave_nothing(database, with_model, tmp_path):
    home = tmp_path / ("a very long name " * 8)
    with Brain(home) as brain:
        store(brain, THIRTY)
    question = ("--home", str(home), "recall", "how long may a request take?")
    with StdioServer("--home", home) as first, StdioServer("--home", home) as second:
        for server in (first, second):
            assert server.call("brain_recall", query="request duration")["items"]
        assert stat.S_IMODE((home / "run/servers").stat().st_mode) == 0o700
        first.send_signal(signal.SIGSTOP)
        try:
            served = run(*question)
            second.send_signal(signal.SIGSTOP)
            os.waitpid(second.pid, os.WUNTRACED)
            alone = run(*question, waits=(0.01, 60, 60))
        finally:
            first.kill()
            second.send_signal(signal.SIGCONT)
        first.wait()
        assert (served.did_the_work, alone.did_the_work) == (False, True)
        assert served.printed == alone.printed
        assert THIRTY in served.printed[1]
        assert not run(*question).did_the_work
        assert len(list_sockets(home)) == 1
    assert list_sockets(home) == []


@SQLITE
def test_a_server_that_is_terminated_leaves_no_socket(database, home):
    with StdioServer() as server:
        server.ask("ping")
        assert len(list_sockets(home)) == 1
        server.terminate()
        assert server.wait() == -signal.SIGTERM
    assert list_sockets(home) == []
