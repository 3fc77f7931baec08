"""Who may use the ledger and who has: tokens, the audit log, and who was given each entry."""
