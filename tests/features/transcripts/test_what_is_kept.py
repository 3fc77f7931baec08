import json
import zipfile
from pathlib import Path

import pytest
from support import sql, write
from support.session_logs import (
    append_to_log,
    assistant_turn,
    codex_record,
    codex_start,
    codex_turn,
    edit_result,
    failed_command,
    proposed_texts,
    stored_episodes,
    tool_result,
    user_turn,
    write_log,
)

from brainconnect import Turn

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def test_answers_and_the_words_of_a_refusal_are_the_users(agent):
    answers = {"We always use Redis here. Keep it?": "We always use RabbitMQ in this repo."}
    said = f"{REFUSAL}To tell you how to proceed, the user said:\nKeep app.py."
    log = write_log(
        tool_result("The user answered.", result={"questions": [{}], "answers": answers}),
        tool_result(f"{said}\n\nNote: The user's next message may be a correction.", is_error=True),
        tool_result(f"{REFUSAL}STOP what you are doing.", is_error=True),
        tool_result(said),
        failed_command(said.replace("doesn't", "does")),
    )
    assert proposed_texts(agent.ingest_sessions(log)) == ["We always use RabbitMQ in this repo."]
    assert stored_episodes() == [
        "User: > We always use Redis here. Keep it?\n\nWe always use RabbitMQ in this repo.",
        "User: Keep app.py.",
    ]


def test_edits_and_errors_are_kept_once_for_a_prompt_and_masked(agent):
    log = write_log(
        user_turn("Go."),
        *[edit_result("src/a.py") for _ in range(2)],
        edit_result("../elsewhere.md"),
        tool_result("<tool_use_error>Error: no match for old_text</tool_use_error>", is_error=True),
        failed_command(f"collected 3 items\n{NO_YAML}"),
        failed_command("fatal: cannot reach postgres://app:hunter2hunter2@db/shop"),
        user_turn("Again."),
        edit_result("src/a.py"),
    )
    agent.ingest_sessions(log)
    go, edit, error, masked, _, again = stored_episodes()
    assert (go, edit, error) == (
        "User: Go.",
        "Tool: Edited src/a.py",
        f"Tool: Failed with {NO_YAML}",
    )
    assert "cannot reach" in masked and "hunter2" not in masked and again == edit
    assert agent.ingest_sessions(log).episodes == 0


def test_a_file_that_is_often_edited_is_not_consolidated_into_a_fact(brain):
    turns = [(user_turn(f"{n}."), edit_result("src/billing/invoice_total.py")) for n in range(4)]
    brain.ingest_sessions(write_log(*[record for pair in turns for record in pair]))
    assert not brain.consolidate().clusters


def test_codex_logs_give_edits_and_errors_but_not_the_plugins_it_recommends(agent):
    def output(text):
        return codex_record("response_item", type="function_call_output", output=text)

    change = {
        "type": "FileChange",
        "status": "completed",
        "changes": {str(Path.cwd() / "a.py"): {}},
    }
    patched = "Success. Updated the following files:\nM a.py\nA b.py\n"
    log = write_log(
        codex_start("t"),
        codex_turn("user", "<recommended_plugins>\n- Figma\n</recommended_plugins>"),
        codex_turn("user", "Go."),
        output("Process exited with code 0\nOutput:\nKeyError: 'in_a_log'"),
        output(
            f"Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 1\nOutput:\n{NO_YAML}"
        ),
        codex_record("event_msg", type="item_completed", item=change),
        output(json.dumps({"output": patched, "metadata": {"exit_code": 0}})),
    )
    agent.ingest_sessions(log)
    assert stored_episodes() == [
        "User: Go.",
        f"Tool: Failed with {NO_YAML}",
        "Tool: Edited a.py",
        "Tool: Edited b.py",
    ]


def test_private_text_is_kept_by_no_path_nor_when_it_is_repeated_later(agent):
    blocks = ["We always pay <PRIVATE>Zanzibar\nits pin is", "4711</private> first."]
    log = write_log(
        user_turn([{"type": "text", "text": block} for block in blocks]),
        user_turn("<private>" + "Zanzibar " * 30_000),
    )
    bookmark = agent.follow_session(log).bookmark
    append_to_log(log, assistant_turn("I paid zanzibar."), failed_command("Error: bad pin 4711"))
    agent.follow_session(log, bookmark=bookmark)
    assert stored_episodes() == [
        "User: We always pay [private] first.",
        "Assistant: I paid [private].",
        "Tool: Failed with Error: bad pin [private]",
    ]
    text = "Ask <private>Zanzibar</private> now."
    place = {"harness": "codex", "session": "s", "log": "log", "line": 1}
    agent.add_turns([Turn(ids=["x"], speaker="user", text=text, **place)])
    agent.capture(text, kind="episode")
    agent.wrap_lane("pay", text)
    kept = str([sql("SELECT text FROM entries"), sql("SELECT content FROM sources"), bookmark])
    assert "zanzibar" not in kept.lower() and kept.count("Ask [private] now.") >= 3
    assert not agent.proposals()


def chatgpt_node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content} | fields}


CHATGPT = {
    "id": "c1",
    "create_time": 1741080600.5,
    "current_node": "e",
    "mapping": {
        "root": {"parent": None, "message": None},
        "a": chatgpt_node("root", "system", "You are helpful."),
        "b": chatgpt_node("a", "user", "Which queue?"),
        "retried": chatgpt_node("b", "assistant", "Kafka."),
        "d": chatgpt_node("b", "assistant", "search(queues)", recipient="web"),
        "e": chatgpt_node("d", "assistant", "RabbitMQ.\ue200cite\ue202turn0\ue201"),
    },
}
CLAUDE = {
    "uuid": "c2",
    "created_at": "2025-03-04T09:30:00.5Z",
    "chat_messages": [
        {"uuid": "m1", "sender": "human", "text": "Which queue?"},
        {
            "uuid": "m2",
            "sender": "assistant",
            "text": "Hmm. RabbitMQ.",
            "content": [{"type": "thinking"}, {"type": "text", "text": "RabbitMQ."}],
        },
    ],
}


@pytest.mark.parametrize("chat", [CHATGPT, CLAUDE])
def test_a_chat_sites_export_is_read_into_the_users_own_scope(brain, agent, chat):
    padded = {"title": "x" * 1_500_000} | chat
    export = write("export/conversations.json", "\ufeff" + json.dumps([padded], indent=1))
    report = agent.ingest_sessions(export)
    assert (report.scopes, report.problems) == ({agent.actor.own_scope: 2}, ())
    [item] = agent.history("queue").items
    assert (item.at, item.text, item.ended) == ("2025-03-04T09:30:00Z", "Which queue?", "RabbitMQ.")
    small = write("small/conversations.json", json.dumps([chat]))
    assert "ingest-sessions" in brain.import_path(small).problems[0].message
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.write(export)
    for path in ("export.zip", "export"):
        assert agent.ingest_sessions(path).already_read == 2


def test_a_damaged_export_keeps_what_came_before_and_other_json_is_refused(agent):
    cut = write("conversations.json", json.dumps([CLAUDE, CHATGPT])[:-40])
    report = agent.ingest_sessions(cut)
    assert report.episodes == 2 and "damaged or cut off" in report.problems[0].message
    [problem] = agent.ingest_sessions(write("rows.json", '[{"text": "A fact."}]')).problems
    assert "brainconnect import" in problem.message
    assert "no zip file" in agent.ingest_sessions(write("a.zip", "x")).problems[0].message
