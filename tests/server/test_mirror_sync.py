"""The server keeps the mirror in step, and says when it cannot."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import SIXTY, SQLITE, THIRTY, add_settings, recalled, store
from support.mirrors import Clone, create_remote
from support.repositories import git
from support.servers import ServerThread, eventually

from brainconnect import Brain, Forbidden
from brainconnect.features.librarian import passes


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hook) as server:
        server.alerts = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_change_reaches_the_remote_with_no_command(brain, home):
    brain.sync_init(remote := create_remote())
    token = brain.create_token("mina", "reviewer").token
    add_settings(home, "sync", delay=0)
    with ServerThread() as server, server.brain(token) as mina:
        store(mina, THIRTY)
        eventually(lambda: "curated/the-api" in git(remote, "ls-tree", "-r", "main"))


@SQLITE
def test_wake_needs_a_token_pulls_and_reports_within_the_callers_scopes(brain, home):
    store(brain, THIRTY), brain.capture("Lunch is at noon.")
    brain.capture("The door is green.", scopes="repo:b")
    add_settings(home, "sync", auto=False)
    with ServerThread() as server:
        assert server.post("/wake").status_code == 403
        token = brain.create_token("hook", "readonly", scopes="repo:a").token
        assert server.post("/wake", token).json()["mirror"] == "not set up"
        brain.sync_init(remote := create_remote())
        clone = Clone(remote)
        clone.change(THIRTY, "is 30", "is 60"), clone.push()
        assert server.post("/wake", "wrong").status_code == 403
        assert recalled(brain, "timeout") == [THIRTY]

        woken = server.post("/wake", token, ref="refs/heads/main").json()
        assert (woken["mirror"], woken["raw_backlog"]) == ("pulled new commits", 1)
        assert (woken["open_contradictions"], woken["librarian_last_run"]) == (0, None)
        assert (recalled(brain, "timeout"), brain.claim(4).promoted_by) == ([SIXTY], "Mina Okafor")
        with passes.hold_librarian_lock(home):
            woken = server.post("/wake", token).json()
        assert woken["mirror"] == "up to date" and woken["librarian_last_run"]

        remote.rename("away.git")
        woken = server.post("/wake", token).json()
        assert woken["mirror"] == "failed" and "remote.git" not in woken["mirror_error"]
        scoped = brain.create_token("lena", "reviewer", scopes="repo:a").token
        with server.brain(scoped) as lena, pytest.raises(Forbidden, match="every scope"):
            lena.sync()


@SQLITE
def test_a_mirrored_personal_scope_is_kept_in_step_and_not_shown_to_a_reviewer(brain, home):
    store(brain, THIRTY, scopes="user:ann"), store(brain, "Ann likes tea.", scopes="user:ann")
    brain.sync_init(remote := create_remote(), scopes=["global", "user:ann"])
    clone = Clone(remote)
    clone.change(THIRTY, "is 30", "is 60"), clone.change("Ann likes tea.", "Fact", "[")
    clone.push()
    add_settings(home, "sync", auto=False)
    token = brain.create_token("lena", "reviewer").token
    with ServerThread() as server, server.brain(token) as lena:
        with pytest.raises(Forbidden, match="other people's"):
            lena.sync()
        assert "tea" not in server.post("/wake", token).json()["mirror_error"]
    assert recalled(brain, "timeout", scopes="user:ann") == [SIXTY]
    with Brain(scope="user:bob") as bob:
        for attempt in (bob.sync, lambda: bob.sync_init(None, scopes="user:ann")):
            with pytest.raises(Forbidden):
                attempt()


@SQLITE
def test_a_failure_goes_to_the_webhook_once_for_each_outage(database, home, webhook):
    add_settings(home, "sync", webhook=f"http://127.0.0.1:{webhook.server_port}/alert")
    with Brain() as brain:
        brain.sync_init(remote := create_remote())
        for outage in (1, 2):
            away = remote.rename("away.git")
            assert [brain.sync().ok, brain.sync().ok] == [False, False]
            assert len(webhook.alerts) == outage and "unreachable" in webhook.alerts[-1]["text"]
            away.rename(remote)
            assert brain.sync().ok
