"""`brainconnect api`: operations and brane's paths, with JSON in and out."""

import json
from pathlib import Path

import pytest
from support import HERE_AND_REMOTE, SQLITE, THIRTY, store, write
from support.repositories import create_checkout

from brainconnect.cli.main import brainconnect
from brainconnect.compat.brane import paths
from brainconnect.core.operations import wire
from brainconnect.core.operations.declaration import OPERATIONS

pytestmark = SQLITE


@pytest.fixture
def at_path(brain):
    """Calls one of brane's paths in this process, and gives its result."""
    called = set()

    def call(path, **request):
        with brainconnect.make_context("brainconnect", ["api"]):
            reply, _ = paths.call_path(path, lambda: json.dumps(request).encode())
        assert reply["status"] == "success", reply["errors"]
        called.add(paths.PATHS[path])
        return reply["result"]

    call.called = called
    return call


def refusal(cli, *arguments, **options):
    result = cli.run("api", *arguments, **options)
    assert (result.returncode, result.stderr) == (1, "")
    return json.loads(result.stdout)


@HERE_AND_REMOTE
def test_an_operation_takes_json_on_standard_input_as_an_argument_or_from_a_file(brain, cli):
    made = json.loads(cli("api", "capture", input=json.dumps({"text": THIRTY})))
    assert brain.candidate(made["candidate_id"]).proposed_by == "cli"
    cli("api", "promote", '{"refs": 1}')
    write("asked.json", '\ufeff{\r\n"query": "timeout"\r\n}\r\n')
    assert json.loads(cli("api", "recall", "@asked.json"))["items"][0]["text"] == THIRTY


def test_every_operation_can_be_called_even_one_that_needs_files(brain, cli):
    assert all(wire.request_model(declared) for declared in OPERATIONS.values())
    store(brain, THIRTY)
    cli("api", "export", '{"to": "all.jsonl"}')
    assert THIRTY in Path("all.jsonl").read_text("utf-8")
    assert cli.json("api").keys() == {*OPERATIONS, *paths.PATHS}


@pytest.mark.slow
def test_a_refusal_is_json_that_names_its_cause(cli):
    for arguments, cause in (
        (("recal", "{}"), "try recall"),
        (("recall", "{'query': 1}"), "one JSON object"),
        (("recall", '{"querry": "a"}'), "Unknown field 'querry'"),
        (("recall", "@nowhere.json"), "cannot be read"),
    ):
        assert cause in refusal(cli, *arguments)["error"]["message"]
    assert "4 MB" in refusal(cli, "recall", input=" " * 4_000_001)["error"]["message"]
    for arguments, cause in (
        (("/body/scan",), "not offered"),
        (("/mind/decay", '{"dry_run": false}'), "--apply"),
    ):
        reply = refusal(cli, *arguments)
        assert (reply["status"], reply["meta"]["path"]) == ("error", arguments[0])
        assert cause in reply["errors"]["request"][0]["message"]


def test_a_path_needs_no_command_before_it_and_a_failed_rule_fails_it(brain, cli):
    assert json.loads(cli("/mind/verify"))["result"]["passed"]
    brain.add_concept("Billing", "Service", promote=True)
    failed = refusal(cli, "/mind/verify")
    assert (failed["status"], failed["result"]["summary"]["rules_failed"]) == ("success", 1)


def test_every_path_does_its_work(brain, at_path, monkeypatch):
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    write("billing.py", "def charge(): ...\n")
    assert at_path("/ping", echo="hi")["echo"] == "hi"
    assert at_path("/calabi/ingest")["new"] == 1
    assert at_path("/calabi/ingest-sessions")["sessions_found"] == 0
    changes = at_path("/calabi/pr-verify", dry_run=True)["changes"]
    assert (changes["new"], changes["summary"]["clean"]) == (["billing.py"], False)

    assert at_path("/mind/concepts/create", name="Billing", type="Service")["status"] == "pending"
    edge = at_path("/mind/edges/create", source="Billing", target="billing.py", relation="OWNS")[
        "id"
    ]
    assert at_path("/mind/concepts/get", id="Billing")["trusted"] is False
    brain.promote([1, edge])
    assert [one["id"] for one in at_path("/mind/concepts/list", type="Service")["concepts"]] == [
        "Billing"
    ]
    assert at_path("/mind/edges/list", relation="OWNS")["edges"] == [
        at_path("/mind/edges/get", id=edge)
    ]
    assert at_path("/graph/neighbors", name="Billing")["outgoing"][0]["target"] == "billing.py"
    assert at_path("/graph/summary")["edges"]["by_relation"]["OWNS"] == 1
    assert "OWNS (trusted)" in at_path("/graph/viz", center="Billing")["output"]
    assert at_path("/mind/search", query="charge")["matches"][0]["file_url"] == "billing.py"
    assert at_path("/context/query", query="charge")["files"] == [{"url": "billing.py"}]

    body = "owners[id, name] := *concepts[id, name, 'Service', _]"
    at_path("/mind/rules/create", name="owners", body=body)
    assert at_path("/mind/rules/get", name="owners") in at_path("/mind/rules/list")["rules"]
    assert at_path("/mind/rules/query", name="owners")["count"] == 1
    assert (
        at_path("/mind/rules/delete", name="owners")["deleted"]
        and at_path("/mind/verify")["passed"]
    )

    for path, change in (
        ("edges", {"id": edge, "weight": 2}),
        ("concepts", {"id": "Billing", "type": "Team"}),
    ):
        [proposed] = at_path(f"/mind/{path}/update", **change)["proposed"]
        brain.reject(proposed["candidate_id"])
    assert at_path("/mind/edges/delete", id=edge)["archived"] == [f"claim_{edge}"]
    assert at_path("/mind/concepts/delete", id="Billing")["archived"] == ["claim_1"]

    me = {"agent_id": "owl"}
    episode = at_path("/mind/episodes/create", observation="It broke.", outcome="Shipped.", **me)[
        "id"
    ]
    got = at_path("/mind/episodes/get", id=episode)
    assert [got[k] for k in ("observation", "outcome", "agent_id", "tags")] == [
        "It broke.",
        "Shipped.",
        "owl",
        ("event",),
    ]
    assert at_path("/mind/episodes/search", query="broke", **me)["matches"][0]["id"] == episode
    assert [at_path("/mind/episodes/list", **who)["total"] for who in (me, {})] == [1, 0]
    assert (
        at_path("/mind/consolidate", **me)["clusters"]
        == at_path("/mind/decay", **me)["scored"]
        == []
    )
    at_path("/mind/episodes/delete", id=episode, **me)
    assert brain.claim(episode).status == "archived"

    assert at_path("/lens/create", name="privacy") == at_path("/lens/show", name="privacy")
    assert [one["active"] for one in at_path("/lens/list")["lenses"]] == [False]
    assert at_path.called == set(paths.PATHS.values())


def test_a_script_can_change_what_it_has_just_proposed(brain, at_path):
    at_path("/mind/concepts/create", name="Billing", type="Service")
    edge = at_path("/mind/edges/create", source="Billing", target="Tax", relation="OWNS")["id"]
    at_path("/mind/edges/update", id=edge, relation="USES")
    at_path("/mind/concepts/update", id="Billing", type="Team")
    assert at_path("/mind/concepts/get", id="Billing")["type"] == "Team"
    assert [one["relation"] for one in at_path("/mind/edges/list")["edges"]] == ["USES"]
    assert brain.queue() == [3, 4]
