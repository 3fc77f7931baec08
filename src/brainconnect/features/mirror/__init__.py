"""The git mirror: a Markdown file for each fact, and the records that can restore a ledger.

Start with `sync`. It takes in other ledgers' records (`changes`) and people's edits
(`human_edits`), renders the ledger as a git tree (`tree_writer`), and updates the working folder
(`checkout`).
"""
