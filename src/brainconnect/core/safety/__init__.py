"""Finds secrets and injected orders. It masks and withholds, and never vouches."""
