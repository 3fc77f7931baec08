"""Another PostgreSQL takes the place of the first. `make bench-failover` does it under load."""

import shutil
import socket
import sys
from contextlib import closing

import psycopg
import pytest
from support import POSTGRES, recalled, require, store

from brainconnect import BackendError, Brain
from brainconnect.core.store import postgres_connection, postgres_pool
from devtools import postgres

pytestmark = POSTGRES


@pytest.fixture(scope="module")
def other_cluster():
    with postgres.Cluster(fsync="off") as other:
        yield other


def test_what_is_written_after_the_database_went_back_in_time_is_found(
    with_model, database, other_cluster, tmp_path
):
    url = other_cluster.new_database()
    with Brain(db=url) as brain:
        store(brain, "Lunch is at noon.")
        other_cluster.stop()
        lagging = shutil.copytree(other_cluster.folder, tmp_path / "lagging")
        owner = other_cluster.folder.stat().st_uid
        other_cluster.start()
        store(brain, "Invoices go out on Mondays.")
        assert recalled(brain, "invoices or photos")[0].startswith("Invoices")

        other_cluster.stop()
        shutil.rmtree(other_cluster.folder)
        lagging.rename(other_cluster.folder)
        for path in (other_cluster.folder, *other_cluster.folder.rglob("*")):
            shutil.chown(path, owner)
        other_cluster.start()
        store(brain, "Photos are in the blue bucket.")
        with Brain(db=url) as fresh:
            assert brain.recall("photos").items == fresh.recall("photos").items


@pytest.mark.skipif(sys.platform != "linux", reason="stops a backend with a signal")
def test_a_call_ends_when_the_pooler_has_moved_on_from_its_server(
    database, cluster, other_cluster, empty_postgres, monkeypatch
):
    require(postgres.PGBOUNCER, "needs PgBouncer: install Debian's pgbouncer")
    monkeypatch.setattr(postgres_connection, "_SILENT_SECONDS", 0.2)
    name = empty_postgres.rpartition("/")[2]
    other_cluster.sql(f"DROP DATABASE IF EXISTS {name}")
    other_cluster.sql(f"CREATE DATABASE {name}")
    with postgres.pgbouncer(cluster) as port:
        pooler = f"postgresql://postgres@127.0.0.1:{port}"
        with (
            Brain(db=f"{pooler}/{name}") as brain,
            pytest.raises(BackendError, match="not answer"),
            brain.ledger.store.read() as tx,
            postgres.stopped(*tx.select("SELECT pg_backend_pid()")[0]),
        ):
            settings = cluster.folder / "pgbouncer.ini"
            moved = settings.read_text().replace(f"={cluster.port} ", f"={other_cluster.port} ")
            settings.write_text(moved)
            with psycopg.connect(f"{pooler}/pgbouncer", autocommit=True) as console:
                console.execute("RELOAD")
            tx.select("SELECT 1")


def test_a_silent_host_in_the_url_does_not_keep_calls_from_the_next(database, cluster, monkeypatch):
    # As with the defaults, the pool's wait for a connection ends before the wait for the host.
    monkeypatch.setattr(postgres_pool, "_CONNECT_SECONDS", 1.9)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = f"127.0.0.1:{silent.getsockname()[1]},127.0.0.1:{cluster.port}"
        url = f"postgresql://postgres@{hosts}/postgres?connect_timeout=2"
        pool = postgres_pool.PostgresPool(url)
        with closing(pool), pool.transaction("BEGIN; SELECT 1", wait=1) as cursor:
            assert cursor.connection.info.port == cluster.port


def test_the_server_gives_up_on_a_vanished_writer_within_seconds(brain):
    with brain.ledger.store.write() as tx:
        # These are read back from the socket itself.
        assert tx.select("SHOW tcp_keepalives_idle") == [("5",)]
        assert tx.select("SHOW tcp_user_timeout") == [("10000",)]
