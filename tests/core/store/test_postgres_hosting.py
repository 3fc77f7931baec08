"""PostgreSQL as hosts run it: behind a pooler, with pgvector set apart, and sometimes frozen."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import (
    IS_THOROUGH,
    POSTGRES,
    ROOT,
    SIXTY,
    THIRTY,
    connect_directly,
    files_holding,
    recalled,
    require,
    sql,
    store,
)
from support.servers import ServerThread, eventually

from brainconnect import BackendError, Brain
from brainconnect.core.store import postgres_connection
from devtools import postgres

pytestmark = POSTGRES
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="finds the server's processes in /proc")


@pytest.fixture
def pooled_url(database, cluster, empty_postgres):
    require(postgres.PGBOUNCER, "needs PgBouncer: install Debian's pgbouncer")
    with postgres.pgbouncer(cluster) as port:
        yield empty_postgres.replace(f":{cluster.port}/", f":{port}/")


@pytest.fixture
def impatience(monkeypatch):
    """Shorter waits than the real ones, which `THOROUGH` uses."""
    if not IS_THOROUGH:
        monkeypatch.setattr(postgres_connection, "_SILENT_SECONDS", 0.2)
        monkeypatch.setattr(postgres_connection, "_PROBE_SECONDS", 2)


def use_all_of(url, home):
    """Does each kind of work that has SQL of its own on PostgreSQL."""
    with Brain(db=url) as brain, Brain(db=url) as other, ThreadPoolExecutor() as pool:
        assert brain.import_path(ROOT / "examples" / "decisions", dry_run=True).added
        brain.import_path(ROOT / "examples" / "decisions", promote=True)
        notes = [f"Room {number} has a desk." for number in range(8)]
        list(pool.map(lambda one: [one.capture(note) for note in notes], (brain, other)))
        private = store(brain, "Quillfeather has xanthopsia.")
        backup = brain.backup("kept.backup").path
        brain.erase(private)
        assert files_holding(home, "xanthops") == []
        brain.restore(backup, replace=True)
        assert brain.reindex().embedded
        assert "photos" in recalled(other, "where are pictures kept")[0]
        assert {check.status for check in brain.doctor().checks} == {"ok"}


def test_it_works_through_a_pooler_in_transaction_mode(with_model, pooled_url, cluster, home):
    use_all_of(pooled_url, home)
    left = "SELECT current_setting('lock_timeout'), (SELECT count(*) FROM pg_prepared_statements)"
    assert {cluster.sql(left, pooled_url)[0] for _ in range(8)} == {("0", 0)}


def test_it_works_with_pgvector_off_the_search_path(with_model, database, empty_postgres, home):
    sql('CREATE SCHEMA "Add ons"; CREATE EXTENSION vector SCHEMA "Add ons"')
    use_all_of(empty_postgres, home)
    assert sql("SELECT tablename FROM pg_tables WHERE schemaname = 'Add ons'") == []


def test_a_role_that_may_not_use_the_schema_of_pgvector_is_told(database, cluster):
    cluster.sql("CREATE ROLE tenant LOGIN")
    url = cluster.new_database("OWNER tenant")
    cluster.sql("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions", url)
    with pytest.raises(BackendError, match="GRANT USAGE ON SCHEMA extensions"):
        Brain(db=url.replace("postgres@", "tenant@"))


@LINUX
@pytest.mark.parametrize("is_pooled", [False, True] if IS_THOROUGH else [False])
def test_calls_get_503_while_the_server_is_frozen(
    database, cluster, impatience, request, monkeypatch, is_pooled
):
    with closing(connect_directly()) as blocker, ThreadPoolExecutor(12) as pool:
        if is_pooled:
            monkeypatch.setenv("BRAINCONNECT_DB", request.getfixturevalue("pooled_url"))
        with ServerThread(rate_limit=0) as server:
            # Keeps three calls inside their statements, and the others in the queue behind them.
            blocker.execute("BEGIN; LOCK TABLE entries IN EXCLUSIVE MODE")
            calls = [pool.submit(server.post, "/v1/capture", text=THIRTY) for _ in range(12)]
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            eventually(lambda: blocker.execute(waiting).fetchone()[0] >= 3)
            with cluster.frozen():
                answers = [call.result() for call in calls]
                assert server.get("/health").status_code == 503
            blocker.execute("ROLLBACK")
            refusals = {(one.status_code, one.json()["error"]["retryable"]) for one in answers}
            assert refusals == {(503, True)}
            eventually(lambda: server.post("/v1/capture", text=SIXTY).status_code == 200)


@LINUX
def test_a_call_ends_when_its_backend_alone_is_frozen(brain, impatience):
    with pytest.raises(BackendError, match="not answer"), brain.ledger.store.read() as tx:
        [(backend,)] = tx.select("SELECT pg_backend_pid()")
        with postgres.stopped(backend):
            tx.select("SELECT 1")
    store(brain, THIRTY)


def test_a_long_statement_is_not_taken_for_a_frozen_server(pooled_url, impatience):
    def sleep(url):
        with Brain(db=url) as brain, brain.ledger.store.write_log(wait=1) as tx:
            return tx.select(f"SELECT 1 FROM pg_sleep({20 if IS_THOROUGH else 2.5})")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(sleep, (None, pooled_url))) == [[(1,)]] * 2
