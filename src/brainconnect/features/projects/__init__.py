"""Repositories on disk to `project` entries."""
