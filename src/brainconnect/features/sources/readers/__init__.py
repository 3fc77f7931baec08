"""Turns files, pages and recordings into text. Nothing here touches the ledger."""
