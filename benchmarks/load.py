"""The server under load on loopback, and under failure: python -m benchmarks.load"""

import argparse
import asyncio
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import h11

from benchmarks import synthetic
from benchmarks.scale import ledger_of
from benchmarks.suite import print_table
from brainconnect import Brain, NotFound
from devtools import postgres, processes

_WARM_UP_SECONDS = 10
_RECOVERY_SECONDS = 60
_QUESTIONS = [row["question"] for row in synthetic.SUITE.rows("questions")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=int, default=30, help="The length of each run.")
    parser.add_argument("--keep", type=Path, help="Keep the built ledger here, and reuse it.")
    options = parser.parse_args()
    if not postgres.is_installed():
        parser.error(postgres.HOW_TO_GET_IT)
    with (
        tempfile.TemporaryDirectory() as scratch,
        postgres.Cluster(shared_buffers="1GB", max_wal_size="4GB") as cluster,
    ):
        original = ledger_of(options.keep or Path(scratch), options.entries)
        home = shutil.copytree(original, Path(scratch, "home"))
        file, url = str(home / "ledger.db"), cluster.new_database()
        with Brain(home, db=file) as brain:
            tokens = [brain.create_token(f"c{n}", "agent").token for n in range(options.clients)]
            brain.transfer(url)
        cluster.sql("VACUUM", url)
        results = [
            _measure("SQLite", home, file, tokens, options, None),
            _measure("PostgreSQL", home, url, tokens, options, cluster),
        ]
    for rows in zip(*results, strict=True):
        print_table(list(rows))
    if any(row["lost"] or row["landed twice"] or not row["chain verifies"] for _, row in results):
        sys.exit("A write was lost or repeated, or the history is broken.")


def _measure(
    name: str,
    home: Path,
    database: str,
    tokens: list[str],
    options: argparse.Namespace,
    cluster: postgres.Cluster | None,
) -> tuple[dict, dict]:
    with _serving(home, database, options.workers) as (pid, port):

        def kill_a_worker() -> None:
            os.kill(processes.workers_of(pid)[0], signal.SIGKILL)

        def crash_postgres() -> None:
            cluster.stop()
            time.sleep(2)
            cluster.start()

        failures = [kill_a_worker, *[crash_postgres] * bool(cluster)]
        warm_up, steady, troubled = (
            asyncio.run(Run(port).drive(tokens, seconds, events))
            for seconds, events in (
                (_WARM_UP_SECONDS, []),
                (options.seconds, []),
                (options.seconds, failures),
            )
        )
    acknowledged = warm_up.acknowledged | steady.acknowledged | troubled.acknowledged
    with Brain(home, db=database) as brain:
        writes = check_writes(brain, acknowledged)
    return {"database": name} | steady.speeds(), {
        "database": name,
        "failures": ", ".join(failure.__name__.replace("_", " ") for failure in failures),
        "requests sent again": troubled.retries,
    } | writes


def check_writes(brain: Brain, acknowledged: dict[str, str]) -> dict:
    """Look for each acknowledged capture. A repeat would be a second event in its history."""
    stored = {}
    for mark, ref in acknowledged.items():
        with suppress(NotFound):
            if mark in (entry := brain.claim(ref)).text:
                stored[mark] = entry
    return {
        "writes acknowledged": len(acknowledged),
        "lost": len(acknowledged) - len(stored),
        "landed twice": sum(len(entry.history) > 1 for entry in stored.values()),
        "chain verifies": brain.doctor().ok,
    }


@contextmanager
def _serving(home: Path, database: str, workers: int) -> Iterator[tuple[int, int]]:
    flags = f"--port 0 --json --workers {workers} --rate-limit 0 --max-pending 0".split()
    with subprocess.Popen(
        [sys.executable, "-m", "brainconnect", "serve", "--home", home, *flags],
        env=os.environ | {"BRAINCONNECT_DB": database},
        stdout=subprocess.PIPE,
    ) as server:
        try:
            yield server.pid, int(json.loads(server.stdout.readline())["url"].rpartition(":")[2])
        finally:
            server.terminate()


