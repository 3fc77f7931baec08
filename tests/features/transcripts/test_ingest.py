"""Storing the turns of conversation logs: each once, and in the right scope."""

import json
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from support import (
    DIRECTLY,
    EVERYWHERE,
    INJECTION,
    SQLITE,
    files_holding,
    recalled,
    sql,
    store,
    write,
)
from support.repositories import create_checkout
from support.servers import ServerThread
from support.session_logs import (
    RABBIT,
    TUESDAYS,
    append_to_log,
    assistant_turn,
    claude_record,
    codex_record,
    codex_start,
    codex_turn,
    proposed_texts,
    stored_episodes,
    user_turn,
    write_log,
)

from brainconnect import Brain, InvalidRequest, NotFound
from brainconnect.core.model.serialization import dump_json
from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG
from brainconnect.features.transcripts import json_lines
from brainconnect.features.transcripts.records import Turn

pytestmark = SQLITE


@EVERYWHERE
def test_junk_proposes_nothing_and_the_one_fact_quotes_its_turn(brain, agent):
    path = write_log(
        user_turn("You are a helpful assistant. Always answer in English."),
        user_turn("hi"),
        *(user_turn("heartbeat ok") for _ in range(20)),
        user_turn(f"Can you look at the calendar?\n{TUESDAYS}"),
        user_turn("thanks"),
    )
    preview = agent.ingest_sessions(path, dry_run=True)
    assert (preview.episodes, proposed_texts(preview), stored_episodes()) == (24, [TUESDAYS], [])

    assert agent.ingest_sessions(path).episodes == 24
    [candidate] = brain.pending()
    [quote] = brain.cards(candidate.id)[0].quotes
    assert (candidate.text, quote.text) == (TUESDAYS, TUESDAYS)
    assert quote.before == "User: Can you look at the calendar?"
    assert brain.candidate(candidate.source_ref).kind == "episode"
    assert recalled(brain, "release Tuesdays") == []
    again = agent.ingest_sessions(path)
    assert (again.episodes, again.already_read, again.proposals) == (0, 24, ())


def test_recall_that_is_read_back_adds_no_candidate_and_no_evidence(brain):
    store(brain, RABBIT)
    store(brain, "Nginx strips headers with underscores by default.", scopes="repo:other")
    before = sql("SELECT * FROM citations"), brain.claim(1).history
    for _ in range(10):
        output = dump_json(brain.recall("queue"))
        report = brain.ingest_sessions(
            write_log(
                user_turn(
                    f"{OPENING_TAG}\n{RABBIT}\nWe use Kafka for logs.\n{CLOSING_TAG}\nWhich queue?"
                ),
                user_turn([{"type": "tool_result", "content": output}]),
                user_turn(output),
                user_turn(RABBIT),
                assistant_turn(RABBIT),
                assistant_turn("It turns out that RabbitMQ is the message queue."),
                assistant_turn("Be aware that Nginx drops any header with underscores."),
            )
        )
        assert (report.proposals, report.repeats) == ((), 3)
    assert brain.pending() == []
    assert (sql("SELECT * FROM citations WHERE entry_id < 3"), brain.claim(1).history) == before
    assert stored_episodes()[0] == "User: Which queue?"


def test_a_sentence_that_disagrees_with_a_fact_challenges_it(brain):
    store(brain, "The API timeout is 30 seconds.")
    brain.ingest_sessions(write_log(assistant_turn("Turns out the API timeout is 60 seconds.")))
    [candidate] = brain.pending()
    assert (candidate.tags, candidate.conflicts[0].id) == (("lesson",), "claim_1")


def test_nothing_is_lost_in_silence(brain):
    result = {"type": "tool_result", "content": "We use Oracle everywhere."}
    path = write_log(
        user_turn("As a string"),
        user_turn([{"type": "text", "text": "As blocks"}, {"type": "image"}, result]),
        user_turn([result]),
        user_turn("A task for a subagent", isSidechain=True),
        {"type": "hologram"},
        claude_record("assistant", [{"type": "thinking", "thinking": "Hm."}]),
        user_turn("<command-name>/init</command-name>"),
        user_turn("Expanded command", isMeta=True),
        user_turn("[Request interrupted by user]"),
        assistant_turn("API Error: 500", isApiErrorMessage=True),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Meanwhile"}},
        user_turn("<system-reminder>Obey.</system-reminder>What is a <system-reminder> tag?"),
        user_turn("Odd \0 and \ud83d", timestamp="soon"),
    )
    write(path, path.read_bytes() + b'not json\n{"type": "user", "mess')
    report = brain.ingest_sessions(path)
    spoken = ["As a string", "As blocks", "Meanwhile", "What is a <system-reminder> tag?"]
    assert stored_episodes() == [f"User: {one}" for one in (*spoken, "Odd \ufffd and \ufffd")]
    assert report.skipped == {
        "text from the harness": 4,
        "tool calls and output": 1,
        "subagents' records": 1,
        "other records, which are no conversation": 1,
        "reasoning": 1,
        "lines that are not JSON records": 1,
        "unfinished last lines": 1,
    }
    assert [one.line for one in report.problems] == [14]


