"""Completes a capture's receipt with the facts that it may outdate, once the write is over."""

from brainconnect.core.ledger.nearest import ask_proposer
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Captured
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.operations.session import Session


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
    session.audit_log.record_recall(shown_ids, session.actor.name, client)
    return receipt
