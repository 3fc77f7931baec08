"""Propose, review, recall and what they need. It imports no feature."""
