"""Upkeep of an installation: `init`, `doctor`, `health`, `lint`, `reindex` and housekeeping."""
