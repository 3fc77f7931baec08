"""How long the wiki takes as the ledger grows: python -m benchmarks.wiki [SIZE]..."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scale import ledger_of
from benchmarks.suite import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument(
        "--keep", type=Path, help="Keep the ledgers in this folder, and reuse them."
    )
    arguments = parser.parse_args()
    rows = []
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch, "home")
            home.mkdir()
            shutil.copy(ledger_of(arguments.keep or Path(scratch), size) / "ledger.db", home)
            rows.append({"entries": f"{size:,}"} | _measure(home))
    print_table(rows)


def _measure(home: Path) -> dict:
    environment = os.environ | {
        "BRAINCONNECT_HOME": str(home),
        "BRAINCONNECT_DB": str(home / "ledger.db"),
        "BRAINCONNECT_URL": "",
    }

    def run(*words: str) -> tuple[dict, str]:
        """A whole process's result, and its seconds."""
        command = [sys.executable, "-m", "brainconnect", *words, "--json"]
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
        return json.loads(done.stdout), f"{time.perf_counter() - start:.1f}"

    first, first_seconds = run("render")
    sizes = [page.stat().st_size for page in (home / "wiki").rglob("*.md")]
    _, commit_seconds = run("commit", "First")
    run("archive", "claim_1")
    second, second_seconds = run("render")
    return {
        "pages": f"{first['pages']:,}",
        "MB": f"{sum(sizes) / 1e6:,.0f}",
        "largest page kB": max(sizes) // 1_000,
        "first render s": first_seconds,
        "first commit s": commit_seconds,
        "render after one change s": second_seconds,
        "pages it changed": second["changed"],
    }


if __name__ == "__main__":
    main()
