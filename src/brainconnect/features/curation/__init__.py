"""Plans that tidy the ledger. Each is shown first, and carried out only as it was shown."""
