"""The set-up in deploy/cluster, with each host in a network namespace."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx2
import psycopg

from devtools import namespaces, postgres
from devtools.namespaces import Host

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
PROXY_PORT = 8080
_DEPLOY = Path(__file__).parent.parent / "deploy" / "cluster"
_PATIENCE_SECONDS = 90
# The clients run beside nginx.
_PROXY = Host("proxy", 1)
_SERVERS = [Host("server1", 11), Host("server2", 12)]
_PRIMARY = Host("primary", 21)
_STANDBY = Host("standby", 22)
_WRITE_LOCK_HOLDER = """SELECT host(client_addr), state FROM pg_locks
    JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted"""


class Cluster:
    """nginx, two server hosts, a primary and a synchronous standby.

    Make it under `namespaces.run_isolated`, which also ends its processes.
    """

    def __init__(self, folder: Path, *, pooled: bool) -> None:
        """Start the databases. Unless `pooled`, the servers' URL names them both."""
        self._folder = folder
        self._pooled = pooled
        self._password = secrets.token_hex(16)
        self._primary = _PRIMARY
        self._poolers: dict[Host, subprocess.Popen] = {}
        shutil.chown(folder, "nobody")
        namespaces.connect(_PROXY, [*_SERVERS, _PRIMARY, _STANDBY])
        self._start_databases()

    @property
    def url(self) -> str:
        """The ledger on the present primary."""
        return self._url_at(self._primary.address)

    def serve(self, home: Path) -> None:
        """Start the servers and nginx, and return when they answer."""
        for host in _SERVERS:
            self._start_server(host, shutil.copytree(home, self._folder / host.name))
        for host in _SERVERS:
            _wait_until(lambda host=host: _is_healthy(f"{host.address}:8787"))
        self._start_nginx()
        _wait_until(lambda: _is_healthy(f"127.0.0.1:{PROXY_PORT}"))

    def kill_a_server(self, *, silently: bool) -> None:
        """Kill a server host at the worst moment, which is while it holds the write lock."""
        host = _SERVERS[0]
        holding = [(host.address, "idle in transaction")]

        def freeze_if_holding() -> bool:
            if watcher.execute(_WRITE_LOCK_HOLDER).fetchall() != holding:
                return False
            host.signal_all(signal.SIGSTOP)
            if watcher.execute(_WRITE_LOCK_HOLDER).fetchall() == holding:
                return True
            host.signal_all(signal.SIGCONT)
            return False

        with self._connect(_PRIMARY) as watcher:
            _wait_until(freeze_if_holding, pause=0.003)
        host.kill(silently=silently)
        self._poolers.pop(host, None)

    def fail_over(self, *, silently: bool) -> None:
        """Kill the primary, and do what a failover manager would. The servers are not touched."""
        _PRIMARY.kill(silently=silently)
        with self._connect(_STANDBY) as standby:
            standby.execute("SELECT pg_promote()")
        self._primary = _STANDBY
        for pooler in self._poolers.values():
            self._configure_poolers()
            pooler.send_signal(signal.SIGHUP)

    def measure_write_lock(self, seconds: float) -> float:
        """Return the share of this much time for which the write lock is held, by sampling."""
        samples = []
        deadline = time.monotonic() + seconds
        with self._connect(self._primary) as watcher:
            while time.monotonic() < deadline:
                samples.append(bool(watcher.execute(_WRITE_LOCK_HOLDER).fetchall()))
                time.sleep(0.02)
        return sum(samples) / len(samples)

    def _start_databases(self) -> None:
        self._run_postgres(
            _PRIMARY, "initdb", *"-U postgres -A trust -E UTF8 --locale=C -N".split()
        )
        (self._folder / _PRIMARY.name / "pg_hba.conf").write_text(
            "host all,replication postgres samenet trust\nhost brain brain samenet scram-sha-256\n"
        )
        self._start_postgres(_PRIMARY)
        with self._connect(_PRIMARY) as primary:
            primary.execute(f"CREATE ROLE brain LOGIN PASSWORD '{self._password}'")
            primary.execute("CREATE DATABASE brain OWNER brain")
        with self._connect(_PRIMARY, "brain") as primary:
            primary.execute("CREATE EXTENSION vector")
            source = f"--host={_PRIMARY.address} --username=postgres --checkpoint=fast --no-sync"
            self._run_postgres(_STANDBY, "pg_basebackup", "--write-recovery-conf", *source.split())
            self._start_postgres(_STANDBY)
            # Set after the copy, or the standby would wait for a standby of its own once promoted.
            primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            primary.execute("SELECT pg_reload_conf()")
            in_step = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"
            _wait_until(lambda: primary.execute(in_step).rowcount == 1)

    def _start_postgres(self, host: Host) -> None:
        options = f"-c listen_addresses={host.address} -c unix_socket_directories="
        log = self._folder / f"{host.name}.log"
        self._run_postgres(host, "pg_ctl", "start", "--wait", "--log", log, "-o", options)

    def _run_postgres(self, host: Host, program: str, *arguments: object) -> None:
        words = (postgres.BIN / program, "-D", self._folder / host.name, *arguments)
        command = host.command(*words, user="nobody")
        subprocess.run(command, cwd=self._folder, stdout=subprocess.DEVNULL, check=True)

    def _start_server(self, host: Host, home: Path) -> None:
        if self._pooled:
            self._configure_poolers()
            command = host.command(postgres.PGBOUNCER, "--quiet", "pgbouncer.ini", user="nobody")
            self._poolers[host] = subprocess.Popen(command, cwd=self._folder)
            url = self._url_at("127.0.0.1:6432")
        else:
            both = f"{_PRIMARY.address},{_STANDBY.address}"
            url = self._url_at(both) + "?target_session_attrs=read-write"
        flags = f"--home {home} --host {host.address} --rate-limit 0 --max-pending 0".split()
        subprocess.Popen(
            host.command(sys.executable, "-m", "brainconnect", "serve", "--json", *flags),
            env=os.environ | {"BRAINCONNECT_DB": url},
            stdout=subprocess.DEVNULL,
        )

    def _configure_poolers(self) -> None:
        (self._folder / "userlist.txt").write_text(f'"brain" "{self._password}"\n')
        (self._folder / "pgbouncer.ini").write_text(self._read_deployed("pgbouncer.ini"))

    def _start_nginx(self) -> None:
        namespaces.set_sysctls(self._read_deployed("sysctl.conf"))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        own_folders = "".join(f"{kind}_temp_path {kind};\n" for kind in kinds)
        (self._folder / "nginx.conf").write_text(
            "daemon off;\npid nginx.pid;\nevents {}\n"
            f"http {{\naccess_log off;\n{own_folders}{self._read_deployed('nginx.conf')}}}\n"
        )
        words = (NGINX, "-p", self._folder, "-c", "nginx.conf", "-e", "nginx.log")
        subprocess.Popen(_PROXY.command(*words, user="nobody"))

    def _read_deployed(self, name: str) -> str:
        """Return a file of deploy/cluster, with addresses in place of its hosts' names."""
        text = (_DEPLOY / name).read_text(encoding="utf-8")
        for host in _SERVERS:
            text = text.replace(f"{host.name}.internal", host.address)
        return text.replace("primary.internal", self._primary.address)

    def _url_at(self, hosts: str) -> str:
        return f"postgresql://brain:{self._password}@{hosts}/brain"

    def _connect(self, host: Host, database: str = "postgres") -> psycopg.Connection:
        return psycopg.connect(host=host.address, user="postgres", dbname=database, autocommit=True)


def _is_healthy(address: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://{address}/health", trust_env=False, verify=False).is_success
    return False


def _wait_until(is_done: Callable[[], bool], pause: float = 0.2) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"The cluster did not get there in {_PATIENCE_SECONDS} seconds.")
        time.sleep(pause)
