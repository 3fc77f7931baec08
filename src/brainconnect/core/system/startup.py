"""Keeps the interpreter's own housekeeping from slowing down a command's start and end."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def freeze_imports() -> Iterator[None]:
    """Pause the garbage collector for the block, and exempt all that exists by its end.

    Imported modules live until exit, so scanning them is wasted time. This affects the whole
    process, so it is only for our own commands.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # At the usual 700, a command that reads a large ledger would scan it over and over.
        gc.set_threshold(50_000)
        gc.enable()


@contextmanager
def skip_teardown() -> Iterator[None]:
    """If the block exits with a status, end the process without freeing each module and object.

    That takes a tenth of a short command's time. Threads are still waited for, and exit handlers
    that are registered inside the block still run.
    """
    status = None

    def end_process() -> None:
        # If the output cannot be written, the interpreter goes on, and reports that as usual.
        with suppress(OSError, ValueError):
            if isinstance(status, int):
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(status)

    # Exit handlers run in reverse, so this one is the last.
    atexit.register(end_process)
    try:
        yield
    except SystemExit as leaving:
        status = leaving.code
        raise
