"""The rules of the ledger: propose, review, recall and history."""
