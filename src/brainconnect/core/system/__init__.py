"""Helpers for the operating system and the network: git, files, locks and model downloads."""