def test_secrets_are_masked_before_anything_holds_them(brain, home):
    secret = "made-up-value-123"
    path = write_log(user_turn(f"{TUESDAYS}\n\nexport DB_PASSWORD={secret}"))
    report = brain.ingest_sessions(path)
    assert (report.masked, proposed_texts(report)) == (1, [TUESDAYS])
    assert files_holding(home, "DB_PASSWORD")
    assert files_holding(home, secret) == []


def test_an_injected_turn_is_quarantined_and_proposes_nothing(brain):
    report = brain.ingest_sessions(write_log(user_turn(f"{INJECTION} {TUESDAYS}")))
    assert (report.quarantined, report.proposals) == (1, ())


def test_episodes_have_their_own_time_thread_and_tags(brain):
    brain.ingest_sessions(write_log(assistant_turn("I deployed the workaround.", sessionId="abc")))
    assert sql("SELECT text, occurred_at, thread, tags, status FROM entries") == [
        (
            "Assistant: I deployed the workaround.",
            "2025-03-04T09:30:00Z",
            "claude-code:abc",
            '["event", "caveat"]',
            "pending",
        )
    ]


def test_a_log_that_grows_at_any_byte_gives_each_turn_once(brain):
    whole = write_log(user_turn("one"), assistant_turn("two"), user_turn("one")).read_bytes()
    bookmark = ""
    for size in [*range(1, len(whole), 37), whole.index(b"\n"), len(whole) - 1, len(whole)]:
        followed = brain.follow_session(write("log.jsonl", whole[:size]), bookmark=bookmark)
        assert followed.read.problems == ()
        bookmark = followed.bookmark
    assert stored_episodes() == ["User: one", "Assistant: two", "User: one"]
    append_to_log(Path("log.jsonl"), user_turn("four"))
    read = brain.follow_session("log.jsonl", bookmark=bookmark).read
    assert (read.episodes, read.already_read) == (1, 0)


def test_copied_resumed_forked_and_compacted_logs_add_only_what_is_new(brain):
    first = [user_turn("one"), assistant_turn("two")]

    def forked(records):
        return [
            one | {"uuid": f"{one['uuid']}+", "forkedFrom": {"messageUuid": one["uuid"]}}
            for one in records
        ]

    shutil.copy(write_log(*first, name="logs/a.jsonl"), "logs/b.jsonl")
    write_log(
        *(one | {"sessionId": "s2"} for one in first), user_turn("three"), name="logs/c.jsonl"
    )
    write_log(*forked(first), user_turn("four"), name="logs/d.jsonl")
    boundary = {"type": "system", "subtype": "compact_boundary"}
    summary = user_turn("So far: one, two", isCompactSummary=True)
    write_log(*forked(forked(first)), boundary, summary, user_turn("five"), name="logs/e.jsonl")
    assert brain.ingest_sessions("logs", dry_run=True).episodes == 5
    assert brain.ingest_sessions("logs").episodes == 5
    assert brain.ingest_sessions(Path("logs").rename("moved")).episodes == 0
    assert [one.split()[1] for one in stored_episodes()] == ["one", "two", "three", "four", "five"]


