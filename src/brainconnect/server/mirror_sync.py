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
def sync_in_background(host: TokenAuth) -> Iterator[None]:
    """Each worker looks, and the mirror's lock lets one of them sync."""
    stop = threading.Event()

    def keep_up() -> None:
        last = None
        while not stop.wait(_POLL_SECONDS):
            if (trouble := _try_sync(host)) not in (None, last):
                _log.error("%s", last := trouble)

    thread = threading.Thread(target=keep_up, name="mirror", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_EXIT_SECONDS)


def _try_sync(host: TokenAuth) -> str | None:
    try:
        synced = host.sync_if_due()
    except BrainError as refusal:
        return str(refusal)
    # The edge of a thread. The exception's own message may quote a fact.
    except Exception as error:  # noqa: BLE001
        return f"The sync failed ({type(error).__name__}); run `brainconnect sync` to see why."
    if synced is None:
        return None
    if synced.problems and not synced.error:
        return (
            "The mirror has a file that cannot be read, or many deletions; run `brainconnect sync`."
        )
    return synced.error or " ".join(synced.warnings) or None
