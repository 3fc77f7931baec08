"""Notes that a conversation's log has new turns, and wakes the worker that reads them.

Each ledger, and each token for a server, has a spool and a worker of its own. The worker gets its
credentials from the hook's environment, so none is written down and none meets another's job.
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

LOG_NAME = "capture.log"


def enqueue_transcript(home: Path, transcript: Path, cwd: Path) -> None:
    """Returns at once. The log need not be complete yet, nor the ledger within reach."""
    # What is said outside any repository is not the team's business.
    if locations.find_server_url() and not workspace.repository_root(cwd):
        return
    settings = config.load(home, None)
    folder = locate_spool_folder(settings.home, settings.database)
    for private in (settings.home, folder.parent.parent, folder.parent):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    worker = BackgroundWorker(folder)
    log = (cwd / transcript.expanduser()).absolute()
    size = log.stat().st_size if log.is_file() else 0
    job = {"log": str(log), "folder": str(cwd.absolute()), "size": size, "at": time.time()}
    save_json(folder / f"{_digest(str(log))}.job", job)
    # Otherwise git would answer for the hook's repository, wherever a log was recorded.
    environment = isolated_environment()
    # Neither the worker's own folder nor a later edit of the configuration may redirect it.
    environment["BRAINCONNECT_DB"] = str(settings.database)
    arguments = ["brainconnect.features.transcripts.worker", str(settings.home)]
    worker.wake(arguments, settings.home / LOG_NAME, environment)


def locate_spool_folder(home: Path, database: Path | str) -> Path:
    server = config.load_remote(None, None, None, False)
    ledger = (server.url.rstrip("/"), server.token) if server else str(database)
    return home / "run" / "spool" / _digest(ledger)


def save_json(path: Path, content: object) -> None:
    """A reader finds the old content or the new, and never a part."""
    write_atomically(path, json.dumps(content).encode())


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
