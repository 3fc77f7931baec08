"""What the librarian sends to a model, and how it takes odd answers and faults."""

import json
import sys
from email.utils import formatdate

import pytest
from support import SQLITE, THIRTY, add_settings, extracted_claim, write
from support.chat_server import HANG, CutOff, Status, sensible_reply
from support.librarians import BOOK, LUNCH, ROOMS, pending_texts, run_librarian

pytestmark = SQLITE


def test_the_request_has_the_tasks_model_the_key_and_a_strict_schema(
    brain, chat, start_librarian, home, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "k-123\n")
    brain.add(write("a.md", f"{THIRTY}\n\nexport DB_PASSWORD=made-up-value-123"))
    add_settings(home, "librarian.models", extract="large")
    one = start_librarian(api_key_env="MY_KEY", max_tokens=0)
    one.extract([1])
    brain.capture(LUNCH)
    one.triage(again=False)

    assert [body["model"] for body in chat.requests] == ["large", "small"]
    assert chat.keys == {"Bearer k-123"}
    assert "made-up" not in json.dumps(chat.requests) and "max_tokens" not in chat.requests[0]
    schema = chat.requests[0]["response_format"]["json_schema"]["schema"]
    for shape in (schema, *schema["$defs"].values()):
        assert (shape["required"], shape["additionalProperties"]) == (
            list(shape["properties"]),
            False,
        )


def test_the_format_falls_back_once_and_refused_options_are_left_out(brain, chat, start_librarian):
    def picky(body):
        for option, said in (
            ("max_tokens", "Use 'max_completion_tokens' instead."),
            ("temperature", "Unsupported value: 'temperature'"),
            ("response_format", "Bad request"),
        ):
            if option in body:
                return Status(400, said)
        return sensible_reply(body)

    chat.otherwise = picky
    for name, text in (("a.md", THIRTY), ("b.md", LUNCH)):
        brain.add(write(name, text))
    assert start_librarian().extract([1, 2]).failed == []
    formats = [body.get("response_format", {}).get("type") for body in chat.requests]
    assert formats == ["json_schema"] * 3 + ["json_object", None, None]
    assert chat.requests[-1]["max_completion_tokens"] == 4_096


GOOD = json.dumps({"claims": [extracted_claim(THIRTY)]})


@pytest.mark.parametrize(
    ("script", "waited"),
    [
        ([f'<think>Maybe {{"claims": []}}?</think>\n```json\n{GOOD}\n```'], []),
        ([f'Maybe {{"claims": []}}?</think>{GOOD}'], []),
        ([f"Sure {{here}} it is: {GOOD} Anything else?"], []),
        ([f'The shape is {{"claims": []}}. Here: {GOOD}'], []),
        ([f'<THINK>a</THINK><think>{{"claims": [], "summary": "{"x" * 300}"}}</think>{GOOD}'], []),
        (['<think>The shape is {"claims": []}. Let me see', GOOD], []),
        ([{"claims": [extracted_claim(THIRTY)], "summary": ["a"], "low_confidence": "no way"}], []),
        (
            [
                {
                    "claims": [extracted_claim(THIRTY), extracted_claim("\ud800" * 50_000)],
                    "summary": "a\0b",
                }
            ],
            [],
        ),
        ([Status(200, "[" * 100_000)], [1]),
        (["I cannot.", GOOD], []),
        ([GOOD[:-9], GOOD], []),
        ([Status(500), Status(502, "<html>")], [1, 2]),
        ([Status(429, headers={"Retry-After": 7})], [7]),
        ([Status(429, headers={"Retry-After": formatdate(0, usegmt=True)})], [0]),
        ([Status(200, "<html>")], [1]),
        ([HANG], [1]),
    ],
)
def test_it_gets_past(brain, chat, start_librarian, pauses, script, waited):
    chat.script = script.copy()
    brain.add(write("a.md", THIRTY))
    report = start_librarian(timeout=2 if HANG in script else 60).extract([1])
    assert (report.failed, pending_texts(brain), pauses) == ([], [THIRTY], waited)


