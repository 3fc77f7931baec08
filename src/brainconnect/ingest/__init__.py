"""Reads files into proposals."""
