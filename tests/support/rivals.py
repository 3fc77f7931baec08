"""Stores verdicts as the judge would, for the tests that are about what follows from one."""

from brainconnect.core.ledger import verdicts
from brainconnect.core.model.refs import parse_entry_id
from support import store

OLD = "Linting uses black, isort and flake8; run them before each commit."
NEW = "Formatting and style checks are done with ruff."
CLAUSE = "Linting uses black, isort and flake8"
QUESTION = "Does linting use black and flake8?"


def suspect(brain, old, new, outcome="outdates"):
    """Store a verdict on two entries. Its clause is the start of the first."""
    old_id, new_id = parse_entry_id(old), parse_entry_id(new)
    verdict = verdicts.Suspicion(old_id, new_id, outcome, 900, old_id, 0, len(CLAUSE))
    with brain.ledger.store.write() as tx:
        verdicts.put_verdict(tx, "test", verdict)


def store_rivals(brain, **options):
    """Make claim_1 and claim_2 trusted rivals. The options are for the older."""
    old = store(brain, OLD, at="2025-01-10T12:00:00Z", **options)
    new = store(brain, NEW, at="2025-03-10T12:00:00Z")
    suspect(brain, old, new)
