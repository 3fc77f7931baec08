"""How long `learn` and what reads its graph take: python -m benchmarks.learning [FOLDER...]"""

import argparse
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import commands
from benchmarks.suite import print_table

_LINES = 100_000
_RUNS = 5
_PACKAGES = "asyncio concurrent email http importlib json logging multiprocessing unittest xml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="They are copied, not changed.")
    parser.add_argument("--embed", action="store_true", help="Time the embedding too.")
    arguments = parser.parse_args()
    rows = []
    for folder in [None, *arguments.folders]:
        with tempfile.TemporaryDirectory() as scratch:
            code = Path(scratch, folder.resolve().name if folder else "stdlib")
            if folder:
                shutil.copytree(folder, code, ignore=shutil.ignore_patterns(".*", "node_modules"))
            else:
                _standard_library(code)
            subprocess.run(["git", "init", "-q", code], check=True)
            rows.append(
                {"code": code.name} | _timings(code, Path(scratch, "home"), arguments.embed)
            )
    print_table(rows)


def _standard_library(target: Path) -> None:
    """Real code that every machine has: packages first, then modules, up to 100,000 lines."""
    library, lines = Path(sysconfig.get_path("stdlib")), 0
    inner = (file for name in _PACKAGES.split() for file in sorted((library / name).rglob("*.py")))
    for file in [*(one for one in inner if "test" not in one.parts), *sorted(library.glob("*.py"))]:
        if lines < _LINES:
            (copy := target / file.relative_to(library)).parent.mkdir(parents=True, exist_ok=True)
            lines += Path(shutil.copy(file, copy)).read_bytes().count(b"\n")


def _timings(code: Path, home: Path, embed: bool) -> dict:
    def run(*words: str) -> commands.Ran:
        # Real code may well break a rule.
        return commands.run(home, *words, cwd=code, statuses=(0, 1) if "verify" in words else (0,))

    def median(*words: str) -> float:
        return statistics.median(run(*words).seconds for _ in range(_RUNS))

    learned, first, _ = run("learn", "--no-embed")
    row = learned["totals"] | {"first s": first}
    flags = () if embed else ("--no-embed",)
    if embed:
        row["embedding s"] = run("learn", "--wait").seconds
    row["no change s"] = median("learn", *flags)
    largest = max((code / path for path in learned["new"]), key=lambda file: file.stat().st_size)
    largest.write_bytes(b"\n" + largest.read_bytes())
    row["one change s"] = run("learn", *flags).seconds
    if embed:
        row["ask s"] = median("ask", "where is a request parsed")
    return row | {"verify s": median("verify")}


if __name__ == "__main__":
    main()
