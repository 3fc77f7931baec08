"""How often anchors mark notes as pytest's history goes by: python -m benchmarks.anchors CLONE"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.suite import print_table
from brainconnect import Brain

NOTES = Path(__file__).with_name("suites") / "code-notes" / "notes.jsonl"
# The notes describe this commit, of 30 December 2021.
START = "9a992df3c93ae330765e81316f7fb65ef40692af"
LATER = {
    "month": "ee9ddff34eab0368adc1cea42d49661061f2ff9b",
    "year": "326ae0cd88f5e954c8effc2b0c986832e9caff11",
    "three years": "9c02a3f6ed59215a06fb146ccb573182e9481e06",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="A full clone of pytest. It is not changed.")
    parser.add_argument("--half", choices=("tuning", "held-out"), help="Default: all the notes.")
    parser.add_argument("--errors", action="store_true", help="List wrong and missing marks.")
    arguments = parser.parse_args()
    notes = [json.loads(line) for line in NOTES.read_text("utf-8").splitlines()]
    if arguments.half:
        notes = [note for note in notes if note["held_out"] == (arguments.half == "held-out")]

    with tempfile.TemporaryDirectory() as scratch:
        code = Path(scratch, "pytest")
        subprocess.run(["git", "clone", "-qsn", arguments.clone, code], check=True)
        _check_out(code, START)
        # Two ledgers, since one would join the second capture of a text to the first.
        with _open(code, "default") as default, _open(code, "exact") as exact:
            _capture(notes, default, exact)
            rows = []
            for period, commit in LATER.items():
                _check_out(code, commit)
                for name, brain in {"default": default, "--anchor": exact}.items():
                    reasons = brain.check_anchors(range(1, len(notes) + 1))
                    rows.append({"after": period, "anchors": name} | _count(notes, period, reasons))
                    if arguments.errors and brain is default:
                        _print_errors(notes, period, reasons)
    print_table(rows)


def _check_out(code: Path, commit: str) -> None:
    subprocess.run(["git", "-C", code, "checkout", "-q", "--detach", commit], check=True)


def _open(code: Path, name: str) -> Brain:
    home = code.with_name(name)
    brain = Brain(home, db=home / "ledger.db")
    brain.working_folder = brain.default_folder = code
    return brain


def _capture(notes: list[dict], default: Brain, exact: Brain) -> None:
    """Capture each note plainly, and again with the code that this found given as `anchors`."""
    seconds = []
    for note in notes:
        started = time.perf_counter()
        note["anchors"] = default.capture(note["text"]).anchors
        seconds.append(time.perf_counter() - started)
        exact.capture(note["text"], anchors=note["anchors"], auto_anchor=False)
    anchored = sum(bool(note["anchors"]) for note in notes)
    print(
        f"{anchored} of {len(notes)} notes were anchored. A capture took "
        f"{1000 * statistics.median(seconds):.0f} ms at the median.\n"
    )


def _is_false(note: dict, period: str) -> bool:
    periods = list(LATER)
    return note["false_after"] in periods[: periods.index(period) + 1]


def _count(notes: list[dict], period: str, reasons: dict[int, str]) -> dict:
    false = {number for number, note in enumerate(notes, start=1) if _is_false(note, period)}
    return {
        "false notes marked": f"{len(false & reasons.keys())} of {len(false)}",
        "true notes marked": f"{len(reasons.keys() - false)} of {len(notes) - len(false)}",
    }


def _print_errors(notes: list[dict], period: str, reasons: dict[int, str]) -> None:
    for number, note in enumerate(notes, start=1):
        if _is_false(note, period) != (number in reasons):
            print(f"{period}: {note['text']}\n    {reasons.get(number, 'no mark')}")


if __name__ == "__main__":
    main()
