"""`Brain`, the command line and the stdio MCP server against a ledger on a server.

The ledger's own tests run that way too; these are about the way there.
"""

import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from types import MappingProxyType

import pytest
from support import DIRECTLY, SIXTY, SQLITE, THIRTY, files_holding, recalled, write, write_rows
from support.repositories import git
from support.servers import ServeCommand, ServerThread
from support.tls_proxy import make_certificate

from brainconnect import BackendError, Brain, File, Forbidden, InvalidRequest
from brainconnect.core.model import limits
from brainconnect.core.operations import remote
from devtools.postgres import free_port

pytestmark = SQLITE


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(remote, "PAUSES_SECONDS", (0.01,) * 3)


class LossyProxy(socketserver.ThreadingTCPServer):
    """Passes a request on, and sends `instead` in place of the next `to_lose` replies."""

    daemon_threads = True
    instead = b""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream, self.to_lose = ("127.0.0.1", port), 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, client, address):
        with socket.create_connection(self.upstream) as server:

            def forward():
                with suppress(OSError):
                    while sent := client.recv(65_536):
                        server.sendall(sent)

            threading.Thread(target=forward, daemon=True).start()
            while reply := server.recv(65_536):
                if self.to_lose:
                    self.to_lose -= 1
                    client.sendall(self.instead)
                    return
                client.sendall(reply)


@DIRECTLY
def test_a_write_whose_reply_is_lost_lands_once(brain):
    token = brain.create_token("ann", "reviewer").token
    with ServerThread() as server, LossyProxy(server.port) as proxy:
        ann = Brain(url=proxy.url, token=token)

        def twice_lost(call, *arguments, **options):
            proxy.to_lose = 2
            result = call(*arguments, **options)
            assert proxy.to_lose == 0
            return result

        twice_lost(ann.capture, "Hello.", kind="episode")
        assert not twice_lost(ann.capture, THIRTY).repeat
        assert twice_lost(ann.promote, 2)[0].trusted
        twice_lost(ann.feedback, 2, "useful")
        ann.retag(2, "kept")
        ann.retag(2, "undone")
        assert twice_lost(ann.undo)[0].tags == ("kept",)
        proxy.to_lose = 99
        with pytest.raises(BackendError, match="may have landed"):
            ann.capture("Bye.", kind="episode")
        proxy.instead = b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\n\r\n"
        with pytest.raises(BackendError, match=r"proxy sent HTTP 502.*may have landed"):
            ann.capture("Later.", kind="episode")
        proxy.shutdown()
    assert [one.text for one in brain.claims(status=None)] == ["Later.", "Bye.", THIRTY, "Hello."]
    assert (brain.claim(2).feedback, brain.claim(2).tags) == ({"useful": 1}, ("kept",))


@DIRECTLY
def test_an_idempotency_key_is_one_callers_and_one_requests(brain, home):
    ann, bob = (brain.create_token(name, "agent").token for name in ("ann", "bob"))
    said, key = {"text": "Quillfeather.", "kind": "episode"}, {"Idempotency-Key": "k1"}
    with ServerThread() as one, ServerThread() as other, ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda s: s.post("/v1/capture", ann, key, **said).text, [one, other] * 3)
        assert len(set(replies)) == 1
        assert one.post("/v1/capture", ann, key, text="Else.").status_code == 400
        assert (
            one.post("/v1/capture", bob, key, text=THIRTY).json()["candidate_id"] == "candidate_2"
        )

        # A refusal is not kept, and a kept reply does not outlive an erasure.
        admin, key = brain.create_token("cy", "admin").token, {"Idempotency-Key": "k2"}
        assert one.post("/v1/promote", admin, key, refs=99).status_code == 404
        assert "Quillfeather" in one.post("/v1/promote", admin, key, refs=1).text
        brain.erase(1)
        assert one.post("/v1/promote", admin, key, refs=1).status_code == 409
    assert files_holding(home, "quillfeather") == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://brain.invalid", "BRAINCONNECT_ALLOW_HTTP"),
        ("http://localhost.brain.invalid", "BRAINCONNECT_ALLOW_HTTP"),
        ("brain.invalid:8787", "just the server's address"),
        ("https://me:hunter2@brain.invalid", "just the server's address"),
        ("https://brain.invalid/mcp/hunter2/", "just the server's address"),
        ("https://brain.invalid:hunter2", "just the server's address"),
    ],
)
def test_an_unsafe_address_is_refused_before_anything_is_sent(url, cause):
    with pytest.raises(BackendError, match=cause) as refusal:
        Brain(url=url)
    assert "hunter2" not in str(refusal.value)


def test_plain_http_off_loopback_can_be_allowed(monkeypatch):
    assert Brain(url="http://brain.invalid", allow_http=True)
    monkeypatch.setenv("BRAINCONNECT_ALLOW_HTTP", "1")
    assert Brain(url="http://brain.invalid")


@pytest.mark.slow
def test_a_server_that_is_down_or_is_something_else_is_named(cli, home):
    down = {"BRAINCONNECT_URL": f"http://127.0.0.1:{free_port()}"}
    refusal = cli.refusal("capture", THIRTY, env=down)
    assert ("did not answer" in refusal, "may have landed" in refusal) == (True, False)
    assert not (home / "ledger.db").exists()
    with ServerThread() as server, pytest.raises(BackendError, match="check BRAINCONNECT_URL"):
        Brain(url=f"{server.url}/elsewhere").whoami()


