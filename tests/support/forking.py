"""Runs the command in a copy of a process that has done its imports, which are most of its time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

IS_POSSIBLE = sys.platform == "linux"
_STREAMS = ("stdin", "stdout", "stderr")


def run(arguments, typed, timeout):
    """Run the command with `typed` as its input, and return the finished process."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["brainconnect.cli.main", "brainconnect.brain"])
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in _STREAMS]
        for file, content in zip(files, (typed, "", ""), strict=True):
            file.write_bytes(content.encode())
        child = context.Process(target=_command, args=(arguments, dict(os.environ), files))
        child.start()
        child.join(timeout)
        if child.exitcode is None:
            child.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        printed = [file.read_text("utf-8") for file in files[1:]]
    return subprocess.CompletedProcess(arguments, child.exitcode, *printed)


def _command(arguments, environment, files):
    from brainconnect.cli.launch import main

    os.environ.clear()
    os.environ.update(environment)
    for number, (name, file) in enumerate(zip(_STREAMS, files, strict=True)):
        os.dup2(os.open(file, os.O_RDWR), number)
        setattr(sys, name, os.fdopen(number, "w" if number else "r", encoding="utf-8"))
    sys.stderr.reconfigure(line_buffering=True)
    sys.argv = ["brainconnect", *arguments]
    main()
