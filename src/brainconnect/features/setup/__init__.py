"""Connects a coding agent by merging into its own configuration."""
