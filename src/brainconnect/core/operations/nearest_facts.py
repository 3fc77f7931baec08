"""Completes a capture's receipt with the facts that it may outdate, once the write is over."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from brainconnect.core.ledger.nearest import ask_proposer
from brainconnect.core.ledger.relatedness import COMPARED_CHARACTERS
from brainconnect.core.model import limits
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Captured
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.text import require_text
from brainconnect.core.operations.session import Session, record_recall


def embed_ahead(session: Session, text: str, kind: str) -> AbstractContextManager[None]:
    """Embed a short statement before its write, so that the index and the receipt share the work.

    Enter it around the write and `add_nearest_facts`. Inside a larger write it does nothing.
    """
    is_compared_whole = kind in STATEMENT_KINDS and len(text) <= COMPARED_CHARACTERS
    if session.ledger.is_joined or not is_compared_whole:
        return nullcontext()
    return session.ledger.searcher.embed_ahead(text)


def embed_request_ahead(
    session: Session, operation: str, arguments: Mapping[str, Any]
) -> AbstractContextManager[None]:
    """Do as `embed_ahead` for a request that will run inside a write, if it is a plain capture."""
    adds_lines = any(arguments.get(name) for name in ("reason", "alternatives", "metadata"))
    if operation != "capture" or adds_lines:
        return nullcontext()
    text = require_text(arguments["text"], "text", limits.ENTRY_BYTES)
    return embed_ahead(session, text, arguments.get("kind", "fact"))


def add_nearest_facts(session: Session, receipt: Captured) -> Captured:
    """Return the receipt with the nearest facts, and log that the proposer was shown them.

    Inside a larger write it does nothing, and whoever commits that calls it again. A search there
    would hold up every other writer, and would cache what may yet be rolled back.
    """
    if session.ledger.is_joined:
        return receipt
    with session.ledger.store.read() as tx:
        proposal = tx.entry(parse_entry_id(receipt.candidate_id))
    receipt = ask_proposer(session.ledger, session.actor, proposal, receipt)
    # Being asked about a fact is no use of it.
    client = LISTED_PREFIX + receipt.origin.removeprefix("session/")
    shown_ids = [parse_entry_id(fact.id) for fact in receipt.nearest]
    record_recall(session, shown_ids, client)
    return receipt
