"""Speed and memory as the ledger grows: python -m benchmarks.scale [SIZE]..."""

import argparse
import multiprocessing
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from benchmarks import commands, synthetic
from benchmarks.suite import print_table, timed
from brainconnect import Brain

# Larger ledgers are copies of this one, since importing a million facts takes hours.
_IMPORTED_UP_TO = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument(
        "--keep", type=Path, help="Keep the ledgers in this folder, and reuse them."
    )
    arguments = parser.parse_args()
    if any(size > _IMPORTED_UP_TO and size % _IMPORTED_UP_TO for size in arguments.sizes):
        parser.error(f"sizes above {_IMPORTED_UP_TO} must be multiples of it")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for size in arguments.sizes:
            home = ledger_of(arguments.keep or Path(scratch), size)
            # A process of its own, so that building the ledger does not count as its memory.
            with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as fresh:
                rows.append(
                    {"entries": f"{size:,}"} | fresh.submit(_warm, home).result() | _cold(home)
                )
    print_table(rows)


def ledger_of(folder: Path, size: int) -> Path:
    home = folder / str(size)
    if home.exists():
        return home
    if size <= _IMPORTED_UP_TO:
        synthetic.build(home, size)
    else:
        synthetic.multiply(ledger_of(folder, _IMPORTED_UP_TO), home, size // _IMPORTED_UP_TO)
    return home


def _warm(home: Path) -> dict:
    questions = [row["question"] for row in synthetic.SUITE.rows("questions")]
    with Brain(home, db=home / "ledger.db", scope="global") as brain:
        assert brain.recall("warm up").retrieval_mode == "hybrid"
        # Each question is new to the process, so none of its words is cached on purpose.
        _, recall = timed(lambda question: brain.recall(question, limit=10), questions)
        resident = _peak_megabytes()
        new = list(islice(synthetic.texts(seed=os.getpid()), 100))
        _, capture = timed(brain.capture, new[:60])
        brain.recall("catch up")
        after = []
        for text, question in zip(new[60:], questions, strict=False):
            brain.capture(text)
            after.append(timed(lambda q: brain.recall(q, limit=10), [question])[1])
        _, brief = timed(lambda _: brain.brief(), range(5))
    return {
        "warm recall ms": recall,
        "peak MB": resident,
        "capture ms": capture,
        "recall after a capture ms": sorted(after)[len(after) // 2],
        "brief ms": brief,
    }


def _cold(home: Path) -> dict:
    def process_ms(*words: str) -> float:
        return timed(lambda _: commands.run(home, *words), range(9))[1]

    return {
        "recall process ms": process_ms("recall", "how are database migrations rolled back?"),
        "capture process ms": process_ms("capture", "Lunch is at noon."),
    }


def _peak_megabytes() -> int | str:
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) // 1024 if peak else "not measured"


if __name__ == "__main__":
    main()
