"""The `serve` command as real processes: starting, failing and stopping."""

import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
from support import POSTGRES, SQLITE, THIRTY, connect_directly, files_holding, require, store
from support.servers import ServeCommand, ServerThread, eventually

from brainconnect import BackendError, Brain
from brainconnect.server import middleware
from devtools import postgres, processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds workers through /proc")

SECRET, OTHER = "an-agents-launch-secret", "a-reviewers-launch-secret"


@SQLITE
def test_it_refuses_to_start_unsafely_or_where_it_cannot(cli):
    assert "token create" in cli.refusal("serve", "--host", "0.0.0.0")
    assert "token create" in cli.refusal("serve", "--host", "")
    assert "empty" in cli.refusal("serve", "--host", "0.0.0.0", "--token", " ")
    same = {"BRAINCONNECT_TOKEN": SECRET}
    assert "the same" in cli.refusal("serve", "--reviewer-token", SECRET, env=same)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "already in use" in cli.refusal("serve", "--port", port)


@SQLITE
@pytest.mark.slow
def test_launch_tokens_reach_no_log_and_leave_the_door_shut(brain, home):
    environment = {"BRAINCONNECT_TOKEN": SECRET, "BRAINCONNECT_DEBUG": "1"}
    with ServeCommand("--reviewer-token", OTHER, env=environment) as server:
        assert [server.brain(t).whoami().role for t in (SECRET, OTHER)] == ["agent", "reviewer"]
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
        for path in (f"/mcp/{SECRET}/", f"/mcp/{SECRET}/a/b/c", f"/mcp/{SECRET}x", f"/{SECRET}"):
            said = [server.post(path, jsonrpc="2.0", id=1, method="ping"), server.post(path)]
            said += [server.get(path, headers=upgrade), server.get("/metrics", SECRET)]
            assert not any(SECRET in response.text for response in said)
        log = server.stop()
    assert (server.process.returncode, "launch-secret" in log) == (0, False)
    assert files_holding(home, "launch-secret") == []
    with ServeCommand() as server:
        assert "every call is refused" in server.listening["warnings"][0]
        assert {server.post("/recall", t, query="x").status_code for t in (None, SECRET)} == {403}


@pytest.mark.parametrize("workers", ["1", "2"])
@POSTGRES
def test_shutdown_answers_the_request_under_way_and_saves_the_logs(brain, cluster, workers):
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation IS NOT NULL"
    with (
        ServeCommand("--workers", workers) as server,
        closing(connect_directly()) as obstacle,
        socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60) as idle,
        ThreadPoolExecutor(1) as pool,
    ):
        obstacle.execute("BEGIN; LOCK sources")
        capture = pool.submit(server.post, "/v1/capture", text=THIRTY)
        eventually(lambda: cluster.sql(waiting))
        server.process.terminate()
        # An idle connection is closed when its worker begins to shut down.
        assert idle.recv(1) == b""
        obstacle.execute("ROLLBACK")
        assert capture.result().status_code == 200
        assert server.process.wait(60) == 0
    assert [call.outcome for call in brain.audit(operation="capture")] == ["ok"]


@SQLITE
@pytest.mark.slow
def test_metrics_add_up_the_workers_and_none_outlives_its_parent(database):
    with ServeCommand("--workers", "2") as server:
        for _ in range(30):
            server.post("/v1/whoami")
        for _ in range(6):
            assert 'operation="whoami",outcome="ok"} 30.0' in server.get("/metrics").text
        server.process.kill()
        # The pipe closes when the last process that holds it has ended.
        server.process.communicate(timeout=60)


@pytest.mark.slow
def test_no_acknowledged_write_is_lost_to_a_killed_worker_and_a_database_crash(monkeypatch):
    require(postgres.is_installed(), postgres.HOW_TO_GET_IT)
    acknowledged, stop = {}, threading.Event()

    def write(writer, name):
        for number in count():
            if stop.is_set():
                return
            # Episodes are never merged, so one that landed twice would show.
            text = f"{name} said {number}."
            try:
                acknowledged[text] = writer.capture(text, kind="episode").candidate_id
            except BackendError as refusal:
                assert refusal.retryable

    def more_writes_land():
        target = len(acknowledged) + 20
        eventually(lambda: len(acknowledged) >= target)

    with postgres.Cluster() as cluster:
        monkeypatch.setenv("BRAINCONNECT_DB", cluster.new_database())
        with Brain() as brain, ServeCommand("--workers", "2", "--rate-limit", "0") as server:
            store(brain, THIRTY)
            with ThreadPoolExecutor(4) as pool:
                writers = [pool.submit(write, server.brain(), name) for name in "abcd"]
                try:
                    more_writes_land()
                    first, second = processes.workers_of(server.process.pid)
                    os.kill(first, signal.SIGKILL)
                    more_writes_land()
                    cluster.stop()
                    # Its replacement has to start with no database.
                    old = processes.workers_of(server.process.pid)
                    os.kill(second, signal.SIGKILL)
                    eventually(lambda: set(processes.workers_of(server.process.pid)) - set(old))
                    for path in ("/recall", "/mcp"):
                        away = server.post(path, query="timeout")
                        assert (away.status_code, away.headers["Retry-After"]) == (503, "1")
                        assert away.json()["error"]["retryable"]
                    probe = server.get("/health")
                    assert (probe.status_code, str(cluster.port) in probe.text) == (503, False)
                    cluster.start()
                    more_writes_land()
                finally:
                    stop.set()
            assert [writer.result() for writer in writers] == [None] * 4
            assert server.post("/recall", query="timeout").json()["items"][0]["text"] == THIRTY
            stored = brain.claims(status="pending", limit=None)
            assert acknowledged.items() <= {(one.text, one.id) for one in stored}
            assert len({one.text for one in stored}) == len(stored)
            assert brain.doctor().ok
            assert ("Traceback" in server.stop(), f"[{first}] died" in server.log) == (False, True)


@pytest.mark.slow
def test_a_database_that_hangs_gets_503_too(monkeypatch):
    require(postgres.is_installed(), postgres.HOW_TO_GET_IT)
    monkeypatch.setattr(middleware, "_IDENTIFY_SECONDS", 2)
    with postgres.Cluster() as cluster:
        monkeypatch.setenv("BRAINCONNECT_DB", cluster.new_database())
        with ServerThread() as server:
            eventually(lambda: server.get("/health").status_code == 200)
            ours = "SELECT pid FROM pg_stat_activity WHERE application_name = 'brainconnect'"
            frozen = [pid for (pid,) in cluster.sql(ours)]
            try:
                for pid in frozen:
                    os.kill(pid, signal.SIGSTOP)
                assert server.get("/health").status_code == 503
            finally:
                for pid in frozen:
                    os.kill(pid, signal.SIGCONT)
            eventually(lambda: server.post("/v1/whoami/").status_code == 200)
