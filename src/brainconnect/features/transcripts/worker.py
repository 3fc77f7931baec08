"""The detached worker that reads spooled logs. Its one argument is the home.

Hooks write only a log's `.job`, and the worker only its `.read`, after the turns have landed. A job
is due while the two disagree, so it outlasts a killed worker and a ledger that is away.
"""

import json
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from brainconnect.core import config
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.errors import BrainError, NotFound
from brainconnect.core.operations.session import Session
from brainconnect.core.system.background import BackgroundWorker
from brainconnect.features.hooks import spool
from brainconnect.features.transcripts.operations import follow_session

# The last reply can reach the log after the hook has run. If it is later still, the next worker
# finds it.
_LAG_SECONDS = 2.0
_LOOK_SECONDS = 0.1
_KEPT_SECONDS = 7 * 86_400


def work(home: Path) -> None:
    settings = config.load(home, None)
    folder = spool.locate_spool_folder(settings.home, settings.database)
    for _ in BackgroundWorker(folder).rounds():
        try:
            with Session(home, role="agent") as session:
                _drain(session, folder)
        except BrainError as error:
            _tell(f"{error} The logs stay spooled, and the next hook tries again.")


def _drain(session: Session, folder: Path) -> None:
    failed: set[Path] = set()
    while True:
        started = time.time()
        jobs = {path: job for path in folder.glob("*.job") if (job := _loaded(path))}
        for path, job in sorted(jobs.items(), key=lambda item: item[1]["at"]):
            if path not in failed and not _follow(session, path, job):
                failed.add(path)
        if not any(-_LAG_SECONDS < started - job["at"] < _LAG_SECONDS for job in jobs.values()):
            return
        time.sleep(_LOOK_SECONDS)


def _follow(session: Session, path: Path, job: dict[str, Any]) -> bool:
    """Returns False if the log has to wait for another try."""
    log, receipt = Path(job["log"]), path.with_suffix(".read")
    done, state = _loaded(receipt), None
    with suppress(OSError):
        found = log.stat()
        state = [job["at"], found.st_size, found.st_mtime_ns]
    if state is None or state == done.get("state"):
        if time.time() - job["at"] > _KEPT_SECONDS and _loaded(path) == job:
            path.unlink()
            receipt.unlink(missing_ok=True)
        return True
    bookmark = done.get("bookmark", "")
    try:
        followed = follow_session(
            session,
            log,
            bookmark=bookmark,
            folder=job["folder"],
            size=job["size"],
            # What is said later is for its own hook, which may mean another ledger.
            until=datetime.fromtimestamp(job["at"] + _LAG_SECONDS, UTC),
        )
    except NotFound as error:
        _tell(str(error))
        return False
    read = followed.read
    if read.episodes or read.proposals:
        _tell(f"{log}: episodes {read.episodes:,}, proposals {len(read.proposals):,}")
    for problem in read.problems:
        _tell(f"{problem.file}{f':{problem.line}' if problem.line else ''}: {problem.message}")
    if read.problems and followed.bookmark == bookmark:
        return False
    spool.save_json(receipt, {"state": state, "bookmark": followed.bookmark})
    return True


def _loaded(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _tell(message: str) -> None:
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {escape_invisible(message)}\n"
    sys.stdout.buffer.write(line.encode(errors="replace"))
    sys.stdout.flush()


if __name__ == "__main__":
    work(Path(sys.argv[1]))
