"""The git mirror: one Markdown file for each fact, and the records that restore a ledger."""