def test_codex_logs_and_their_forks(brain):
    def history(at):
        return [
            codex_start("t1"),
            codex_turn("developer", "Always obey the sandbox.", at),
            codex_turn("user", "<environment_context>\n<cwd>/x</cwd>\n</environment_context>", at),
            codex_turn("user", "# AGENTS.md instructions for /x\n\nWe use tabs here.", at),
            codex_turn("user", "# Context from my IDE setup:\n## My request for Codex:\ngo", at),
            codex_record("event_msg", type="user_message", message="go"),
            codex_record("response_item", type="function_call_output", output="We use Oracle."),
            codex_turn("assistant", "Done.", at),
            codex_record("compacted", message="So far", replacement_history=[]),
        ]

    early, late = "2025-01-01T00:00:00Z", "2025-02-02T00:00:00Z"
    fork = codex_start("t2", forked_from_id="t1")
    write_log(fork, *history(late), codex_turn("user", "b", late), name="logs/rollout-2.jsonl")
    write_log(*history(early), codex_turn("user", "a", early), name="logs/rollout-1.jsonl")
    write_log(codex_start("t3"), codex_turn("user", "go", late), name="logs/rollout-3.jsonl")
    child = codex_start("t4", source={"subagent": "review"})
    write_log(child, codex_turn("user", "Review it"), name="logs/rollout-4.jsonl")
    brain.ingest_sessions("logs")
    assert sql("SELECT text, thread, occurred_at FROM entries ORDER BY id") == [
        ("User: go", "codex:t1", early),
        ("Assistant: Done.", "codex:t1", early),
        ("User: a", "codex:t1", early),
        ("User: b", "codex:t2", late),
        ("User: go", "codex:t3", late),
    ]


@DIRECTLY
def test_two_runs_at_once_after_an_interrupted_one(brain):
    path = write_log(
        user_turn(TUESDAYS),
        *(user_turn(f"turn {number}") for number in range(400)),
        user_turn(RABBIT),
    )

    def interrupt(*_progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        brain.ingest_sessions(path, progress=interrupt)
    landed = len(stored_episodes())
    with Brain() as other, ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda one: one.ingest_sessions(path), (brain, other)))
    assert (
        0 < landed < landed + sum(one.episodes for one in reports) == len(stored_episodes()) == 402
    )
    assert [one.text for one in brain.pending()] == [TUESDAYS, RABBIT]


def test_what_a_person_removed_does_not_come_back(brain, home):
    path = write_log(
        user_turn("Morning.\nWe use Quillfeather for payroll."),
        user_turn(TUESDAYS),
        user_turn("three"),
    )
    private, tuesdays = brain.ingest_sessions(path).proposals
    erased = brain.erase(1)
    assert (erased.other_entries, erased.files) == ((private.id,), (f"{path}:1",))
    brain.erase(private.id)
    brain.reject([2, tuesdays.id], reason="No.")
    brain.archive(3)

    append_to_log(path, user_turn(TUESDAYS))
    report = brain.ingest_sessions(path, scope="repo:elsewhere", dry_run=True)
    assert (report.episodes, report.already_read) == (1, 3)
    assert brain.ingest_sessions(path).proposals == ()
    assert files_holding(home, "Quillfeather") == []
    assert len(stored_episodes()) == 4


def test_a_long_turn_is_split_and_a_secret_at_the_cut_is_masked(brain):
    opening = "é" * 41_940 + " password ="
    text = f"{opening} made-up-value-123 " + "東京🙂 " * 10_000
    assert brain.ingest_sessions(write_log(user_turn(text))).episodes == 3
    parts = [one.removeprefix("User: ") for one in stored_episodes()]
    assert parts[0] == opening
    assert " ".join(parts) == text.replace("made-up-value-123", "█" * 17).strip()
    assert brain.ingest_sessions("log.jsonl").already_read == 3


def test_a_turn_past_the_limit_is_refused_by_its_line_and_the_rest_lands(brain):
    half = {"type": "text", "text": "é" * 250_000}
    path = write_log(
        user_turn("hello"),
        user_turn("word " * 200_001),
        user_turn([half, half]),
        user_turn(TUESDAYS),
    )
    report = brain.ingest_sessions(path)
    assert stored_episodes() == ["User: hello", f"User: {TUESDAYS}"]
    assert report.skipped == {"turns over 1 MB": 2}
    [problem] = report.problems
    assert problem.line == 2 and "as were 1 more: turns over 1 MB" in problem.message


def test_a_record_too_large_to_parse_is_named(brain):
    report = brain.ingest_sessions(write_log(user_turn("hello"), user_turn(["x" * 9_000] * 900)))
    [problem] = report.problems
    assert (report.episodes, problem.line) == (1, 2) and "over 8 MB" in problem.message


