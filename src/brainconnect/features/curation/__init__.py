"""Tidying the ledger: `curate`, `consolidate` and `decay`.

Each first shows a preview, which names a plan. A second call applies that plan, but only if it is
still exactly what would happen.
"""