@pytest.mark.slow
def test_https_is_verified(cli):
    make_certificate(".")
    assert "PEM" in cli.refusal("serve", "--tls-cert", "key.pem")
    with ServeCommand("--tls-cert", "cert.pem", "--tls-key", "key.pem") as server:
        there = {"BRAINCONNECT_URL": server.url}
        assert "SSL_CERT_FILE" in cli.refusal("whoami", env=there)
        assert cli.json("whoami", env=there | {"SSL_CERT_FILE": "cert.pem"})["role"] == "agent"


def test_the_command_line_takes_its_scope_along_but_not_its_override(brain, cli):
    git(".", "init", "-q")
    git(".", "remote", "add", "origin", "git@example.invalid:ação/api.git")
    with ServerThread() as server:
        there = {
            "BRAINCONNECT_URL": server.url + "/",
            "BRAINCONNECT_TOKEN": brain.create_token("ann", "admin").token + "\n",
            "BRAINCONNECT_HOME": "elsewhere",
        }
        assert cli.json("capture", THIRTY, env=there)["scope"] == "repo:ação/api"
        override = ("--safety-override", "--override-reason", "Fine.")
        assert "server's host" in cli.refusal("promote", "1", *override, env=there)
        assert "server's host" in cli.refusal("transfer", "--to", "copy.db", env=there)
        entry = cli("mcp", "info", env=there)
        assert (server.url in entry, "bct_" in entry) == (True, False)


def test_a_lower_role_holds_whatever_the_token_allows(brain):
    brain.capture(SIXTY)
    with ServerThread() as server:
        agent = server.brain(brain.create_token("ann", "admin").token, role="agent")
        assert recalled(agent, "timeout", include_pending=True) == []
        with pytest.raises(Forbidden):
            agent.promote(1)


def test_a_large_import_goes_in_several_requests_and_a_file_too_large_is_named(brain, monkeypatch):
    monkeypatch.setattr("brainconnect.features.importing.intake._FILE_BYTES_A_REQUEST", 1_000)
    for number in range(6):
        write(f"notes/{number}.md", f"Room r{number} is free." + " " * 300)
    write("notes/large.md", "Too large." + " " * 1_000)
    with ServerThread() as server:
        ann = server.brain(brain.create_token("ann", "reviewer").token)
        report = ann.import_path("notes", promote=True)
        with pytest.raises(InvalidRequest, match="4 MB"):
            ann.import_files(File(name="a.md", text=" " * limits.REQUEST_BYTES))
    assert (report.files, report.promoted) == (7, 6)
    assert [problem.file for problem in report.problems] == ["notes/large.md"]
    assert len(brain.audit(operation="import_files")) > 1


def test_a_file_that_is_handed_over_never_leads_to_the_servers_disk(brain, tmp_path):
    write("next.md", "Date: 2021-03-04\n\nOn the server's disk.")
    record = "# Queue\nDate: 2020-01-01\nStatus: Superseded by [x](next.md)\n## Decision\nUse {}."
    path = str(tmp_path / "old.md")
    brain.import_files(File(name=path, path=path, text=record.format("Redis")))
    beside = File(name="next.md", text="\ufeffDate: 2022-05-06\r\n\r\nHanded over.")
    brain.import_files([File(name="old.md", text=record.format("NATS")), beside])
    assert not brain.claim(1).valid_until.startswith("2021")
    assert brain.claim(2).valid_until.startswith("2022-05-06")


def test_two_peoples_files_of_one_name_are_two_files(brain):
    with ServerThread() as server:
        for name, text in (("ann", "Lunch is at noon."), ("bob", "Builds use make.")):
            person = server.brain(brain.create_token(name, "reviewer").token)
            assert person.import_path(write("README.md", text), promote=True).outdated == 0
    assert len(brain.claims()) == 2


def test_a_file_in_a_repository_is_one_file_in_every_clone(brain):
    with ServerThread() as server:
        for name, owner in (
            ("ann", "Dana owns billing."),
            ("bob", "It went to the platform team."),
        ):
            rows = write_rows(f"{name}/docs/owners.jsonl", [{"id": "own", "text": owner}])
            git(name, "init", "-q")
            git(name, "remote", "add", "origin", "git@example.invalid:a/b")
            person = server.brain(brain.create_token(name, "reviewer").token)
            person.import_path(rows if name == "ann" else name, promote=True)
    assert [(one.text, one.supersedes) for one in brain.claims()] == [(owner, ("claim_1",))]


def test_a_token_with_no_url_is_not_taken_for_a_connection(cli, home):
    result = cli.run("whoami", env={"BRAINCONNECT_TOKEN": "bct_1", "BRAINCONNECT_URL": ""})
    assert "no server is called" in result.stderr
    assert str(home / "ledger.db") in result.stdout


def test_git_is_asked_for_the_scope_only_when_a_call_may_need_it(brain):
    git(".", "init", "-q")
    git(".", "config", "brainconnect.scope", "not a scope")
    with ServerThread() as server:
        agent = server.brain()
        assert agent.whoami().role == "agent"
        assert agent.capture(THIRTY, scopes="repo:a").scope == "repo:a"
        for nothing in (None, [], iter(())):
            with pytest.raises(InvalidRequest, match="git config"):
                agent.capture(SIXTY, scopes=nothing)


def test_a_token_with_a_stray_character_is_refused_before_it_is_sent(server):
    with pytest.raises(BackendError, match="holds a character that no token has"):
        Brain(url=server.url, token="copied\u200bbadly").whoami()


def test_a_date_and_any_mapping_can_be_sent_to_a_server(brain, token_for):
    metadata = MappingProxyType({"ticket": 7})
    token_for("bot", "agent").capture(THIRTY, valid_from=date(2020, 6, 15), metadata=metadata)
    proposal = brain.candidate(1)
    assert (proposal.valid_from[:7], proposal.metadata["ticket"]) == ("2020-06", 7)