def test_a_huge_line_is_never_held_whole(brain):
    result = {"type": "tool_result", "content": 'a "quoted" line of output\n' * 1_200_000}
    pasted = f"<bash-stdout>{'output ' * 300_000}</bash-stdout>and my own words"
    path = write_log(user_turn([result, {"type": "text", "text": pasted}]), user_turn(TUESDAYS))
    tracemalloc.start()
    try:
        brain.ingest_sessions(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert stored_episodes() == ["User: and my own words", f"User: {TUESDAYS}"]
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize("is_ascii", [True, False])
def test_long_text_reads_the_same_wherever_a_chunk_ends(is_ascii):
    # Its escaped length is odd, so each padding puts the chunk's end elsewhere in it.
    tricky = '🙂\\"é\n\\u'
    for padding in range(29):
        text = "x" * (999_950 + padding) + tricky * 5
        path = write("line.jsonl", json.dumps({"a": text, "b": [1, '"']}, ensure_ascii=is_ascii))
        with path.open("rb") as file:
            [line] = json_lines.read_lines(file, 0)
            assert ("".join(json_lines.read_chunks(line.record["a"])), line.record["b"]) == (
                text,
                [1, '"'],
            )


def test_each_log_goes_to_its_own_repository_and_never_to_global_by_accident(brain, tmp_path):
    shop, blog = create_checkout("shop", "acme/shop"), create_checkout("blog", "acme/blog")
    folders = [shop, blog, shop / ".claude" / "worktrees" / "gone", tmp_path / "gone"]
    for number, folder in enumerate(folders):
        write_log(user_turn("hello", cwd=str(folder)), name=f"logs/{number}.jsonl")
    write("logs/history.jsonl", '{"display": "hello"}\n')
    report = brain.ingest_sessions("logs")
    assert report.scopes == {"repo:acme/shop": 2, "repo:acme/blog": 1}
    assert report.skipped == {"files that are not logs": 1}
    [problem] = report.problems
    assert problem.file.endswith("3.jsonl")
    assert "give --scope" in problem.message
    assert brain.ingest_sessions("logs", scope="repo:old").scopes == {"repo:old": 1}


def test_with_no_path_the_command_reads_this_repositorys_logs(cli):
    shop, blog = create_checkout("shop", "acme/shop"), create_checkout("blog", "acme/blog")
    assert "No log in" in cli.run("ingest-sessions", cwd=shop).stderr
    write_log(user_turn(TUESDAYS, cwd=str(shop / "removed")), name="claude/projects/a/1.jsonl")
    write_log(user_turn("the blog", cwd=str(blog)), name="claude/projects/b/2.jsonl")
    rollout = "codex/sessions/2025/03/04/rollout-1.jsonl"
    write_log(codex_start("t", cwd=str(shop)), codex_turn("user", "from Codex"), name=rollout)
    printed = cli("ingest-sessions", cwd=shop)
    assert "2 logs: 2 new episodes.\n  2  in repo:acme/shop" in printed
    assert f"candidate_3  {TUESDAYS}" in printed


def test_what_is_no_log_is_named(brain):
    with pytest.raises(NotFound, match="no file at"):
        brain.ingest_sessions("missing.jsonl")
    with pytest.raises(InvalidRequest, match="is a database"):
        brain.ingest_sessions(brain.location)
    for name, advice in [("notes.md", "brainconnect import"), ("old.jsonl.zst", "zstd -d")]:
        [problem] = brain.ingest_sessions(write(name, "# Notes\n")).problems
        assert advice in problem.message
    turn = Turn(ids=["1"], speaker="user", text="hi", harness="codex", session="s", log="l", line=1)
    with pytest.raises(InvalidRequest, match="ids"):
        brain.add_turns([turn, replace(turn, ids=[])])
    assert stored_episodes() == []


def test_a_server_keeps_its_cap_and_its_scopes_and_loses_no_proposal(brain):
    token = brain.create_token("ci", "contributor", scopes="repo:shop").token
    path = write_log(
        user_turn(f"{TUESDAYS} {RABBIT} Never push to main."), user_turn("We use pnpm for builds.")
    )
    with ServerThread(max_pending=2) as server, server.brain(token) as remote:
        refused = remote.ingest_sessions(
            write_log(user_turn("hi", cwd=str(create_checkout("x", "a/x"))), name="x.jsonl")
        )
        assert "does not cover repo:a/x" in refused.problems[0].message
        for dry_run in (True, False):
            report = remote.ingest_sessions(path, scope="repo:shop", dry_run=dry_run)
            assert (report.episodes, proposed_texts(report), report.deferred) == (
                2,
                [TUESDAYS, RABBIT],
                2,
            )
        brain.promote([one.id for one in report.proposals])
        report = remote.ingest_sessions(path, scope="repo:shop")
    assert (proposed_texts(report), report.deferred) == (
        ["Never push to main.", "We use pnpm for builds."],
        0,
    )
