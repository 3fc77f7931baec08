"""Facts that know when their code has changed."""

import asyncio
import json
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from support import EVERYWHERE, SQLITE, connect_directly, files_holding, sql, store, write
from support.anchors import CLIENT, FACT, SEND, change_client, recall_stale_reason
from support.mcp_clients import connect_in_process
from support.repositories import commit_all, git

from brainconnect import Brain, Decision, InvalidRequest, StateConflict
from brainconnect.core.model.anchors import Anchor, Sighting
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations.declaration import OPERATIONS

pytestmark = pytest.mark.usefixtures("checkout")

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@EVERYWHERE
def test_a_change_is_marked_queued_confirmed_and_undone(brain, agent):
    receipt = agent.capture(FACT, anchors="src/client.py::send")
    brain.promote(receipt.candidate_id)
    assert receipt.anchors == (SEND,)
    assert (recall_stale_reason(agent), brain.queue()) == (None, [])

    change_client()
    assert recall_stale_reason(agent) == recall_stale_reason(agent) == f"{SEND} has changed"
    assert brain.queue() == [1]
    [shown] = brain.candidate(1).anchors
    assert shown.commit == git(".", "rev-parse", "HEAD")
    assert (
        "-    return post(request, timeout=30)\n+    return post(request, timeout=60)" in shown.diff
    )
    assert [item.stale for item in agent.recall(file="src/client.py").items] == [True]

    brain.confirm(1)
    assert (recall_stale_reason(agent), brain.queue()) == (None, [])
    brain.undo()
    assert brain.queue() == [1]
    assert recall_stale_reason(agent)
    change_client(new="timeout=30")
    assert (recall_stale_reason(agent), brain.queue()) == (None, [])


@SQLITE
def test_every_way_of_reading_marks_it_within_its_budget(brain):
    store(brain, FACT, anchors=SEND)
    for n in range(6):
        store(brain, f"Client rule {'abcdef'[n] * 60}.", anchors=SEND)
    change_client()
    assert f"(stale: {SEND} has changed)" in brain.answer(FACT).answer
    for budget in (300, 380, 460):
        for pack in brain.brief(budget=budget), brain.recall("client", budget=budget):
            assert all(item.stale for item in pack.items)
            assert len(dump_json(pack).encode()) <= 3 * budget
    with Brain(role="readonly") as hook:
        for told in (
            hook.briefing(budget=200),
            hook.remind(FACT, budget=200),
            hook.remind_of_file("src/client.py", budget=200),
        ):
            assert told.text.count(f"[STALE: {SEND} has changed]") == len(told.ids) > 0
            assert len(told.text.encode()) <= 600
        assert hook.remind_of_file("src/client.py", besides=range(1, 8)).text == ""


@SQLITE
def test_moves_and_neighbours_leave_it_fresh_and_a_move_is_followed(brain):
    store(brain, FACT, anchors=SEND)
    change_client("(host, 80)", "(host, 443)")
    assert recall_stale_reason(brain) is None
    head, rest = CLIENT.split("class Client:")
    write("src/client.py", head)
    assert recall_stale_reason(brain) == f"{SEND} is gone"
    write("src/http/new.py", f"import os\nclass Client:{rest}".replace("    ", "\t"))
    assert [item.stale for item in brain.recall(file="src/http/new.py").items] == [False]
    assert brain.queue() == []
    write("src/http/new.py", f"class Client:{rest}".replace("30", "60"))
    assert recall_stale_reason(brain) == f"{SEND} has changed"
    assert brain.confirm(1)[0].anchors == ("src/http/new.py::Client.send",)


@SQLITE
def test_a_whole_file_of_any_text_may_be_renamed(brain):
    write("deploy.yaml", "replicas: 2\n")
    store(brain, FACT, anchors="deploy.yaml")
    Path("deploy.yaml").unlink()
    write("ops/prod.yaml", "replicas: 2\r\n")
    assert recall_stale_reason(brain) is None
    write("deploy.yaml", "replicas: 3\n")
    assert recall_stale_reason(brain) == "deploy.yaml has changed"
    assert brain.claim(1).anchors[0].diff == (
        "--- deploy.yaml (as anchored)\n+++ deploy.yaml (as reported)\n"
        "@@ -1 +1 @@\n-replicas: 2\n+replicas: 3"
    )


@SQLITE
def test_a_twin_that_was_always_there_does_not_stand_in_for_deleted_code(brain):
    store(brain, FACT, anchors="src/client.py::Pool.close")
    write("src/client.py", CLIENT.partition("class Pool")[0])
    assert recall_stale_reason(brain) == "src/client.py::Pool.close is gone"
    [confirmed] = brain.confirm(1)
    assert confirmed.warnings == ("It is no longer anchored to src/client.py::Pool.close.",)
    assert recall_stale_reason(brain) is None
    assert brain.undo()[0].anchors == ("src/client.py::Pool.close",)


