"""Locks between processes."""

import subprocess
import sys

import pytest

from brainconnect import StateConflict
from brainconnect.core.system.locks import one_at_a_time, try_lock, try_lock_from_hook

HOLD_THE_LOCK = """
import pathlib, sys
from brainconnect.core.system.locks import try_lock_from_hook
with try_lock_from_hook(pathlib.Path(sys.argv[1]), wait=True):
    print("held", flush=True)
    sys.stdin.read()
"""


def lock_for(home, job):
    return one_at_a_time(home, job, if_busy=StateConflict(f"{job} is busy"))


def test_a_job_is_refused_only_while_the_same_job_runs(home):
    with lock_for(home, "sync"):
        with lock_for(home, "wiki"):
            assert (home / "run/wiki.lock").exists()
        with pytest.raises(StateConflict, match="sync is busy"), lock_for(home, "sync"):
            pass
    with try_lock(home / "run/sync.lock") as is_held:
        assert is_held


def test_a_hook_respects_a_lock_that_was_taken_the_ordinary_way(tmp_path):
    path = tmp_path / "job.lock"
    with try_lock(path) as first, try_lock_from_hook(path, wait=False) as second:
        assert (first, second) == (True, False)


def test_a_lock_is_freed_when_its_holder_is_killed(tmp_path):
    path = tmp_path / "job.lock"
    command = [sys.executable, "-c", HOLD_THE_LOCK, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        with try_lock(path) as is_held:
            assert not is_held
        holder.kill()
    with try_lock(path) as is_held:
        assert is_held
