"""Search by meaning, with the local model or with an endpoint."""

import shutil
import socket
import subprocess
import sys

import pytest
from support import (
    ANY_DATABASE,
    SQLITE,
    THIRTY,
    configure_embedding,
    recalled,
    store,
    write_rows,
)
from support.embedding_server import EmbeddingServer

from brainconnect import Brain
from brainconnect.core.config.settings import FAST_MODEL, EmbedSettings
from brainconnect.core.search import cache, endpoint_encoder, feature_cache, model_files, shortlist

pytestmark = pytest.mark.usefixtures("database")

FACTS = [
    "We release on Tuesdays.",
    "Passwords are kept in Vault.",
    "The office dog is called Biscuit.",
    "Invoices are generated on the first of the month.",
]


def test_a_fact_is_found_by_meaning_right_after_another_process_stores_it(with_model, brain, cli):
    for fact in FACTS[1:]:
        store(brain, fact)
    assert recalled(brain, "where do credentials live?")[0] == FACTS[1]
    cli("promote", cli.json("capture", FACTS[0])["candidate_id"])
    pack = brain.recall("which weekday do new versions ship?")
    assert (pack.retrieval_mode, pack.items[0].text) == ("hybrid", FACTS[0])


def test_the_end_of_a_long_entry_is_found(with_model, brain):
    for fact in FACTS:
        store(brain, fact)
    long = "The cluster scales by itself when load rises. " * 60 + "Our cat sleeps on the printer."
    store(brain, long)
    assert recalled(brain, "where does the kitten nap")[0] == long


def test_scores_do_not_depend_on_the_order_of_import(with_model, tmp_path):
    def scores(name, facts):
        with Brain(db=tmp_path / name) as brain:
            brain.import_path(write_rows("rows.jsonl", [{"text": f} for f in facts]), promote=True)
            return [(item.text, item.score) for item in brain.recall("billing day").items]

    assert scores("one.db", FACTS) == scores("other.db", FACTS[::-1])


def test_a_reviewer_is_shown_the_nearest_fact_though_no_word_is_shared(with_model, brain):
    for fact in FACTS:
        store(brain, fact)
    brain.capture("Secret credentials belong inside a locked safe.")
    assert brain.pending()[0].related[0].text == FACTS[1]


@ANY_DATABASE
def test_a_model_folder_replaces_the_download(home, tmp_path, cli):
    model_files.download(EmbedSettings(model=FAST_MODEL))
    files = model_files.locate(EmbedSettings(model=FAST_MODEL))
    (tmp_path / "mine").mkdir()
    shutil.copy(files.weights, tmp_path / "mine" / "model.onnx")
    shutil.copy(files.tokenizer, tmp_path / "mine")
    configure_embedding(home, folder=str(tmp_path / "mine"))
    no_cache = {"HF_HUB_CACHE": str(tmp_path / "empty")}
    cli("import", write_rows("rows.jsonl", [{"text": f} for f in FACTS]), "--promote", env=no_cache)
    assert cli.json("recall", "canine", env=no_cache)["items"][0]["text"] == FACTS[2]

    (tmp_path / "mine" / "model.onnx").write_bytes(b"damaged")
    pack = cli.json("recall", "dog", env=no_cache)
    assert (pack["retrieval_mode"], pack["items"][0]["text"]) == ("fts", FACTS[2])
    assert "could not be loaded" in pack["warnings"][0]


@ANY_DATABASE
def test_without_a_model_recall_goes_by_keyword_and_downloads_nothing(home, tmp_path, cli):
    configure_embedding(home)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.setblocking(False)
        env = {
            "HF_HUB_CACHE": str(tmp_path / "empty"),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
        }
        cli("promote", cli.json("capture", THIRTY, env=env)["candidate_id"], env=env)
        result = cli.run("recall", "timeout", env=env)
        assert THIRTY in result.stdout
        assert result.stderr.count("keyword-only") == 1
        assert "brainconnect init" in result.stderr

        configure_embedding(home, download=False)
        assert "switched off" in cli.json("init", env=env)["warnings"][0]
        with pytest.raises(BlockingIOError):
            hub.accept()


