"""The process that embeds a ledger again. Its argument is the home, and BRAINCONNECT_DB the ledger.

`core.search.reembedding` says when it runs.
"""

import sys
import time
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.session import Session
from brainconnect.core.system.ledger_worker import LedgerWorker


def main(home: Path) -> None:
    """Work at a low priority, and again whenever a search has asked meanwhile."""
    database = config.load(home, None).database
    for _ in LedgerWorker("embed", home, database).rounds():
        try:
            is_done = False
            # The settings are read again whenever they change.
            while not is_done:
                with Session(home, db=database, role="readonly") as session:
                    is_done = session.ledger.searcher.reembed()
        except BrainError as error:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), error, file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
