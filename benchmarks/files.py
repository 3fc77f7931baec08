"""The wiki, the git mirror, exports and backups at size: python -m benchmarks.files [SIZE]..."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import commands
from benchmarks.scale import ledger_of
from benchmarks.suite import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument(
        "--keep", type=Path, help="Keep the ledgers in this folder, and reuse them."
    )
    arguments = parser.parse_args()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch, "home")
            home.mkdir()
            shutil.copy(ledger_of(arguments.keep or Path(scratch), size) / "ledger.db", home)
            print(f"{size:,} entries")
            print_table(list(_steps(Path(scratch), size)))


def _steps(scratch: Path, size: int) -> Iterator[dict]:
    def run(step: str, home: str, *words: str, told: str = "") -> dict:
        result, seconds, megabytes = commands.run(scratch / home, *words)
        print(f"  {step}: {seconds:.1f} s", file=sys.stderr)
        row = {"step": step, "seconds": f"{seconds:.1f}", "peak MB": megabytes}
        return row | {"result": told.format(**result)}

    subprocess.run(["git", "init", "-q", "--bare", "remote"], cwd=scratch, check=True)
    yield run("first render", "home", "render", told="{pages:,} pages")
    yield run("first commit", "home", "commit", "First")
    yield run("sync init", "home", "sync", "init", "remote", told="{written:,} files")
    yield run("sync with no change", "home", "sync")
    commands.run(scratch / "home", "archive", "claim_1")
    yield run("render after one change", "home", "render", told="{changed:,} pages")
    yield run("sync after one change", "home", "sync", told="{written:,} files")
    yield run("backup", "home", "backup", "backup.db", told="{size:,} bytes")
    yield run("restore", "second", "restore", "backup.db", told="{entries:,} entries")
    yield run("export", "home", "export", "all.jsonl")
    # Embedding is left out of these two: it takes as long as for any import.
    for home in ("third", "fourth"):
        (scratch / home).mkdir()
        (scratch / home / "config.toml").write_text("[embed]\nenabled = false\n")
    yield run("import of that export", "third", "import", "all.jsonl", "--promote")
    yield run("restore from git", "fourth", "sync", "init", "remote", told="{restored:,} entries")
    for home in ("second", "third", "fourth"):
        counts = commands.run(scratch / home, "health").result["ledger"]
        assert counts["claims_promoted"] == size - 1, (home, counts)


if __name__ == "__main__":
    main()