@ANY_DATABASE
def test_a_failed_download_is_announced_and_the_import_still_lands(home, tmp_path, cli, endpoint):
    configure_embedding(home)
    env = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_ENDPOINT": endpoint.url}
    result = cli.run("import", write_rows("rows.jsonl", [{"text": THIRTY}]), "--promote", env=env)
    assert result.returncode == 0
    assert "Downloading the embedding model" in result.stderr
    assert (result.stderr.count("keyword-only"), len(result.stderr.splitlines())) == (1, 2)
    assert THIRTY in cli("recall", "timeout", env=env)


def test_a_long_lived_reader_is_told_once(brain):
    packs = [brain.recall("timeout") for _ in range(2)]
    assert [(pack.retrieval_mode, len(pack.warnings)) for pack in packs] == [("fts", 1), ("fts", 0)]


@ANY_DATABASE
def test_running_the_model_leaves_no_telemetry_state(with_model, tmp_path, cli, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    (tmp_path / "user").mkdir()
    assert cli.json("recall", "anything")["retrieval_mode"] == "hybrid"
    assert list((tmp_path / "user").iterdir()) == []


def test_an_endpoint_replaces_the_model_and_never_gets_a_secret(home, endpoint, monkeypatch):
    configure_embedding(home, base_url=endpoint.url, model="mock", api_key_env="MOCK_KEY")
    monkeypatch.setenv("MOCK_KEY", "k")
    endpoint.synonyms = {"hound": "dog"}
    with Brain() as brain:
        for fact in (*FACTS, "DB_PASSWORD=made-up-value-123"):
            store(brain, fact)
        assert endpoint.requests == []
        assert recalled(brain, "hound")[0] == FACTS[2]
        brain.recall("who has DB_PASSWORD=made-up-value-123")
    assert {(path, key, body["model"]) for path, key, body in endpoint.requests} == {
        ("/v1/embeddings", "Bearer k", "mock")
    }
    assert "made-up" not in repr(endpoint.requests)


@ANY_DATABASE
def test_an_endpoint_on_this_machine_is_not_reached_through_a_proxy(home, endpoint, monkeypatch):
    configure_embedding(home, base_url=endpoint.url, model="mock")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with EmbeddingServer() as proxy, Brain() as brain:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        store(brain, THIRTY)
        assert brain.recall("timeout").retrieval_mode == "hybrid"
        assert proxy.requests == []


def test_a_failing_endpoint_falls_back_to_keywords_and_is_then_left_alone(home, endpoint):
    configure_embedding(home, base_url=endpoint.url, model="mock")
    with Brain() as brain:
        store(brain, THIRTY)
        brain.recall("timeout")
        endpoint.status = 500
        pack = brain.recall("timeout")
        assert (pack.retrieval_mode, len(pack.items)) == ("fts", 1)
        assert "answered 500" in pack.warnings[0]
        asked = len(endpoint.requests)
        assert recalled(brain, "timeout") == [THIRTY]
        assert len(endpoint.requests) == asked


@SQLITE
def test_a_process_that_ends_while_the_model_loads_does_not_abort(with_model):
    script = """
import atexit, sys, time
from brainconnect import Brain
brain = Brain()
atexit.register(lambda: print(brain.status().semantic))
brain.warm_up()
while "onnxruntime" not in sys.modules:
    time.sleep(0.001)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "True\n", "")


def recall_warning(home, **embed):
    """Return the warning of a recall that has to fall back to keywords with these settings."""
    configure_embedding(home, **embed)
    with Brain() as brain:
        store(brain, THIRTY)
        pack = brain.recall("timeout")
    assert (pack.retrieval_mode, [item.text for item in pack.items]) == ("fts", [THIRTY])
    [warning] = pack.warnings
    return warning


def test_an_endpoint_is_not_called_without_its_key(home, endpoint, monkeypatch):
    monkeypatch.delenv("MOCK_KEY", raising=False)
    warning = recall_warning(home, base_url=endpoint.url, model="mock", api_key_env="MOCK_KEY")
    assert "api_key_env names is not set" in warning
    assert endpoint.requests == []


@pytest.mark.parametrize("vector", [0.5, [float("nan")], "text"])
def test_an_endpoint_that_sends_no_usable_vectors_is_named(home, endpoint, vector):
    endpoint.embed = lambda text: vector
    warning = recall_warning(home, base_url=endpoint.url, model="mock")
    assert "sent something other than embeddings" in warning


def test_an_endpoint_that_hangs_up_is_named(home, endpoint):
    def hang_up(text):
        raise ConnectionAbortedError

    endpoint.embed = hang_up
    assert "did not answer" in recall_warning(home, base_url=endpoint.url, model="mock")


def test_a_rate_limit_is_not_waited_out_for_longer_than_a_caller_can(home, endpoint, monkeypatch):
    endpoint.status = 429
    monkeypatch.setattr(endpoint_encoder, "_FIRST_PAUSE_SECONDS", 3_600)
    assert "keeps answering 429" in recall_warning(home, base_url=endpoint.url, model="mock")
    assert len(endpoint.requests) == 1


def test_a_model_folder_that_lacks_its_files_is_named(home):
    (home / "mine").mkdir()
    assert f"The folder {home / 'mine'} lacks tokenizer.json" in recall_warning(home, folder="mine")


def test_a_full_search_cache_changes_no_result(home, endpoint, monkeypatch):
    configure_embedding(home, base_url=endpoint.url, model="mock")
    for limit in ("_KEPT_VIEWS", "_KEPT_POSTINGS"):
        monkeypatch.setattr(cache, limit, 1)
    monkeypatch.setattr(feature_cache, "_KEPT_BYTES", 1)
    with Brain() as brain:
        store(brain, FACTS[0], scopes="repo:a")
        store(brain, FACTS[2], scopes="repo:b")
        for _ in range(2):
            assert recalled(brain, "release dog", scopes="repo:a") == [FACTS[0]]
            assert recalled(brain, "release dog", scopes="repo:b") == [FACTS[2]]


def test_views_share_their_vectors_only_while_they_have_the_same_entries(home, endpoint):
    configure_embedding(home, base_url=endpoint.url, model="mock")

    def found(scope):
        return {hit.text for hit in brain.search(FACTS[0], mode="semantic", scopes=scope).results}

    with Brain() as brain:
        store(brain, FACTS[0], scopes="global")
        assert found("repo:a") == found("repo:b") == {FACTS[0]}
        in_a, in_b = "We release the app on Tuesdays.", "We release the site on Tuesdays."
        store(brain, in_a, scopes="repo:a")
        store(brain, in_b, scopes="repo:b")
        assert (found("repo:a"), found("repo:b")) == ({FACTS[0], in_a}, {FACTS[0], in_b})


@pytest.mark.parametrize("exact_up_to", [0, 2_000])
def test_a_cache_that_follows_changes_ranks_as_a_new_one_does(
    home, endpoint, monkeypatch, exact_up_to
):
    configure_embedding(home, base_url=endpoint.url, model="mock")
    monkeypatch.setattr(shortlist, "EXACT_UP_TO", exact_up_to)
    # The centre of a large view is meant to lag.
    monkeypatch.setattr(cache.SearchCache, "estimate_centre", lambda *_: None)

    def scores(reader):
        return {hit.text: hit.score for hit in reader.search(FACTS[0], mode="hybrid").results}

    def add_a_window():
        index = brain.ledger.store.index
        with brain.ledger.store.write() as tx:
            index.put_vectors(tx, [(2, vector) for _, vector in index.read_vectors(tx, [1])])

    with Brain() as brain:
        for change, count in (
            (lambda: store(brain, FACTS[0]), 1),
            (lambda: store(brain, FACTS[1]), 2),
            (lambda: brain.capture(FACTS[2]), 2),
            (add_a_window, 2),
            (lambda: brain.archive(1), 1),
            (lambda: (brain.promote(3), brain.archive(2)), 1),
            (brain.undo, 2),
        ):
            change()
            with Brain() as new:
                expected = scores(new)
            assert (scores(brain), len(expected)) == (pytest.approx(expected, abs=2e-4), count)
