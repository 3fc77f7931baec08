"""Importing quickly at a process's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def freeze_imports() -> Iterator[None]:
    """Keep the garbage collector from walking what is imported inside: now, later and at exit.

    This affects the whole process, so it is only for our own commands.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # At the usual 700, a command that reads a large ledger walks it again and again.
        gc.set_threshold(50_000)
        gc.enable()
