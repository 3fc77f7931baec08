"""The process that embeds what `learn` left. Its argument is the home, BRAINCONNECT_DB the ledger.

Each batch is saved, so if it is killed, the next `learn` carries on from there.
"""

import sys
import time
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.session import Session
from brainconnect.core.system.ledger_worker import LedgerWorker
from brainconnect.features.code.graph import embeddings
from brainconnect.features.code.graph.embedding_marks import load_index_to_embed


def main(home: Path) -> None:
    """Work at a low priority, and again whenever a `learn` has asked meanwhile."""
    database = config.load(home, None).database
    for _ in LedgerWorker("embed-code", home, database).rounds():
        try:
            with Session(home, db=database, role="readonly") as session:
                store, model = session.ledger.store, session.ledger.searcher.model
                for key in embeddings.list_begun_maps(store):
                    if index := load_index_to_embed(store, model, key):
                        embeddings.embed_map(store, model, index)
        except BrainError as error:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), error, file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
