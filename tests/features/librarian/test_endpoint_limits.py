"""Endpoints with a small context, a missing model, a narrow key or a quota."""

import json

import pytest
from support import SQLITE, THIRTY, configure_embedding, recalled, store, write
from support.chat_server import Status, sensible_reply
from support.librarians import BOOK, ROOMS, pending_texts, run_librarian

from brainconnect import Brain

pytestmark = SQLITE

# With the tokens that a character takes in a tokenizer that hardly knows the script.
SCRIPTS = {
    "Russian": ("Сервер сборки стоит в подвале, и ключ от него у дежурного. ", 1),
    "Armenian": ("Կառուցման սերվերը գտնվում է նկուղում։ ", 2),
    "Chinese": ("构建服务器在地下室里。", 3),
    "emoji": ("🚀🎉🧪", 4),
}


def prompt_of(body):
    return "".join(message["content"] for message in body["messages"])


def tokens_in(body, cost):
    prompt = prompt_of(body)
    foreign = sum(not one.isascii() for one in prompt)
    return foreign * cost + (len(prompt) - foreign) // 3


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_prompt_leaves_room_for_a_reply_in_4096_tokens(brain, chat, start_librarian, script):
    sentence, cost = SCRIPTS[script]
    text = (sentence * (8_000 // len(sentence))).strip()
    brain.add(write("a.txt", text))
    assert (start_librarian().extract([1]).failed, brain.source(1).status) == ([], "extracted")
    assert "".join(prompt.partition("\n\n")[2] for prompt in chat.prompts) == text

    brain.capture(f"Some words come first. {text}")
    assert start_librarian().triage(again=False).triaged == 1 and '"proposal"' in chat.prompts[-1]
    write("code/a.py", "".join(f"NAME_{n} = '{sentence}'\n" for n in range(200)))
    chat.otherwise = {"concepts": []}
    assert run_librarian("concepts", "code").returncode == 0 and "NAME_199" in chat.prompts[-1]
    assert max(tokens_in(body, cost) for body in chat.requests) < 3_300


@pytest.mark.parametrize("cut_to", [1_024, 514, 700])
def test_a_prompt_that_the_endpoint_cut_is_sent_again_in_smaller_pieces(
    brain, chat, start_librarian, cut_to
):
    def is_cut(body):
        return len(prompt_of(body)) // 4 > 1_024

    chat.count_tokens = lambda body: cut_to if is_cut(body) else len(prompt_of(body)) // 4
    chat.otherwise = lambda body: {"claims": []} if is_cut(body) else sensible_reply(body)
    brain.add(write("book.md", BOOK))
    assert (start_librarian().extract([1]).failed, pending_texts(brain)) == ([], ROOMS)


def test_a_count_that_only_looks_like_a_cut_is_none_and_a_real_one_is_told(
    brain, chat, start_librarian
):
    counts = iter([512, 521])
    chat.count_tokens = lambda _: next(counts, 512)
    for name, text in (("a.md", THIRTY), ("b.md", ROOMS[0])):
        brain.add(write(name, text))
    [failure] = start_librarian().extract([1, 2]).failed
    assert (pending_texts(brain), failure.source_id, brain.source(2).status) == ([THIRTY], 2, "new")
    assert "does not fit the model's context" in failure.error


@pytest.mark.parametrize(
    ("listing", "reply", "told"),
    [
        (Status(200, '{"data": null}'), Status(404), "ollama pull small"),
        (Status(200, '{"data": [{"id": "other"}]}'), Status(404), "ollama pull small"),
        (Status(401), Status(401), "check the key"),
        (Status(200, '{"data": [{"id": "any.gguf"}]}'), "Hello", None),
        (Status(401), "Hello", None),
    ],
)
def test_status_fails_unless_the_model_can_be_asked(
    brain, chat, configure_librarian, listing, reply, told
):
    configure_librarian()
    chat.listing, chat.otherwise = listing, reply
    result = run_librarian("status", "--json")
    state = json.loads(result.stdout)
    assert (result.returncode, state["reachable"]) == ((1, False) if told else (0, True))
    assert (told or "answers") in state["reachable_detail"]


def test_a_key_that_may_chat_but_not_list_models_is_enough(brain, chat, configure_librarian):
    configure_librarian()
    chat.listing = Status(401)
    brain.add(write("a.md", THIRTY))
    assert (run_librarian("catch-up").returncode, pending_texts(brain)) == (0, [THIRTY])


def test_an_embeddings_endpoint_is_asked_again_after_a_429(database, home, endpoint, monkeypatch):
    def every_other(server):
        return 429 if len(server.requests) % 2 else 200

    monkeypatch.setattr(type(endpoint), "status", property(every_other), raising=False)
    configure_embedding(home, base_url=endpoint.url, model="mock")
    endpoint.synonyms = {"deadline": "timeout"}
    with Brain() as brain:
        store(brain, THIRTY)
        brain.reindex()
        assert recalled(brain, "deadline") == [THIRTY]
