"""What is particular to PostgreSQL. The ledger's own tests run on it too."""

import os
import random
from contextlib import closing

import pytest
from support import (
    IS_THOROUGH,
    POSTGRES,
    ROOT,
    SQLITE,
    THIRTY,
    configure_embedding,
    recalled,
    sql,
    store,
    write_rows,
)

from benchmarks.suite import Suite, recall_at
from brainconnect import BackendError, Brain
from brainconnect.core.model.errors import Busy
from brainconnect.core.search import shortlist
from brainconnect.core.store import postgres_pool
from devtools.postgres import free_port

pytestmark = POSTGRES


def test_another_programs_database_is_refused_untouched(database):
    sql("CREATE TABLE entries (x integer)")
    with pytest.raises(BackendError, match="another program"):
        Brain()
    assert sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("entries",)]


def test_a_database_that_is_not_utf8_is_refused(cluster):
    with pytest.raises(BackendError, match="UTF8"):
        Brain(db=cluster.new_database("TEMPLATE template0 ENCODING 'LATIN1'"))


def test_an_ordinary_role_is_enough_once_pgvector_is_enabled(cluster):
    cluster.sql("CREATE ROLE owner LOGIN")
    as_superuser = cluster.new_database(
        "OWNER owner TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'sv-SE'"
    )
    url = as_superuser.replace("postgres@", "owner@")
    with pytest.raises(BackendError, match="CREATE EXTENSION vector"):
        Brain(db=url)
    cluster.sql("CREATE EXTENSION vector", as_superuser)
    with Brain(db=url.replace("postgresql:", "postgres:")) as brain:
        store(brain, THIRTY, valid_from="2020-01-01", valid_until="2999-01-01")
        assert brain.import_path(ROOT / "examples" / "decisions", dry_run=True).added
        assert recalled(brain, "timeout") == [THIRTY]
        assert "write-ahead log" in brain.erase(1).warnings[0]
        assert brain.doctor().ok


@SQLITE
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@127.0.0.1:{port}/db", "refused"),
        ("postgresql://127.0.0.1:{port}/db?password=hunter2", "refused"),
        ("postgresql://me:hun@hunter2@127.0.0.1:{port}/db", "%40"),
        ("postgresql://me:hunter2/x@127.0.0.1:{port}/db", "%2F"),
        ("postgresql://me:hunter2%zz@127.0.0.1:{port}/db", "%25"),
        ("postgresql:/me:hunter2@127.0.0.1/db", "postgresql://"),
        ("mysql://me:hunter2@127.0.0.1/db", "postgresql://"),
        ("host=127.0.0.1 password=hunter2", "postgresql://"),
    ],
)
def test_a_url_that_does_not_work_is_explained_without_its_password(cli, url, cause):
    refusal = cli.refusal("health", env={"BRAINCONNECT_DB": url.format(port=free_port())})
    assert (cause in refusal, "hunter2" in refusal) == (True, False)


def test_the_password_is_in_nothing_that_commands_print(cli):
    secret = {"BRAINCONNECT_DB": os.environ["BRAINCONNECT_DB"].replace("@", ":hunter2@")}
    printed = [cli(*line.split(), env=secret) for line in ("init", "doctor", "mcp info")]
    assert ["hunter2" in text for text in printed] == [False] * 3


def test_a_dropped_connection_is_not_the_callers_problem(brain):
    store(brain, THIRTY)
    sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    assert recalled(brain, "timeout") == [THIRTY]


def test_the_longest_text_and_labels_fit(brain):
    noise = random.Random(0)
    words = " ".join(noise.randbytes(3).hex() + "-x" for _ in range(10_000))
    label = noise.randbytes(490).hex()
    text = f"{words} {'1.' * 3_000}1 it's a\\b"
    store(brain, text, scopes=f"repo:{label[:950]}", key=label, thread=label)
    assert brain.search(words[:8], scopes=f"repo:{label[:950]}").count == 1


@pytest.mark.parametrize("dimensions", [100, 128])
def test_a_filtered_search_by_meaning_finds_a_small_scope_in_a_large_ledger(
    database, home, endpoint, monkeypatch, dimensions
):
    endpoint.dimensions = dimensions
    configure_embedding(home, base_url=endpoint.url, model="mock")
    rows = [{"text": f"alpha beta n{n}", "kind": "episode"} for n in range(300)]
    rows += [
        {"text": f"gamma delta m{n}", "kind": "episode", "scope": "repo:a"} for n in range(400)
    ]
    monkeypatch.setattr(shortlist, "EXACT_UP_TO", 0)
    monkeypatch.setattr(shortlist, "_BY_SKETCH", 0)
    with Brain(scope="repo:b") as brain:
        brain.import_path(write_rows("rows.jsonl", rows), promote=True)
        sql("ANALYZE")
        found = brain.search("alpha beta m7", mode="semantic", scopes="repo:a", limit=10).results
    assert (len(found), {hit.scope for hit in found}) == (10, {"repo:a"})
    assert "gamma delta m7" in [hit.text for hit in found]


@SQLITE
@pytest.mark.parametrize("way", ["approximate", "keywords", *["exact"] * IS_THOROUGH])
def test_recall_is_as_good_as_on_sqlite(with_model, brain, home, empty_postgres, monkeypatch, way):
    suite = Suite(ROOT / "benchmarks" / "suites" / "team")
    questions = suite.rows("questions")
    brain.import_path(suite.folder / "memories.jsonl", promote=True)
    brain.transfer(empty_postgres)
    if way == "approximate":
        monkeypatch.setattr(shortlist, "EXACT_UP_TO", 0)
    configure_embedding(home, enabled=way != "keywords")

    def quality(db):
        with Brain(db=db) as one:
            packs = [one.recall(q["question"], scopes=q["scope"], limit=10) for q in questions]
        return recall_at(10, questions, [[i.external_id for i in pack.items] for pack in packs])

    assert quality(empty_postgres) >= quality(home / "ledger.db") - 0.02 > 0.4


def test_a_read_only_database_answers_a_recall_and_says_why_it_saves_nothing(brain):
    store(brain, THIRTY)
    name = os.environ["BRAINCONNECT_DB"].rpartition("/")[2]
    sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with Brain() as replica:
        assert recalled(replica, "timeout") == [THIRTY]
        with pytest.raises(BackendError, match="is read-only for this role, so nothing was saved"):
            replica.capture("Builds use make.")


def test_a_full_pool_says_that_it_is_busy_and_then_recovers(database, monkeypatch):
    monkeypatch.setattr(postgres_pool, "CONNECTIONS", 1)
    with closing(postgres_pool.PostgresPool(os.environ["BRAINCONNECT_DB"])) as pool:
        with pool.transaction("BEGIN", wait=0), pytest.raises(Busy), pool.transaction("BEGIN", 0):
            pass
        with pool.transaction("BEGIN", wait=0) as cursor:
            assert cursor.execute("SELECT 1").fetchall() == [(1,)]
