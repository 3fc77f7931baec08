"""Imports from brainconnect-ai 0.1: its database (`wiki_import`) or its OKF export (`bundle`)."""
