"""What a killed `backup`, `restore` or `erase` leaves is named by `doctor`, and then cleared."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import DIRECTLY, SQLITE, THIRTY, file_claims_from, files_holding, store, write

from brainconnect.core.store.scratch import make_scratch_folder

PRIVATE = "Quillfeather has xanthopsia."


def run_until_killed(call, at):
    """Run a call of `brain` in a process that dies when it reaches the function `at`."""
    script = (
        "import os, sys, brainconnect\n"
        "brain = brainconnect.Brain()\n"
        f"sys.settrace(lambda frame, *_: os._exit(9) if frame.f_code.co_name == {at!r} else None)\n"
        f"brain.{call}"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9


def leftovers(brain):
    return next(check for check in brain.doctor().checks if check.name == "leftovers")


@SQLITE
@pytest.mark.parametrize("call", ["backup()", "backup('usb/')", "restore('kept', replace=True)"])
def test_the_copy_that_a_killed_command_left_goes_with_an_erasure(brain, home, call):
    store(brain, PRIVATE)
    brain.backup("kept")
    run_until_killed(call, at="find_ledger_problems")
    [folder] = [path for path in Path.cwd().rglob(".brainconnect-partial-*") if path.is_dir()]
    assert leftovers(brain).status == "warning" and str(folder) in leftovers(brain).message

    brain.erase(1)

    assert list(Path.cwd().rglob(".brainconnect-partial-*")) == []
    assert (files_holding(home, "xanthops"), leftovers(brain).status) == ([], "ok")


@SQLITE
def test_the_copy_of_a_backup_that_is_under_way_is_named_and_left(brain, home):
    store(brain, PRIVATE)
    with make_scratch_folder(Path("usb").absolute(), home) as folder:
        copy = write(folder / "ledger.db", PRIVATE)
        assert leftovers(brain).status == "ok"
        assert str(folder) in brain.erase(1).warnings[0]
        assert copy.exists()


@DIRECTLY
@pytest.mark.parametrize("at", ["_erase_from_files", "scrub"])
def test_an_interrupted_erasure_is_finished_by_the_next(brain, home, at):
    file_claims_from(brain, "people.md", PRIVATE)
    brain.promote(1)
    store(brain, THIRTY)
    brain.add_skill_version("people", brain.new_skill("people", claims=1).seal)
    brain.file_evidence()
    brain.render()
    mine = write(home / "wiki/mine.md", f"Remember that\n{PRIVATE}")

    run_until_killed("erase(1)", at=at)

    assert not brain.doctor().ok and "erase 1 --yes" in leftovers(brain).message
    assert b"xanthops" not in Path(brain.backup("usb/").path).read_bytes()
    assert any(mine.name in warning for warning in brain.erase(2).warnings)
    assert (files_holding(home, "xanthops"), brain.doctor().ok) == ([mine.name], True)
