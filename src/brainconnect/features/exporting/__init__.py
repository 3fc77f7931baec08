"""Export of the ledger as JSON Lines, CSV or an OKF bundle."""
