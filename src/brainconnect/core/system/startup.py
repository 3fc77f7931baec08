"""Keeps the garbage collector from slowing down a command's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
