"""Coding agents' conversation logs, to episodes and a few proposals."""
