"""Readers for what other memory products keep. Each product's words stay in its module."""
