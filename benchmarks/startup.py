"""How long commands take, beside a bare interpreter's start: python -m benchmarks.startup"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import commands
from benchmarks.suite import print_table

RUNS = 41
PROGRAM = str(Path(sys.executable).with_name("brainconnect"))
BARE = "python -c pass"
# `{}` is the number of the run, so that no capture repeats an earlier one.
COMMANDS = {
    BARE: [sys.executable, "-c", "pass"],
    "capture": [PROGRAM, "capture", "Invoices of batch {} are sent on Mondays."],
    "capture, challenging a fact": [PROGRAM, "capture", "The API timeout is 1{} seconds."],
    "capture, naming a function": [PROGRAM, "capture", "send_invoice skips batch {}."],
    "pending list": [PROGRAM, "pending", "list", "--scope", "project:empty"],
    "from brainconnect import Brain": [sys.executable, "-c", "from brainconnect import Brain"],
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        environment = commands.environment(Path(scratch, "home"))
        # An installed package has its bytecode.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        repository = Path(scratch, "shop")
        repository.mkdir()

        def run(*words: str) -> float:
            started = time.perf_counter()
            subprocess.run(words, cwd=repository, env=environment, check=True, capture_output=True)
            return time.perf_counter() - started

        run("git", "init")
        run("git", "remote", "add", "origin", "git@example.com:acme/shop.git")
        (repository / "billing.py").write_text("def send_invoice(batch): ...\n")
        run("git", "add", ".")
        run(PROGRAM, "init")
        run(PROGRAM, "capture", "The API timeout is 30 seconds.")
        run(PROGRAM, "promote", "1")
        seconds: dict[str, list[float]] = {name: [] for name in COMMANDS}
        # They take turns, so that a busy moment slows them all alike.
        for number in range(RUNS):
            for name, words in COMMANDS.items():
                seconds[name].append(run(*(word.format(number) for word in words)))

    medians = {name: statistics.median(times) for name, times in seconds.items()}
    print_table(
        [
            {
                "command": name,
                "median ms": f"{1000 * median:.1f}",
                "times a bare start": f"{median / medians[BARE]:.1f}",
            }
            for name, median in medians.items()
        ]
    )


if __name__ == "__main__":
    main()
