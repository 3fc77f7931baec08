"""The background process that reads the logs that hooks have spooled. Its one argument is the home.

Each log has two files in the spool. Hooks write only its `.job`. The worker writes only its
`.read`, once the turns are stored. A job is due for as long as the two disagree, so it outlasts a
worker that is killed and a ledger that cannot be reached.
"""

import json
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from brainconnect.core import config
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.errors import BrainError, NotFound
from brainconnect.core.operations.session import Session
from brainconnect.core.system.background import BackgroundWorker
from brainconnect.features.hooks import spool
from brainconnect.features.transcripts.log_files import stat_log
from brainconnect.features.transcripts.operations import follow_session
from brainconnect.features.transcripts.records import SessionsRead

# The last reply can reach the log after the hook has run. If it is later still, the next worker
# finds it.
_LAG_SECONDS = 2.0
_POLL_SECONDS = 0.1
# How long a finished job's files are kept.
_KEPT_SECONDS = 7 * 86_400


def main(home: Path) -> None:
    """Work through the spool, and again whenever a hook has asked meanwhile."""
    settings = config.load(home, None)
    folder = spool.locate_spool_folder(settings.home, settings.database)
    for _ in BackgroundWorker(folder).rounds():
        try:
            with Session(home, role="agent") as session:
                _drain_spool(session, folder)
        except BrainError as error:
            _log(f"{error} The logs stay spooled, and the next hook tries again.")


def _drain_spool(session: Session, folder: Path) -> None:
    """Run every job, oldest first, and repeat while any is so new that its log may still grow."""
    failed: set[Path] = set()
    while True:
        started = time.time()
        loaded = ((path, _read_json(path)) for path in folder.glob("*.job"))
        jobs = {path: job for path, job in loaded if job}
        for path in sorted(jobs, key=lambda path: jobs[path]["at"]):
            if path not in failed and not _run_job(session, path, jobs[path]):
                failed.add(path)
        if not any(abs(started - job["at"]) < _LAG_SECONDS for job in jobs.values()):
            return
        time.sleep(_POLL_SECONDS)


def _run_job(session: Session, job_file: Path, job: dict[str, Any]) -> bool:
    """Read what a job's log has gained. Return False if it has to wait for another try."""
    log = Path(job["log"])
    receipt_file = job_file.with_suffix(".read")
    receipt = _read_json(receipt_file)
    stats = stat_log(log)
    state = [job["at"], *stats]
    if not stats or state == receipt.get("state"):
        # The log is gone or fully read. Read the job again, in case a hook has just renewed it.
        if time.time() - job["at"] > _KEPT_SECONDS and _read_json(job_file) == job:
            job_file.unlink()
            receipt_file.unlink(missing_ok=True)
        return True

    bookmark = receipt.get("bookmark", "")
    try:
        followed = follow_session(
            session,
            log,
            bookmark=bookmark,
            folder=job["folder"],
            size=job["size"],
            # A later turn is left for its own hook, which may be meant for another ledger.
            until=datetime.fromtimestamp(job["at"] + _LAG_SECONDS, UTC),
        )
    except NotFound as error:
        _log(str(error))
        return False
    _log_report(log, followed.read)
    if followed.read.problems and followed.bookmark == bookmark:
        return False
    spool.save_json(receipt_file, {"state": state, "bookmark": followed.bookmark})
    return True


def _read_json(path: Path) -> dict[str, Any]:
    """Return the object in a file, or an empty one if it is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _log_report(log: Path, report: SessionsRead) -> None:
    if report.episodes or report.proposals:
        _log(f"{log}: episodes {report.episodes:,}, proposals {len(report.proposals):,}")
    for problem in report.problems:
        location = f"{problem.file}:{problem.line}" if problem.line else problem.file
        _log(f"{location}: {problem.message}")


def _log(message: str) -> None:
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {escape_invisible(message)}\n"
    sys.stdout.buffer.write(line.encode(errors="replace"))
    sys.stdout.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
