"""The judge's background process. Its argument is the home, and BRAINCONNECT_DB the ledger."""

import sys
import time
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.ledger.judging import judge_waiting
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.judge_process import locate_worker, make_judge
from brainconnect.core.operations.session import Session

# Captures and promotions come in bursts, and loading the models costs more than judging one.
_LINGER_SECONDS = 10.0


def main(home: Path) -> None:
    """Work through the queue at a low priority, and again whenever a call has asked meanwhile."""
    settings = config.load(home, None)
    judge = make_judge(settings)
    rounds = locate_worker(settings).rounds(linger=_LINGER_SECONDS)
    try:
        with Session(home, db=settings.database, role="readonly") as session:
            for _ in rounds:
                for _ in judge_waiting(session.ledger, judge):
                    # Switching the judge off ends a long backlog too.
                    if not config.load(home, None).judge.enabled:
                        return
    except BrainError as error:
        sys.exit(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {error} The next write tries again.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
