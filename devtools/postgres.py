"""A throw-away PostgreSQL with pgvector, on loopback. Run this module to install its programs."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from devtools import conda

_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# PostgreSQL refuses to run as root, and the user that it runs as may not see into root's clone.
_DEFAULT_PREFIX = Path("/opt") if _IS_ROOT else Path(__file__).parent.parent / ".tools"
BIN = Path(os.environ.get("POSTGRES_BIN") or _DEFAULT_PREFIX / "brainconnect-postgres" / "bin")
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
HOW_TO_GET_IT = (
    "needs PostgreSQL with pgvector: run `make postgres`, or set POSTGRES_BIN to the folder that "
    "has initdb"
)


def is_installed() -> bool:
    return shutil.which("initdb", path=BIN) is not None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


class Cluster:
    """`settings` are those of postgresql.conf. Leaving the `with` block deletes it all."""

    def __init__(self, **settings: object) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="brainconnect-postgres-"))
        self._numbers = count()
        if _IS_ROOT:
            shutil.chown(self.folder, "nobody")
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")
        settings |= {"port": self.port, "listen_addresses": "127.0.0.1"}
        with (self.folder / "postgresql.conf").open("a", encoding="utf-8") as file:
            for name, value in (settings | {"unix_socket_directories": ""}).items():
                file.write(f"{name} = '{value}'\n")

    def __enter__(self) -> "Cluster":
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        if (self.folder / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")

    def stop(self) -> None:
        """As a crash would: the next start has to recover from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Stop its processes with SIGSTOP. The kernel goes on accepting their connections."""
        postmaster = int((self.folder / "postmaster.pid").read_text().partition("\n")[0])
        os.kill(postmaster, signal.SIGSTOP)
        children = Path(f"/proc/{postmaster}/task/{postmaster}/children")
        try:
            with stopped(*map(int, children.read_text().split())):
                yield
        finally:
            os.kill(postmaster, signal.SIGCONT)

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options: str = "") -> str:
        name = f"ledger_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} STRATEGY file_copy {options}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, statement: str, url: str | None = None) -> list[tuple]:
        import psycopg

        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def _run(self, program: str, *arguments: object) -> None:
        subprocess.run(
            [BIN / program, "-D", self.folder, *arguments],
            user="nobody" if _IS_ROOT else None,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )


@contextmanager
def stopped(*process_ids: int) -> Iterator[None]:
    def send(number: int) -> None:
        for process_id in process_ids:
            with suppress(ProcessLookupError):
                os.kill(process_id, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


@contextmanager
def pgbouncer(cluster: Cluster) -> Iterator[int]:
    """Run PgBouncer in transaction mode before a cluster, on loopback. Gives its port."""
    port, settings = free_port(), cluster.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\nadmin_users = postgres\npool_mode = transaction\nserver_round_robin = 1\n"
    )
    user = "nobody" if _IS_ROOT else None
    with subprocess.Popen([PGBOUNCER, "--quiet", settings], user=user) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield port
        finally:
            process.kill()


def install() -> None:
    if not is_installed():
        otherwise = ", or set POSTGRES_BIN to a PostgreSQL with pgvector"
        conda.create(BIN.parent, "postgresql", "pgvector>=0.8", otherwise=otherwise)


if __name__ == "__main__":
    install()