@pytest.mark.parametrize("fault", [CutOff(), Status(400, "exceeds the available context size")])
def test_a_piece_that_does_not_fit_is_halved(brain, chat, start_librarian, fault):
    chat.otherwise = lambda body: (
        fault if len(body["messages"][1]["content"]) > 2_500 else sensible_reply(body)
    )
    brain.add(write("book.md", BOOK))
    assert (start_librarian().extract([1]).failed, pending_texts(brain)) == ([], ROOMS)


def test_a_piece_that_fails_is_left_for_the_next_run_and_the_rest_is_read(
    brain, chat, start_librarian
):
    chat.script = ["Nope.", "Nope."]
    brain.add(write("book.md", BOOK))
    assert len(start_librarian(max_source_chars=2_000).extract([1]).failed) == 1
    assert pending_texts(brain) == ROOMS[3:]
    start_librarian().extract([1])
    assert pending_texts(brain) == ROOMS[3:] + ROOMS[:3]


@pytest.mark.parametrize("fault", [CutOff(), "Nope.", Status(500)])
def test_one_source_that_fails_stays_new_and_the_next_is_read(brain, chat, start_librarian, fault):
    chat.otherwise = lambda body: fault if THIRTY in json.dumps(body) else sensible_reply(body)
    for name, text in (("a.md", THIRTY), ("b.md", LUNCH)):
        brain.add(write(name, text))
    report = start_librarian().extract([1, 2])
    assert [one.source_id for one in report.failed] == [one.id for one in brain.sources()] == [1]
    assert pending_texts(brain) == [LUNCH]


@pytest.mark.parametrize(
    ("fault", "calls"),
    [
        (Status(401, "Bad key k-123"), 1),
        (Status(429, headers={"Retry-After": 9_999}), 1),
        (Status(503), 9),
    ],
)
def test_an_endpoint_that_will_not_answer_ends_the_run_and_is_named(
    brain, chat, start_librarian, fault, calls
):
    chat.otherwise = fault
    ids = [brain.add(write(f"{n}.md", room)).source_id for n, room in enumerate(ROOMS)]
    report = start_librarian().extract(ids)
    assert (len(chat.requests), chat.url in report.stopped, "k-123" in report.stopped) == (
        calls,
        True,
        False,
    )


def test_sources_that_upset_the_endpoint_neither_starve_the_rest_nor_cost_them_the_schema(
    brain, chat, configure_librarian
):
    configure_librarian(network_retries=0)
    faults = dict(zip(ROOMS, [Status(500)] * 3 + [Status(400, "content_filter")], strict=False))
    chat.otherwise = lambda body: (
        faults.get(body["messages"][1]["content"][-23:]) or sensible_reply(body)
    )
    for number, room in enumerate(ROOMS[:5]):
        brain.add(write(f"{number}.md", room))
    assert (run_librarian("catch-up").returncode, pending_texts(brain)) == (1, [])
    run_librarian("catch-up")
    assert (pending_texts(brain), "answered 500" in brain.source(1).problem) == ([ROOMS[4]], True)
    assert chat.requests[6]["response_format"]["type"] == "json_schema"
    assert ROOMS[4] in chat.prompts[6]


def test_calls_keep_to_the_rate(brain, start_librarian, pauses):
    ids = [brain.add(write(f"{n}.md", room)).source_id for n, room in enumerate(ROOMS[:5])]
    start_librarian(calls_per_minute=2).extract(ids)
    assert sum(pauses) == 120


def test_a_command_can_stand_in_for_the_endpoint(brain, start_librarian):
    script = f"""import sys
assert sys.argv[1] == "small" and {THIRTY!r} in sys.stdin.read()
print({GOOD!r})"""
    brain.add(write("a.md", THIRTY))
    brain.add(write("b.md", LUNCH))
    report = start_librarian(command=[sys.executable, "-c", script, "{model}"]).extract([1, 2])
    assert (pending_texts(brain), "exited with 1" in report.failed[0].error) == ([THIRTY], True)
