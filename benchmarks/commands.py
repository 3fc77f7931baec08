"""Running `brainconnect` as a whole process, and never on the user's own ledger."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Ran(NamedTuple):
    result: dict
    seconds: float
    # Of the process, or of its git.
    peak_megabytes: int


def environment(home: Path) -> dict[str, str]:
    ledger = {"BRAINCONNECT_HOME": str(home), "BRAINCONNECT_DB": str(home / "ledger.db")}
    return os.environ | ledger | {"BRAINCONNECT_URL": ""}


def run(home: Path, *words: str, cwd: Path | None = None, statuses: tuple[int, ...] = (0,)) -> Ran:
    """By default it runs in the folder that holds the home."""
    command = [sys.executable, "-Pm", "brainconnect", *words, "--json"]
    options = {"env": environment(home), "cwd": cwd or home.parent, "stdout": subprocess.PIPE}
    start = time.perf_counter()
    with subprocess.Popen(command, **options) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    assert os.waitstatus_to_exitcode(status) in statuses, (words, printed)
    return Ran(json.loads(printed), seconds, usage.ru_maxrss // 1024)
