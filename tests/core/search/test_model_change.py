"""A change of embedding model moves the ledger by itself, while recall goes on."""

import os
import socket
import time

import pytest
from support import ANY_DATABASE, THIRTY, configure_embedding, recalled, sql, store, write_rows
from support.hooks import hook_context
from support.servers import eventually

from brainconnect import Brain
from brainconnect.core.search import vectors
from brainconnect.core.search.reembedding import Reembedding
from brainconnect.core.system.locks import try_lock_from_hook

pytestmark = pytest.mark.usefixtures("database")

DOG = "The office dog is called Biscuit."


@pytest.fixture
def use_model(home, endpoint):
    """Configures one of the endpoint's models, and gives a `Brain` with those settings."""
    endpoint.synonyms = {"hound": "dog"}
    opened = []

    def use(name):
        configure_embedding(home, base_url=endpoint.url, model=name)
        # A file's time is coarser than the clock.
        os.utime(home / "config.toml", (time.time(), time.time()))
        opened.append(Brain())
        return opened[-1]

    yield use
    for brain in opened:
        brain.close()


@pytest.fixture
def first(use_model):
    """A `Brain` whose model has embedded two facts."""
    brain = use_model("first")
    for fact in (DOG, THIRTY):
        store(brain, fact)
    assert recalled(brain, "hound")[0] == DOG
    return brain


def wait_for_worker(home):
    [folder] = (home / "run").glob("embed-*")

    def has_ended():
        with try_lock_from_hook(folder / "worker.lock", wait=False) as is_free:
            return is_free and not (folder / "wanted").exists()

    # Trying the lock before the worker has taken it would turn the worker away.
    eventually(lambda: not (folder / "wanted").exists())
    eventually(has_ended)


def has_woken_worker(home):
    return (home / "embed.log").exists()


@pytest.mark.parametrize(("name", "dimensions"), [("second", 384), ("first", 768)])
def test_recall_goes_on_and_then_uses_the_new_model(
    first, use_model, endpoint, home, name, dimensions
):
    endpoint.dimensions, endpoint.seed = dimensions, 1
    brain = use_model(name)

    pack = brain.recall("dog")
    assert (pack.retrieval_mode, [item.text for item in pack.items]) == ("fts", [DOG])
    assert "in the background" in pack.warnings[0]

    wait_for_worker(home)
    assert sql("SELECT count(*) FROM unembedded") == [(0,)]
    assert recalled(brain, "hound")[0] == DOG
    assert brain.doctor().ok
    assert (home / "embed.log").read_text() == ""


@ANY_DATABASE
def test_a_model_that_is_swapped_under_a_running_process_is_never_mixed(first, endpoint, home):
    endpoint.dimensions = 768
    store(first, "We release on Tuesdays.")
    assert first.recall("dog").retrieval_mode == "fts"
    wait_for_worker(home)
    assert recalled(first, "hound")[0] == DOG


def test_a_process_with_the_old_settings_does_not_change_it_back(first, use_model, home):
    second = use_model("second")
    second.recall("dog")
    wait_for_worker(home)
    (home / "embed.log").unlink()

    pack = first.recall("dog")
    assert (pack.retrieval_mode, [item.text for item in pack.items]) == ("fts", [DOG])
    assert "Restart it" in pack.warnings[0]
    assert not has_woken_worker(home)
    assert not first.doctor().ok

    assert first.reindex().embedded == 2
    assert recalled(first, "hound")[0] == DOG
    assert "Restart it" in second.recall("dog").warnings[0]
    assert not has_woken_worker(home)


@ANY_DATABASE
def test_saving_the_old_model_again_changes_it_back(first, use_model, home):
    for name in ("second", "first"):
        brain = use_model(name)
        assert brain.recall("dog").retrieval_mode == "fts"
        wait_for_worker(home)
        assert brain.recall("dog").retrieval_mode == "hybrid"


def test_interrupted_work_is_found_by_its_words_and_then_resumed(
    first, use_model, home, monkeypatch
):
    brain = use_model("second")
    encoder = brain.ledger.searcher.model.wait_briefly()
    vectors.change_model(brain.ledger.store, encoder, Reembedding(brain.settings))
    monkeypatch.setattr(vectors, "_BACKGROUND_BATCH_SIZE", 1)
    vectors.embed_newest(brain.ledger.store, encoder)
    made = sql("SELECT * FROM vectors")

    with monkeypatch.context() as still_dead:
        still_dead.setattr(Reembedding, "wake", lambda self: None)
        assert recalled(brain, "office dog")[0] == DOG
        report = brain.import_path(write_rows("rows.jsonl", [{"text": "Lunch is at noon."}]))
        assert "in the background" in report.warnings[0]
        assert sql("SELECT * FROM vectors") == made != []

    brain.recall("dog")
    wait_for_worker(home)
    assert recalled(brain, "hound")[0] == DOG
    assert made[0] in sql("SELECT * FROM vectors")
    assert brain.doctor().ok


def test_the_default_undoes_a_choice_only_in_a_ledger_of_ones_own(
    downloaded_model, first, home, database
):
    configure_embedding(home)
    with Brain() as brain:
        [warning] = brain.recall("dog").warnings
    assert has_woken_worker(home) == (database != "postgres") == ("in the background" in warning)
    if has_woken_worker(home):
        wait_for_worker(home)


@ANY_DATABASE
def test_a_recall_has_the_new_model_fetched_and_a_hook_does_not(first, home, tmp_path, cli):
    configure_embedding(home, model="accurate")
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(60)
        env = {
            "HF_HUB_CACHE": str(tmp_path / "empty"),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
        }
        prompt = {"session_id": "one", "prompt": "What is the office dog called?"}
        assert DOG in hook_context("user-prompt-submit", env=env, **prompt)
        assert not has_woken_worker(home)

        pack = cli.json("recall", "dog", env=env)
        assert pack["items"][0]["text"] == DOG
        assert "being downloaded" in pack["warnings"][0]
        with hub.accept()[0] as connection:
            assert b"all-mpnet-base-v2" in connection.recv(1_000)
    wait_for_worker(home)
    assert "could not be downloaded" in (home / "embed.log").read_text()
    assert len(sql("SELECT * FROM vectors")) == 2