@dataclass
class Run:
    """Each client sends its next request `pause` seconds after it has the answer to the last."""

    port: int
    capture_share: float = 0.1
    pause: float = 0.0
    seconds: float = 0.0
    retries: int = 0
    keyword_only: int = 0
    milliseconds: dict[str, list[float]] = field(default_factory=dict)
    # Each captured text's unique mark, and the entry that the server said it became.
    acknowledged: dict[str, str] = field(default_factory=dict)

    async def drive(self, tokens: list[str], seconds: float, events: list[Callable]) -> "Run":
        started = time.monotonic()
        clients = asyncio.gather(*(self._client(token, started + seconds) for token in tokens))
        for event in events:
            await asyncio.sleep(seconds / (len(events) + 2))
            await asyncio.to_thread(event)
        try:
            await asyncio.wait_for(clients, seconds + _RECOVERY_SECONDS)
        except TimeoutError:
            raise TimeoutError("The server did not recover.") from None
        self.seconds = time.monotonic() - started
        return self

    def speeds(self) -> dict:
        row = {}
        for operation, times in sorted(self.milliseconds.items(), reverse=True):
            row[f"{operation}s a second"] = len(times) / self.seconds
            row[f"{operation} median ms"] = statistics.median(times)
            row[f"{operation} p95 ms"] = statistics.quantiles(times, n=20)[-1]
        return row | {"keyword-only recalls": self.keyword_only, "failed requests": self.retries}

    async def _client(self, token: str, deadline: float) -> None:
        connection, chance = _Connection(self.port, token), random.Random()
        texts = synthetic.texts(chance.getrandbits(32))
        while (started := time.monotonic()) < deadline:
            mark = uuid.uuid4().hex[:12]
            if chance.random() < self.capture_share:
                operation, fields = "capture", {"text": f"{next(texts)} ({mark})"}
            else:
                operation, fields = "recall", {"query": chance.choice(_QUESTIONS)}
            while (reply := await connection.post(operation, fields, mark)) is None:
                self.retries += 1
                await asyncio.sleep(0.25)
            self.milliseconds.setdefault(operation, []).append(1000 * (time.monotonic() - started))
            if operation == "capture":
                self.acknowledged[mark] = reply["candidate_id"]
            else:
                self.keyword_only += reply["retrieval_mode"] != "hybrid"
            await asyncio.sleep(self.pause)
        connection.close()


class _Connection:
    """Bare h11, since the clients take their processor time from the server's cores."""

    def __init__(self, port: int, token: str) -> None:
        self._port = port
        self._headers = [("Host", "localhost"), ("Authorization", f"Bearer {token}")]
        self._writer = None

    async def post(self, operation: str, fields: dict, key: str) -> dict | None:
        """The reply, or None if the request should be sent again."""
        body = json.dumps(fields).encode()
        headers = [*self._headers, ("Idempotency-Key", key), ("Content-Length", str(len(body)))]
        try:
            status, reply = await self._exchange(
                h11.Request(method="POST", target=f"/v1/{operation}", headers=headers), body
            )
        except (OSError, h11.RemoteProtocolError):
            self.close()
            return None
        if status not in (200, 502, 503, 504):
            raise RuntimeError(f"HTTP {status}: {reply}")
        return json.loads(reply) if status == 200 else None

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None

    async def _exchange(self, request: h11.Request, body: bytes) -> tuple[int, bytes]:
        if self._writer is None:
            self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        http, status, reply = h11.Connection(h11.CLIENT), 0, b""
        self._writer.write(b"".join(map(http.send, (request, h11.Data(body), h11.EndOfMessage()))))
        while not isinstance(event := http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                http.receive_data(await self._reader.read(65_536))
            elif isinstance(event, h11.Response):
                status = event.status_code
            else:
                reply += event.data
        if http.their_state is h11.MUST_CLOSE:
            self.close()
        return status, reply


if __name__ == "__main__":
    main()