@SQLITE
def test_a_file_that_is_half_written_is_marked_but_not_queued(brain):
    store(brain, FACT, anchors=SEND)
    change_client("def send(self, request):", "send(self, ")
    assert (recall_stale_reason(brain), brain.queue()) == (f"{SEND} cannot be checked", [])


@SQLITE
def test_a_hash_of_another_version_is_made_again_from_the_commit(brain):
    store(brain, FACT, anchors=SEND)
    sql("UPDATE anchors SET hash = '0:abc'")
    change_client("(host, 80)", "(host, 443)")
    assert recall_stale_reason(brain) is None
    change_client()
    assert recall_stale_reason(brain)


@SQLITE
def test_a_path_from_the_ledger_never_brings_a_private_file_into_it(brain, home):
    write(".env", "NAME=zebracorn")
    write("../outside/a.txt", "zebracorn")
    Path("linked").symlink_to("../outside")
    made = Anchor(repository="repo:acme/api", path=".env", hash="1:0", file_hash="0", clue="")
    store(brain, FACT, anchors=[made, replace(made, path="linked/a.txt")])
    assert recall_stale_reason(brain) == ".env is gone (and 1 more)"
    assert files_holding(home, "zebracorn") == []
    with pytest.raises(InvalidRequest, match="bad path"):
        brain.capture("Other.", anchors=replace(made, path="../outside/a.txt"))


@SQLITE
def test_no_program_that_the_repository_configures_is_run(brain):
    store(brain, FACT, anchors=SEND)
    write(".gitattributes", "* filter=x diff=x")
    for setting in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        git(".", "config", setting, "touch ran; cat")
    Path("src/client.py").rename("src/other.py")
    assert recall_stale_reason(brain) is None
    assert not Path("ran").exists()


@SQLITE
def test_only_a_checkout_of_its_repository_judges_it(brain, monkeypatch):
    store(brain, FACT, anchors=SEND, scopes="global")
    change_client()
    assert recall_stale_reason(brain)
    git(".", "init", "-q", "../other")
    for folder in ("../other", ".."):
        monkeypatch.chdir(folder)
        with Brain() as elsewhere:
            assert recall_stale_reason(elsewhere) is None
            assert not elsewhere.answer(FACT).citations[0].stale
            assert elsewhere.recall(file="src/client.py").items == ()
            assert elsewhere.queue() == [1]


@SQLITE
def test_a_checkout_that_is_behind_neither_withdraws_a_change_nor_reports_the_old_code(brain):
    store(brain, FACT, anchors=SEND)
    git(".", "worktree", "add", "-q", "../behind")
    change_client()
    with Brain() as colleague:
        colleague.working_folder = "../behind"
        assert (
            bool(recall_stale_reason(brain)),
            recall_stale_reason(colleague),
            brain.queue(),
        ) == (True, None, [1])
        brain.confirm(1)
        assert (recall_stale_reason(colleague), brain.queue()) == (None, [])
    change_client(new="timeout=30")
    assert recall_stale_reason(brain)
    change_client()
    commit_all()
    brain.anchor(1, SEND)
    change_client(new="timeout=90")
    commit_all()
    brain.confirm(1)
    git(".", "checkout", "-q", "HEAD~")
    assert recall_stale_reason(brain) is None


@SQLITE
def test_a_readonly_caller_and_a_busy_ledger_still_get_the_mark(brain):
    store(brain, FACT, anchors=SEND)
    change_client()
    with Brain(role="readonly") as reader:
        assert recall_stale_reason(reader)
    with closing(connect_directly()) as other:
        other.execute("BEGIN IMMEDIATE")
        assert recall_stale_reason(brain)
    assert brain.queue() == []
    assert recall_stale_reason(brain)
    assert brain.queue() == [1]


