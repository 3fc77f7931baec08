"""`serve-nats`, as the real command behind a real nats-server on loopback."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import nats
import pytest
from support import COMMAND, SIXTY, SQLITE, THIRTY, require, store
from support.servers import eventually

from brainconnect import Brain
from brainconnect.auth.token_auth import TokenAuth
from brainconnect.compat.open_brain.nats_requests import NatsResponder
from brainconnect.core import config
from devtools.postgres import free_port

pytestmark = SQLITE

NATS_SERVER = shutil.which("nats-server", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
WHO = {"agent": "owl", "platform": "discord", "server_id": "s", "channel_id": "c"}


@contextmanager
def broker(port):
    require(NATS_SERVER, "needs nats-server: `apt-get install nats-server`")
    words = [NATS_SERVER, "-a", "127.0.0.1", "-p", str(port), "--user", "u", "--pass", "hush"]

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(is_up)
            yield f"nats://u:hush@127.0.0.1:{port}"
        finally:
            process.terminate()


def request(body=None, identity=None, **payload):
    asked = {"identity": WHO | {"session_key": "k"} | (identity or {}), "body": body or {}}
    envelope = {"id": "r1", "ts": "2025-06-01T12:00:00Z", "from": "owl", "version": 1}
    payload = {"operation": "agent_context_pack", **asked, **payload}
    return json.dumps(envelope | {"kind": "context_pack_request", "payload": payload}).encode()


def over_nats(url, data, token):
    """None while no worker is subscribed."""

    async def ask():
        async with await nats.connect(url, allow_reconnect=False) as connection:
            headers = {"Authorization": f"Bearer {token}"} if token else None
            with suppress(nats.errors.NoRespondersError):
                subject = "eu-prod.ob.memory.context_pack"
                reply = await connection.request(subject, data, timeout=60, headers=headers)
                assert not reply.headers
                return json.loads(reply.data)

    return asyncio.run(ask())


@pytest.fixture
def answer(brain):
    """The worker's answer to ann, with no broker between."""
    host, token = TokenAuth(config.load(None, None)), brain.create_token("ann", "reviewer").token

    def ask(data, token=token, rate_limit=0):
        answerer = ask.answerers.setdefault(rate_limit, NatsResponder(host, rate_limit))
        return json.loads(asyncio.run(answerer.answer(data, {"authorization": token})))["payload"]

    ask.answerers = {}
    ask.as_ann = host.brain_for(
        host.identify(token, "http", None), scope=None, idempotency_key=None, on_call=None
    )
    yield ask
    host.close()


