"""Ranking where the model alone would mislead: long entries, and languages that it cannot read."""

import pytest
from support import recalled, store, write_rows

from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.search import long_turns
from brainconnect.core.search.embedding_model import EmbeddingModel
from brainconnect.core.search.readability import measure_unreadable_share
from brainconnect.core.search.reembedding import Reembedding

MIXED = [
    "We release on Tuesdays.",
    "Passwords are kept in Vault.",
    "Las facturas se generan el primer día de cada mes, y las revisa el equipo de finanzas.",
    "¿Cuándo se reúne el equipo? Se reúne en la sala grande de la oficina.",
    "Резервные копии базы данных хранятся тридцать дней в отдельном облаке.",
    "Сколько раз в году мы собираемся? Два раза.",
    "تحفظ كلمات المرور في الخزنة ولا ترسل بالبريد",
    "متى يبدأ الاجتماع؟ يبدأ في الصباح",
]


def test_only_queries_in_other_languages_are_unreadable(downloaded_model):
    encoder = EmbeddingModel(EmbedSettings()).wait_until_loaded(download=False)
    shares = {
        "how do I run the tests?": 0,
        "kubernetes ingress timeout": 0,
        "café opening hours": 0,
        "when did we move to Los Angeles and El Paso?": 0,
        "cat /etc/os-release de-DE": 0,
        "¿Qué día se publica la nueva versión?": 1,
        "Wo liegen die Passwörter?": 1,
        "Di mana kata sandi disimpan?": 1,
        "где хранятся пароли": 1,
        "密码放在哪里": 1,
        "запустить pytest": 0.5,
    }
    assert {query: measure_unreadable_share(query, encoder) for query in shares} == shares


def test_a_ledger_in_four_languages_answers_in_each(with_model, brain):
    brain.import_path(write_rows("mixed.jsonl", [{"text": text} for text in MIXED]), promote=True)
    answers = {
        "which weekday do new versions ship?": MIXED[0],
        "¿Cuándo se envía la factura?": MIXED[2],
        "Сколько времени мы храним копию?": MIXED[4],
        "где находится Vault": MIXED[1],
        "أين كلمات المرور": MIXED[6],
    }
    assert {query: recalled(brain, query)[0] for query in answers} == answers

    for unrelated in ("Какая завтра будет погода в городе?", "¿Qué hora es en la capital de Perú?"):
        assert brain.recall(unrelated).weak
        assert not brain.remind(unrelated).ids
    assert brain.remind("Где хранятся резервные копии?").ids


def test_a_long_entry_does_not_win_by_having_every_word_somewhere(with_model, brain):
    answer = "Uploads give up after 45 seconds."
    padding = "Keep handlers small, log each request, and return clear errors to the client. " * 4
    scattered = [
        "Choose a timeout for the database pool.",
        "The upload form needs a progress bar.",
        "Write down what each setting is for.",
    ]
    store(brain, answer)
    store(brain, padding.join(scattered))
    assert recalled(brain, "what is the upload timeout setting?")[0] == answer


ENDINGS = ["Our cat sleeps on the printer.", "The spare key is under the zither.", "Lunch is late."]


@pytest.fixture
def wakes(with_model, brain, monkeypatch):
    """Import long turns as if they were many, and note each call for the background process."""
    calls = []
    monkeypatch.setattr(long_turns, "_MANY_TURNS", 1)
    monkeypatch.setattr(Reembedding, "wake", lambda _: calls.append("woken"))
    opening = "assistant: " + "The cluster scales by itself when load rises. " * 12
    rows = [{"text": opening + ending, "kind": "episode"} for ending in ENDINGS]
    brain.import_path(write_rows("long.jsonl", rows), promote=True)
    store(brain, "The office dog is called Biscuit.")
    return calls


def waiting(brain):
    with brain.ledger.store.read() as tx:
        return long_turns.read_waiting(tx)


def test_the_end_of_a_long_turn_is_found_by_its_words_at_once_and_by_meaning_later(brain, wakes):
    assert wakes
    assert waiting(brain) == {1, 2, 3}
    assert recalled(brain, "where is the spare key")[0].endswith(ENDINGS[1])
    assert not recalled(brain, "where does the kitten nap")[0].endswith(ENDINGS[0])

    assert brain.ledger.searcher.reembed()
    assert not waiting(brain)
    assert recalled(brain, "where does the kitten nap")[0].endswith(ENDINGS[0])


def test_a_turn_that_was_erased_while_it_waited_gets_no_vectors(brain, wakes):
    brain.erase(1)
    brain.ledger.searcher.reembed()
    with brain.ledger.store.read() as tx:
        assert not brain.ledger.store.index.read_vectors(tx, [1])
    assert not waiting(brain)


def test_reindex_embeds_long_turns_whole(brain, wakes):
    brain.reindex()
    assert not waiting(brain)
    assert recalled(brain, "where does the kitten nap")[0].endswith(ENDINGS[0])
