"""Runs a sync in a child process that is killed at a chosen step, or that runs out of room."""

import json
import os
import resource
import signal
import sys
import traceback
import warnings
from pathlib import Path

from brainconnect import Brain, BrainError

_CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "shutil.rmtree")
# What each git command leaves if it is killed at work.
_LOCKS = {
    "add": ["index.lock"],
    "reset": ["index.lock", "ORIG_HEAD.lock"],
    "write-tree": ["index.lock", "brainconnect/index.lock"],
    "update-index": ["brainconnect/index.lock"],
    "update-ref": ["HEAD.lock", "refs/heads/main.lock", "packed-refs.lock"],
    "fetch": ["refs/remotes/origin/main.lock"],
    "push": ["refs/remotes/origin/main.lock"],
    "init": ["config.lock"],
    "config": ["config.lock"],
    "remote": ["config.lock"],
}


def in_child(work):
    """Run `work(brain)` in a fork, and return its exit status: 0, 1 for a refusal, or -signal."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = 2
    try:
        with Brain() as brain:
            status = 0 if work(brain).ok else 1
    except BrainError:
        status = 1
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
    finally:
        os._exit(status)


def list_steps(work):
    """Run `work` to its end, and return the name of each write and git call that it made."""
    log = Path("steps.json").resolve()

    def recorded(brain):
        steps = []
        _watch(steps.append)
        synced = work(brain)
        log.write_text(json.dumps(steps))
        return synced

    assert in_child(recorded) == 0
    return json.loads(log.read_text())


def kill_at(stop, work, *, remote):
    """Kill `work` just before a step, given by number or by name.

    At a git call, it leaves the locks that git would hold.
    """
    git_folder = Path(os.environ["BRAINCONNECT_HOME"], "mirror", ".git")
    steps = []

    def count(step):
        steps.append(step)
        if stop not in (len(steps) - 1, step):
            return
        locks = [git_folder / name for name in _LOCKS.get(step.removeprefix("git "), ())]
        if step == "git push" and (git_folder / "brainconnect/pushing").exists():
            locks.append(remote / "refs/heads/main.lock")
        for lock in locks:
            if lock.parent.exists():
                lock.touch()
        os.kill(os.getpid(), signal.SIGKILL)

    def doomed(brain):
        _watch(count)
        return work(brain)

    return in_child(doomed)


def with_file_size_limit(limit, work):
    """Run `work` in a child that can write no file larger than `limit` bytes."""

    def limited(brain):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        return work(brain)

    return in_child(limited)


def _watch(on_step):
    """Report each git call, and each change to a file of the mirror, before it happens."""

    def hook(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event == "subprocess.Popen" and "-C" in arguments[1]:
            on_step(f"git {arguments[1][arguments[1].index('-C') + 2]}")
        elif (is_write or event in _CHANGES) and "/home/mirror" in str(arguments[0]):
            on_step(f"{event} {Path(arguments[0]).name}")

    sys.addaudithook(hook)