@pytest.mark.slow
def test_a_request_needs_a_live_token_is_audited_and_outlasts_a_restart(brain):
    store(brain, THIRTY)
    token, port = brain.create_token("ann", "agent").token, free_port()
    asked = request({"query": "timeout"})
    with broker(port) as url:
        env = os.environ | {"OPENBRAIN_NATS_URL": url, "OPENBRAIN_NATS_ENV": "EU.prod"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        worker = subprocess.Popen([*COMMAND, "serve-nats"], env=env, **pipes)
        try:
            log = worker.stdout.readline()
            reply, anonymous = (over_nats(url, asked, one) for one in (token, None))
        except BaseException:
            worker.kill()
            raise
    try:
        with broker(port):
            assert eventually(lambda: over_nats(url, asked, token))["payload"]["status"] == "ok"
            brain.revoke_token("ann")
            revoked = over_nats(url, asked, token)
            worker.terminate()
            log += worker.communicate(timeout=60)[0]
    finally:
        worker.kill()

    assert (reply["kind"], reply["correlation_id"]) == ("context_pack_response", "r1")
    [item] = reply["payload"]["body"]["sections"]["durable_memory"]["items"]
    assert (item["content"], item["trusted"], reply["payload"]["namespace_source"]) == (
        THIRTY,
        True,
        "token",
    )
    for refused in (anonymous["payload"], revoked["payload"]):
        assert (refused["error"]["code"], refused["namespace_source"]) == (
            "permission_denied",
            "rejected",
        )
    assert worker.returncode == 0 and "hush" not in log and token not in log
    audited = {(c.actor, c.operation, c.outcome) for c in brain.audit(limit=100) if c.via == "nats"}
    assert {
        ("ann", "entries", "ok"),
        ("ann", "nats", "forbidden"),
        ("", "nats", "forbidden"),
    } <= audited
    assert [(one.actor, one.client) for one in brain.exposure(1)] == [("ann", "owl")]


@pytest.mark.slow
def test_the_worker_says_why_it_cannot_start(cli):
    with broker(free_port()) as url:
        assert "token create" in cli.refusal("serve-nats", "--url", url)
        with Brain() as brain:
            brain.create_token("ann", "agent")
        assert "Authorization" in cli.refusal("serve-nats", "--url", url.replace("hush", "wrong"))
    told = cli.refusal("serve-nats", "--url", url)
    assert "Cannot connect to nats://127.0.0.1" in told and "hush" not in told
    assert "nats://HOST:PORT" in cli.refusal("serve-nats", "--url", "127.0.0.1")
    assert "letters" in cli.refusal("serve-nats", "--url", url, "--env", "*")


def test_a_pack_has_what_is_trusted_and_keeps_the_callers_own_apart(brain, answer):
    store(brain, THIRTY)
    store(brain, "Write short commits.", kind="preference", scopes="global")
    store(brain, "Never deploy on Fridays.", tags="constraint")
    brain.capture("Somebody else says that the timeout is 4711 seconds.")
    answer.as_ann.capture(SIXTY)
    answer.as_ann.add_lane_event("k", "Staging is down.", pinned=WHO)

    body = answer(request({"query": "timeout"}))["body"]
    said = {
        name: [(one["content"], one["trusted"]) for one in items]
        for name, section in body["sections"].items()
        if (items := section.get("items") or section.get("events"))
    }
    assert said == {
        "durable_lane_context": [("Staging is down.", False)],
        "durable_memory": [(THIRTY, True)],
        "profile_guidance": [("Write short commits.", True)],
        "process_guidance": [("Never deploy on Fridays.", True)],
        "candidate_memory": [(SIXTY, False)],
    }
    wanted = {"requested_sections": ["durable_lane_context"]}
    elsewhere = answer(request(wanted, {"thread_id": "t"}))["body"]
    assert (elsewhere["sections"], len(elsewhere["warnings"]["scope_denials"])) == ({}, 1)


def test_a_pack_keeps_to_its_budget_and_points_to_what_it_left_out(brain, answer):
    for number in range(4):
        store(brain, f"Queue q{number} is " + "very " * 100 + "long.", scopes=f"repo:r{number}")
    wanted = {"query": "queue", "requested_sections": ["durable_memory", "pointers"]}
    body = answer(request(wanted | {"budget": {"max_tokens": 400}}))["body"]
    assert len(json.dumps(body["sections"])) <= 400 * 3
    assert [one["item_count"] for one in body["sections"].values()] == [1, 3]
    assert body["warnings"]["truncation"] == [{"source": "durable_memory", "left_out": 3}]


def test_a_bad_request_gets_its_code(brain, answer):
    def code(*arguments, **options):
        return answer(*arguments, **options)["error"]["code"]

    for bad in (
        b"",
        b"[" * 5_000,
        b"\xff",
        request({"budget": {"max_tokens": 5}}),
        request(operation="x"),
    ):
        assert code(bad) == "bad_request"
    assert code(request({"requested_sections": ["gossip"]})) == "bad_request"
    assert code(request({"query": "a" * 70_000})) == "payload_too_large"
    assert code(request(namespace="bo")) == "permission_denied"
    assert code(request(), brain.create_token("bot", "contributor").token) == "permission_denied"
    assert answer(request(), rate_limit=1)["status"] == "ok"
    assert code(request(), rate_limit=1) == "temporarily_unavailable"
