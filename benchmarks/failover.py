"""Two server hosts and two databases, of which one each is killed: python -m benchmarks.failover

It needs root, since every host is a network namespace. They can reach only each other.
"""

import argparse
import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.cluster import NGINX, PROXY_PORT, Cluster
from benchmarks.load import Run, check_writes
from benchmarks.scale import ledger_of
from benchmarks.suite import print_table
from brainconnect import Brain
from devtools import namespaces, postgres

_CLIENTS = 12
# Under failure the clients pause between requests, so that a wait is the outage and not a queue.
_PAUSE_SECONDS = 0.3
_RECALLED_AFTERWARDS = 20


class Case(NamedTuple):
    # Whether the servers go through PgBouncer, or have both databases in their URL.
    pooled: bool
    # Whether packets to a dead host vanish, or are refused.
    silently: bool


_CASES = {
    "pgbouncer-refused": Case(pooled=True, silently=False),
    "pgbouncer-silent": Case(pooled=True, silently=True),
    "direct-silent": Case(pooled=False, silently=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=_CASES, action="append", help="By default, all.")
    parser.add_argument("--entries", type=int, default=1_000)
    parser.add_argument("--seconds", type=int, default=12, help="The length of each run.")
    parser.add_argument("--keep", type=Path, help="Keep the built ledger here, and reuse it.")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        rows = _measure(options.case[0], options.inside, options.seconds)
        (options.inside / "rows.json").write_text(json.dumps(rows))
        return
    if not postgres.is_installed():
        parser.error(postgres.HOW_TO_GET_IT)
    if not (NGINX and postgres.PGBOUNCER and os.geteuid() == 0):
        parser.error("needs root, and nginx and pgbouncer on the PATH")
    # So that the temporary folders are deleted then too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as scratch:
        home = ledger_of(options.keep or Path(scratch), options.entries)
        results = [_run_case(name, home, options.seconds) for name in options.case or _CASES]
    for rows in zip(*results, strict=True):
        print_table(list(rows))
    for *_, row in results:
        if row["lost"] or row["landed twice"] or row["not recalled"] or not row["chain verifies"]:
            sys.exit("A write was lost, repeated or not found, or the history is broken.")


def _run_case(name: str, home: Path, seconds: int) -> list[dict]:
    with tempfile.TemporaryDirectory(prefix="brainconnect-cluster-") as folder:
        shutil.copytree(home, Path(folder, "home"))
        flags = ("--case", name, "--seconds", str(seconds), "--inside", folder)
        if namespaces.run_isolated(sys.executable, "-m", "benchmarks.failover", *flags):
            sys.exit(f"The case {name} failed.")
        return json.loads(Path(folder, "rows.json").read_text())


def _measure(name: str, folder: Path, seconds: int) -> list[dict]:
    """Return a row each about the write lock, the outages and what became of the writes."""
    case = _CASES[name]
    cluster = Cluster(folder, pooled=case.pooled)
    home = folder / "home"
    with Brain(home, db=home / "ledger.db") as brain:
        tokens = [brain.create_token(f"c{n}", "agent").token for n in range(_CLIENTS)]
        # All of the agents' proposals are open to a reviewer.
        reviewer = brain.create_token("reviewer", "reviewer").token
        brain.transfer(cluster.url)
    cluster.serve(home)
    runs = []

    def drive(*events: Callable, share: float = 0.5, pause: float = _PAUSE_SECONDS) -> Run:
        runs.append(Run(PROXY_PORT, capture_share=share, pause=pause))
        return asyncio.run(runs[-1].drive(tokens, seconds if events else seconds / 3, list(events)))

    drive()
    held = []
    writing = drive(lambda: held.append(cluster.measure_write_lock(seconds / 2)), share=1, pause=0)
    rate = len(writing.acknowledged) / writing.seconds
    drive()
    outages = {
        "host": drive(partial(cluster.kill_a_server, silently=case.silently)),
        "primary": drive(partial(cluster.fail_over, silently=case.silently)),
    }
    afterwards = drive()
    acknowledged = {mark: ref for run in runs for mark, ref in run.acknowledged.items()}
    with Brain(home, db=cluster.url) as brain:
        writes = check_writes(brain, acknowledged)
    return [
        {
            "case": name,
            "captures a second": rate,
            "share of time locked": held[0],
            "lock held ms": 1000 * held[0] / rate,
        },
        {"case": name}
        | {
            f"{dead} killed: longest {operation} s": max(times) / 1000
            for dead, run in outages.items()
            for operation, times in sorted(run.milliseconds.items())
        }
        | {"failed afterwards": afterwards.retries},
        {"case": name, "requests sent again": sum(run.retries for run in runs)}
        | writes
        | {"not recalled": _count_not_recalled(home, reviewer, outages["primary"].acknowledged)},
    ]


def _count_not_recalled(home: Path, token: str, acknowledged: dict[str, str]) -> int:
    """Ask the surviving server for writes from around the failover, which tests its caches."""
    sample = list(acknowledged.items())[:: max(1, len(acknowledged) // _RECALLED_AFTERWARDS)]
    with Brain(home, url=f"http://127.0.0.1:{PROXY_PORT}", token=token, scope="global") as brain:
        packs = {ref: brain.recall(mark, include_pending=True) for mark, ref in sample}
    return sum(ref not in [item.id for item in pack.items] for ref, pack in packs.items())


if __name__ == "__main__":
    main()
