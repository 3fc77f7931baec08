"""Queues a conversation's log to be read, and wakes the background worker that reads it.

The spool is a folder with one job file for each log. Each ledger, and each token for a server, has
a spool and a worker of its own. The worker gets its credentials from the hook's environment, so a
token is never written down, and never used for another token's job.
"""

import hashlib
import json
import time
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.operations import workspace
from brainconnect.core.system.background import BackgroundWorker
from brainconnect.core.system.files import write_atomically
from brainconnect.core.system.git import isolated_environment

# The file in the home folder that the worker's output goes to.
LOG_NAME = "capture.log"


def enqueue_if_capturing(transcript: object, cwd: str) -> None:
    """Queue the log that a hook's payload names, if it names one and `[hooks] capture` is on."""
    settings = config.load(None, None)
    if settings.hooks.capture and transcript and isinstance(transcript, str):
        enqueue_transcript(settings.home, Path(transcript).expanduser().absolute(), Path(cwd))


def enqueue_transcript(home: Path, transcript: Path, cwd: Path) -> None:
    """Write a job for a log, and return at once. The ledger need not be within reach yet."""
    # A conversation outside any repository is private, and is not sent to a team's server.
    if locations.find_server_url() and not workspace.repository_root(cwd):
        return
    settings = config.load(home, None)
    folder = locate_spool_folder(settings.home, settings.database)
    # One at a time, because `mkdir` does not give its mode to the parents that it makes.
    for parent in (settings.home, folder.parent.parent, folder.parent):
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    worker = BackgroundWorker(folder)
    log = (cwd / transcript.expanduser()).absolute()
    size = log.stat().st_size if log.is_file() else 0
    job = {"log": str(log), "folder": str(cwd.absolute()), "size": size, "at": time.time()}
    save_json(folder / f"{_digest(str(log))}.job", job)
    # With the hook's `GIT_*` variables, the worker would take every log to be of this repository.
    environment = isolated_environment()
    # Fix the database, so that neither its working folder nor a later setting redirects the worker.
    environment["BRAINCONNECT_DB"] = str(settings.database)
    arguments = ["brainconnect.features.transcripts.worker", str(settings.home)]
    worker.wake(arguments, settings.home / LOG_NAME, environment)


def locate_spool_folder(home: Path, database: Path | str) -> Path:
    """Return the spool for the configured server and token, or else for this database."""
    server = config.load_remote(None, None, None, False)
    ledger = (server.url.rstrip("/"), server.token) if server else str(database)
    return home / "run" / "spool" / _digest(ledger)


def save_json(path: Path, content: object) -> None:
    """Write a JSON file atomically, so that the worker never reads half of one."""
    write_atomically(path, json.dumps(content).encode())


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
