"""Keeps the git mirror in step while the server runs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.core.model.errors import BrainError

_POLL_SECONDS = 1.0
# A sync that is cut short loses nothing, so a slow remote need not hold up the exit.
_EXIT_SECONDS = 5.0

_log = logging.getLogger("brainconnect")


@contextmanager
def sync_in_background(auth: TokenAuth) -> Iterator[None]:
    """Sync the mirror from a thread for as long as the context is open.

    Every worker polls, and the mirror's lock lets only one of them sync.
    """
    stop = threading.Event()

    def poll() -> None:
        last_logged = None
        while not stop.wait(_POLL_SECONDS):
            problem = _try_sync(auth)
            if problem is not None and problem != last_logged:
                _log.error("%s", problem)
                last_logged = problem

    thread = threading.Thread(target=poll, name="mirror", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_EXIT_SECONDS)


def _try_sync(auth: TokenAuth) -> str | None:
    """Sync if it is due, and return what went wrong, or None."""
    try:
        synced = auth.sync_if_due()
    except BrainError as refusal:
        return str(refusal)
    # The thread must survive any error. The error's message is left out, as it may quote a fact.
    except Exception as error:  # noqa: BLE001
        return f"The sync failed ({type(error).__name__}); run `brainconnect sync` to see why."
    if synced is None:
        return None
    if synced.problems and not synced.error:
        return (
            "The mirror has a file that cannot be read, or many deletions; run `brainconnect sync`."
        )
    return synced.error or " ".join(synced.warnings) or None
