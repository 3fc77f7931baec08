"""Benchmarks. `docs/benchmarks.md` has the method and the current figures."""

import os

# The judge's background process would take time from what is being timed, and outlive the ledger.
# The benchmarks that are about the judge run it themselves.
os.environ.setdefault("BRAINCONNECT_JUDGE", "off")