@SQLITE
def test_no_parser_is_loaded_for_a_file_that_has_been_judged_as_it_is(brain):
    store(brain, FACT, anchors=[SEND, "src/client.py::connect_to"])
    write("a.py", "x = 1")
    brain.anchor(1, "a.py")
    change_client()
    assert recall_stale_reason(brain)
    script = (
        "import sys; from brainconnect import Brain\n"
        "print(Brain().recall('client').items[0].stale, 'tree_sitter' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


@SQLITE
def test_confirming_binds_to_the_code_that_was_shown(brain):
    store(brain, FACT, anchors=SEND)
    change_client()
    [card] = brain.cards(1)
    change_client(new="timeout=90")
    confirm = Decision(ref=1, seal=card.seal, action="confirm")
    assert brain.decide(confirm).entries[0].held is None
    assert "-    return post(request, timeout=60)" in brain.claim(1).anchors[0].diff
    [card] = brain.cards(1)
    change_client(new="timeout=5")
    with pytest.raises(StateConflict, match="changed again"):
        brain.confirm(1)
    assert brain.decide(replace(confirm, seal=card.seal)).entries[0].held
    brain.confirm(1)
    assert recall_stale_reason(brain) is None


@SQLITE
def test_a_repeat_adds_no_anchor_to_a_trusted_fact_but_a_reviewer_can(brain, agent):
    store(brain, FACT)
    assert "No anchor was added" in agent.capture(FACT, anchors=SEND).message
    assert brain.claim(1).anchors == ()
    assert brain.anchor(1, [SEND, "src/client.py"]).anchors == ("src/client.py", SEND)
    assert brain.unanchor(1, "./src/client.py::send").anchors == ("src/client.py",)
    assert brain.undo()[0].anchors == ("src/client.py", SEND)
    change_client()
    successor = brain.edit("claim_1", "The client waits a minute for a reply.")
    assert successor.anchors == ("src/client.py", SEND)
    assert recall_stale_reason(brain) == "src/client.py has changed (and 1 more)"
    assert brain.queue() == [2]


@pytest.mark.ledgers("server")
def test_a_server_anchors_from_the_learned_map_and_never_from_its_disk(brain):
    with pytest.raises(InvalidRequest, match="A server has no checkout"):
        brain.remote.call(OPERATIONS["capture"], {"text": FACT, "anchors": SEND}, "global")
    brain.learn()
    store(brain, "The client's Client.send waits for a reply.", auto_anchor=False)
    [card] = brain.remote.call(OPERATIONS["cards"], {"refs": 1}, "global")
    assert card.entry.suggested_anchors == (SEND,)
    brain.decide(Decision(ref=1, seal=card.seal, action="anchor", anchors=SEND))
    change_client("(host, 80)", "(host, 443)")
    assert recall_stale_reason(brain) is None
    change_client()
    assert recall_stale_reason(brain)
    assert "-    return post(request, timeout=30)" in brain.claim(1).anchors[0].diff

    store(brain, "Replies are never cached.", anchors=SEND, scopes="global")
    with Brain(token=brain.create_token("web", "agent", scopes="repo:acme/web").token) as outsider:
        assert outsider.anchors_of([1, 2]) == outsider.anchors_of(clues="send") == []
        assert [item.anchors for item in outsider.recall("replies cached").items] == [()]
        outsider.report_sightings(Sighting(anchor_id=2, state="gone"), checkout="mine")
    assert brain.queue() == [1]
    change_client(new="timeout=90")
    with Brain(token=brain.create_token("viewer", "readonly").token) as reader:
        assert reader.recall("replies cached").items[0].stale
    assert brain.queue() == [1]


@SQLITE
def test_anchors_travel_in_an_export_and_go_with_an_erasure(brain, home, tmp_path):
    change_client("timeout=30", f"token='{SECRET}', name='zebracorn'")
    store(brain, FACT, anchors=SEND)
    assert files_holding(home, SECRET) == []
    exported = tmp_path / "all.jsonl"
    with Brain(db=tmp_path / "other.db") as other:
        for code in ("name='quaggacorn'", "name='okapicorn'"):
            brain.export(exported)
            other.import_path(exported, promote=True)
            assert recall_stale_reason(other) is None
            change_client(new=code)
            assert other.claim(1).anchors == brain.claim(1).anchors
            brain.confirm(1)
    assert json.loads(exported.read_text())["anchors"][0]["symbol"] == "Client.send"
    events = str(sql("SELECT detail FROM events"))
    assert "corn" not in events
    assert "client" not in events
    brain.erase(1)
    assert files_holding(home, "corn'") == []


@SQLITE
@pytest.mark.parametrize("argument", ["anchor", "anchors"])
def test_over_mcp_a_capture_is_anchored_and_a_recall_is_marked(brain, agent, argument):
    async def call(tool, **arguments):
        async with connect_in_process(agent) as client:
            return (await client.call_tool(tool, arguments)).structured_content

    brain.promote(asyncio.run(call("brain_capture", text=FACT, **{argument: SEND}))["candidate_id"])
    change_client()
    [item] = asyncio.run(call("brain_recall", file="src/client.py"))["items"]
    assert (item["trusted"], item["stale"]) == (True, True)
    assert item["stale_reason"] == f"{SEND} has changed"
